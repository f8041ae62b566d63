package hcl

import (
	"bytes"
	"strings"

	"github.com/tacit/tacit/hcl/internal/decode"
	"github.com/tacit/tacit/hcl/internal/eval"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// inputs gathers the values given for variables, weakest first, and reports
// whether all could be read.
func (p *parser) inputs() (inputs []eval.Input, ok bool) {
	before := len(p.diags)
	for _, entry := range p.opts.Env {
		if assignment, found := strings.CutPrefix(entry, "NOMAD_VAR_"); found {
			name, text, _ := strings.Cut(assignment, "=")
			inputs = append(inputs, eval.Input{Name: name, Text: text, Range: fileStart("NOMAD_VAR_" + name), Ambient: true})
		}
	}
	for _, file := range p.opts.VarFiles {
		inputs = append(inputs, p.varFile(file)...)
	}
	for _, assignment := range p.opts.Vars {
		name, text, found := strings.Cut(assignment, "=")
		if !found {
			p.report(problem.Warning(fileStart("-var "+name), problem.VariableInput, "Variable flag has no effect", "Write it as name=value."))
			continue
		}
		inputs = append(inputs, eval.Input{Name: name, Text: text, Range: fileStart("-var " + name)})
	}
	return inputs, !p.diags[before:].HasErrors() && p.done == nil
}

func (p *parser) varFile(file Source) (inputs []eval.Input) {
	text, undecodable := Text(file.Name, file.Data)
	if undecodable != nil {
		p.done = append(p.done, undecodable...)
		return nil
	}
	if len(bytes.TrimSpace(text)) == 0 {
		p.report(problem.Warning(fileStart(file.Name), problem.VariableInput, "Variable file is empty", "It sets nothing. Check that it was written in full."))
	}
	file.Data = text
	p.sources = append(p.sources, file)
	if isJSON(text) {
		root, diags := syntax.JSON(text, file.Name, false, p.ev.Meter)
		if root != nil {
			inputs, diags = decode.JSONInputs(root, p.ev)
		}
		p.report(diags)
		return inputs
	}
	tree, diags := syntax.Native(text, file.Name, p.ev.Meter)
	p.report(explainSyntax(file, diags))
	if !diags.HasErrors() && tree.Body != nil {
		inputs, diags = decode.Inputs(tree.Body)
		p.report(diags)
	}
	return inputs
}
