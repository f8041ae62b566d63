package templates

import (
	"errors"
	"fmt"
	"strings"
	"text/template/parse"

	"github.com/hashicorp/go-envparse"
)

// hole stands in a line for what an action prints. No job's text has this byte.
const hole = "\xff"

// line is the line of an env template that is being written.
type line struct {
	text string
	pos  parse.Pos // of its first text

	// forked says that what came before depends on a branch, so that the text tells
	// only which variable may be set.
	forked bool
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// keyed reports whether all that may follow is a value or a comment.
func (l line) keyed() bool {
	return strings.Contains(l.text, "=") || strings.HasPrefix(strings.TrimSpace(l.text), "#")
}

// longLine is where a line stops growing, and is no longer judged.
const longLine = 4096

// write adds to the result. Only an env template's is followed beyond its opening.
func (in *inspection) write(text string, pos parse.Pos, r reach) {
	if !in.written && r == surely && text != hole {
		in.Opening = text
	}
	if in.written = in.written || text != ""; !in.Env {
		return
	}
	for piece := range strings.Lines(text) {
		if in.line.blank() {
			in.line.pos = pos
		}
		content, ended := strings.CutSuffix(piece, "\n")
		if len(in.line.text) < longLine {
			in.line.text += content
		} else {
			in.line.forked = true
		}
		if pos += parse.Pos(len(piece)); ended {
			in.endLine(r)
		}
	}
}

// checkJSON looks at what a function, which may be nil, prints in an env template.
func (in *inspection) checkJSON(f *Function, pos parse.Pos, r reach) {
	if !in.Env || f == nil || !f.json || in.line.forked || !in.line.blank() && !f.pretty {
		return
	}
	span := in.span(pos, f.Name)
	detail := fmt.Sprintf("With env = true each line must be NAME=value, and line %d is JSON. Put a name before it, or range over the data.", span.Line)
	if !in.line.blank() {
		detail = fmt.Sprintf("With env = true a value must be on one line, and on line %d %s gives several for a list or a map. Use toJSON.", span.Line, f.Name)
	}
	in.fault(Fault{Code: CodeEnv, Certain: bool(r) && in.line.blank(), Span: span, Detail: detail})
}

// join merges the line as one arm of a branch left it with that of the other.
func (in *inspection) join(other line) {
	arms := [...]line{in.line, other}
	in.line = line{forked: arms[0].forked || arms[1].forked}
	for _, arm := range arms {
		if !arm.blank() {
			in.noteKey(arm)
			in.line.forked, in.Open = true, in.Open || !arm.keyed()
		}
	}
	if arms[0].keyed() && arms[1].keyed() {
		in.line.text = "#"
	}
}

func (in *inspection) noteKey(l line) {
	key, _, _ := strings.Cut(strings.TrimSpace(l.text), "=")
	switch {
	case strings.HasPrefix(key, "#"):
	case strings.Contains(key, hole):
		in.Open = true
	case l.keyed():
		in.Sets = append(in.Sets, strings.TrimSpace(strings.TrimPrefix(key, "export ")))
	}
}

func (in *inspection) endLine(r reach) {
	l := in.line
	if in.line = (line{}); l.blank() {
		return
	}
	if in.noteKey(l); l.forked || len(in.Faults) == maxFaults {
		return
	}
	start, _, computed := strings.Cut(l.text, hole)
	err := parseLine(strings.ReplaceAll(l.text, hole, "x"))
	if err == nil {
		return
	}
	// An action may print the rest of a name, the "=", or a closing quote.
	if computed {
		key, _, keyed := strings.Cut(start, "=")
		if !keyed && parseLine(start+"x=") == nil {
			return
		}
		computed = parseLine(key+"=") == nil
	}
	span := in.span(l.pos, "") // the line may hold a secret
	in.fault(Fault{
		Code: CodeEnv, Certain: bool(r) && !computed, Span: span,
		Detail: fmt.Sprintf(`With env = true each line must be NAME=value, and line %d is not: %v. A name has letters, digits and "_"; toJSON quotes any value.`, span.Line, err),
	})
}

func parseLine(text string) error {
	key, value, found := strings.Cut(strings.TrimSpace(text), "=")
	if found && key != "" && strings.Trim(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" &&
		!strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == '"' || r == '\'' }) {
		return nil // as nearly every line is, which spares the parser's buffer
	}
	_, err := envparse.Parse(strings.NewReader(text))
	if failure, ok := errors.AsType[*envparse.ParseError](err); ok {
		return failure.Err
	}
	return err
}
