package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Report is the whole answer about one job. Its first three fields are those
// of Nomad's validation reply, and repeat Diagnostics as text.
type Report struct {
	Error            string
	ValidationErrors []string
	Warnings         string

	Diagnostics         Diagnostics
	ImplicitConstraints []Constraint
	ImplicitChanges     []Change      `json:",omitempty"`
	Feasibility         []Feasibility // empty when no nodes were consulted
}

// NewReport assembles a report. Its lists are empty rather than null in JSON.
func NewReport(diags Diagnostics, implicit []Constraint, fits []Feasibility) *Report {
	errs := diags.Lines(Error)
	return &Report{
		Error:               strings.Join(errs, "\n"),
		ValidationErrors:    errs,
		Warnings:            strings.Join(diags.Lines(Warning), "\n"),
		Diagnostics:         append(Diagnostics{}, diags...),
		ImplicitConstraints: append([]Constraint{}, implicit...),
		Feasibility:         append([]Feasibility{}, fits...),
	}
}

// With returns the report with other diagnostics.
func (r *Report) With(diags Diagnostics) *Report {
	next := NewReport(diags, r.ImplicitConstraints, r.Feasibility)
	next.ImplicitChanges = r.ImplicitChanges
	return next
}

// Valid reports whether the job is admitted.
func (r *Report) Valid() bool { return !r.Diagnostics.HasErrors() }

// Outcome is the verdict in a word: "admitted", "warned" or "refused".
func (r *Report) Outcome() string {
	switch {
	case !r.Valid():
		return "refused"
	case len(r.Diagnostics) > 0:
		return "warned"
	}
	return "admitted"
}

// Placeable reports whether the nodes that were consulted could hold every group.
func (r *Report) Placeable() bool {
	return !slices.ContainsFunc(r.Feasibility, func(f Feasibility) bool { return !f.Placeable() })
}

// Feasibility says which nodes are eligible for one group.
type Feasibility struct {
	Group    string
	Nodes    int
	Feasible int

	// Filtered counts the nodes that fail each check, by its name. A node is
	// counted under every check that it fails.
	Filtered map[string]int

	// NotChecked lists the needs that node documents cannot answer.
	NotChecked []string `json:",omitempty"`

	// Conflict says why the eligible nodes could not hold the group even if they
	// were idle. Shortfall has the figures, unless it is about a parallel cluster.
	Conflict  string     `json:",omitempty"`
	Shortfall *Shortfall `json:",omitempty"`

	Verdicts []Verdict `json:",omitempty"`
}

// Placeable reports whether the group could start on idle nodes.
func (f Feasibility) Placeable() bool { return f.Feasible > 0 && f.Conflict == "" }

// Failed names the checks in Filtered, the one that excludes most nodes first.
func (f Feasibility) Failed() []string {
	return slices.SortedFunc(maps.Keys(f.Filtered), func(a, b string) int {
		return cmp.Or(cmp.Compare(f.Filtered[b], f.Filtered[a]), cmp.Compare(a, b))
	})
}

// Verdict is one node's answer for one group.
type Verdict struct {
	Node     string // its name
	NodeID   string
	Feasible bool
	Failed   []Failure
}

// Failure is one check that a node fails.
type Failure struct {
	Name string
	Want string
	Have string // empty when the node has no value
}
