package syntax

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// FuzzSurveyFollowsTheLexer ends a text with brackets. If the lexer sees them as
// code, a survey that took them for a string or a comment would let them through.
func FuzzSurveyFollowsTheLexer(f *testing.F) {
	for _, seed := range []string{
		`a = "b\"${c("}")}$${"`, "a = <<-E\r\n  ${<<F\nE\nF\n} $\n %%{\n  E\r\n", `# "` + "\n/* \" */ // \"\n",
		`"$$${`, `"%{~ if (~}" `, "<<é\né\n", "<<<E\n", "\"\\\n\"", "1e-1<<E\n$a\nE\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const probe = "[[[["
		src := []byte(text + probe)
		s := newSurvey(src, inBraces, budget.New(1<<30, 1<<30, 1<<30))
		if s.run(); s.summary != "" {
			return
		}
		tokens, _ := hclsyntax.LexConfig(src, "", hcl.InitialPos)
		if last := tokens[len(tokens)-2]; last.Type == hclsyntax.TokenOBrack && s.top().mode != inBrackets {
			t.Errorf("the survey ends in mode %d, but the lexer in code", s.top().mode)
		}
		if paid := s.cost().Steps / budget.Token; float64(len(tokens)) > 2*paid+2 {
			t.Errorf("paid for %v tokens of %d", paid, len(tokens))
		}
	})
}
