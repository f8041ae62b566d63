package marker_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"
	"pgregory.net/rapid"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/pipeline"
)

var (
	standard        = pipeline.New(pipeline.Policy{}, nil)
	derive, natives = verdict.Derive(standard), verdict.Natives(standard)
)

func lines(constraints []spec.Constraint) (all []string) {
	for _, c := range constraints {
		all = append(all, fmt.Sprintf("%s/%s %q %s", c.Group, c.Task, c.Name, c.Expression()))
	}
	return all
}

// The fixture is a job as the first release stored it. Never change it: clusters
// hold such jobs, and other markers for the same job would make a new version.
func TestVersion1MarkersAreReadAndWritten(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	job := new(spec.Job)
	if err := json.Unmarshal(data, job); err != nil {
		t.Fatal(err)
	}
	stored := lines(marker.Authored(job))
	noRules := func(*spec.Job) []spec.Constraint { return nil }

	implicit, _ := marker.Strip(job, noRules)
	if diff := cmp.Diff([]string{
		`g/t "nomad-label-région" ${meta.région} = prg1`,
		`g/t "nomad-raw-exec-work-dir" ${attr.nomad.version} semver >= 1.9.2`,
	}, lines(implicit)); diff != "" {
		t.Errorf("implicit (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{
		`/ "preprod" ${meta.stage} = preprod`,
		`g/ "apart" distinct_hosts true`,
		`g/t "" ${attr.nomad.version} semver >= 1.9.2`,
		`g/t "" ${meta.rack} is_set`,
	}, lines(marker.Authored(job))); diff != "" {
		t.Errorf("authored (-want +got):\n%s", diff)
	}

	marker.Write(job, implicit, noRules)
	for _, c := range job.AllConstraints() {
		job.SetLabel(c, "") // as Nomad drops them
	}
	if diff := cmp.Diff(stored, lines(marker.Authored(job))); diff != "" {
		t.Errorf("written again (-want +got):\n%s", diff)
	}
}

// register does to a job what the gateway and then Nomad do.
func register(t *rapid.T, job *spec.Job) *spec.Job {
	job = job.Clone()
	marker.Write(job, derive(job), natives)
	stored := &spec.Job{Job: job.Clone().Job}
	for _, c := range derive(stored) {
		if g, _ := stored.Group(c.Group); c.Native && c.Task == "" {
			g.Constraints = append(g.Constraints, new(marker.Plain(c)))
		} else if c.Native {
			g.Tasks[0].Constraints = append(g.Tasks[0].Constraints, new(marker.Plain(c)))
		}
	}
	for _, c := range marker.Authored(stored) {
		if plain := marker.Plain(c); marker.Resembles(&plain) && feasible.NewIndex(&spec.Node{ID: "bare"}).Count(c) != 1 {
			t.Fatalf("the marker %s excludes a node", c)
		}
	}
	return stored
}

// drawJob makes jobs whose own constraints collide with implicit ones.
func drawJob(t *rapid.T) *spec.Job {
	task := &nomad.Task{Name: "t", Driver: "raw_exec", Config: map[string]any{"command": "x"}}
	group := &nomad.TaskGroup{Name: new("g"), Tasks: []*nomad.Task{task}}
	job := &spec.Job{Job: nomad.Job{ID: new("j"), TaskGroups: []*nomad.TaskGroup{group}}}
	for _, add := range []func(){
		func() { task.Config["work_dir"] = "/" },
		func() { task.KillSignal = "SIGHUP" },
		func() { task.Services = []*nomad.Service{{Name: "s"}} },
		func() { group.Services = []*nomad.Service{{Name: "s"}} },
		func() { task.Identities = []*nomad.WorkloadIdentity{{Name: "extra"}} },
		func() { job.Meta = map[string]string{spec.MetaRunner: `{"classes": ["-tap"]}`} },
	} {
		if rapid.Bool().Draw(t, "feature") {
			add()
		}
	}
	colliding := rapid.SampledFrom([]nomad.Constraint{
		{LTarget: "${attr.nomad.version}", Operand: "semver", RTarget: ">= 1.9.2"},
		{LTarget: "${attr.nomad.version}", Operand: "semver", RTarget: ">= 1.7.0-a"},
		{LTarget: "${attr.consul.version}", Operand: "semver", RTarget: ">= 1.8.0"},
		{LTarget: "${attr.consul.version}", Operand: "semver", RTarget: "< 2"},
		{LTarget: "${attr.os.signals}", Operand: "set_contains", RTarget: "SIGHUP"},
		{LTarget: "nomad-1", Operand: "=", RTarget: "${node.unique.name}"},
	})
	for _, list := range []*[]*nomad.Constraint{&job.Constraints, &group.Constraints, &task.Constraints} {
		for _, c := range rapid.SliceOfN(colliding, 0, 3).Draw(t, "constraints") {
			*list = append(*list, &c)
			job.SetLabel(&c, rapid.SampledFrom([]string{"", "", "mine"}).Draw(t, "label"))
		}
	}
	return job
}

func TestAJobReadsBackAsWrittenAndIsStoredTheSameAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := drawJob(t)
		stored := register(t, job)
		read := stored.Clone()
		marker.Strip(read, rapid.SampledFrom([]marker.Derive{derive, natives}).Draw(t, "derive"))
		if diff := cmp.Diff(lines(marker.Authored(job)), lines(marker.Authored(read))); diff != "" {
			t.Fatalf("read back (-want +got):\n%s", diff)
		}
		if diff := cmp.Diff(lines(marker.Authored(stored)), lines(marker.Authored(register(t, read)))); diff != "" {
			t.Fatalf("stored again (-want +got):\n%s", diff)
		}
	})
}

func TestACapabilityHasOneSource(t *testing.T) {
	got := marker.Sources([]spec.Constraint{
		{LTarget: "${attr.taskdriver.raw_exec.work_dir}", Fingerprint: "${attr.nomad.version}"},
		{LTarget: "${attr.taskdriver.firecracker.snapshots}"},
		{LTarget: "${attr.os.signals}"},
	})
	want := []spec.Constraint{
		{LTarget: "${attr.nomad.version}"},
		{LTarget: "${meta.taskdriver.firecracker.snapshots}"},
		{LTarget: "${attr.os.signals}"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAConstraintOnTheWholeJobIsLackingUntilEveryGroupHasIt(t *testing.T) {
	job := &spec.Job{Job: nomad.Job{TaskGroups: []*nomad.TaskGroup{{Name: new("a")}, {Name: new("b")}}}}
	on := func(groups ...string) (list []spec.Constraint) {
		for _, group := range groups {
			list = append(list, spec.Constraint{Group: group, LTarget: "${meta.x}", Operand: "is_set"})
		}
		return list
	}
	for _, test := range []struct {
		wanted, held []spec.Constraint
		lacking      int
	}{{on(""), on("a"), 1}, {on(""), on("a", "b"), 0}, {on("a", "b"), on(""), 0}, {on("a", "b"), on("b"), 1}} {
		if got := marker.Lacking(job, test.wanted, test.held); len(got) != test.lacking {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
