package gateway_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/api/gateway"
)

func TestANodesAllocationsAreEditedAsTheyArrive(t *testing.T) {
	nomad, more := newNomad(t), make(chan struct{})
	nomad.HandleFunc("/v1/node/n/allocations", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, `[{"ID":"a"},`)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-more:
			fmt.Fprint(w, ` {"ID":"b"}]`)
		case <-r.Context().Done():
		}
	})
	resp, err := http.Get(start(t, nomad, admission.Config{}) + "/v1/node/n/allocations")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body := bufio.NewReader(resp.Body)
	first, _ := body.ReadString('}')
	close(more)
	rest, _ := io.ReadAll(body)
	if got := first + string(rest); strings.Count(got, `"ImplicitConstraints":[]`) != 2 || !json.Valid([]byte(got)) {
		t.Errorf("got %s", got)
	}
}

func TestAListReadsEachVersionOnceHoweverLargeTheJobs(t *testing.T) {
	const jobs = 12
	var reads atomic.Int64
	var stubs []string
	for i := range jobs {
		stubs = append(stubs, fmt.Sprintf(`{"ID": "j%d"}`, i))
	}
	nomad := newNomad(t)
	nomad.Handle("GET /v1/jobs", answer("["+strings.Join(stubs, ",")+"]"))
	nomad.HandleFunc("/v1/job/{id}", func(w http.ResponseWriter, r *http.Request) {
		reads.Add(1)
		fmt.Fprintf(w, `{"ID": %q, "Constraints": [{"LTarget": "a"}], "Novel": "%s"}`, r.PathValue("id"), strings.Repeat("x", 1<<20))
	})
	url := startWith(t, nomad, amending(nil), gateway.Options{})
	for range 2 {
		call(t, http.MethodGet, url+"/v1/jobs?meta=true", "")
	}
	if reads.Load() != jobs {
		t.Errorf("%d jobs took %d reads", jobs, reads.Load())
	}
}

func TestAnEmptyOrBrokenListIsRelayedAsSuch(t *testing.T) {
	nomad := newNomad(t)
	url := start(t, nomad, admission.Config{})
	for node, test := range map[string]struct{ sent, want string }{
		"empty": {"[ ]\n", "200 []"}, "old": {"null", "200 null"}, "cut": {`[{"ID":`, "502 "},
	} {
		path := "/v1/node/" + node + "/allocations"
		nomad.Handle(path, answer(test.sent))
		status, reply := call(t, http.MethodGet, url+path, "")
		expect(t, fmt.Sprint(status, " ", reply), test.want)
	}
}
