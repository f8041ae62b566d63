package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// Audit prints what an audit found.
func (v View) Audit(report *audit.Report) {
	checked := report.Checked
	v.Linef("Checked: jobs %d, allocations %d, nodes %d.", checked.Jobs, checked.Allocations, checked.Nodes)
	if report.OnlyNamespace != "" {
		v.Linef("Only namespace %q was read. To read them all, give -namespace '*'.", report.OnlyNamespace)
	} else if report.HiddenNamespaces {
		v.Linef("%s The token cannot list every namespace, so some jobs may not have been checked.", console.Yellow("Warning:"))
	}
	v.Mended(report.Mended)
	var missing, obsolete, refused []console.Row
	for _, job := range report.Jobs {
		for _, c := range job.Missing {
			missing = append(missing, jobRow(job.JobRef, c.Group, console.Cyan(c.Name), c.Reason))
		}
		for _, c := range job.Obsolete {
			obsolete = append(obsolete, jobRow(job.JobRef, c.Group, console.Cyan(c.Name), c.Expression()))
		}
		for _, text := range job.Errors {
			refused = append(refused, jobRow(job.JobRef, text))
		}
	}
	v.jobRows("Jobs that lack constraints", missing, "GROUP", "MISSING", "REASON")
	v.jobRows("Jobs with constraints that are no longer called for", obsolete, "GROUP", "NAME", "CONSTRAINT")
	v.jobRows("Jobs that would be refused", refused, "ERROR")
	v.affected("Allocations on nodes that cannot support them", report.Allocations)
	v.deaths(report.Deaths)
	v.lapses(report.Lapses)
	v.advertising(report.Advertising)

	v.Blank()
	switch {
	case report.Clean():
		v.Linef("%s", console.Green("Every job has its constraints, and every allocation a node that supports it."))
	case len(missing)+len(obsolete) > 0:
		v.Linef("To mend a job's constraints, register it again through the gateway, or run tacit audit -fix.")
	case len(report.Allocations)+len(refused) > 0:
		v.Linef("A running allocation stays on its node until its job changes or it is stopped.")
	default:
		v.Linef("A death counts until its job changes or stops, or the server drops its allocation.")
	}
}

func jobRow(ref audit.JobRef, cells ...any) console.Row {
	return append(console.Row{ref.Namespace, ref.JobID, ref.Version}, cells...)
}

// jobRows prints a section of rows made by jobRow, if there are any.
func (v View) jobRows(title string, rows []console.Row, header ...string) {
	if len(rows) > 0 {
		v.Heading("%s", title)
		v.Table(append([]string{"NAMESPACE", "JOB", "VERSION"}, header...), rows)
	}
}

func (v View) affected(title string, allocs []audit.Allocation) {
	rows := make([]console.Row, len(allocs))
	for i, a := range allocs {
		rows[i] = jobRow(a.JobRef, a.Group, v.ID(a.ID), a.Node, unmet(a.Failed))
	}
	v.jobRows(title, rows, "GROUP", "ALLOC", "NODE", "WHY")
}

func unmet(failed []spec.Failure) string {
	if len(failed) == 0 {
		return "the node goes"
	}
	texts := make([]string, len(failed))
	for i, f := range failed {
		texts[i] = fmt.Sprintf("%s (want %s, have %s)", f.Name, f.Want, cmp.Or(f.Have, "nothing"))
	}
	return strings.Join(texts, "; ")
}

// deaths prints the tasks that died at start. The allocations of a task that
// died alike share an entry, since a job that is rescheduled leaves many.
func (v View) deaths(deaths []audit.Death) {
	if len(deaths) == 0 {
		return
	}
	type kind struct {
		audit.JobRef
		group, task, node, verdict string
	}
	var kinds []kind
	alike, stopped := map[kind][]audit.Death{}, 0
	for _, d := range deaths {
		k := kind{d.JobRef, d.Group, d.Task, d.Node, foresight(d)}
		if alike[k] = append(alike[k], d); len(alike[k]) == 1 {
			kinds = append(kinds, k)
		}
		if d.Foresight == audit.Refused || d.Foresight == audit.KeptOff {
			stopped++
		}
	}
	rows := make([]console.Row, len(kinds))
	for i, k := range kinds {
		d := alike[k][0]
		alloc := v.ID(d.ID)
		if more := len(alike[k]) - 1; more > 0 {
			alloc += fmt.Sprintf(" and %d more", more)
		}
		rows[i] = jobRow(k.JobRef, k.group+"/"+k.task, alloc, k.node, k.verdict, fmt.Sprintf("%.300s", d.Cause))
	}
	v.jobRows("Allocations that died at start", rows, "TASK", "ALLOC", "NODE", "WITH TACIT", "CAUSE")
	v.Linef("Tacit would have prevented %d of %d.", stopped, len(deaths))
}

func foresight(d audit.Death) string {
	if len(d.Codes) == 0 {
		return string(d.Foresight)
	}
	return fmt.Sprintf("%s (%s)", d.Foresight, strings.Join(d.Codes, ", "))
}

// Mended prints what became of the jobs that an audit set out to mend.
func (v View) Mended(mended []audit.Mended) {
	var done, left []console.Row
	for _, m := range mended {
		if m.Left == "" {
			done = append(done, jobRow(audit.JobRef{Namespace: m.Namespace, JobID: m.JobID, Version: m.NewVersion}, m.Version))
		} else {
			left = append(left, jobRow(m.JobRef, strings.Join(strings.Fields(m.Left), " ")))
		}
	}
	v.jobRows("Jobs that were registered again", done, "REPLACES VERSION")
	v.jobRows("Jobs that were left as they are", left, "WHY")
}

func (v View) lapses(lapses []audit.Lapse) {
	if len(lapses) == 0 {
		return
	}
	rows := make([]console.Row, len(lapses))
	for i, lapse := range lapses {
		var jobs []string
		for _, job := range lapse.Jobs {
			jobs = append(jobs, job.Namespace+"/"+job.JobID)
		}
		state := console.Yellow("in force")
		if lapse.Lapsed {
			state = console.Red("lapsed")
		}
		rows[i] = console.Row{lapse.Exemption, state, lapse.Expires.UTC().Format("2006-01-02 15:04 UTC"), cmp.Or(strings.Join(jobs, ", "), "none"), lapse.Reason}
	}
	v.Heading("Exemptions that lapse within 30 days, or have lapsed")
	v.Table([]string{"EXEMPTION", "STATE", "ENDS", "JOBS THAT NEED IT", "REASON"}, rows)
}

// mostSilentShown keeps a cluster that has not begun to advertise from filling the screen.
const mostSilentShown = 20

func (v View) advertising(report audit.Advertising) {
	if n := len(report.Silent); n > 0 {
		var names []string
		for _, node := range report.Silent[:min(n, mostSilentShown)] {
			names = append(names, node.Name)
		}
		if n > mostSilentShown {
			names = append(names, fmt.Sprintf("and %d more, which -json lists", n-mostSilentShown))
		}
		v.Heading("Nodes that advertise nothing")
		v.Linef("%s", strings.Join(names, ", "))
		v.Linef(`Run "tacit node advertise" on them before you set admission { advertised = true }.`)
	}
	var rows []console.Row
	for _, g := range report.Affected {
		var names []string
		for _, c := range g.Gains {
			names = append(names, c.Name)
		}
		rows = append(rows, jobRow(g.JobRef, g.Group, console.Cyan(strings.Join(slices.Compact(names), ", ")), g.FitsNow, g.FitsThen, g.Displaced))
	}
	v.jobRows("Jobs that advertised = true would constrain", rows, "GROUP", "GAINS", "FITS NOW", "FITS THEN", "ALLOCS DISPLACED")
}
