package capability

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

func TestOneConstraintAdmitsExactlyARangeWithGaps(t *testing.T) {
	releases := rapid.Custom(func(t *rapid.T) release {
		return release{rapid.IntRange(0, 2).Draw(t, "major"), rapid.IntRange(8, 11).Draw(t, "minor"), rapid.IntRange(0, 12).Draw(t, "patch")}
	})
	rapid.Check(t, func(t *rapid.T) {
		bounds := rapid.SliceOfNDistinct(releases, 3, 6, rapid.ID).Draw(t, "bounds")
		slices.SortFunc(bounds, func(a, b release) int { return slices.Compare(a[:], b[:]) })
		var alternatives []string
		for pair := range slices.Chunk(bounds, 2) {
			text := ">= " + pair[0].String()
			if len(pair) == 2 {
				text += ", < " + pair[1].String()
			}
			alternatives = append(alternatives, text)
		}
		operator, value, err := stateRange(strings.Join(alternatives, " || "))
		if err != nil {
			t.Fatal(err)
		}
		node, nodes := new(spec.Node), feasible.NewIndex()
		admits := func(operator, value string) bool {
			return nodes.Count(spec.Constraint{LTarget: "${meta.v}", Operand: operator, RTarget: value}) == 1
		}
		for _, probe := range append(rapid.SliceOfN(releases, 30, 30).Draw(t, "probes"), bounds...) {
			version := probe.String() + "+ent"
			node.Name, node.Meta = "n", map[string]string{"v": version}
			nodes.Put(node)
			want := slices.ContainsFunc(alternatives, func(a string) bool { return admits("semver", a) })
			if admits(operator, value) != want {
				t.Fatalf("%s %s: %s should be %t in %q", operator, value, version, want, alternatives)
			}
		}
	})
}
