package feasible_test

import (
	"fmt"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

func ExampleIndex_Explain() {
	nodes := feasible.NewIndex(
		&spec.Node{Name: "old", Attributes: map[string]string{"driver.exec": "1", "nomad.version": "1.7.7"}},
		&spec.Node{Name: "new", Attributes: map[string]string{"driver.exec": "1", "nomad.version": "1.11.3"}},
	)
	job := new(spec.Job)
	job.Constrain(nomad.NewConstraint("${attr.nomad.version}", "semver", ">= 1.9.2"))
	job.SetLabel(job.Constraints[0], "recent")
	job.AddTaskGroup(nomad.NewTaskGroup("web", 1).AddTask(nomad.NewTask("app", "exec")))

	web, _ := job.Group("web")
	for _, verdict := range nodes.Explain(feasible.NeedsOf(job, web, nil), true).Verdicts {
		fmt.Printf("%s %v %+v\n", verdict.Node, verdict.Feasible, verdict.Failed)
	}
	// Output:
	// new true []
	// old false [{Name:recent Want:>= 1.9.2 Have:1.7.7}]
}
