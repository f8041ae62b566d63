//go:build e2e

package verdicts

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the mutants")
	mutants = flag.Int("mutants", 2500, "how many mutants to make of each set of jobs")
)

var chain = admission.NewChain(admission.Config{})

// faults returns Tacit's refusals of a job, apart from those that foretell a
// task's death on a client, which a Nomad server does not look for.
func faults(chain admission.Chain, job *spec.Job) []string {
	diags := chain.Admit(job).Diagnostics
	return slices.DeleteFunc(diags, func(d spec.Diagnostic) bool { return d.Rule == "driver-config" || d.Rule == "preflight" }).Lines(spec.Error)
}

// withoutCatalogue judges mutants. The catalogue rightly refuses some that a Nomad
// server takes, such as a qemu task with too little memory to boot.
var withoutCatalogue = slices.DeleteFunc(slices.Clone(chain), func(h admission.Hook) bool { return h.Name == "capabilities" })

func decode(t *testing.T, data []byte) *spec.Job {
	t.Helper()
	job := new(spec.Job)
	if err := json.Unmarshal(data, job); err != nil {
		t.Fatal(err)
	}
	return job
}

// ownJobs returns valid jobs that between them use every block.
func ownJobs(t *testing.T) (jobs []*nomad.Job) {
	t.Helper()
	names, err := filepath.Glob("testdata/*.nomad.hcl")
	if err != nil || len(names) == 0 {
		t.Fatalf("no jobs in testdata: %v", err)
	}
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		file, diags := hcl.Parse(source, hcl.Options{Filename: name})
		if file == nil {
			t.Fatal(diags.Err())
		}
		jobs = append(jobs, &file.Job.Job)
	}
	return jobs
}

func corpusJobs(t *testing.T) (jobs []*nomad.Job) {
	t.Helper()
	for _, f := range harness.Corpus(t) {
		if file, _ := hcl.Parse(f.Source, hcl.Options{Filename: f.Name}); file != nil && f.Verdict == harness.Valid {
			jobs = append(jobs, &file.Job.Job)
		}
	}
	return jobs
}

func TestCorpusGetsNomadsVerdicts(t *testing.T) {
	for _, f := range harness.Corpus(t) {
		file, diags := hcl.Parse(f.Source, hcl.Options{Filename: f.Name})
		verdict, found := harness.Unparsable, diags.Lines(spec.Error)
		if file != nil {
			if verdict, found = harness.Valid, faults(chain, file.Job); len(found) > 0 {
				verdict = harness.Invalid
			}
		}
		if verdict != f.Verdict {
			t.Errorf("%s is %s %q; Nomad finds it %s (%s)", f.Name, verdict, found, f.Verdict, f.Cause)
		}
	}
}

func TestJobsThatUseEveryBlockAreValid(t *testing.T) {
	for _, job := range ownJobs(t) {
		if found := faults(chain, &spec.Job{Job: *job}); len(found) > 0 {
			t.Errorf("%s: %q", *job.ID, found)
		}
	}
}

// Whatever the job, admission answers without a panic. What it admits can be
// read back and submitted again, and is then the same job.
func TestAdmittedMutantsSurviveARoundTrip(t *testing.T) {
	jobs := ownJobs(t)
	m, random := newMutator(jobs), rand.New(rand.NewPCG(*seed, 0))
	for range *mutants {
		mutant := m.mutate(random, jobs[random.IntN(len(jobs))])
		first := chain.Admit(decode(t, mutant.Job))
		if first.Diagnostics.HasErrors() {
			continue
		}
		stored := encode(first.Job)
		second := chain.Admit(decode(t, stored))
		if err := second.Diagnostics.Err(); err != nil {
			t.Errorf("%.300s\nis refused when it is submitted again: %v", mutant.Change, err)
		} else if string(encode(second.Job)) != string(stored) {
			t.Errorf("%.300s\nchanges when it is submitted again", mutant.Change)
		}
	}
}

func TestAgainstNomad(t *testing.T) {
	client := harness.StartCluster(t, harness.ClusterOptions{}).Client(t)
	t.Run("mutants of own jobs get the same verdicts", func(t *testing.T) { compareVerdicts(t, client, ownJobs(t)) })
	t.Run("mutants of real jobs get the same verdicts", func(t *testing.T) { compareVerdicts(t, client, corpusJobs(t)) })
	t.Run("defaults are those that Nomad stores", func(t *testing.T) { compareDefaults(t, client) })
}

// compareVerdicts demands that Tacit refuses exactly the jobs that Nomad does.
func compareVerdicts(t *testing.T, client *nomad.Client, jobs []*nomad.Job) {
	m, random := newMutator(ownJobs(t)), rand.New(rand.NewPCG(*seed, 0))
	var refused, missed int
	for range *mutants {
		mutant := m.mutate(random, jobs[random.IntN(len(jobs))])
		theirs, ours := nomadFaults(t, client, mutant.Job), faults(withoutCatalogue, decode(t, mutant.Job))
		switch {
		case slices.ContainsFunc(theirs, needsEnterprise.MatchString): // the community edition has no verdict to give
		case len(theirs) > 0:
			if refused++; len(ours) == 0 {
				missed++
				t.Errorf("%.300s\nis refused only by Nomad: %q", mutant.Change, theirs)
			}
		case len(ours) > 0 && !stricterOnPurpose.MatchString(ours[0]):
			t.Errorf("%.300s\nis refused only by Tacit: %q", mutant.Change, ours)
		}
	}
	t.Logf("seed %d: Nomad refuses %d of %d mutants, and Tacit %d of those", *seed, refused, *mutants, refused-missed)
	if refused == 0 {
		t.Error("no mutant was faulty, so nothing was compared")
	}
}

// stricterOnPurpose matches what this Nomad lets by: a null in a few lists, which
// it skips, and negative cores, which later releases refuse.
var stricterOnPurpose = regexp.MustCompile(`Null block|cores is -`)

var needsEnterprise = regexp.MustCompile(`Enterprise|unlicensed`)

// notTheJobsFault matches Nomad's refusals that another cluster would not make,
// and the lines that only head a list of refusals.
var notTheJobsFault = regexp.MustCompile(`nonexistent (namespace|node pool)|mismatched request namespace|not enabled but used|uses Vault cluster|occurred:$|^\s*$`)

func nomadFaults(t *testing.T, client *nomad.Client, job json.RawMessage) []string {
	t.Helper()
	var reply nomad.JobValidateResponse
	_, err := client.Raw().Write("/v1/validate/job", map[string]any{"Job": job}, &reply, nil)
	if _, answered := errors.AsType[nomad.UnexpectedResponseError](err); answered || errors.Is(err, io.EOF) {
		reply.Error = err.Error() // some jobs get status 500, and some panic the handler
	} else if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(reply.Error, "\n"), notTheJobsFault.MatchString)
}
