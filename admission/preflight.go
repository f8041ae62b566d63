package admission

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/internal/optout"
	"github.com/tacit/tacit/admission/internal/preflight"
	"github.com/tacit/tacit/admission/spec"
)

type hookFunc = func(*spec.Job) ([]spec.Constraint, spec.Diagnostics)

// preflight foresees what a client would refuse besides a driver's options.
func (c Config) preflight(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
	return preflight.Check(job, preflight.Options{Advertised: c.Advertised, OnAgents: c.OnAgents})
}

// skippable drops what a hook finds in a block that opts out of it by name. The
// catalogue vets the names, and warns of each.
func skippable(run hookFunc) hookFunc {
	return func(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
		needs, diags := run(job)
		if len(needs)+len(diags) == 0 {
			return nil, nil
		}
		skips := optout.Of(job)
		needs = slices.DeleteFunc(needs, skips.Constraint)
		return needs, slices.DeleteFunc(diags, func(d spec.Diagnostic) bool { return d.Code != capability.CodeTooManyFaults && skips.Finding(d) })
	}
}

// waivable makes warnings of a hook's errors that foretell a task's death, if the
// operator asks for that.
func (c Config) waivable(run hookFunc, foretells func(code string) bool) hookFunc {
	if !c.WarnPreflight {
		return run
	}
	return func(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
		needs, diags := run(job)
		for i, d := range diags {
			if d.Severity == spec.Error && foretells(cmp.Or(d.Code, d.Rule)) {
				diags[i].Severity, diags[i].Waived = spec.Warning, `preflight = "warn"`
			}
		}
		return needs, diags
	}
}

// isForm leaves an unknown, missing or mistyped option an error.
func isForm(code string) bool { return code == capability.CodeOptionForm }

func always(string) bool { return true }

// builtinRules tells the catalogue's own rules, which deny only what is doomed,
// from the operator's.
func (c Config) builtinRules() func(code string) bool {
	entries := sync.OnceValue(c.catalogue().Entries)
	return func(code string) bool {
		return slices.ContainsFunc(entries(), func(e capability.Entry) bool { return e.Name == spec.ImplicitPrefix+code && e.Source != "operator" })
	}
}

// excuse makes a warning of each error that a node could prove wrong, because it
// runs the task's driver, or Nomad, in a version that the catalogue cannot speak for.
func (c Config) excuse(job *spec.Job, diags spec.Diagnostics, nodes feasible.View) {
	for i, d := range diags {
		if d.Severity != spec.Error {
			continue
		}
		what := "Nomad client"
		newer, ok := preflight.Newer(d)
		if d.Code == capability.CodeUnknownOption {
			what = driverAt(job, d.Path)
			newer, ok = c.catalogue().Newer(what)
		}
		if !ok {
			continue
		}
		passing := nodes.Passing(newer)
		if driver := driverAt(job, d.Path); driver != "" {
			passing.InPlaceIntersection(nodes.Running(driver))
		}
		if passing.Any() {
			diags[i].Severity = spec.Warning
			diags[i].Detail += fmt.Sprintf(" It is let through because a %s newer than the catalogue is in use, which may have it.", what)
		}
	}
}

// driverAt returns the driver of the task in which the path lies.
func driverAt(job *spec.Job, path spec.Path) string {
	for g := range job.Groups() {
		if !path.Within(g.Path) {
			continue
		}
		for t := range g.AllTasks() {
			if path.Within(t.Path) {
				return t.Driver
			}
		}
	}
	return ""
}
