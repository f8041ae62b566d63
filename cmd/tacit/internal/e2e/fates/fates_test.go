//go:build e2e

// Package fates_test lets real Nomad clients judge preflight. It makes small
// jobs, sound and faulty, runs them, and compares each fate with Tacit's answer.
//
//	go test -tags e2e . -run Live -seed 7 -jobs 500    a fresh sample
//	go test -tags e2e . -run Live -sweep 'template'    every variant of the parts that match
//	go test -tags e2e . -run Live -sweep . -record     and keep the fates in testdata
package fates_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

var (
	seed    = flag.Uint64("seed", 1, "the `seed` of the live sample")
	jobs    = flag.Int("jobs", 60, "the size of the live sample")
	swept   = flag.String("sweep", "", "in place of a sample, run every variant of the parts that match this `pattern`")
	record  = flag.Bool("record", false, "keep the live fates in testdata/fates")
	release = flag.String("client", harness.NomadVersion, "the `release` of the live client")
)

func TestMain(m *testing.M) { harness.Main(m) }

// The fates are kept by the client's release, beside that client's node.
const recordings, nodeFile = "testdata/fates", "node.json"

func TestRecordedFatesAreForeseen(t *testing.T) {
	for _, release := range []string{"1.6.3", harness.NomadVersion} {
		t.Run(release, func(t *testing.T) {
			dir := filepath.Join(recordings, release)
			if s := compare(t, readNode(t, dir), readFates(t, dir)); s.doomed < 100 || 100*s.told < 95*s.doomed || 100*s.stopped < 80*s.doomed {
				t.Errorf("%v; want 95%% told of and 80%% stopped", s)
			}
		})
	}
}

func TestLiveFatesAreForeseen(t *testing.T) {
	api := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{*release}, Docker: true}).Client(t)
	parts := readParts(t)
	name, trials := fmt.Sprint("seed", *seed), sample(parts, *seed, *jobs)
	if *swept != "" {
		wanted := regexp.MustCompile(*swept)
		name, trials = "sweep", sweep(slices.DeleteFunc(parts, func(p part) bool { return !wanted.MatchString(p.name) }))
	}
	runAll(t, api, trials)
	node := onlyNode(t, api)
	if *record {
		writeFates(t, filepath.Join(recordings, *release), name, trials, node)
	}
	// A small sample cannot show the rates, only a collapse of them.
	if s := compare(t, node, trials); 100*s.told < 85*s.doomed || 2*(s.doomed+s.sound) < len(trials) {
		t.Errorf("%v; too few are told of, or came to an end", s)
	}
}

// score counts jobs by their fates and Tacit's answers.
type score struct{ doomed, told, stopped, sound, warned int }

func (s score) String() string {
	return fmt.Sprintf("of %d doomed jobs, %d are told of and %d stopped; of %d that run, %d get a warning", s.doomed, s.told, s.stopped, s.sound, s.warned)
}

// compare fails the test for each job that runs and that Tacit stops, and logs
// every other disagreement.
func compare(t *testing.T, node *spec.Node, trials []trial) (s score) {
	var config admission.Config
	chain, nodes := admission.NewChain(config), feasible.NewIndex(node)
	for _, tr := range trials {
		if tr.fate == invalid || tr.fate == undecided {
			continue
		}
		report := config.Report(chain.Admit(tr.job()), nodes, false)
		findings := slices.DeleteFunc(report.Diagnostics, func(d spec.Diagnostic) bool { return strings.HasPrefix(d.Code, "deprecated-") })
		stopped := len(report.ValidationErrors) > 0 || !report.Placeable()
		switch {
		case tr.fate == runs && stopped:
			t.Errorf("%s runs, but is stopped: %v\n%s", tr.name, findings, tr.jobspec)
		case tr.fate == runs && len(findings) > 0:
			s.warned++
			t.Logf("%s runs, but gets a warning: %v", tr.name, findings)
		case tr.fate == runs:
		case stopped:
			s.stopped++
			s.told++
		case len(findings) > 0:
			s.told++
			t.Logf("%s only gets a warning (%s), and %s: %s", tr.name, findings[0].Code, tr.fate, tr.cause)
		default:
			t.Logf("%s is missed, and %s: %s", tr.name, tr.fate, tr.cause)
		}
		if tr.fate == runs {
			s.sound++
		} else {
			s.doomed++
		}
	}
	t.Log(s)
	return s
}

func onlyNode(t *testing.T, api *nomad.Client) *spec.Node {
	stubs, _, err := api.Nodes().List(nil)
	if err != nil {
		t.Fatal(err)
	}
	node, _, err := api.Nodes().Info(stubs[0].ID, nil)
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func readNode(t *testing.T, dir string) (node *spec.Node) {
	data, err := os.ReadFile(filepath.Join(dir, nodeFile))
	if err == nil {
		err = json.Unmarshal(data, &node)
	}
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// A file of fates has a jobspec under each header of "name fate cause".
func readFates(t *testing.T, dir string) (trials []trial) {
	files, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.Files {
			header := strings.SplitN(f.Name+" ", " ", 3)
			trials = append(trials, trial{name: header[0], fate: fate(header[1]), cause: header[2], jobspec: string(f.Data)})
		}
	}
	return trials
}

var ofThisMachine = regexp.MustCompile(`^(unique\.(hostname|storage|advertise)|cpu\.model|kernel\.version|connect\..*_image)`)

func writeFates(t *testing.T, dir, name string, trials []trial, node *spec.Node) {
	var archive txtar.Archive
	for _, tr := range trials {
		if tr.fate != invalid && tr.fate != undecided {
			archive.Files = append(archive.Files, txtar.File{Name: strings.TrimSpace(fmt.Sprint(tr.name, " ", tr.fate, " ", tr.cause)), Data: []byte(tr.jobspec)})
		}
	}
	neutral := *node
	neutral.Events, neutral.Attributes, neutral.Meta = nil, maps.Clone(node.Attributes), maps.Clone(node.Meta)
	for _, facts := range []map[string]string{neutral.Attributes, neutral.Meta} {
		for key := range facts {
			if ofThisMachine.MatchString(key) {
				facts[key] = "example"
			}
		}
	}
	document, err := json.MarshalIndent(neutral, "", " ")
	if err == nil {
		err = errors.Join(os.MkdirAll(dir, 0o755),
			os.WriteFile(filepath.Join(dir, nodeFile), document, 0o644),
			os.WriteFile(filepath.Join(dir, name+".txt"), txtar.Format(&archive), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}
