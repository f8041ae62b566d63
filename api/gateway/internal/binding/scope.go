package binding

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
)

// IsBatch reports whether a job's work ends by itself.
func IsBatch(job *spec.Job) bool { return spec.Value(job.Type) == nomad.JobTypeBatch }

// Chosen returns the groups whose nodes the controller chooses, of a job that has
// its defaults.
//
// A group that only names a pool is left to Nomad wherever binding it would not
// work, as Nomad can match a pool's label itself.
func Chosen(job *spec.Job) map[string]bool {
	if unbindable(job) != "" {
		return nil
	}
	chosen := map[string]bool{}
	for _, name := range placement.Members(job) {
		chosen[name] = true
	}
	for g := range job.Groups() {
		runner, _, _ := job.Runner(g) // admission refuses a malformed one
		inWaves := IsBatch(job) && spec.Value(g.Count) > 1
		if len(runner.Strategy)+len(runner.Inputs) > 0 || runner.Pool != "" && !inWaves && !hasCanaries(g) {
			chosen[g.Name] = true
		}
	}
	return chosen
}

// unbindable says what about a job keeps all its groups from being bound, or is "".
func unbindable(job *spec.Job) string {
	switch kind := spec.Value(job.Type); {
	case job.Periodic != nil || job.ParameterizedJob != nil || spec.Value(job.ParentID) != "":
		return "Nomad does not let the child of a periodic or parameterized job be bound to nodes"
	case spec.Everywhere(kind):
		return "a " + kind + " job runs on every node that it fits"
	case job.Multiregion != nil:
		return "the controller places work in one region"
	}
	return ""
}

func hasCanaries(g spec.Group) bool { return spec.Value(spec.Value(g.Update).Canary) > 0 }

// Refusals is the hook for what not even the controller can do on Nomad.
var Refusals = admission.Hook{Name: "controller", Run: func(job *spec.Job) (_ []spec.Constraint, diags spec.Diagnostics) {
	refuse := func(path spec.Path, format string, args ...any) {
		d := spec.Diagnostic{Severity: spec.Error, Code: "cannot-bind", Path: path, Summary: "Not available with the controller", Detail: fmt.Sprintf(format, args...)}
		if !slices.Contains(diags, d) { // the job's runner block serves many groups
			diags = append(diags, d)
		}
	}
	why, members, chosen := unbindable(job), placement.Members(job), Chosen(job)
	if why != "" && len(members) > 0 {
		refuse(spec.Path("Meta").Field(spec.MetaParallel), "The parallel block cannot be honoured: %s. Remove it, or submit each run as a job of its own.", why)
	}
	for g := range job.Groups() {
		runner, path, _ := job.Runner(g)
		if why != "" && len(runner.Strategy) > 0 {
			refuse(path, "The runner block's strategy cannot be honoured: %s. Use affinity or spread instead.", why)
		}
		if why != "" && len(runner.Inputs) > 0 {
			refuse(path, "The runner block's inputs cannot be honoured: %s. Remove them.", why)
		}
		if kind := spec.Value(job.Type); runner.Pool != "" && spec.Everywhere(kind) {
			refuse(path, "The runner block's pool cannot be honoured: a %s job would fill the one slot of every runner. Remove it.", kind)
		}
		if chosen[g.Name] && hasCanaries(g) {
			refuse(g.Path.Field("Update").Field("Canary"), "Group %q is bound to as many places as its count, so a canary would have none. Remove canary.", g.Name)
		}
		if !slices.Contains(members, g.Name) {
			continue
		}
		for t := range g.WrittenTasks() {
			for _, key := range slices.Sorted(maps.Keys(t.Env)) {
				if strings.HasPrefix(key, "TACIT_PARALLEL_") {
					refuse(t.Path.Field("Env").Field(key), "The controller sets the variables that start with TACIT_PARALLEL_. Rename %s.", key)
				}
			}
		}
	}
	return nil, diags
}}
