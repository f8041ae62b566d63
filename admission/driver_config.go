package admission

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// maxConfigFindings is where the search for faults in one job's configs stops.
const maxConfigFindings = 2000

// driverConfig refuses a config that the task's driver would. A Nomad server
// does not look, and places a task that then dies.
func (c Config) driverConfig(job *spec.Job) (_ []spec.Constraint, diags spec.Diagnostics) {
	catalogue, env := c.catalogue(), sync.OnceValue(func() *taskenv.Env { return taskenv.Of(job) })
	for g := range job.Groups() {
		groupEnv := sync.OnceValue(func() *taskenv.Env { return env().Group(g.TaskGroup) })
		for t := range g.AllTasks() {
			for _, d := range checkConfig(catalogue, t, groupEnv) {
				if c.WarnUnknownOptions && d.Code == capability.CodeUnknownOption {
					d.Severity = spec.Warning
				}
				diags = append(diags, d)
			}
			if len(diags) > maxConfigFindings {
				return nil, append(diags, spec.Diagnostic{
					Severity: spec.Error, Code: capability.CodeTooManyFaults, Summary: "Too many faults in config", Path: t.Path,
					Detail: fmt.Sprintf("The job has more than %d, and later tasks were not checked. Mend these first.", maxConfigFindings),
				})
			}
		}
	}
	return nil, diags
}

// checkConfig judges a config as it is written, and then as the driver gets it:
// with the values that the job itself gives to its references.
func checkConfig(catalogue *capability.Catalogue, t spec.Task, groupEnv func() *taskenv.Env) spec.Diagnostics {
	written := catalogue.CheckConfig(t)
	config, changed := taskenv.Config(t.Config, sync.OnceValue(func() *taskenv.Env { return groupEnv().Task(t.Task) }))
	if !changed || written.HasErrors() {
		return written
	}
	filled := *t.Task
	filled.Config, t.Task = config, &filled
	found := slices.DeleteFunc(catalogue.CheckConfig(t), func(d spec.Diagnostic) bool { return d.Severity != spec.Error })
	for _, d := range found {
		d.Code, d.Fix = capability.CodeOptionForm, nil // the option is there, and may be a reference
		d.Detail += " The value is the one that the job gives to the reference."
		written = append(written, d)
	}
	return written
}

// oncePerTypo drops the finding that a required option is missing, where its
// misspelling is refused already. It comes last, since that refusal may be lifted.
func oncePerTypo(diags spec.Diagnostics) spec.Diagnostics {
	refused := make(map[spec.Path]bool)
	for _, d := range diags {
		if d.Code == capability.CodeUnknownOption && d.Severity == spec.Error {
			refused[d.Path] = true
		}
	}
	return slices.DeleteFunc(diags, func(d spec.Diagnostic) bool { return d.Code == capability.CodeMissingOption && refused[d.Path] })
}
