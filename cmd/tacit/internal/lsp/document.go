package lsp

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	hcl2 "github.com/hashicorp/hcl/v2"
	"go.lsp.dev/uri"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
)

// A document is one version of a file that the editor has open.
type document struct {
	uri     uri.URI
	path    string // "untitled.nomad.hcl" if it is no file
	version int32
	content string
	lines   []int // where each of the editor's lines starts

	// source is the content with spaces for a byte order mark, so that the parser's
	// offsets are the content's.
	source []byte

	published bool
	linter    *lint.Linter // of the last check, as are the results
	results   []lint.Result
}

const byteOrderMark = "\ufeff"

func newDocument(name uri.URI, version int32, content string) *document {
	d := &document{uri: name, path: "untitled.nomad.hcl", version: version, content: content, lines: []int{0}, source: []byte(content)}
	if name.IsFile() {
		d.path = name.FsPath()
	}
	for i := range len(content) - len(strings.TrimLeft(content, byteOrderMark)) {
		d.source[i] = ' '
	}
	for i := range len(content) {
		if content[i] == '\n' || content[i] == '\r' && !strings.HasPrefix(content[i+1:], "\n") {
			d.lines = append(d.lines, i+1)
		}
	}
	if !strings.Contains(content, "\n") { // as the parser reads such a file
		d.source = bytes.ReplaceAll(d.source, []byte{'\r'}, []byte{'\n'})
	}
	return d
}

// position counts in UTF-16 code units, as every editor can.
func (d *document) position(offset int) protocol.Position {
	offset = min(offset, len(d.content))
	line, units := sort.SearchInts(d.lines, offset+1)-1, 0
	for _, r := range d.content[d.lines[line]:offset] {
		units += utf16.RuneLen(r)
	}
	return protocol.Position{Line: uint32(line), Character: uint32(units)}
}

// offset takes a position past its line's end for that end.
func (d *document) offset(p protocol.Position) int {
	if int64(p.Line) >= int64(len(d.lines)) {
		return len(d.content)
	}
	start, units := d.lines[p.Line], uint32(0)
	for i, r := range d.content[start:] {
		if units >= p.Character || r == '\n' || r == '\r' {
			return start + i
		}
		units += uint32(utf16.RuneLen(r))
	}
	return len(d.content)
}

func (d *document) span(from, to int) protocol.Range {
	return protocol.Range{Start: d.position(from), End: d.position(max(from, to))}
}

func (d *document) syntaxRange(r hcl2.Range) protocol.Range { return d.span(r.Start.Byte, r.End.Byte) }

// findingRange converts from lines that only LF ends, and columns of code points.
func (d *document) findingRange(r spec.Range) protocol.Range {
	return d.span(d.offsetOf(r.Line, r.Column), d.offsetOf(r.EndLine, r.EndColumn))
}

func (d *document) offsetOf(line, column int) (offset int) {
	for ; line > 1; line-- {
		next := bytes.IndexByte(d.source[offset:], '\n')
		if next < 0 {
			return len(d.source)
		}
		offset += next + 1
	}
	for ; column > 1 && offset < len(d.source) && d.source[offset] != '\n'; column-- {
		_, width := utf8.DecodeRune(d.source[offset:])
		offset += width
	}
	return offset
}
