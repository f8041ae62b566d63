package admission_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

// parse reads a jobspec in which ";" ends a line.
func parse(t testing.TB, src, workspace string) *spec.Job {
	t.Helper()
	file, diags := hcl.Parse([]byte(strings.ReplaceAll(src, ";", "\n")), hcl.Options{Filename: "job.hcl", Workspace: workspace})
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	return file.Job
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../fixtures/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// group returns a group with one raw_exec task, and more in each.
func group(name, body, task, config string) string {
	return fmt.Sprintf(`group %q {;%s;task "t" {;driver = "raw_exec";%s;config {;command = "/bin/true";%s;};};};`, name, body, task, config)
}

func job(t testing.TB, body string) *spec.Job { return parse(t, `job "j" {;`+body+";}", "") }

// node returns a ready 1.11.3 node. Each fact is meta "k=v", or "attr.k=v".
func node(t testing.TB, name string, facts ...string) *spec.Node {
	t.Helper()
	n := new(spec.Node)
	if err := json.Unmarshal(fixture(t, "nodes/1.11.3.json"), n); err != nil {
		t.Fatal(err)
	}
	n.ID, n.Name = name, name
	for _, fact := range facts {
		key, value, _ := strings.Cut(fact, "=")
		if attr, ok := strings.CutPrefix(key, "attr."); ok {
			n.Attributes[attr] = value
		} else {
			n.Meta[key] = value
		}
	}
	return n
}

func report(config admission.Config, job *spec.Job, nodes ...*spec.Node) *spec.Report {
	return config.Report(admission.NewChain(config).Admit(job), feasible.NewIndex(nodes...), true)
}

// fitting lists each group's feasible nodes, as in "g1: a b".
func fitting(r *spec.Report) (groups []string) {
	for _, fit := range r.Feasibility {
		words := []string{fit.Group + ":"}
		for _, verdict := range fit.Verdicts {
			if verdict.Feasible {
				words = append(words, verdict.Node)
			}
		}
		groups = append(groups, strings.Join(words, " "))
	}
	return groups
}

func wantFitting(t *testing.T, r *spec.Report, want ...string) {
	t.Helper()
	if got := fitting(r); !r.Valid() || !slices.Equal(got, want) {
		t.Errorf("feasible nodes are %q, want %q; errors: %s", got, want, r.Error)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func TestAdmissionIsPure(t *testing.T) {
	submitted := parse(t, string(fixture(t, "bench/large.nomad.hcl")), "")
	submitted.SetMeta(spec.MetaRunner, `{"target_labels": {"a": "1", "b": "2", "c": "3"}, "classes": ["x", "x"]}`)
	before := submitted.Clone()
	chain := admission.NewChain(admission.Config{})
	first := chain.Admit(submitted)

	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if diff := cmp.Diff(first.Constraints, chain.Admit(submitted).Constraints); diff != "" {
				t.Errorf("the same job gave other constraints:\n%s", diff)
			}
		})
	}
	wg.Wait()
	if !cmp.Equal(before.Job, submitted.Job) || !cmp.Equal(before.WithDefaults().Job, first.Job.Job) {
		t.Error("admission changed the job")
	}
	if diff := cmp.Diff(first.Constraints, chain.Admit(first.Job).Constraints); diff != "" {
		t.Errorf("the job with its defaults gave other constraints:\n%s", diff)
	}
	for i, c := range first.Constraints {
		if !c.Implicit() || c.Reason == "" || c.Group == "" || slices.Contains(first.Constraints[:i], c) {
			t.Errorf("%+v lacks a name, a reason or a scope, or is repeated", c)
		}
	}
}

func TestANullBlockIsADiagnostic(t *testing.T) {
	result := admission.NewChain(admission.Config{}).Admit(&spec.Job{Job: nomad.Job{TaskGroups: []*nomad.TaskGroup{nil}}})
	if r := (admission.Config{}).Report(result, feasible.NewIndex(), false); r.Valid() || result.Job != nil {
		t.Errorf("got %+v", r)
	}
}

func TestOneAnswerHoldsEveryHooksFindings(t *testing.T) {
	r := report(admission.Config{}, job(t, `priority = -1;parallel { groups = ["x"] };runner { profile = "p" };`+group("g", "", "", `typo = 1;work_dir = "/w"`)))
	for _, rule := range []string{"validate", "driver-config", "runner", "parallel"} {
		if !slices.ContainsFunc(r.Diagnostics, func(d spec.Diagnostic) bool { return d.Rule == rule }) {
			t.Errorf("no finding of %s in %v", rule, r.Diagnostics)
		}
	}
	if len(r.ImplicitConstraints) != 1 {
		t.Errorf("constraints are %v", r.ImplicitConstraints)
	}
}

func BenchmarkAdmit(b *testing.B) {
	for _, name := range []string{"small", "typical", "large"} {
		b.Run(name, func(b *testing.B) {
			job, chain := parse(b, string(fixture(b, "bench/"+name+".nomad.hcl")), ""), admission.NewChain(admission.Config{})
			if err := chain.Admit(job).Diagnostics.Err(); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				chain.Admit(job)
			}
		})
	}
}

func BenchmarkHooks(b *testing.B) {
	job := parse(b, string(fixture(b, "bench/typical.nomad.hcl")), "").WithDefaults()
	for _, hook := range admission.NewChain(admission.Config{}) {
		b.Run(hook.Name, func(b *testing.B) {
			hook.Run(job)
			b.ReportAllocs()
			for b.Loop() {
				hook.Run(job)
			}
		})
	}
}
