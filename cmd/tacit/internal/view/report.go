package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// Validation is the report on one file.
type Validation struct {
	*spec.Report

	File string
	Job  string `json:"-"` // its id, if the file parses

	// Reading is what .tacit.hcl gave the file this time, if it is checked several times.
	Reading string `json:",omitempty"`
}

// Findings returns the diagnostics, without the warnings that a group fits no
// node: the report's tables say that better.
func (r Validation) Findings() spec.Diagnostics {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d spec.Diagnostic) bool {
		return d.Rule == admission.FeasibilityRule && d.Severity == spec.Warning
	})
}

// Validation prints a report: the verdict, what the job needs and who has it.
// Diagnostics are printed apart, since they go to another stream.
func (v View) Validation(r Validation) {
	v.verdict(r, "")
	if !r.Valid() && r.Placeable() {
		return
	}
	v.Implicit(r.ImplicitConstraints)
	v.Changes(r.ImplicitChanges)
	v.Feasibility(r.Feasibility)
}

// BriefValidation prints a report on one line, and says more only of the
// groups that fit no node.
func (v View) BriefValidation(r Validation) {
	var note string
	if names := constraintNames(r.ImplicitConstraints); r.Valid() && len(names) > 0 {
		note = " (needs " + v.some(names, 3) + ")"
	}
	v.verdict(r, note)
	var stuck []spec.Feasibility
	for _, fit := range r.Feasibility {
		if !fit.Placeable() {
			stuck = append(stuck, fit)
		}
	}
	if len(stuck) > 0 {
		v.Indented().Feasibility(stuck)
		v.Blank()
	}
}

func constraintNames(all []spec.Constraint) (names []string) {
	for _, same := range groupBy(all, spec.Constraint.String) {
		names = append(names, same[0].String())
	}
	return names
}

func (v View) verdict(r Validation, note string) {
	subject := "the job"
	if r.Job != "" {
		subject = fmt.Sprintf("job %q", r.Job)
	}
	if r.Reading != "" {
		subject += ", with " + r.Reading + ","
	}
	verdict := console.Green("valid")
	switch {
	case !r.Valid():
		verdict, note = console.Red("invalid"), " ("+count(len(r.ValidationErrors), "error")+")"
	case !r.Placeable():
		verdict = console.Yellow("valid, but cannot be placed")
	}
	v.Linef("%s: %s is %s%s", r.File, subject, verdict, console.Faint(note))
}

// Tally counts the outcomes of validating several files.
type Tally struct {
	Valid, Unplaceable, Invalid, Unreadable int

	// Repeats counts those that are of a file's second reading, or a later one.
	Repeats int

	// Skipped counts the HCL and JSON files in folders that hold no job.
	Skipped int
}

// Tally prints the summary.
func (v View) Tally(t Tally) {
	parts := []string{number(t.Valid) + " valid"}
	if t.Unplaceable > 0 {
		parts = append(parts, number(t.Unplaceable)+" valid but unplaceable")
	}
	parts = append(parts, number(t.Invalid)+" invalid")
	if t.Unreadable > 0 {
		parts = append(parts, number(t.Unreadable)+" unreadable")
	}
	checks := t.Valid + t.Unplaceable + t.Invalid + t.Unreadable
	text := count(checks-t.Repeats, "job file")
	if t.Repeats > 0 {
		text += ", read in " + count(checks, "way")
	}
	text += ": " + strings.Join(parts, ", ")
	if t.Skipped > 0 {
		text += "; skipped " + count(t.Skipped, "file") + " with no job"
	}
	v.Linef("%s", console.Bold(text))
}

// Implicit prints a job's implicit constraints. One that several tasks call
// for takes one row, unless the view is verbose.
func (v View) Implicit(all []spec.Constraint) {
	if len(all) == 0 {
		v.Heading("No implicit constraints")
		return
	}
	v.Heading("Implicit constraints")
	var rows []console.Row
	if v.Verbose {
		for _, c := range all {
			rows = append(rows, console.Row{console.Cyan(c.Name), scope(c), c.Expression(), c.Reason})
		}
		v.Indented().Table([]string{"NAME", "SCOPE", "REQUIRES", "REASON"}, rows)
		return
	}
	header := []string{"NAME", "REQUIRES", "REASON"}
	severalGroups := len(groupNames(all)) > 1 // then a task's name may not say which is meant
	if severalGroups {
		header = slices.Insert(header, 1, "GROUPS")
	}
	for _, same := range groupBy(all, func(c spec.Constraint) string { return c.Name + " " + c.Expression() }) {
		c := same[0]
		if len(same) > 1 {
			c.Reason += fmt.Sprintf(" (and %d more)", len(same)-1)
		}
		row := console.Row{console.Cyan(c.Name)}
		if severalGroups {
			row = append(row, v.some(groupNames(same), 2))
		}
		rows = append(rows, append(row, v.clip(requirement(c), 60), c.Reason))
	}
	v.Indented().Table(header, rows)
}

// groupNames lists the groups that constraints bind, with "*" for all.
func groupNames(all []spec.Constraint) (names []string) {
	for _, same := range groupBy(all, func(c spec.Constraint) string { return c.Group }) {
		names = append(names, cmp.Or(same[0].Group, "*"))
	}
	return names
}

// requirement is a constraint's expression without the punctuation.
func requirement(c spec.Constraint) string {
	subject := c.LTarget
	for _, prefix := range []string{"${attr.taskdriver.", "${attr.", "${"} {
		if rest, ok := strings.CutPrefix(c.LTarget, prefix); ok {
			subject = strings.TrimSuffix(rest, "}")
			break
		}
	}
	if c.Operand == "semver" || c.Operand == "version" {
		return subject + " " + c.RTarget
	}
	return strings.TrimSpace(subject + " " + c.Operand + " " + c.RTarget)
}

func scope(c spec.Constraint) string {
	switch {
	case c.Group == "":
		return "job"
	case c.Task == "":
		return "group " + c.Group
	}
	return "task " + c.Group + "/" + c.Task
}
