package eval

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

func TestLibraryHasNomadsFunctions(t *testing.T) {
	if n := len(library()); n != 83 {
		t.Errorf("there are %d functions", n)
	}
}

// Prices are worked out before a function has judged its arguments.
func TestOddArgumentsGiveAValueOrAnError(t *testing.T) {
	odd := []string{
		"null", "convert(null, string)", "convert(null, number)", "convert(null, list(string))", "convert(null, map(number))",
		`""`, `"a"`, `"%s%d"`, `"1"`, "0", "-1", "2.5", "1/0", "-1/0", "true", "[]", "[null]", `["a", 1]`, "[[1], {}]", "{}", "{a = null}",
		"convert([1], set(number))", `convert({a = 1}, map(number))`, "convert([], list(any))",
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return odd[random.IntN(len(odd))] }
	var sources []string
	for _, name := range slices.Sorted(maps.Keys(library())) {
		for range 80 {
			args := []string{pick(), pick(), pick()}[:1+random.IntN(3)]
			sources = append(sources, name+"("+strings.Join(args, ", ")+[]string{")", ")", ")", " ...)"}[random.IntN(4)])
		}
	}
	for _, a := range odd {
		for _, b := range odd {
			for _, shape := range []string{"true ? A : B", "A == B", "A % B", "(A)[B]", "(A)[*][B]", `"${A}${B}"`, "{for k, v in A : v => k if B}"} {
				sources = append(sources, strings.NewReplacer("A", a, "B", b).Replace(shape))
			}
		}
	}
	for _, src := range sources {
		ev := &Evaluator{Meter: budget.New(10_000, 1<<20, 100)}
		expr, diags := syntax.Expression([]byte(src), hcl.Range{}, ev.Meter)
		if expr == nil {
			t.Fatalf("%s: %v", src, diags)
		}
		if value, diags := ev.Value(expr, nil); !value.IsWhollyKnown() && !diags.HasErrors() && !ev.Meter.Exhausted() {
			t.Errorf("%s gives neither", src)
		}
	}
}
