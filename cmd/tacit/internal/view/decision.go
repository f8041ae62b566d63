package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// decision prints the conditions that were in force, the user's apart from the
// implicit ones, and then what led to the chosen node, if there is one.
func (v View) decision(d spec.Decision, chosen string) {
	placed := chosen != ""
	var own, implicit, standing []spec.Check
	for _, check := range d.Checks {
		switch {
		case check.Standing:
			standing = append(standing, check)
		case check.Implicit():
			implicit = append(implicit, check)
		default:
			own = append(own, check)
		}
	}
	v.Heading("Eligibility of Task Group %q", d.Group)
	share := number(d.Feasible) + " of " + count(d.Nodes, "node") + " eligible"
	if placed {
		share += "; chose " + chosen
	}
	v.Linef("%s", share)
	v.checks("Constraints", own, placed)
	v.checks("Implicit Constraints", implicit, placed)
	if len(standing) > 0 {
		v.checks("Other Checks", standing, placed)
	}
	if len(d.Steps) > 0 {
		v.steps(d.Steps, d.Feasible)
	}
}

func (v View) checks(title string, checks []spec.Check, placed bool) {
	v.Heading("%s", title)
	if len(checks) == 0 {
		v.Linef(none)
		return
	}
	header := []string{"Name", "Constraint", "Node Value", "Nodes Excluded", "Reason"}
	rows := make([]console.Row, len(checks))
	for i, c := range checks {
		reason := cmp.Or(c.Reason, "written in "+scope(c.Constraint))
		if c.Standing {
			reason = c.Reason
		}
		rows[i] = console.Row{console.Cyan(orNone(c.Name)), c.Expression(), clip(cmp.Or(c.Have, unset), 40), c.Excluded, reason}
		if !placed {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	if !placed {
		header = slices.Delete(header, 2, 3)
	}
	v.Table(header, rows)
}

func (v View) steps(steps []spec.Step, eligible int) {
	v.Heading("Node Choice")
	rows := make([]console.Row, len(steps))
	for i, step := range steps {
		rows[i] = console.Row{step.Name, score(step.Score), step.Remaining}
		if step.Remaining == 0 { // among very many nodes, they are not counted
			rows[i][2] = "-"
		}
	}
	v.Table([]string{"Step", "Score", "Nodes Left"}, rows)
	switch i := slices.IndexFunc(steps, func(s spec.Step) bool { return s.Remaining <= 1 }); {
	case eligible == 1:
		v.Linef("Decided by eligibility: no other node was eligible")
	case i >= 0 && steps[i].Remaining == 1:
		v.Linef("Decided by %s", console.Bold(steps[i].Name))
	default:
		v.Linef("Decided by these steps, in this order")
	}
}

// constraints stands in for a decision where the server keeps none.
func (v View) constraints(title string, all []spec.Constraint) {
	v.Heading("%s", title)
	if len(all) == 0 {
		v.Linef(none)
		return
	}
	rows := make([]console.Row, len(all))
	for i, c := range all {
		rows[i] = console.Row{console.Cyan(orNone(c.Name)), c.Expression(), cmp.Or(c.Reason, "written in "+scope(c))}
	}
	v.Table([]string{"Name", "Constraint", "Reason"}, rows)
}

// Unplaced prints why each group that an evaluation could not place waits.
func (v View) Unplaced(eval *spec.Evaluation) {
	metrics := maps.Clone(eval.FailedTGAllocs)
	for _, d := range eval.Decisions {
		if d.Wait == nil {
			continue
		}
		v.waiting(d.Group, metrics[d.Group], *d.Wait)
		for _, c := range d.Checks {
			if c.Excluded > 0 && !strings.Contains(d.Wait.Detail, c.String()) {
				v.Indented().Linef("* %s", exclusion(c))
			}
		}
		v.Indented().exhausted(spec.Value(metrics[d.Group]))
		delete(metrics, d.Group)
	}
	for group, m := range sorted(metrics) {
		v.waiting(group, m, inferWait(spec.Value(m)))
		v.Indented().excluded(spec.Value(m))
		v.Indented().exhausted(spec.Value(m))
	}
}

// Waits reports whether an evaluation left work unplaced.
func Waits(eval *spec.Evaluation) bool {
	return len(eval.FailedTGAllocs) > 0 || slices.ContainsFunc(eval.Decisions, func(d spec.Decision) bool { return d.Wait != nil })
}

func (v View) waiting(group string, m *nomad.AllocationMetric, wait spec.Wait) {
	subject := fmt.Sprintf("Task Group %q", group)
	if m != nil {
		subject += " (" + count(m.CoalescedFailures+1, "allocation") + " unplaced)"
	}
	v.Linef("%s: %s", subject, console.Yellow(string(wait.Cause)))
	for reason := range strings.SplitSeq(wait.Detail, "; ") {
		if reason != "" {
			v.Indented().Linef("* %s", reason)
		}
	}
}

func exclusion(c spec.Check) string {
	text := c.String()
	if c.Name != "" && c.Expression() != "" {
		text += " (" + c.Expression() + ")"
	}
	text += " excludes " + count(c.Excluded, "node")
	if c.Reason != "" {
		text += ": " + c.Reason
	}
	return text
}

// inferWait reads the cause from Nomad's counts.
func inferWait(m nomad.AllocationMetric) spec.Wait {
	switch {
	case m.NodesExhausted > 0 || len(m.QuotaExhausted) > 0:
		return spec.Wait{Cause: spec.NoRoom, Detail: "every eligible node is full"}
	case m.NodesEvaluated == 0:
		return spec.Wait{Cause: spec.NoNode, Detail: "no node is ready in its datacenters and node pool"}
	}
	return spec.Wait{Cause: spec.NoMatch}
}

func (v View) excluded(m nomad.AllocationMetric) {
	for name, n := range sorted(m.ConstraintFiltered) {
		if n > 0 {
			v.Linef("* %s excludes %s", name, count(n, "node"))
		}
	}
}

func (v View) exhausted(m nomad.AllocationMetric) {
	for dimension, n := range sorted(m.DimensionExhausted) {
		v.Linef("* %s is exhausted on %s", dimension, count(n, "node"))
	}
	for _, quota := range m.QuotaExhausted {
		v.Linef("* quota reached: %s", quota)
	}
}

// scores prints the best nodes' scores, a column for each scorer.
func (v View) scores(nodes []*nomad.NodeScoreMeta) {
	all := map[string]float64{}
	for _, node := range nodes {
		maps.Copy(all, spec.Value(node).Scores)
	}
	names := slices.Sorted(maps.Keys(all))
	var rows []console.Row
	for _, meta := range nodes {
		node := spec.Value(meta)
		row := console.Row{v.ID(node.NodeID)}
		for _, name := range names {
			row = append(row, score(node.Scores[name]))
		}
		rows = append(rows, append(row, score(node.NormScore)))
	}
	v.Table(slices.Concat([]string{"Node"}, names, []string{"final score"}), rows)
}

func score(value float64) string { return fmt.Sprintf("%.3g", value) }
