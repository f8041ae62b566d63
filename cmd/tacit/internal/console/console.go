// Package console writes text for people: lines, tables and colour. It is the
// one place where the control characters in users' text are escaped, so that a
// job's name can neither drive a terminal nor forge a line of a CI log.
package console

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Printer writes to a stream. Every value that it is given is escaped; only
// format strings are trusted.
type Printer struct {
	w        io.Writer
	terminal bool
	colour   bool
	indent   string
}

// New returns a printer that uses colour if w is a terminal and NO_COLOR is
// not set.
func New(w io.Writer) *Printer {
	file, ok := w.(interface{ Fd() uintptr })
	terminal := ok && term.IsTerminal(int(file.Fd()))
	return &Printer{w: w, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Plain returns the same printer without colour.
func (p *Printer) Plain() *Printer {
	plain := *p
	plain.colour = false
	return &plain
}

// Terminal reports whether a person is looking at the stream.
func (p *Printer) Terminal() bool { return p.terminal }

// Indented returns a printer whose lines start two columns further in.
func (p *Printer) Indented() *Printer {
	indented := *p
	indented.indent += "  "
	return &indented
}

// Linef writes one line.
func (p *Printer) Linef(format string, args ...any) {
	cells := make([]any, len(args))
	for i, arg := range args {
		cells[i] = cell{p, arg}
	}
	p.line(fmt.Sprintf(format, cells...))
}

// Blank writes an empty line.
func (p *Printer) Blank() { p.line("") }

// Paragraph writes a text that may hold several lines.
func (p *Printer) Paragraph(text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		p.line(Escape(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")))
	}
}

// Heading starts a section, after an empty line.
func (p *Printer) Heading(format string, args ...any) {
	p.Blank()
	p.Linef("%s", Bold(fmt.Sprintf(format, args...)))
}

func (p *Printer) line(text string) {
	line := strings.TrimRight(p.indent+text, " ")
	if strings.HasPrefix(strings.TrimSpace(line), "::") { // a command to GitHub's runner
		line = strings.Replace(line, ":", `\x3a`, 1)
	}
	_, _ = io.WriteString(p.w, line+"\n") // the caller's stream remembers a failure, if it matters
}

// cell formats one value safely.
type cell struct {
	p     *Printer
	value any
}

func (c cell) Format(f fmt.State, verb rune) {
	_, _ = io.WriteString(f, c.p.paint(c.value, Escape(fmt.Sprintf(fmt.FormatString(f, verb), c.value))))
}

// Escape returns text with whatever is not plain text spelled as in Go:
// control characters, line separators, direction overrides and stray bytes.
func Escape(text string) string {
	if !strings.ContainsFunc(text, unsafe) && !strings.Contains(text, "##") {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case unsafe(r):
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		case isCICommand(text):
			b.WriteString(`\x23`)
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

// EscapeJSON returns JSON with the same meaning, in which whatever Escape
// would spell out is spelled as in JSON. Encoders leave much of it raw.
func EscapeJSON(text string) string {
	var b strings.Builder
	for i, r := range text {
		if r >= 0x7f && unsafe(r) || isCICommand(text[i:]) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isCICommand reports whether text starts with what a CI runner obeys anywhere
// in a line.
func isCICommand(text string) bool {
	return strings.HasPrefix(text, "##[") || strings.HasPrefix(text, "##vso[")
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}
