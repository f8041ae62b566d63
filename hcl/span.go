package hcl

import (
	"bytes"
	"strings"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/decode"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// A stretch is the bytes of the source from one offset up to another.
type stretch struct{ from, to int }

func stretchOf(r hcl2.Range) stretch { return stretch{r.Start.Byte, r.End.Byte} }

func (f *File) text(s stretch) []byte {
	end := len(f.source.Data)
	return f.source.Data[min(s.from, end):min(s.to, end)]
}

// narrow returns the part of a place's value that a span names.
func (f *File) narrow(at decode.Place, span spec.Span) (stretch, bool) {
	within, ok := f.line(at, span.Line)
	if !ok {
		return within, false
	}
	if found := f.occurrences(within, span.Text); len(found) > 0 {
		return found[0], true
	}
	text := f.text(within)
	within.from += len(text) - len(bytes.TrimLeft(text, " \t\r\n"))
	return within, span.Line > 0 && within.from < within.to
}

// line returns where the nth line of a place's value is written, or all of the
// value if n is 0 or its lines cannot be told apart.
func (f *File) line(at decode.Place, n int) (stretch, bool) {
	if at.Value == nil || at.Missing != "" {
		return stretch{}, false
	}
	whole := stretchOf(at.Value.Range())
	parts := []hclsyntax.Expression{at.Value}
	if template, ok := at.Value.(*hclsyntax.TemplateExpr); ok {
		parts = template.Parts
	}
	if n == 0 {
		return whole, true
	}
	lines := lineFinder{File: f, heredoc: bytes.HasPrefix(f.text(whole), []byte("<<")), parts: parts}
	return lines.find(n, whole), true
}

// A lineFinder follows the lines of a string's value through its source.
type lineFinder struct {
	*File
	heredoc bool
	parts   []hclsyntax.Expression
}

func (l lineFinder) find(n int, whole stretch) stretch {
	if len(l.parts) == 0 {
		return whole
	}
	line := stretch{l.parts[0].Range().Start.Byte, whole.to}
	if l.heredoc {
		line.from = whole.from + bytes.IndexByte(l.text(whole), '\n') + 1
	}
	for _, part := range l.parts {
		source := stretchOf(part.Range())
		if brought := l.notes.Breaks[part]; brought > 0 {
			if n -= brought; n < 1 { // the line comes from elsewhere
				return source
			}
			line.from = source.to
		}
		for _, lineBreak := range l.breaks(part, source) {
			if n--; n == 0 {
				return stretch{min(line.from, lineBreak.from), lineBreak.from}
			}
			line.from = lineBreak.to
		}
	}
	if n > 1 || l.heredoc {
		return whole
	}
	return line
}

// breaks returns where the line breaks of a literal part are written.
func (l lineFinder) breaks(part hclsyntax.Expression, source stretch) (found []stretch) {
	value, ok := syntax.LiteralText(part)
	if !ok {
		return nil
	}
	text := l.text(source)
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\n':
			found = append(found, stretch{source.from + len(bytes.TrimSuffix(text[:i], []byte{'\r'})), source.from + i + 1})
		case text[i] == '\\' && !l.heredoc && i+1 < len(text):
			if i++; text[i] == 'n' {
				found = append(found, stretch{source.from + i - 1, source.from + i + 1})
			}
		}
	}
	trimmed := len(found) - strings.Count(value, "\n") // by a ~ beside it
	if trimmed <= 0 {
		return found
	}
	if bytes.HasSuffix(l.source.Data[:found[0].from], []byte("~}")) {
		return found[1:]
	}
	return found[:len(found)-trimmed]
}

// These give the ways in which a jobspec spells a part of a text value.
var (
	escapeSequences = strings.NewReplacer("${", "$${", "%{", "%%{").Replace
	escapeQuotes    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace
)

// occurrences returns where a part of a value is written within a stretch, in any
// spelling, and not as a part of a longer word.
func (f *File) occurrences(within stretch, part string) (found []stretch) {
	if part == "" {
		return nil
	}
	text, quoted := f.text(within), escapeQuotes(part)
	spellings := [...]string{escapeSequences(quoted), escapeSequences(part), quoted, part}
	for i := 0; i < len(text); i++ {
		if text[i] != part[0] && text[i] != quoted[0] || i > 0 && isWordByte(text[i-1]) && isWordByte(part[0]) {
			continue
		}
		for _, spelt := range spellings {
			end := i + len(spelt)
			if end <= len(text) && string(text[i:end]) == spelt && (end == len(text) || !isWordByte(text[end]) || !isWordByte(text[end-1])) {
				found, i = append(found, stretch{within.from + i, within.from + end}), end-1
				break
			}
		}
	}
	return found
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
