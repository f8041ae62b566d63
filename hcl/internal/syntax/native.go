package syntax

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// Tree is as much of a file as could be parsed.
type Tree struct {
	// Body is nil if nothing could. An argument whose value does not parse is in
	// it, with a value that is not known.
	Body *hclsyntax.Body

	Lost []Gap
}

// Gap is a place in a file where something could not be read.
type Gap struct {
	Name  string // of the argument or block; empty if it might be any
	Range hcl.Range
}

// Native parses a file in HCL's own syntax. Each fault gives one error.
func Native(src []byte, name string, meter *budget.Meter) (Tree, hcl.Diagnostics) {
	if len(src) > 0 && src[len(src)-1] != '\n' && src[len(src)-1] != '}' { // a heredoc's marker needs its line break
		src = append(slices.Clip(src), '\n')
	}
	r := repairer{name: name, text: src, meter: meter}
	for round := range mostRepairs {
		s := newSurvey(r.text, inBraces, meter)
		findings, ok := s.pay(hcl.Range{Filename: name, Start: hcl.InitialPos})
		if !ok {
			if r.text = bytes.Clone(r.text); r.escapeComment(findings) {
				continue
			}
			return Tree{}, append(r.diags, findings...)
		}
		file, diags := hclsyntax.ParseConfig(s.seams.insert(r.text), name, hcl.InitialPos)
		if !diags.HasErrors() {
			body := file.Body.(*hclsyntax.Body)
			s.seams.remove(body, r.text)
			return r.tree(body), slices.Concat(r.diags, findings, diags)
		}
		if round == 0 {
			r.text = bytes.Clone(src)
		}
		r.repair(firstError(diags))
	}
	return Tree{}, r.diags
}

// BlocksAt returns the blocks whose bodies hold an offset, the outermost first.
func BlocksAt(body *hclsyntax.Body, offset int) []*hclsyntax.Block {
	for _, b := range body.Blocks {
		if b.Body.SrcRange.ContainsOffset(offset) {
			return append([]*hclsyntax.Block{b}, BlocksAt(b.Body, offset)...)
		}
	}
	return nil
}
