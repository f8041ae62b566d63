package hcl

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/decode"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// Edit puts New in place of the bytes from Start up to End of a file's [Text].
type Edit struct {
	Start, End int
	New        string
}

func replace(r hcl2.Range, text string) Edit { return Edit{r.Start.Byte, r.End.Byte, text} }

// Edits returns the edits that make a finding's Fix, in order. There are none if
// the source does not show for certain what to change, as when the value at
// fault comes from a variable.
func (f *File) Edits(d spec.Diagnostic) []Edit {
	if edits, own := f.edits[d.Fix]; own || d.Fix == nil || d.Path == "" {
		return edits
	}
	at := f.place(d.Path)
	if at.Missing != "" {
		return nil
	}
	if d.Fix.Rename {
		return f.rename(at, d.Fix)
	}
	return f.reword(at, d.Span, d.Fix)
}

// respell returns the edit of a name, which may be in quotes, if it is written there.
func (f *File) respell(where hcl2.Range, old, name string) []Edit {
	switch string(f.text(stretchOf(where))) {
	case old:
		return []Edit{replace(where, name)}
	case `"` + old + `"`:
		return []Edit{replace(where, `"`+name+`"`)}
	}
	return nil
}

func (f *File) rename(at decode.Place, fix *spec.Fix) []Edit {
	edits := f.respell(at.Key, fix.Old, fix.New)
	block, name, moves := strings.Cut(fix.New, ".")
	if edits == nil {
		return nil
	}
	if !moves && fix.Value == "" {
		return append(edits, f.renameAlike(at, fix)...)
	}
	if at.Value == nil || isJSON(f.source.Data) && (moves || fix.Value == spec.Negated) {
		return nil
	}
	value := string(f.text(stretchOf(at.Value.Range())))
	if strings.Contains(value, "\n") {
		return nil
	}
	if value = recast(value, fix.Value); !moves {
		if at.Block == nil || at.Block.Body.Attributes[fix.New] != nil {
			return nil
		}
		return append(edits, replace(at.Value.Range(), value))
	}
	return f.move(at, block, name+" = "+value)
}

func recast(value string, how spec.Recast) string {
	switch {
	case how == spec.Listed:
		return "[" + value + "]"
	case how != spec.Negated:
		return value
	case value == "true":
		return "false"
	case value == "false":
		return "true"
	}
	return "!(" + value + ")"
}

// renameAlike renames the other blocks of a type, since one finding stands for them all.
func (f *File) renameAlike(at decode.Place, fix *spec.Fix) (edits []Edit) {
	if at.Value != nil || f.job.Root == nil {
		return nil
	}
	if around := syntax.BlocksAt(f.job.Root, at.Key.Start.Byte); len(around) > 0 {
		for _, b := range around[len(around)-1].Body.Blocks {
			if b.Type == fix.Old && b.TypeRange.Start.Byte > at.Key.Start.Byte {
				edits = append(edits, f.respell(b.TypeRange, fix.Old, fix.New)...)
			}
		}
	}
	return edits
}

// move puts an argument, as it is to be written, into a block beside it.
func (f *File) move(at decode.Place, block, argument string) []Edit {
	text := f.source.Data
	start := bytes.LastIndexByte(text[:at.Range.Start.Byte], '\n') + 1
	rest, _, _ := bytes.Cut(text[min(at.Range.End.Byte, len(text)):], []byte{'\n'})
	margin, comment, newline := string(text[start:at.Range.Start.Byte]), strings.TrimSuffix(string(rest), "\r"), "\n"
	if len(comment) < len(rest) {
		newline = "\r\n"
	}
	if strings.TrimSpace(margin) != "" || strings.Contains(comment, "/*") {
		return nil
	}
	step := "  "
	if strings.HasPrefix(margin, "\t") {
		step = "\t"
	}
	line, moved := Edit{start, min(at.Range.End.Byte+len(rest)+1, len(text)), ""}, margin+step+argument+comment+newline

	i := slices.IndexFunc(at.Block.Body.Blocks, func(b *hclsyntax.Block) bool {
		return b.Type == block || b.Type == "dynamic" && slices.Contains(b.Labels, block)
	})
	if i < 0 {
		line.New = margin + block + " {" + newline + moved + margin + "}" + newline
		return []Edit{line}
	}
	into := at.Block.Body.Blocks[i]
	name, _, _ := strings.Cut(argument, " ")
	if _, taken := into.Body.Attributes[name]; taken || into.Type != block || into.CloseBraceRange.End.Byte > len(text) || into.OpenBraceRange.Start.Line == into.CloseBraceRange.Start.Line {
		return nil
	}
	end := bytes.LastIndexByte(text[:into.CloseBraceRange.Start.Byte], '\n') + 1
	return slices.SortedFunc(slices.Values([]Edit{line, {end, end, moved}}), byStart)
}

func byStart(a, b Edit) int { return cmp.Compare(a.Start, b.Start) }

// reword changes a part of a string that is written out in the source.
func (f *File) reword(at decode.Place, span spec.Span, fix *spec.Fix) (edits []Edit) {
	switch at.Value.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.LiteralValueExpr, *syntax.JSONString:
	default:
		return nil
	}
	within, _ := f.line(at, span.Line)
	places := []stretch{within}
	if span.Text != fix.Old && strings.Contains(span.Text, fix.Old) {
		places = f.occurrences(within, span.Text)
	}
	for _, place := range places {
		for _, s := range f.occurrences(place, fix.Old) {
			if text, ok := f.spell(at.Value, s, fix); ok {
				edits = append(edits, Edit{s.from, s.to, text})
			}
		}
	}
	if len(edits) > 1 && !strings.HasPrefix(fix.Old, "${") { // a word may mean something else the second time
		return nil
	}
	return edits
}

// spell returns a fix's new text as it must be written at a stretch of a string.
// It fails inside an interpolation, whose words are not the value's.
func (f *File) spell(value hclsyntax.Expression, s stretch, fix *spec.Fix) (string, bool) {
	parts := []hclsyntax.Expression{value}
	switch e := value.(type) {
	case *hclsyntax.TemplateExpr:
		parts = e.Parts
	case *hclsyntax.TemplateWrapExpr:
		parts = []hclsyntax.Expression{e.Wrapped}
	}
	for _, part := range parts {
		if _, isText := syntax.LiteralText(part); !isText && part.Range().ContainsOffset(s.from) {
			return "", false
		}
	}
	text := fix.New
	if f.source.Data[value.Range().Start.Byte] == '"' {
		text = escapeQuotes(text)
	}
	// A plain ${name} stays as it is written, if that is how the old one was.
	keptPlain := string(f.text(s)) == fix.Old && strings.HasPrefix(fix.Old, "${") && strings.HasPrefix(fix.New, "${")
	if f.Format == FormatHCL && !keptPlain {
		text = escapeSequences(text)
	}
	return text, true
}
