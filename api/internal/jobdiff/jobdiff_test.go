package jobdiff_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/jobdiff"
)

func sample(t *testing.T) *spec.Job {
	t.Helper()
	job := new(spec.Job)
	err := json.Unmarshal([]byte(`{"ID": "web", "Datacenters": ["a", "b"],
		"Constraints": [{"LTarget": "${meta.x}", "Operand": "=", "RTarget": "1"}],
		"TaskGroups": [{"Name": "g", "Volumes": {"data": {"Type": "host", "Source": "s"}},
			"Services": [{"Name": "one"}, {"Name": "two"}],
			"Tasks": [{"Name": "t", "Driver": "raw_exec", "Config": {"args": ["x"], "n": 10000000}}]}]}`), job)
	if err != nil {
		t.Fatal(err)
	}
	return job.WithDefaults()
}

// lines lists every field that changes, with the blocks that lead to it.
func lines(diff *nomad.JobDiff) (out []string) {
	var walk func(string, []*nomad.FieldDiff, []*nomad.ObjectDiff)
	walk = func(path string, fields []*nomad.FieldDiff, objects []*nomad.ObjectDiff) {
		for _, f := range fields {
			if f.Type != jobdiff.None {
				out = append(out, fmt.Sprintf("%s%s: %s>%s", path, f.Name, f.Old, f.New))
			}
		}
		for _, o := range objects {
			walk(path+o.Type+" "+o.Name+"/", o.Fields, o.Objects)
		}
	}
	walk("", diff.Fields, diff.Objects)
	for _, g := range diff.TaskGroups {
		walk(g.Name+"/", g.Fields, g.Objects)
		for _, t := range g.Tasks {
			walk(g.Name+"/"+t.Name+"/", t.Fields, t.Objects)
		}
	}
	return out
}

func TestEdits(t *testing.T) {
	tests := map[string]struct {
		edit func(*spec.Job, *nomad.TaskGroup)
		want []string
	}{
		"bookkeeping": {func(j *spec.Job, _ *nomad.TaskGroup) { j.Version, j.Status = new(uint64(7)), new("dead") }, nil},
		"number type": {func(_ *spec.Job, g *nomad.TaskGroup) { g.Tasks[0].Config["n"] = 10000000 }, nil},
		"count":       {func(_ *spec.Job, g *nomad.TaskGroup) { g.Count = new(3) }, []string{"g/Count: 1>3"}},
		"empty meta":  {func(j *spec.Job, _ *nomad.TaskGroup) { j.Meta = map[string]string{"k": ""} }, []string{`Meta[k]: >""`}},
		"config": {
			func(_ *spec.Job, g *nomad.TaskGroup) { g.Tasks[0].Config["args"] = []string{"y"} },
			[]string{"g/t/Edited Config/args[0]: x>y"},
		},
		"list": {
			func(j *spec.Job, _ *nomad.TaskGroup) { j.Datacenters = []string{"b", "c"} },
			[]string{"Edited Datacenters/Datacenters: >c", "Edited Datacenters/Datacenters: a>"},
		},
		"list order": {
			func(j *spec.Job, _ *nomad.TaskGroup) { j.Datacenters = []string{"b", "a"} },
			[]string{"Edited Datacenters/Datacenters[0]: a>b", "Edited Datacenters/Datacenters[1]: b>a"},
		},
		"services pair by name": {
			func(_ *spec.Job, g *nomad.TaskGroup) {
				g.Services[0], g.Services[1] = g.Services[1], g.Services[0]
				g.Services[0].PortLabel = "http"
			},
			[]string{"g/Edited Service/PortLabel: >http"},
		},
		"volume": {
			func(_ *spec.Job, g *nomad.TaskGroup) { g.Volumes["data"].Source = "other" },
			[]string{"g/Edited Volume/Source: s>other"},
		},
		"constraint label": {
			func(j *spec.Job, _ *nomad.TaskGroup) { j.SetLabel(j.Constraints[0], "mine") },
			[]string{
				"Added Constraint/LTarget: >${meta.x}", "Added Constraint/Name: >mine", "Added Constraint/Operand: >=", "Added Constraint/RTarget: >1",
				"Deleted Constraint/LTarget: ${meta.x}>", "Deleted Constraint/Operand: =>", "Deleted Constraint/RTarget: 1>",
			},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			next := sample(t)
			test.edit(next, next.TaskGroups[0])
			diff := jobdiff.Jobs(sample(t), next)
			if d := cmp.Diff(test.want, lines(diff)); d != "" {
				t.Error(d)
			}
			if unchanged := diff.Type == jobdiff.None; unchanged != (test.want == nil) {
				t.Errorf("Type = %s", diff.Type)
			}
		})
	}
}

func TestWholeJobs(t *testing.T) {
	for want, diff := range map[string]*nomad.JobDiff{
		jobdiff.Added:   jobdiff.Jobs(nil, sample(t)),
		jobdiff.Deleted: jobdiff.Jobs(sample(t), nil),
		jobdiff.None:    jobdiff.Jobs(sample(t), sample(t)),
	} {
		group := diff.TaskGroups[0]
		got := []string{diff.ID, diff.Type, group.Name, group.Type, group.Tasks[0].Name, group.Tasks[0].Type}
		if d := cmp.Diff([]string{"web", want, "g", want, "t", want}, got); d != "" {
			t.Error(d)
		}
	}
}
