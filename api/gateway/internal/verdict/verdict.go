// Package verdict owns how admission differs when Nomad stores and places the
// work, for the gateway and for audits alike.
package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/pipeline"
)

// Rule is the Rule of what the gateway itself finds.
const Rule = "gateway"

// Target is Nomad behind the gateway.
var Target = pipeline.Target{
	Hooks: func(*spec.Job) []admission.Hook { return []admission.Hook{refusals(lookalikes, uncontrolled)} },
	Adapt: forNomad,
}

// Kept is Target for a job that Nomad makes from one that it holds. It checks counts
// against a scaling range only when they change, and gives a child any id.
var Kept = pipeline.Target{
	Hooks: Target.Hooks,
	Adapt: func(result admission.Result, config admission.Config) admission.Result {
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d spec.Diagnostic) bool {
			return isCheck(d, "scaling-range") && strings.HasSuffix(string(d.Path), ".Count") || isCheck(d, "invalid-name") && d.Path == "ID"
		})
		return forNomad(result, config)
	},
}

// Controlled returns one of those targets as it is where a controller runs, with
// any hooks that the controller's settings call for.
func Controlled(target pipeline.Target, more ...admission.Hook) pipeline.Target {
	hooks := append([]admission.Hook{refusals(lookalikes), binding.Refusals}, more...)
	target.Hooks = func(*spec.Job) []admission.Hook { return hooks }
	return target
}

// forNomad gives each of a result's constraints its one source, and drops the
// findings that a server's own settings decide: its region, and its ceilings
// where config sets none. It reuses the result's lists.
func forNomad(result admission.Result, config admission.Config) admission.Result {
	result.Constraints = marker.Sources(result.Constraints)
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d spec.Diagnostic) bool {
		return isCheck(d, "missing-region") ||
			isCheck(d, "priority-range") && config.MaxPriority == 0 ||
			isCheck(d, "too-many-allocations") && config.MaxCount == 0
	})
	return result
}

// Derive returns the [marker.Derive] of a policy.
func Derive(p *pipeline.Pipeline) marker.Derive {
	return func(job *spec.Job) []spec.Constraint { return marker.Sources(p.Derive(job).Constraints) }
}

// Natives is Derive by the catalogue alone, which has all of Nomad's own constraints
// and takes half the time. It serves wherever the others' reasons are not shown.
func Natives(p *pipeline.Pipeline) marker.Derive {
	catalogue := cmp.Or(p.Policy().Admission.Catalogue, capability.Builtin())
	return func(job *spec.Job) []spec.Constraint {
		return marker.Sources(admission.Chain{{Run: catalogue.Derive}}.Admit(job).Constraints)
	}
}

// isCheck reports whether a finding repeats one of a Nomad server's checks. The
// code alone would not say: an operator's rule may have any name.
func isCheck(d spec.Diagnostic, code string) bool { return d.Code == code && d.Rule == "validate" }

// Beside returns the findings to give beside a server's warnings. If it has any, it
// has named the settings that it deprecates.
func Beside(warnings string, diags spec.Diagnostics) spec.Diagnostics {
	if strings.TrimSpace(warnings) == "" {
		return diags
	}
	return slices.DeleteFunc(slices.Clone(diags), func(d spec.Diagnostic) bool { return isCheck(d, "deprecated-setting") })
}

// AboutNodes reports whether a finding comes of the nodes rather than the job.
func AboutNodes(d spec.Diagnostic) bool { return d.Rule == admission.FeasibilityRule }

// WarnOnly is the Waived of an error that warn-only mode lets pass.
const WarnOnly = "warn-only"

// softened is for people, who read a finding as a line of text.
const softened = "Would be refused, but for warn-only mode: "

// Soften turns errors into warnings that say what they were, in place.
func Soften(diags spec.Diagnostics) {
	for i, d := range diags {
		if d.Severity == spec.Error {
			diags[i].Severity, diags[i].Waived, diags[i].Summary = spec.Warning, WarnOnly, softened+d.Summary
		}
	}
}

// Faults returns the reasons to refuse a job that lie in the job itself, also
// those that have been softened.
func Faults(diags spec.Diagnostics) (faults spec.Diagnostics) {
	for _, d := range diags {
		if d.Waived == WarnOnly {
			d.Severity, d.Waived, d.Summary = spec.Error, "", strings.TrimPrefix(d.Summary, softened)
		}
		if d.Severity == spec.Error && !AboutNodes(d) {
			faults = append(faults, d)
		}
	}
	return faults
}
