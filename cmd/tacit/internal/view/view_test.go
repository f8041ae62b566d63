package view_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func check(t *testing.T, want string, layout func(view.View)) {
	t.Helper()
	var out strings.Builder
	layout(view.View{Printer: console.New(&out)})
	if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(out.String())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTenThousandNodesTakeAFewLines(t *testing.T) {
	fit := spec.Feasibility{Group: "a", Nodes: 10000, Feasible: 1000}
	for i := range fit.Nodes {
		verdict := spec.Verdict{Node: fmt.Sprint("n", i), Feasible: i%10 == 9}
		if !verdict.Feasible {
			verdict.Failed = []spec.Failure{{Name: "nomad-x", Want: ">= 1.9", Have: fmt.Sprint("1.", i%10)}}
		}
		fit.Verdicts = append(fit.Verdicts, verdict)
	}
	same := fit
	same.Group = "b"
	check(t, `
Groups "a", "b" fit 1,000 of 10,000 nodes: n9, n19, n29 and 997 more
  EXCLUDED BY  WANT    HAVE            NODES
  nomad-x      >= 1.9  1.0             n0, n10 and 998 more
                       1.1             n1, n11 and 998 more
                       1.2             n2, n12 and 998 more
                       6 other values  n3, n13 and 5,998 more
`, func(v view.View) { v.Feasibility([]spec.Feasibility{fit, same}) })
}

func TestSourceIsMarkedUnderTheRange(t *testing.T) {
	long := strings.Repeat("a", 500) + "bad" + strings.Repeat("z", 500)
	for name, test := range map[string]struct {
		at         spec.Range
		line, mark string
	}{
		"after a tab and wide text": {spec.Range{Column: 5, EndLine: 1, EndColumn: 8, Source: "\t日本 bad"}, " 日本 bad", "      ^^^"},
		"over several lines":        {spec.Range{Column: 3, EndLine: 9, EndColumn: 1, Source: "a bad"}, "a bad", "  ^^^"},
		"past the end":              {spec.Range{Column: 99, EndLine: 1, EndColumn: 2, Source: "a"}, "a", " ^"},
		"in a very long line": {
			spec.Range{Column: 501, EndLine: 1, EndColumn: 504, Source: long},
			"..." + long[440:600] + "...", strings.Repeat(" ", 63) + "^^^",
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.at.File, test.at.Line = "f", 1
			check(t, "Error: Bad\n  f line 1:\n    1 | "+test.line+"\n      | "+test.mark, func(v view.View) {
				v.Diagnostics("f", spec.Diagnostics{{Severity: spec.Error, Summary: "Bad", Range: &test.at}})
			})
		})
	}
}

func TestAnnotationCannotBeBrokenOutOf(t *testing.T) {
	var out strings.Builder
	report := spec.NewReport(spec.Diagnostics{{Severity: spec.Error, Summary: "a::b,line=9", Detail: "100%0A\n::error::x"}}, nil, nil)
	if err := view.GitHub(&out, view.Validation{Report: report, File: "a,b.nomad"}, ""); err != nil {
		t.Fatal(err)
	}
	want := `::error file=a%2Cb.nomad,line=1,title=a%3A%3Ab%2Cline=9::a::b,line=9: 100%250A\n::error::x` + "\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestCauseOfWaitingIsReadFromNomadsCounts(t *testing.T) {
	eval := &spec.Evaluation{Evaluation: nomad.Evaluation{FailedTGAllocs: map[string]*nomad.AllocationMetric{
		"a": {},
		"b": {NodesEvaluated: 2, NodesFiltered: 2, ConstraintFiltered: map[string]int{"missing drivers": 2}, CoalescedFailures: 2},
		"c": {NodesEvaluated: 2, NodesExhausted: 1, DimensionExhausted: map[string]int{"memory": 1}},
	}}}
	check(t, `
Task Group "a" (1 allocation unplaced): no node
  * no node is ready in its datacenters and node pool
Task Group "b" (3 allocations unplaced): no match
  * missing drivers excludes 2 nodes
Task Group "c" (1 allocation unplaced): no room
  * no eligible node has room for it
  * memory is exhausted on 1 node
`, func(v view.View) { v.Unplaced(eval) })
}
