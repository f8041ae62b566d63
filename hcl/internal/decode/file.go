package decode

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/eval"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// Native decodes a jobspec in HCL's own syntax.
func Native(body *hclsyntax.Body, ev *eval.Evaluator, inputs []eval.Input) (*spec.Job, *Origin, hcl.Diagnostics) {
	d := &decoder{Evaluator: ev, job: new(spec.Job)}
	origin := d.file(body, inputs)
	return d.job, origin, d.diags
}

// Inputs returns the values in the body of a variable file.
func Inputs(body *hclsyntax.Body) (inputs []eval.Input, diags hcl.Diagnostics) {
	for _, b := range body.Blocks {
		diags = append(diags, problem.At(b.TypeRange, "Unsupported block type",
			"A variable file holds only name = value lines. Declare variables in the jobspec.")...)
	}
	for _, attr := range inOrder(body) {
		inputs = append(inputs, eval.Input{Name: attr.Name, Range: attr.NameRange, Expr: attr.Expr})
	}
	return inputs, diags
}

func (d *decoder) file(body *hclsyntax.Body, inputs []eval.Input) *Origin {
	d.only(&hclsyntax.Block{Body: body}, nil, "job", "variable", "variables", "locals")
	var job *hclsyntax.Block
	var variables []eval.Variable
	var locals []*hclsyntax.Attribute
	for _, b := range body.Blocks {
		switch b.Type {
		case "job":
			if job != nil {
				d.fail(b.DefRange(), "Duplicate job block", "A file holds one job, and there is one on line %d.", job.TypeRange.Start.Line)
				continue
			}
			d.checkLabels(b, true)
			job = b
		case "variable":
			if d.checkLabels(b, true) {
				variables = append(variables, d.variable(b))
			}
		case "variables":
			for _, attr := range d.definitions(b) {
				variables = append(variables, eval.Variable{Name: attr.Name, Range: attr.NameRange, Default: attr.Expr})
			}
		case "locals":
			locals = append(locals, d.definitions(b)...)
		}
	}
	if job == nil {
		start := hcl.Range{Filename: body.SrcRange.Filename, Start: hcl.InitialPos, End: hcl.InitialPos}
		d.fail(start, "Missing job block", `A jobspec needs one: job "name" { ... }.`)
		return nil
	}
	d.report(d.SetVariables(variables, inputs))
	d.report(d.SetLocals(locals))
	value, origin := d.block(jobPlan(), job, nil)
	d.job.Job = *value.Interface().(*nomad.Job)
	return origin
}

// definitions returns the attributes of a locals or variables block.
func (d *decoder) definitions(b *hclsyntax.Block) []*hclsyntax.Attribute {
	d.checkLabels(b, false)
	for _, nested := range b.Body.Blocks {
		d.fail(nested.TypeRange, "Unsupported block type", "The %s block holds only name = value lines.", b.Type)
	}
	return inOrder(b.Body)
}

func (d *decoder) variable(b *hclsyntax.Block) eval.Variable {
	d.only(b, []string{"type", "default", "description"}, "validation")
	v := eval.Variable{Name: b.Labels[0], Range: b.DefRange(), Type: expression(b, "type"), Default: expression(b, "default")}
	if !syntax.IsIdentifier([]byte(v.Name)) {
		d.fail(b.LabelRanges[0], "Invalid variable name", "A name starts with a letter or underscore, and holds only letters, digits, underscores and dashes.")
	}
	if expr := expression(b, "description"); expr != nil {
		d.constantText(expr)
	}
	for _, rule := range b.Body.Blocks {
		d.checkLabels(rule, false)
		d.only(rule, []string{"condition", "error_message"})
		condition, message := expression(rule, "condition"), expression(rule, "error_message")
		if condition == nil || message == nil {
			d.fail(rule.DefRange(), "Missing required argument", `The validation block needs "condition" and "error_message".`)
			continue
		}
		text, ok := d.constantText(message)
		if ok && !isSentence(text) {
			d.fail(message.Range(), "Invalid validation message", "Nomad wants a full sentence: start with a capital letter and end with a period, a question mark or an exclamation mark.")
		}
		v.Rules = append(v.Rules, eval.Rule{Condition: condition, Message: text})
	}
	return v
}

func (d *decoder) constantText(expr hclsyntax.Expression) (string, bool) {
	value, diags := d.Constant(expr)
	d.report(diags)
	text, ok := eval.Text(value)
	if !ok && value.IsKnown() {
		d.fail(expr.Range(), "Unsuitable value", "This %v.", mustBe("a string", value))
	}
	return text, ok
}

func isSentence(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return text != "" && !unicode.IsLower(first) && strings.ContainsAny(text[len(text)-1:], ".?!")
}

// only refuses what a block of the language itself does not take.
func (d *decoder) only(b *hclsyntax.Block, attributes []string, blocks ...string) {
	owner := "A jobspec's top level"
	if b.Type != "" {
		owner = "The " + b.Type + " block"
	}
	for _, attr := range inOrder(b.Body) {
		if !slices.Contains(attributes, attr.Name) && !d.Meter.Exhausted() {
			d.fail(attr.NameRange, "Unsupported argument", "%s takes no argument named %q.%s", owner, attr.Name, spec.DidYouMean(attr.Name, slices.Values(attributes)))
		}
	}
	for _, nested := range b.Body.Blocks {
		if !slices.Contains(blocks, nested.Type) && !d.Meter.Exhausted() {
			d.fail(nested.TypeRange, "Unsupported block type", "%s takes no block named %q.%s", owner, nested.Type, spec.DidYouMean(nested.Type, slices.Values(blocks)))
		}
	}
}

// expression returns the value of a block's attribute, or nil.
func expression(b *hclsyntax.Block, name string) hclsyntax.Expression {
	if attr, ok := b.Body.Attributes[name]; ok {
		return attr.Expr
	}
	return nil
}
