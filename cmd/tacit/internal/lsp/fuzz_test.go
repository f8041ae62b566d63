package lsp_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
)

// FuzzEditing wants every question about any place in any text answered without an
// internal error, and every range of a finding, a completion or a fix to lie in the text.
func FuzzEditing(f *testing.F) {
	f.Add(with("config", `arg = ["🙂 ${NOMAD_‸"]`))
	f.Add("\ufeff" + strings.ReplaceAll(with("data", `{{ keyOrDefualt "a" ${var.im‸age} }}`), "\n", "\r\n"))
	f.Add(with("task", "dynamic \"service\" {\ncontent { ta‸ }\n}"))
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) { // JSON carries no other
			return
		}
		e := newEditor(t, t.TempDir())
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Replace(text, "‸", "", 1)), "\n")
		check := func(r protocol.Range) {
			for _, p := range []protocol.Position{r.Start, r.End} {
				// A finding may end between a CR and its LF, which editors take for the line's end.
				if int(p.Line) >= len(lines) || int(p.Character) > len(utf16.Encode([]rune(lines[p.Line])))+min(1, strings.Count(text, "\r")) {
					t.Errorf("%v is outside the text", r)
				}
			}
		}
		for _, finding := range e.show(text) {
			check(finding.Range)
		}
		e.hover()
		ask[[]protocol.Location](e, "textDocument/definition", e.cursor)
		everywhere := protocol.Range{End: protocol.Position{Line: uint32(len(lines))}}
		for _, edit := range slices.Concat(slices.Collect(maps.Values(e.completions())), e.fixes(everywhere), e.formatting()) {
			check(edit.Range)
		}
	})
}
