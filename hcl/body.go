package hcl

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// ParseBody returns the [Text] and the syntax tree of any file in HCL's own syntax,
// within the default limits, of which the steps grow with the file. Despite errors
// the tree has what could be read, unless that is nothing.
func ParseBody(name string, data []byte) (*hclsyntax.Body, []byte, spec.Diagnostics) {
	text, faults := Text(name, data)
	if faults != nil {
		return nil, nil, faults
	}
	const stepsPerByte = 3 // a file of rules takes 2
	meter, source := Limits{MaxSteps: defaultMaxSteps + stepsPerByte*len(text)}.meter(), Source{name, text}
	tree, diags := syntax.Native(text, name, meter)
	if meter.Exhausted() {
		faults = refusal(meter, source)
		faults[0].Detail = "The file is too intricate to read. Simplify it, or split it." // no setting raises these limits
		return nil, text, faults
	}
	return tree.Body, text, Diagnostics(explainSyntax(source, diags), source)
}
