package work

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Wait says why one group's work is unplaced.
type Wait struct {
	Group   string
	Count   int // of its unplaced allocations, or 0 if the server does not say
	Cause   spec.Cause
	Reasons []string
}

// Waits reports whether an evaluation left work unplaced.
func Waits(eval *spec.Evaluation) bool {
	return len(eval.FailedTGAllocs) > 0 || slices.ContainsFunc(eval.Decisions, func(d spec.Decision) bool { return d.Wait != nil })
}

// Unplaced explains each group that an evaluation could not place. It takes nil too.
func Unplaced(eval *spec.Evaluation) (waits []Wait) {
	metrics := maps.Clone(spec.Value(eval).FailedTGAllocs)
	for _, d := range spec.Value(eval).Decisions {
		if d.Wait == nil {
			continue
		}
		var exclusions []string
		for _, c := range d.Checks {
			if c.Excluded > 0 && !lists(eval, d.Wait, c) {
				exclusions = append(exclusions, exclusion(c))
			}
		}
		if len(d.Checks) == 0 && d.Feasible < d.Nodes { // Nomad places it, and so has the particulars
			exclusions = counted(spec.Value(metrics[d.Group]).ConstraintFiltered, "excludes")
		}
		waits = append(waits, newWait(d, metrics[d.Group], exclusions))
		delete(metrics, d.Group)
	}
	for _, group := range slices.Sorted(maps.Keys(metrics)) {
		m := spec.Value(metrics[group])
		waits = append(waits, newWait(spec.Decision{Group: group, Wait: new(inferWait(m))}, metrics[group], counted(m.ConstraintFiltered, "excludes")))
	}
	return waits
}

// lists reports whether a reason for waiting names a check already.
func lists(eval *spec.Evaluation, why *spec.Wait, c spec.Check) bool {
	same := func(o spec.Check) bool { return o.Name == c.Name && o.Expression() == c.Expression() }
	return slices.ContainsFunc(eval.Decisions, func(d spec.Decision) bool { return d.Group == why.ChecksOf && slices.ContainsFunc(d.Checks, same) })
}

func newWait(d spec.Decision, m *nomad.AllocationMetric, exclusions []string) Wait {
	details := slices.DeleteFunc(strings.Split(d.Wait.Detail, "; "), func(reason string) bool { return reason == "" })
	w := Wait{Group: d.Group, Cause: d.Wait.Cause, Reasons: append(details, exclusions...)}
	if m == nil {
		return w
	}
	exhausted := maps.Clone(m.DimensionExhausted)
	maps.DeleteFunc(exhausted, func(dimension string, _ int) bool { return d.Exhausted[dimension] > 0 }) // the decision's reason covers these
	w.Count, w.Reasons = m.CoalescedFailures+1, append(w.Reasons, counted(exhausted, "is exhausted on")...)
	for _, quota := range m.QuotaExhausted {
		w.Reasons = append(w.Reasons, "quota reached: "+quota)
	}
	return w
}

// inferWait reads the cause from Nomad's counts.
func inferWait(m nomad.AllocationMetric) spec.Wait {
	switch {
	case m.NodesExhausted > 0 || len(m.QuotaExhausted) > 0:
		return spec.Wait{Cause: spec.NoRoom, Detail: "no eligible node has room for it"}
	case m.NodesEvaluated == 0:
		return spec.Wait{Cause: spec.NoNode, Detail: "no node is ready in its datacenters and node pool"}
	}
	return spec.Wait{Cause: spec.NoMatch}
}

func exclusion(c spec.Check) string {
	text := c.String()
	if c.Name != "" && c.Expression() != "" {
		text += " (" + c.Expression() + ")"
	}
	text += " excludes " + Count(c.Excluded, "node")
	if c.Reason != "" {
		text += ": " + c.Reason
	}
	return text
}

func counted(counts map[string]int, verb string) (reasons []string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			reasons = append(reasons, fmt.Sprintf("%s %s %s", name, verb, Count(counts[name], "node")))
		}
	}
	return reasons
}

// Count writes a count and its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Number writes a count with its thousands apart.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}
