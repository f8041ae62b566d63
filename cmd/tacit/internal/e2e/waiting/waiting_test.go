//go:build e2e && unix

// Package waiting_test runs the commands that wait for work against each kind of server.
package waiting_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// server is where jobs go. Its one node runs raw_exec.
type server struct {
	harness.Endpoint

	prefix string // of its jobs' ids, where servers share a cluster
}

func TestOnTheEmbeddedServer(t *testing.T) {
	t.Parallel()
	config := harness.WriteFile(t, "tacit.hcl", `embedded { heartbeat_ttl = "2m" }`)
	s := server{Endpoint: harness.StartServer(t, nil, "-dev", "-config", config).Endpoint}
	t.Run("Wait", s.wait)
	t.Run("Drain", s.drain)
}

func TestOnNomad(t *testing.T) {
	t.Parallel()
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{harness.NomadVersion}})
	direct, gateway := server{cluster.Endpoint, "direct-"}, server{harness.StartServer(t, nil, "-nomad", cluster.URL, "-controller").Endpoint, "gateway-"}
	t.Run("Wait", func(t *testing.T) {
		together(t, map[string]func(*testing.T){"Directly": direct.wait, "ThroughTheGateway": gateway.wait, "Cluster": gateway.followsAClusterThroughItsRestart})
	})
	t.Run("TooLarge", server{harness.StartServer(t, nil, "-nomad", cluster.URL).Endpoint, "plain-"}.saysThatWorkIsTooLarge)
	t.Run("TooLargeWithTheController", gateway.saysThatWorkIsTooLarge)
	t.Run("Drain", gateway.drain)
}

// together runs tests at once, however few cores there are, since they mostly sleep.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func (s server) wait(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"PrintsOutputAndSucceeds":     s.printsOutputAndSucceeds,
		"ExitsWithTheTasksCode":       s.exitsWithTheTasksCode,
		"GoesByTheLastAttempt":        s.goesByTheLastAttempt,
		"LabelsEachTask":              s.labelsEachTask,
		"LosesNoLineSilently":         s.losesNoLineSilently,
		"TellsAStoppedJobFromSuccess": s.tellsAStoppedJobFromSuccess,
		"StopsTheJobOnlyIfAsked":      s.stopsTheJobOnlyIfAsked,
	})
}

const once = "reschedule { attempts = 0 }"

// job writes a batch job that runs a script, with more for its group and its task.
func (s server) job(t *testing.T, id, script, group, task string) string {
	return harness.WriteFile(t, "job.nomad.hcl", fmt.Sprintf(`job %q {
  type = "batch"
  group "g" {
    restart { attempts = 0 }
    %s
    task "t" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", %q]
      }
      resources {
        cpu    = 10
        memory = 32
      }
      %s
    }
  }
}`, s.prefix+id, group, script, task))
}

func expect(t *testing.T, out harness.Output, code int, stdout string, stderr ...string) {
	t.Helper()
	if out.Code != code || out.Stdout != stdout {
		t.Errorf("got code %d and %q, want %d and %q\n%s", out.Code, out.Stdout, code, stdout, out.Stderr)
	}
	for _, want := range stderr {
		if !strings.Contains(out.Stderr, want) {
			t.Errorf("standard error lacks %q:\n%s", want, out.Stderr)
		}
	}
}

func (s server) printsOutputAndSucceeds(t *testing.T) {
	job := s.job(t, "ok", "echo one; echo oops >&2; sleep 1; printf two", once, "")
	expect(t, s.Tacit(t, "job", "run", "-wait", job), 0, "one\ntwo", "oops\n", "succeeded")
}

func (s server) exitsWithTheTasksCode(t *testing.T) {
	expect(t, s.Tacit(t, "job", "run", "-wait", s.job(t, "bad", "echo no; exit 42", once, "")), 42, "no\n", "exited with code 42")

	out := s.Tacit(t, "job", "run", "-wait", "-json", s.job(t, "bad", "echo again; exit 7", once, ""))
	var reply struct{ Result struct{ ExitCode int } }
	if err := json.Unmarshal([]byte(out.Stdout), &reply); err != nil || reply.Result.ExitCode != 7 || out.Code != 7 || !strings.Contains(out.Stderr, "again\n") {
		t.Errorf("under -json: code %d, %v\n%s", out.Code, err, out)
	}
}

func (s server) goesByTheLastAttempt(t *testing.T) {
	dir, err := os.MkdirTemp("", "tacit-attempts-") // that of t is closed to Nomad's user
	if err != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	job := s.job(t, "flaky", "if mkdir "+dir+"/tried; then echo first; exit 1; fi; echo second", "reschedule {\nattempts = 1\ndelay = \"5s\"\n}", "")
	expect(t, s.Tacit(t, "job", "run", "-wait", job), 0, "first\nsecond\n", "is failed")
}

func (s server) labelsEachTask(t *testing.T) {
	out := s.Tacit(t, "job", "run", "-wait", s.job(t, "wide", "printf $NOMAD_ALLOC_INDEX", once+"\ncount = 2", ""))
	if a, b := "g[0]/t | 0\n", "g[1]/t | 1\n"; out.Code != 0 || out.Stdout != a+b && out.Stdout != b+a {
		t.Errorf("code %d:\n%s", out.Code, out)
	}
}

func (s server) followsAClusterThroughItsRestart(t *testing.T) {
	job := s.job(t, "pair", "echo up; sleep 3; [ $NOMAD_ALLOC_INDEX = 0 ] && exit 9; sleep 600", "count = 2\nreschedule {\nattempts = 1\ndelay = \"5s\"\n}", "")
	text, err := os.ReadFile(job)
	if err != nil {
		t.Fatal(err)
	}
	job = harness.WriteFile(t, "pair.nomad.hcl", strings.Replace(string(text), "group", "parallel { on_failure = \"restart\" }\ngroup", 1))
	if out := s.Tacit(t, "job", "run", "-wait", job); out.Code != 9 || strings.Count(out.Stdout, "| up\n") != 4 {
		t.Errorf("code %d:\n%s", out.Code, out)
	}
}

// The task prints 2.7 MB at a time. With little room for logs, some is rotated away.
func (s server) losesNoLineSilently(t *testing.T) {
	const script, last = "seq 400000; sleep 1; seq 400001 800000; sleep 1; seq 800001 1200000", 1200000
	for _, files := range []int{10, 2} {
		logs := fmt.Sprintf("logs {\nmax_file_size = 1\nmax_files = %d\n}", files)
		out := s.Tacit(t, "job", "run", "-wait", s.job(t, fmt.Sprint("noisy", files), script, once, logs))
		pieces, n := regexp.MustCompile(`\n\[tacit: .*missing.*\]\n`).Split(out.Stdout, -1), 0
		for i, piece := range pieces {
			lines := strings.Split(piece, "\n")
			lines = lines[min(i, 1, len(lines)-1) : len(lines)-1] // a gap may tear the lines beside it
			for at, line := range lines {
				next, _ := strconv.Atoi(line)
				if next <= n || next != n+1 && (i == 0 || at > 0) {
					t.Fatalf("with %d files, line %q follows %d", files, line, n)
				}
				n = next
			}
		}
		if out.Code != 0 || n != last || files == 10 && len(pieces) > 1 {
			t.Errorf("with %d files: code %d, %d gaps, and the last line is %d\n%s", files, out.Code, len(pieces)-1, n, out.Stderr)
		}
	}
}

// polite is a script that runs until it is stopped, and then exits as if all were well.
const polite = "trap 'echo bye; exit 0' INT TERM; echo ready; while :; do sleep 0.1; done"

func (s server) startWaiting(t *testing.T, id string, flags ...string) *harness.Process {
	p := harness.Start(t, s.Env(), harness.TacitBinary(t), append([]string{"job", "run", "-wait", s.job(t, id, polite, once, "")}, flags...)...)
	harness.AwaitText(t, p.Log, "ready\n")
	return p
}

func expectEnd(t *testing.T, p *harness.Process, code int, words string) {
	t.Helper()
	harness.AwaitText(t, func() string { return fmt.Sprint("exited: ", p.Exited(), "\n", p.Log()) }, "exited: true")
	if got := p.Stop(); got != code || !strings.Contains(p.Log(), words) {
		t.Errorf("got code %d, want %d and %q", got, code, words)
	}
}

func (s server) tellsAStoppedJobFromSuccess(t *testing.T) {
	p := s.startWaiting(t, "cancelled")
	s.Tacit(t, "job", "stop", s.prefix+"cancelled")
	expectEnd(t, p, 1, "was stopped")
}

func (s server) stopsTheJobOnlyIfAsked(t *testing.T) {
	p := s.startWaiting(t, "left")
	p.Signal(os.Interrupt)
	expectEnd(t, p, 130, "goes on")
	expect(t, s.Tacit(t, "job", "inspect", "-t", "{{.Status}}", s.prefix+"left"), 0, "running\n")

	p = s.startWaiting(t, "left", "-stop-on-interrupt")
	p.Signal(os.Interrupt)
	expectEnd(t, p, 130, "bye\n")
	expect(t, s.Tacit(t, "job", "inspect", "-t", "{{.Status}}", s.prefix+"left"), 0, "dead\n")
}

func (s server) saysThatWorkIsTooLarge(t *testing.T) {
	id := s.prefix + "vast"
	s.Tacit(t, "job", "run", s.job(t, "vast", "true", "ephemeral_disk { size = 900000000 }", ""))
	harness.AwaitText(t, func() string { return s.Tacit(t, "job", "status", id).String() }, "even on idle nodes, an allocation needs 900000000 MB of disk")
	s.Tacit(t, "job", "stop", id)
}

func (s server) drain(t *testing.T) {
	node := strings.TrimSpace(s.Tacit(t, "node", "status", "-t", "{{range .}}{{.Name}}{{end}}").Stdout)
	state := func() harness.Output {
		return s.Tacit(t, "node", "status", "-t", "{{.SchedulingEligibility}} {{if .DrainStrategy}}draining{{end}}", node)
	}
	build := s.startWaiting(t, "drained")
	patient := harness.Start(t, s.Env(), harness.TacitBinary(t), "node", "drain", "-no-deadline", node)
	harness.AwaitText(t, patient.Log, "is draining")
	expect(t, state(), 0, "ineligible draining\n")
	s.Tacit(t, "node", "drain", "-disable", node)
	expectEnd(t, patient, 1, "was cancelled")
	expect(t, state(), 0, "eligible \n")

	if out := s.Tacit(t, "node", "drain", "-deadline", "1s", node); out.Code != 0 || !strings.Contains(out.Stdout, "is drained") {
		t.Errorf("code %d:\n%s", out.Code, out)
	}
	expect(t, state(), 0, "ineligible \n")
	expect(t, s.Tacit(t, "job", "status", "-t", "{{range .}}{{range .Allocations}}{{.ClientStatus}}{{end}}{{end}}", s.prefix+"drained"), 0, "complete\n")
	harness.AwaitText(t, build.Log, "bye\n")
	if build.Stop() == 0 {
		t.Errorf("a build that the drain killed counts as a success")
	}
}
