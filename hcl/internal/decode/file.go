package decode

import (
	"maps"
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

// Result is a jobspec, as far as it could be decoded.
type Result struct {
	Job    *spec.Job // nil if there is no job block, as is Origin
	Origin *Origin
	Root   *hclsyntax.Body
	Gaps   Gaps
}

// mostGaps is where a job has too little left to be worth judging.
const mostGaps = 200

// Native decodes a jobspec in HCL's own syntax. Faulty says that an error has
// been reported already, which accounts for any value that is not known.
func Native(tree syntax.Tree, ev *eval.Evaluator, inputs []eval.Input, faulty bool) (Result, hcl.Diagnostics) {
	d := &decoder{Evaluator: ev, job: new(spec.Job), failed: faulty}
	return d.decode(tree, inputs)
}

func (d *decoder) decode(tree syntax.Tree, inputs []eval.Input) (Result, hcl.Diagnostics) {
	result := Result{Origin: d.file(tree.Body, inputs), Root: tree.Body}
	lost := placeGaps(tree.Body, tree.Lost)
	if result.Origin != nil && (len(d.gaps) <= mostGaps || !d.diags.HasErrors()) {
		result.Job = d.job
	}
	if len(d.gaps) <= mostGaps {
		result.Gaps = append(placeGaps(tree.Body, slices.Collect(maps.Keys(d.gaps))), lost...)
	}
	return result, slices.DeleteFunc(d.diags, lost.explainOwn)
}

// Inputs returns the values in the body of a variable file.
func Inputs(body *hclsyntax.Body) (inputs []eval.Input, diags hcl.Diagnostics) {
	for _, b := range body.Blocks {
		diags = append(diags, problem.At(b.TypeRange, problem.UnknownBlock, "Unsupported block type",
			"A variable file holds only name = value lines. Declare variables in the jobspec.")...)
	}
	for _, attr := range inOrder(body) {
		inputs = append(inputs, eval.Input{Name: attr.Name, Range: attr.NameRange, Expr: attr.Expr})
	}
	return inputs, diags
}

func (d *decoder) file(body *hclsyntax.Body, inputs []eval.Input) *Origin {
	d.checkNames(&hclsyntax.Block{Body: body})
	var job *hclsyntax.Block
	var variables []eval.Variable
	var locals []*hclsyntax.Attribute
	for _, b := range body.Blocks {
		switch b.Type {
		case "job":
			if job != nil {
				d.fail(b.DefRange(), problem.Repeated, "Duplicate job block", "A file holds one job, and there is one on line %d.", job.TypeRange.Start.Line)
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
		d.fail(start, problem.MissingJob, "Missing job block", `A jobspec needs one: job "name" { ... }.`)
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
		d.fail(nested.TypeRange, problem.UnknownBlock, "Unsupported block type", "The %s block holds only name = value lines.", b.Type)
	}
	return inOrder(b.Body)
}

func (d *decoder) variable(b *hclsyntax.Block) eval.Variable {
	d.checkNames(b)
	v := eval.Variable{Name: b.Labels[0], Range: b.DefRange(), Type: expression(b, "type"), Default: expression(b, "default")}
	if !syntax.IsIdentifier([]byte(v.Name)) {
		d.fail(b.LabelRanges[0], problem.InvalidVariable, "Invalid variable name", "A name starts with a letter or underscore, and holds only letters, digits, underscores and dashes.")
	}
	if expr := expression(b, "description"); expr != nil {
		d.constantText(expr)
	}
	for _, rule := range b.Body.Blocks {
		if rule.Type != "validation" {
			continue
		}
		d.checkLabels(rule, false)
		d.checkNames(rule)
		condition, message := expression(rule, "condition"), expression(rule, "error_message")
		if condition == nil || message == nil {
			d.fail(rule.DefRange(), problem.MissingArgument, "Missing required argument", `The validation block needs "condition" and "error_message".`)
			continue
		}
		text, ok := d.constantText(message)
		if ok && !isSentence(text) {
			d.fail(message.Range(), problem.InvalidVariable, "Invalid validation message", "Nomad wants a full sentence: start with a capital letter and end with a period, a question mark or an exclamation mark.")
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
		d.fail(expr.Range(), problem.InvalidValue, "Unsuitable value", "This %v.", mustBe("a string", value))
	}
	return text, ok
}

func isSentence(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return text != "" && !unicode.IsLower(first) && strings.ContainsAny(text[len(text)-1:], ".?!")
}

// expression returns the value of a block's attribute, or nil.
func expression(b *hclsyntax.Block, name string) hclsyntax.Expression {
	if attr, ok := b.Body.Attributes[name]; ok {
		return attr.Expr
	}
	return nil
}
