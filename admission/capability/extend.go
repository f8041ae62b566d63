package capability

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"

	"github.com/tacit/tacit/admission/capability/internal/query"
)

// Schema lists the top-level blocks of a configuration file that Extend reads.
var Schema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "driver", LabelNames: []string{"name"}},
	{Type: "rule", LabelNames: []string{"name"}},
	{Type: "change", LabelNames: []string{"name"}},
	{Type: "locals"},
}}

// Extend returns a catalogue with the blocks of [Schema] in body applied.
// It leaves the rest of body to the caller. On an error the catalogue is nil.
func (c *Catalogue) Extend(body hcl.Body) (*Catalogue, hcl.Diagnostics) {
	return c.ExtendWith(body, nil)
}

// ExtendWith is Extend for a body whose locals may call file(). The text comes from
// read, which is given the name of the calling file too.
func (c *Catalogue) ExtendWith(body hcl.Body, read func(from, path string) (string, error)) (*Catalogue, hcl.Diagnostics) {
	content, _, diags := body.PartialContent(Schema)
	if len(content.Blocks) == 0 && !diags.HasErrors() {
		return c, diags
	}
	d := &draft{rules: c.rules(), settings: slices.Clip(c.settings), drivers: make(map[string]*driver)}
	for name := range c.drivers {
		d.drivers[name] = new(*c.driver(name))
	}
	if d.readLocals(content.Blocks.OfType("locals"), read); !d.diags.HasErrors() {
		d.read(body)
	}
	if d.diags.HasErrors() {
		return nil, d.diags
	}
	d.doubtExpressions()
	return d.catalogue(), d.diags
}

func (d *draft) readLocals(blocks hcl.Blocks, read query.ReadFile) {
	var locals []*hcl.Attribute
	for _, block := range blocks {
		attrs, diags := block.Body.JustAttributes()
		d.note(diags)
		for _, name := range slices.Sorted(maps.Keys(attrs)) {
			locals, d.expressions = append(locals, attrs[name]), append(d.expressions, attrs[name].Expr)
		}
	}
	var diags hcl.Diagnostics
	d.dialect, diags = query.NewDialect(locals, read)
	d.note(diags)
}

// draft is a catalogue being written. It shares rules and schemas with the one
// that it started from, so it replaces them and never edits them.
type draft struct {
	builtin  bool
	drivers  map[string]*driver
	rules    []*rule
	settings []setting

	dialect     *query.Dialect   // nil in a built-in file
	expressions []hcl.Expression // the operator's

	defined map[string]hcl.Range // the blocks read so far
	diags   hcl.Diagnostics
}

// read applies a file. Its drivers come first, so that its rules can amend theirs.
func (d *draft) read(body hcl.Body) {
	content, _, diags := body.PartialContent(Schema)
	d.note(diags)
	for _, block := range content.Blocks.OfType("driver") {
		d.readDriver(block)
	}
	for _, block := range content.Blocks.OfType("rule") {
		d.readRule(block, "")
	}
	for _, block := range content.Blocks.OfType("change") {
		d.readChange(block)
	}
}

func (d *draft) catalogue() *Catalogue {
	byDriver := make(map[string][]*rule)
	for _, r := range d.rules {
		byDriver[r.driver] = append(byDriver[r.driver], r)
	}
	general := newRuleSet(byDriver[""])
	topics := []topic{{rules: func() *ruleSet { return general }}}
	c := &Catalogue{topics: func() []topic { return topics }, drivers: make(map[string]func() *driver)}
	c.settings = d.settings
	for name, drv := range d.drivers {
		drv.rules = newRuleSet(byDriver[name])
		c.drivers[name] = func() *driver { return drv }
	}
	return c
}

// put adds a rule, or replaces the one of that name where it stands.
func (d *draft) put(r *rule) {
	if i := d.find(r.name); i >= 0 {
		d.rules[i] = r
	} else {
		d.rules = append(d.rules, r)
	}
}

func (d *draft) find(name string) int {
	return slices.IndexFunc(d.rules, func(r *rule) bool { return r.name == name })
}

var (
	driverPattern = regexp.MustCompile(`^[\w-]+$`)
	namePattern   = regexp.MustCompile(`^\w[\w.-]*$`)
)

// define checks that a block has a usable name that no earlier block has.
func (d *draft) define(block *hcl.Block, name string, pattern *regexp.Regexp) bool {
	if !pattern.MatchString(block.Labels[0]) || name == "" {
		d.refuse(block.LabelRanges[0], "Invalid name", `The name of a %s is made of letters, digits, "_" and "-".`, block.Type)
		return false
	}
	key := block.Type + " " + name
	if first, repeated := d.defined[key]; repeated {
		d.refuse(block.DefRange, "Duplicate "+block.Type, "The %s %q is already defined at %s. Merge or rename them.", block.Type, name, first)
		return false
	}
	if d.defined == nil {
		d.defined = make(map[string]hcl.Range)
	}
	d.defined[key] = block.DefRange
	return true
}

// content reads a block's body, and answers what it does not take with what it does.
func (d *draft) content(block *hcl.Block, schema *hcl.BodySchema) *hcl.BodyContent {
	content, diags := block.Body.Content(schema)
	for _, diag := range diags {
		if strings.HasPrefix(diag.Summary, "Unsupported") {
			diag.Detail += fmt.Sprintf(" This %s block takes %s.", block.Type, strings.Join(namesIn(schema), ", "))
		}
	}
	d.note(diags)
	return content
}

func namesIn(schema *hcl.BodySchema) (names []string) {
	for _, attr := range schema.Attributes {
		names = append(names, attr.Name)
	}
	for _, block := range schema.Blocks {
		names = append(names, block.Type+" {...}")
	}
	return names
}

// set decodes a constant attribute into target, if it is there and sound.
func (d *draft) set(attr *hcl.Attribute, target any) bool {
	return attr != nil && d.note(gohcl.DecodeExpression(attr.Expr, nil, target))
}

// note keeps diagnostics, and reports whether they are free of errors.
func (d *draft) note(diags hcl.Diagnostics) bool {
	d.diags = append(d.diags, diags...)
	return !diags.HasErrors()
}

func (d *draft) refuse(at hcl.Range, summary, format string, args ...any) {
	d.diags = append(d.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at})
}

func attributes(names ...string) []hcl.AttributeSchema {
	schema := make([]hcl.AttributeSchema, len(names))
	for i, name := range names {
		schema[i].Name = name
	}
	return schema
}
