package pools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/poolconfig"
)

// Hook refuses a job that names a pool which it could never use.
func (m *Manager) Hook() admission.Hook { return Hook(m.config.Load()) }

// Hook is [Manager.Hook] for a server that may not be the one to manage the pools.
func Hook(config *poolconfig.Config) admission.Hook {
	return admission.Hook{Name: "pool", Run: func(job *spec.Job) (_ []spec.Constraint, diags spec.Diagnostics) {
		for g := range job.Groups() {
			runner, path, _ := job.Runner(g) // an earlier hook reports a faulty block
			if runner.Pool == "" || slices.ContainsFunc(diags, func(d spec.Diagnostic) bool { return d.Path == path }) {
				continue
			}
			if detail := refusal(config, runner.Pool, spec.Value(job.Namespace)); detail != "" {
				diags = append(diags, spec.Diagnostic{Severity: spec.Error, Code: "unavailable-pool", Path: path, Summary: "Unavailable pool", Detail: detail})
			}
		}
		return nil, diags
	}}
}

func refusal(config *poolconfig.Config, name, namespace string) string {
	var names []string
	for _, p := range config.Pools {
		if len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, namespace) {
			names = append(names, p.Name)
		}
	}
	switch {
	case slices.Contains(names, name):
		return ""
	case len(names) == 0:
		return fmt.Sprintf("The namespace %q has no pools. Add a pool block named %q to the server's configuration.", namespace, name)
	}
	return fmt.Sprintf("The namespace %q has no pool %q. Use one of: %s.", namespace, name, strings.Join(names, ", "))
}

const poolTarget = "${meta." + spec.MetaPool + "}"

// Fences reports whether an implicit constraint is of the sort that [Fence] adds.
func Fences(c spec.Constraint) bool { return c.LTarget == poolTarget && c.Operand != "=" }

// Fence keeps work off the runners that must not take it. The embedded server
// checks that itself, but Nomad knows only constraints.
func Fence(config *poolconfig.Config) admission.Hook {
	return admission.Hook{Name: "pool-fence", Run: func(job *spec.Job) (needs []spec.Constraint, _ spec.Diagnostics) {
		if kind := spec.Value(job.Type); len(config.Pools) > 0 && spec.Everywhere(kind) {
			return []spec.Constraint{{
				Name: spec.ImplicitPrefix + "not-runner", LTarget: poolTarget, Operand: "is_not_set",
				Reason: "a " + kind + " job would fill the one slot of every runner in a pool",
			}}, nil
		}
		for _, p := range config.Pools {
			if len(p.Namespaces) > 0 && !slices.Contains(p.Namespaces, spec.Value(job.Namespace)) {
				needs = append(needs, spec.Constraint{
					Name: spec.ImplicitPrefix + "not-pool-" + p.Name, LTarget: poolTarget, Operand: "!=", RTarget: p.Name,
					Reason: fmt.Sprintf("pool %q is kept for other namespaces", p.Name),
				})
			}
		}
		return needs, nil
	}}
}
