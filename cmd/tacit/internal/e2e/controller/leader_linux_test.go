//go:build e2e

package controller

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func leads(s *harness.Server) bool {
	resp, err := (&http.Client{Timeout: 5 * time.Second}).Get(s.URL + "/v1/tacit/gateway")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	var status struct{ Controller struct{ Leader bool } }
	return json.NewDecoder(resp.Body).Decode(&status) == nil && status.Controller.Leader
}

func (w *world) awaitLeader(s *harness.Server) {
	w.Helper()
	harness.Eventually(w, func() error {
		if !leads(s) {
			return errors.New("the replica does not lead")
		}
		return nil
	})
}

// Each change of leader takes over 20 s, so the leader is killed only once unless
// TACIT_TEST_KILLS asks for more. Last of all it is paused, and comes back.
func TestTheLeaderMayEndAtAnyMoment(t *testing.T) {
	kills, _ := strconv.Atoi(os.Getenv("TACIT_TEST_KILLS"))
	kills = max(kills, 1)
	f := newFarm(onNomad(t), "p")
	f.serve(f.provider("p", 2) + f.pool("a", "p", 0, 0, 4, "single_use = true")) // so that runners come and go all the time
	f.addNodes(map[string]node{"a1": slot("a"), "a2": slot("a"), "b1": slot("b"), "b2": slot("b")})
	leader := f.server
	f.awaitLeader(leader)

	var pairs, builds []string
	member := func(job, name, peer string) string { // it ends only if its peer runs too
		return group(name, fmt.Sprintf("echo >>%s; %s", f.path(job+name), f.until(job+peer)), small, once)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for round := range kills + 1 {
		standby := f.replica()
		f.use(standby)
		signal, ended := syscall.SIGKILL, make(chan time.Time)
		if round == kills {
			signal = syscall.SIGSTOP
		}
		time.AfterFunc(time.Duration(random.ExpFloat64()*float64(time.Second)), func() {
			leader.Signal(signal)
			ended <- time.Now()
		})
		for i := range 3 {
			pair := fmt.Sprintf("pair%d.%d", round, i)
			f.submit(batch(pair, byHost, member(pair, "a", "b"), member(pair, "b", "a"),
				"constraint {\nattribute = \"${meta.host}\"\noperator = \"is_set\"\n}"))
			pairs = append(pairs, pair)
		}
		for len(builds) < round+3 {
			builds = append(builds, fmt.Sprint("build", len(builds)))
			f.submit(batch(builds[len(builds)-1], group("g", "true", small, once, `runner { pool = "a" }`)))
		}
		since := <-ended
		if round == 0 {
			f.submit(batch("plain", group("g", "true", small, once, `runner { target_labels = { host = "a" } }`)))
			f.awaitJob("plain", "g:complete@a?") // it needs no leader
		}
		f.awaitLeader(standby)
		t.Logf("after %s, a new leader in %s", signal, time.Since(since).Round(100*time.Millisecond))
		if leader.Signal(syscall.SIGCONT); round == kills {
			harness.AwaitText(f, leader.Log, "the controller no longer leads")
			f.use(leader) // which still answers for the pools
		}
		leader = standby
	}

	for _, id := range pairs {
		f.awaitJob(id, "a:complete@?? b:complete@??")
		if allocs := f.allocations(id); allocs[0].NodeName[0] != allocs[1].NodeName[0] || allocs[0].NodeName == allocs[1].NodeName {
			t.Errorf("%s ran as %s", id, f.history(id))
		}
	}
	for _, id := range builds {
		f.awaitJob(id, "g:complete@*")
	}
	f.awaitRunners("a=0")
	f.checkCap(2)
	t.Logf("%d pairs and %d builds ran once each, on %d runners", len(pairs), len(builds), strings.Count(strings.Join(f.lines("p.log"), ""), "+"))
}
