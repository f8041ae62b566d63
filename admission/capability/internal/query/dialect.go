package query

import (
	"errors"
	"maps"

	"github.com/hashicorp/hcl/v2"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
)

// Dialect compiles an operator's expressions, which may name locals. The nil
// Dialect is that of the built-in files.
type Dialect struct {
	locals map[string]*local
	read   ReadFile
	diags  hcl.Diagnostics
}

// ReadFile returns the text of a data file that the configuration file from names.
type ReadFile func(from, path string) (string, error)

// local is a named expression. One that does not read the job has its value already.
type local struct {
	attr       *hcl.Attribute
	started    bool
	value      cty.Value
	expression *expression
}

// NewDialect works out the locals. If read is nil, they can read no file.
func NewDialect(locals []*hcl.Attribute, read ReadFile) (*Dialect, hcl.Diagnostics) {
	d := &Dialect{locals: make(map[string]*local), read: read}
	for _, attr := range locals {
		if first := d.locals[attr.Name]; first != nil {
			d.diags = append(d.diags, invalid(attr.NameRange, "Duplicate local", "The local %q is already defined at %s. Rename one.", attr.Name, first.attr.NameRange))
			continue
		}
		d.locals[attr.Name] = &local{attr: attr}
	}
	for _, attr := range locals {
		d.define(d.locals[attr.Name])
	}
	return d, d.diags
}

func (d *Dialect) define(l *local) {
	if l.started {
		return
	}
	l.started = true
	e, diags := d.compile(l.attr.Expr, false)
	switch l.value = cty.DynamicVal; {
	case diags.HasErrors():
	case len(e.refs) > 0:
		l.expression, diags = e, d.Vet(l.attr.Expr, cty.DynamicPseudoType)
	default:
		variables, _ := e.inputs.members(&Scope{}) // only the job can fail it
		ctx := d.dataContext(l.attr.Range.Filename)
		if ctx.Variables, diags = variables, vetCalls(l.attr.Expr, ctx); !diags.HasErrors() {
			l.value, diags = l.attr.Expr.Value(ctx)
		}
	}
	d.diags = append(d.diags, diags...)
}

// dataContext adds the functions that bring in data. They run once, at load.
func (d *Dialect) dataContext(from string) *hcl.EvalContext {
	all := maps.Clone(functions())
	all["yamldecode"] = yaml.YAMLDecodeFunc
	all["file"] = Define(cty.String, func(args []cty.Value) (cty.Value, error) {
		if d.read == nil {
			return cty.NilVal, errors.New("no file can be read here")
		}
		text, err := d.read(from, args[0].AsString())
		return cty.StringVal(text), err
	}, cty.String)
	return &hcl.EvalContext{Functions: all}
}

// local returns the local that a traversal starts with.
func (d *Dialect) local(traversal hcl.Traversal) (*local, *hcl.Diagnostic) {
	name := ""
	if len(traversal) > 1 {
		name, _ = stepName(traversal[1])
	}
	l := d.locals[name]
	if l == nil {
		return nil, invalid(traversal.SourceRange(), "Unknown local", "No locals block defines %q.%s", name, spec.DidYouMean(name, maps.Keys(d.locals)))
	}
	if d.define(l); l.value == cty.NilVal {
		return nil, invalid(traversal.SourceRange(), "Circular local", "The local %q depends on itself.", name)
	}
	return l, nil
}

func (d *Dialect) isLocal(traversal hcl.Traversal) bool {
	return d != nil && traversal.RootName() == "local"
}

func (l *local) in(s *Scope) (cty.Value, error) {
	if l.expression == nil {
		return l.value, nil
	}
	return l.expression.value(s)
}
