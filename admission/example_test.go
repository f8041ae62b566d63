package admission_test

import (
	"fmt"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
)

// A program extends the chain by appending a hook of its own.
func ExampleChain() {
	batchOnSpot := admission.Hook{
		Name: "spot",
		Run: func(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
			if *job.Type != "batch" {
				return nil, nil
			}
			return []spec.Constraint{{
				LTarget: "${node.class}", Operand: "=", RTarget: "spot",
				Reason: "batch work runs on spot nodes",
			}}, nil
		},
	}
	chain := append(admission.NewChain(admission.Config{}), batchOnSpot)

	task := nomad.NewTask("build", "raw_exec").SetConfig("command", "make").SetConfig("work_dir", "/src")
	job := nomad.NewBatchJob("ci", "ci", "global", 50).AddTaskGroup(nomad.NewTaskGroup("ci", 1).AddTask(task))

	for _, c := range chain.Admit(&spec.Job{Job: *job}).Constraints {
		fmt.Printf("%s: %s, because %s\n", c.Name, c.Expression(), c.Reason)
	}
	// Output:
	// nomad-raw-exec-work-dir: ${attr.taskdriver.raw_exec.work_dir} semver >= 1.9.2, because task "build" sets config.work_dir
	// nomad-spot: ${node.class} = spot, because batch work runs on spot nodes
}
