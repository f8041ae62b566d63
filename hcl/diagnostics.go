package hcl

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	hcl2 "github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// The Rule of this package's diagnostics.
const (
	ruleParse = "parse"
	ruleLimit = "limit"
)

// A hostile file must not earn a reply far larger than itself.
const (
	mostDiagnostics = 200
	mostLocated     = 5000
	longestText     = 1000
)

// Diagnostics converts hcl/v2's diagnostics. They come in the order of their
// files and lines, without repeats, each with its line from the source of its name.
func Diagnostics(diags hcl2.Diagnostics, sources ...Source) spec.Diagnostics {
	if len(diags) == 0 {
		return nil
	}
	diags = slices.SortedStableFunc(slices.Values(diags), func(a, b *hcl2.Diagnostic) int {
		at, bt := spec.Value(a.Subject), spec.Value(b.Subject)
		return cmp.Or(cmp.Compare(at.Filename, bt.Filename), cmp.Compare(at.Start.Byte, bt.Start.Byte), cmp.Compare(a.Detail, b.Detail))
	})
	diags = slices.CompactFunc(diags, func(a, b *hcl2.Diagnostic) bool {
		return spec.Value(a.Subject) == spec.Value(b.Subject) && a.Summary == b.Summary && a.Detail == b.Detail
	})
	var result spec.Diagnostics
	for _, d := range diags[:min(len(diags), mostDiagnostics)] {
		note := problem.NoteOf(d)
		converted := spec.Diagnostic{
			Severity: severity(d.Severity == hcl2.DiagError), Code: string(cmp.Or(note.Code, problem.Syntax)), Rule: ruleParse,
			Summary: d.Summary, Detail: shorten(d.Detail), Fix: note.Fix,
		}
		if d.Subject != nil {
			converted.Range = sourceRange(*d.Subject, sources...)
		}
		result = append(result, converted)
	}
	if rest := diags[len(result):]; len(rest) > 0 {
		result = append(result, spec.Diagnostic{
			Severity: severity(rest.HasErrors()), Code: string(problem.TooMany), Rule: ruleParse, Summary: "Too many findings",
			Detail: fmt.Sprintf("%d more are not shown. Mend these first.", len(rest)),
		})
	}
	return result
}

func severity(isError bool) spec.Severity {
	if isError {
		return spec.Error
	}
	return spec.Warning
}

func sourceRange(r hcl2.Range, sources ...Source) *spec.Range {
	result := &spec.Range{File: r.Filename, Line: r.Start.Line, Column: r.Start.Column, EndLine: r.End.Line, EndColumn: r.End.Column}
	if i := slices.IndexFunc(sources, func(s Source) bool { return s.Name == r.Filename }); i >= 0 {
		text := sources[i].Data
		result.Source, result.Column, result.EndColumn = lineAt(text, r.Start), column(text, r.Start), column(text, r.End)
	}
	return result
}

// column counts code points, where hcl/v2 counts what a reader takes for one
// character. Far along a line it is not worth the time.
func column(text []byte, pos hcl2.Pos) int {
	const longestCounted = 16 << 10
	if pos.Column <= 1 || pos.Byte <= 0 || pos.Byte > len(text) {
		return pos.Column
	}
	from := max(0, pos.Byte-longestCounted)
	start := bytes.LastIndexByte(text[from:pos.Byte], '\n') + 1
	if start == 0 && from > 0 {
		return pos.Column
	}
	return utf8.RuneCount(text[from+start:pos.Byte]) + 1
}

// lineAt returns the line that holds pos, or as much of its start as is worth showing.
func lineAt(text []byte, pos hcl2.Pos) string {
	at := min(max(pos.Byte, 0), len(text))
	from := max(0, at-longestText)
	start := bytes.LastIndexByte(text[from:at], '\n') + 1
	if start == 0 && from > 0 {
		return "" // the place is too far along its line to be shown in it
	}
	line := text[from+start:]
	line, _, _ = bytes.Cut(line[:min(len(line), 2*longestText)], []byte{'\n'})
	return strings.ToValidUTF8(shorten(string(bytes.TrimSuffix(line, []byte{'\r'}))), "\ufffd")
}

func shorten(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + "..."
}

// fileError returns an error about a file as a whole.
func fileError(name, rule string, code problem.Code, summary, detail string) spec.Diagnostics {
	return spec.Diagnostics{{Severity: spec.Error, Code: string(code), Rule: rule, Summary: summary, Detail: detail, Range: sourceRange(fileStart(name))}}
}

func fileStart(name string) hcl2.Range {
	return hcl2.Range{Filename: name, Start: hcl2.InitialPos, End: hcl2.InitialPos}
}
