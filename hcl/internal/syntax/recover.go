package syntax

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// After its first error hcl/v2's parser may take strings for code and code for
// strings, so only that one is believed. The statement that holds it is blanked,
// which keeps every position, and the text is parsed again.
const mostRepairs = 12

// firstError passes over an error about an unclosed block if there is another:
// it stands at the opening brace, but is found last.
func firstError(diags hcl.Diagnostics) *hcl.Diagnostic {
	found := func(d *hcl.Diagnostic) int {
		if d.Subject == nil || isUnclosed(d) {
			return 1 << 30
		}
		return d.Subject.Start.Byte
	}
	return slices.MinFunc(problem.Coded(problem.Syntax, diags), func(a, b *hcl.Diagnostic) int { return cmp.Compare(found(a), found(b)) })
}

func isUnclosed(d *hcl.Diagnostic) bool { return d.Summary == "Unclosed configuration block" }

type repairer struct {
	name  string
	text  []byte // as repaired so far
	meter *budget.Meter

	diags     hcl.Diagnostics
	lost      []Gap
	valueless []*hclsyntax.Attribute
	remainsAt int // where the rest of a blanked statement may stand
}

func (r *repairer) span(from, to int) hcl.Range { return Span(r.text, r.name, from, to) }

func (r *repairer) repair(d *hcl.Diagnostic) {
	if d.Subject == nil || isUnclosed(d) {
		r.closeBlocks(d)
		return
	}
	at := min(d.Subject.Start.Byte, len(r.text)-1)
	before := outlineOf(r.text, at, r.meter)
	switch {
	case r.text[at] == '}' && at == before.statement && len(before.open) == 0:
		r.dropBrace(at, before)
	case before.heredocOpening > 0 && r.escapeShell(before.heredocOpening):
	default:
		r.dropStatement(d, before.statement)
	}
}

// dropStatement gives up the argument or block that starts at an offset.
func (r *repairer) dropStatement(d *hcl.Diagnostic, start int) {
	e := extentOf(r.text, start, r.meter)
	at, header := d.Subject.Start.Byte, lineFrom(r.text, start)
	switch {
	case e.openQuote > 0 && at >= lineStart(r.text, e.openQuote):
		d = problem.At(r.span(e.openQuote, e.openQuote+len(lineFrom(r.text, e.openQuote))), problem.Syntax, "Unterminated string",
			`A quote is missing on this line. For text of several lines, use a heredoc: <<EOT ... EOT.`)[0]
	case e.openMarker != "":
		d = problem.At(r.span(start, start+len(header)), problem.Syntax, "Unterminated heredoc", "End it with a line that holds only %s.", e.openMarker)[0]
	case at >= e.end && e.unclosed:
		d = problem.At(r.span(start, start+len(header)), problem.Syntax, "Unclosed bracket",
			"A bracket or brace that opens here is not closed. Close it before the next argument.")[0]
	}
	if r.remainsAt == 0 || start != r.remainsAt {
		r.diags = append(r.diags, d)
	}
	if patterns().unendedLabel.Match(header) {
		r.text[start+len(header)-len(" {")] = '"' // the block's body is worth keeping
		r.remainsAt = start
		return
	}
	if e.unclosed || e.trailed || start == r.remainsAt {
		r.remainsAt = len(r.text) - len(bytes.TrimLeft(r.text[e.end:], " \t\r\n"))
	}
	r.blank(start, e.end)
}

// blank takes a statement out of the text, and remembers what it was.
func (r *repairer) blank(start, end int) {
	text := bytes.TrimRight(r.text[start:end], " \t\r\n")
	name := string(text[:wordLength(text)])
	whole := r.span(start, start+len(text))
	gap := Gap{Range: whole}
	if isArgument(text) {
		gap.Name = name
		r.valueless = append(r.valueless, &hclsyntax.Attribute{
			Name: name, NameRange: r.span(start, start+len(name)), SrcRange: whole,
			Expr: &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: whole},
		})
	}
	r.lost = append(r.lost, gap)
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// closeBlocks deals with a missing closing brace. In a file that is otherwise
// whole, indentation shows which block lacks it. Otherwise the file is cut short.
func (r *repairer) closeBlocks(d *hcl.Diagnostic) {
	whole := outlineOf(r.text, len(r.text), r.meter)
	if i := slices.IndexFunc(whole.closed, func(b braces) bool { return b.slant(r.text) < 0 }); i >= 0 && r.endsWhole() {
		header := whole.closed[i].header
		d.Subject = new(r.span(header, header+len(lineFrom(r.text, header))))
		r.blank(header, extentOf(r.text, header, r.meter).end)
	} else {
		const closer = "\n}"
		end := r.span(len(r.text), len(r.text))
		for range max(1, len(whole.open)) {
			end.End = advance(end.Start, []byte("\n"))
			r.text, r.lost = append(r.text, closer...), append(r.lost, Gap{Range: end})
			end.Start = advance(end.Start, []byte(closer))
		}
		r.text = append(r.text, '\n')
		r.lost = append(r.lost, Gap{Range: r.span(len(r.text), len(r.text))})
	}
	r.reportBrace(d)
}

func (r *repairer) endsWhole() bool {
	return bytes.HasSuffix(bytes.TrimRight(r.text, " \t\r\n"), []byte("\n}"))
}

// dropBrace deals with a closing brace too many, which indentation may show to
// be an earlier one than the parser stopped at.
func (r *repairer) dropBrace(at int, before outline) {
	if i := slices.IndexFunc(before.closed, func(b braces) bool { return b.slant(r.text) > 0 }); i >= 0 {
		at = before.closed[i].closer
	}
	r.reportBrace(problem.At(r.span(at, at+1), problem.Syntax, "Extra closing brace", "It closes no block. Remove it, or open the block above it.")[0])
	r.text[at] = ' '
}

// reportBrace is silent after another fault, which may have taken a brace with it.
func (r *repairer) reportBrace(d *hcl.Diagnostic) {
	if len(r.diags) == 0 {
		r.diags = append(r.diags, d)
	}
}

var patterns = sync.OnceValue(func() (p struct{ unendedLabel, foreignSequence *regexp.Regexp }) {
	p.unendedLabel = regexp.MustCompile(`^\w+ "[^"]* \{$`)
	// A shell's ${NAME:-x}, ${NAME%.*}, ${#NAME[@]} or ${@}, or the %{name} of curl and Apache. None can be HCL.
	const (
		opening = `#\w*|[@*?]|\w+(:[-=?+\d]|%[%./*:]|#|\[@\]|\^|,,)`
		rest    = `([^{}\n]|\$\{[^{}\n]*\})*`
	)
	p.foreignSequence = regexp.MustCompile(`^(\$\{(` + opening + `)` + rest + `\}|%\{[A-Za-z][\w-]*\})`)
	return p
})

// escapeShell deals with a foreign sequence in a heredoc, where it is plainly meant as text.
func (r *repairer) escapeShell(at int) bool {
	sequence := string(patterns().foreignSequence.Find(r.text[at:]))
	if sequence == "" || slices.Contains([]string{"%{if}", "%{else}", "%{endif}", "%{for}", "%{endfor}"}, sequence) {
		return false
	}
	where, escaped := r.span(at, at+len(sequence)), sequence[:1]+sequence
	d := problem.At(where, problem.Syntax, "Unescaped text in a heredoc", "HCL reads %s as its own. To keep it as text, write %s.", sequence, escaped)[0]
	problem.Offer(d, where, sequence, escaped)
	r.diags = append(r.diags, d)
	r.text[at] = '_'
	return true
}

// escapeComment is escapeShell for ${NAME%/*}, which stops the survey as a comment that never ends.
func (r *repairer) escapeComment(findings hcl.Diagnostics) bool {
	if len(findings) == 0 || problem.NoteOf(findings[0]).Code != problem.Syntax {
		return false
	}
	opening := outlineOf(r.text, findings[0].Subject.Start.Byte, r.meter).heredocOpening
	return opening > 0 && r.escapeShell(opening)
}

// tree puts the arguments without a value back into the body.
func (r *repairer) tree(root *hclsyntax.Body) Tree {
	for _, attr := range r.valueless {
		body := root
		if blocks := BlocksAt(root, attr.SrcRange.Start.Byte); len(blocks) > 0 {
			body = blocks[len(blocks)-1].Body
		}
		if _, taken := body.Attributes[attr.Name]; !taken {
			body.Attributes[attr.Name] = attr
		}
	}
	return Tree{root, r.lost}
}
