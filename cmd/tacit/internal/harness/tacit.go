package harness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	nomad "github.com/hashicorp/nomad/api"
)

var buildDir string

// Main runs a package's tests and then removes the binary that they built.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "tacit-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// TacitBinary returns the tacit binary, built once from the working tree.
func TacitBinary(t testing.TB) string {
	t.Helper()
	if binary := os.Getenv("TACIT_TEST_BINARY"); binary != "" {
		return binary
	}
	if buildDir == "" {
		t.Fatal("call harness.Main from TestMain")
	}
	binary, err := build()
	Must(t, err)
	return binary
}

var build = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	// Listing the sources tells "go test" that a cached result depends on them.
	for _, dir := range []string{"admission", "api", "cmd", "hcl"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", buildDir+string(filepath.Separator), "./cmd/tacit")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tacit: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(buildDir, "tacit"))
})

// Endpoint is a Nomad or Tacit server as a client sees it.
type Endpoint struct {
	URL   string
	Token string
	TLS   *Certs // nil for plain HTTP
}

// Env returns the environment that points a command at the endpoint.
func (e Endpoint) Env() []string {
	env := []string{"NOMAD_ADDR=" + e.URL, "NOMAD_TOKEN=" + e.Token}
	if e.TLS != nil {
		env = append(env, "NOMAD_CACERT="+e.TLS.CA, "NOMAD_CLIENT_CERT="+e.TLS.Cert, "NOMAD_CLIENT_KEY="+e.TLS.Key)
	}
	return env
}

// Client returns Nomad's Go client for the endpoint.
func (e Endpoint) Client(t testing.TB) *nomad.Client {
	t.Helper()
	config := &nomad.Config{Address: e.URL, SecretID: e.Token, TLSConfig: &nomad.TLSConfig{}}
	if e.TLS != nil {
		config.TLSConfig = &nomad.TLSConfig{CACert: e.TLS.CA, ClientCert: e.TLS.Cert, ClientKey: e.TLS.Key}
	}
	client, err := nomad.NewClient(config)
	Must(t, err)
	t.Cleanup(client.Close)
	return client
}

// SendHCL returns the status and the body of the reply to a jobspec, over plain HTTP.
func (e Endpoint) SendHCL(t testing.TB, method, path, jobspec string) (int, string) {
	t.Helper()
	req, err := http.NewRequest(method, e.URL+path, strings.NewReader(jobspec))
	Must(t, err)
	req.Header.Set("Content-Type", "application/hcl")
	req.Header.Set("X-Nomad-Token", e.Token)
	req.Close = true // the server may be killed before the next
	resp, err := http.DefaultClient.Do(req)
	Must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	Must(t, err)
	return resp.StatusCode, string(body)
}

// Tacit runs a tacit command against the endpoint.
func (e Endpoint) Tacit(t testing.TB, args ...string) Output {
	t.Helper()
	return Run(t, e.Env(), TacitBinary(t), args...)
}

// Nomad runs a command of Nomad's own CLI against the endpoint.
func (e Endpoint) Nomad(t testing.TB, args ...string) Output {
	t.Helper()
	return Run(t, e.Env(), NomadBinary(t, NomadVersion), args...)
}

// Server is a running "tacit server".
type Server struct {
	Endpoint
	*Process

	owner testing.TB
	env   []string
	args  []string
}

// StartServer starts "tacit server" on a free port, with the given flags and
// extra environment, and waits until it listens.
func StartServer(t testing.TB, env []string, flags ...string) *Server {
	t.Helper()
	address := loopback(FreePort(t))
	s := &Server{
		Endpoint: Endpoint{URL: "http://" + address},
		owner:    t,
		env:      env,
		args:     append([]string{"server", "-http", address}, flags...),
	}
	s.Restart(t)
	return s
}

// Restart stops the server if it still runs, and starts it again on the same
// port. Flags are added to the first ones, for this run only.
func (s *Server) Restart(t testing.TB, flags ...string) {
	t.Helper()
	if s.Process != nil {
		s.Stop()
	}
	s.Process = Start(s.owner, s.env, TacitBinary(t), append(s.args[:len(s.args):len(s.args)], flags...)...)
	Eventually(t, func() error {
		if strings.Contains(s.Log(), "is listening on") {
			return nil
		}
		if s.Exited() {
			t.Fatalf("the server ended:\n%s", s.Log())
		}
		return errors.New("the server does not listen")
	})
}
