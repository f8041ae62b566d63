package harness

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// containerLifetime is how long a container pretends to run.
const containerLifetime = time.Second

// dockerDaemon stands in for Docker, so that Nomad's real docker driver can run
// without it. Every image exists, and every container runs nothing and exits 0.
// So a task fails only where Nomad's client or driver refuses it: what Docker
// itself would refuse is not modelled.
type dockerDaemon struct {
	mu         sync.Mutex
	containers map[string]container // by id
}

type container struct {
	name    string
	request map[string]json.RawMessage
	started time.Time
}

// object is a reply of the daemon.
type object = map[string]any

// serveDocker serves a stand-in daemon on a Unix socket until the test ends.
func serveDocker(t testing.TB, socket string) {
	listener, err := net.Listen("unix", socket)
	if err == nil {
		err = os.Chmod(socket, 0o666) // the client is unprivileged
	}
	Must(t, err)
	daemon := &dockerDaemon{containers: make(map[string]container)}
	server := &http.Server{Handler: daemon.routes(), ReadHeaderTimeout: patience}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	t.Cleanup(func() { server.Close() })
}

func (d *dockerDaemon) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, value := range map[string]any{
		"/":               nil,
		"/version":        object{"Version": "27.0.3", "ApiVersion": "1.46", "MinAPIVersion": "1.24"},
		"/info":           object{"OSType": "linux", "Runtimes": object{"runc": object{}}, "DefaultRuntime": "runc"},
		"/networks":       []object{},
		"/images/":        object{"Id": "sha256:" + strings.Repeat("0", 64), "Config": object{}},
		"DELETE /images/": []object{},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, value) })
	}
	mux.HandleFunc("/containers/json", d.list)
	mux.HandleFunc("/containers/create", d.create)
	mux.HandleFunc("/containers/{id}", d.operate)
	mux.HandleFunc("/containers/{id}/{verb}", d.operate)

	apiVersion := regexp.MustCompile(`^/v[\d.]+`)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.URL.RawPath = apiVersion.ReplaceAllString(r.URL.Path, ""), ""
		w.Header().Set("Api-Version", "1.46")
		w.Header().Set("Content-Type", "application/json")
		if strings.HasPrefix(r.URL.Path, "/images/") { // the mux would redirect a name with odd slashes
			r.URL.Path = "/images/"
		}
		mux.ServeHTTP(w, r)
	})
}

func (d *dockerDaemon) list(w http.ResponseWriter, _ *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := []object{}
	for id, c := range d.containers {
		all = append(all, object{"Id": id, "Names": []string{c.name}, "Created": time.Now().Unix()})
	}
	reply(w, http.StatusOK, all)
}

func (d *dockerDaemon) create(w http.ResponseWriter, r *http.Request) {
	c := container{name: "/" + r.URL.Query().Get("name")}
	if err := json.NewDecoder(r.Body).Decode(&c.request); err != nil {
		reply(w, http.StatusBadRequest, object{"message": err.Error()})
		return
	}
	id := strings.ToLower(rand.Text())
	d.mu.Lock()
	defer d.mu.Unlock()
	d.containers[id] = c
	reply(w, http.StatusCreated, object{"Id": id})
}

func (d *dockerDaemon) operate(w http.ResponseWriter, r *http.Request) {
	id, verb := r.PathValue("id"), r.PathValue("verb")
	d.mu.Lock()
	c, found := d.containers[id]
	switch {
	case found && verb == "start":
		c.started = time.Now()
		d.containers[id] = c
	case r.Method == http.MethodDelete:
		delete(d.containers, id)
	}
	d.mu.Unlock()

	left := time.Until(c.started.Add(containerLifetime))
	switch {
	case !found:
		reply(w, http.StatusNotFound, object{"message": "No such container"})
	case verb == "json":
		state := object{"Running": false, "Status": "exited", "ExitCode": 0}
		if left > 0 {
			state["Running"], state["Status"] = true, "running"
		}
		reply(w, http.StatusOK, object{
			"Id": id, "Name": c.name, "Config": c.request, "HostConfig": c.request["HostConfig"], "State": state,
			"NetworkSettings": object{"Networks": object{}, "Ports": object{}},
		})
	case verb == "wait":
		time.Sleep(left)
		reply(w, http.StatusOK, object{"StatusCode": 0})
	case verb == "logs" || verb == "stats":
		time.Sleep(containerLifetime) // the driver asks again at once
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func reply(w http.ResponseWriter, status int, value any) {
	w.WriteHeader(status)
	if value != nil {
		_ = json.NewEncoder(w).Encode(value) // the caller has gone
	}
}
