package preflight

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// configText is a string of a task's config, which a client evaluates as an HCL
// template.
type configText struct {
	text string
	path spec.Path
}

// span returns the whole ${...} or %{...} around an offset.
func (c configText) span(offset int) spec.Span {
	head := c.text[:min(offset+2, len(c.text))]
	start := max(strings.LastIndex(head, "${"), strings.LastIndex(head, "%{"), 0)
	sequence, _, _ := strings.Cut(c.text[start:], "\n")
	if end := strings.Index(sequence, "}"); end >= 0 {
		sequence = sequence[:end+1]
	}
	return spec.Span{Line: 1 + strings.Count(c.text[:start], "\n"), Text: fmt.Sprintf("%.120s", sequence)}
}

func hasSequence(text string) bool { return isComputed(text) || strings.Contains(text, "%{") }

func (t *task) checkReferences() {
	var options []string // so that a config without references costs no paths
	for option, value := range t.Config {
		if option != "//" && hasAnySequence(value) { // the first is a comment, to a driver
			options = append(options, option)
		}
	}
	slices.Sort(options)
	for _, option := range options {
		t.checkValue(t.Config[option], t.option(option), slices.Contains(t.driver.MapOptions, option))
	}
}

func hasAnySequence(value any) bool {
	if text, ok := value.(string); ok {
		return hasSequence(text)
	}
	object, _ := value.(map[string]any)
	for key, element := range object {
		if hasSequence(key) || hasAnySequence(element) {
			return true
		}
	}
	return slices.ContainsFunc(elements(value), hasAnySequence)
}

// elements returns the elements of a list, as JSON or a Go program gives it.
func elements(value any) (list []any) {
	switch v := value.(type) {
	case []any:
		return v
	case []string:
		for _, element := range v {
			list = append(list, element)
		}
	case []map[string]any:
		for _, element := range v {
			list = append(list, element)
		}
	}
	return list
}

func (t *task) checkValue(value any, path spec.Path, keysToo bool) {
	if len(path) > longestPath {
		t.giveUp(t.Path)
		return
	}
	switch v := value.(type) {
	case string:
		t.checkText(configText{v, path})
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if keysToo {
				t.checkText(configText{key, path})
			}
			t.checkValue(v[key], path.Field(key), keysToo)
		}
	default:
		for i, element := range elements(value) {
			t.checkValue(element, path.Index(i), keysToo)
		}
	}
}

// longestPath bounds the strings that a deep config could make.
const longestPath = 1024

func (t *task) checkText(c configText) {
	if !hasSequence(c.text) {
		return
	}
	if isPlain(c.text) { // nearly all are, and need no parser
		for offset, name := range plainReferences(c.text) {
			t.checkName(c, offset, name)
		}
		return
	}
	cost := len(c.text) / 16
	for _, r := range c.text {
		if strings.ContainsRune("([{!-?", r) { // each may start a recursion
			cost += 10
		}
	}
	if !t.affords(cost, c.path) {
		return
	}
	expr, diags := hclsyntax.ParseTemplate([]byte(c.text), "", hcl.InitialPos)
	if !diags.HasErrors() {
		t.checkExpression(c, expr)
		return
	}
	f := finding{code: codeReferenceSyntax, certain: true, path: c.path, span: c.span(spec.Value(diags[0].Subject).Start.Byte)}
	if strings.HasSuffix(f.span.Text, "}") {
		f.fix = escape(f.span.Text)
	}
	t.report(f, "A client reads each string in the config of task %q as an HCL template, and %s is not one: %s. If it is meant for a shell or another program, write %[4]c%[4]c%[2]s in a jobspec.",
		t.Name, f.span.Text, strings.ToLower(diags[0].Summary), (f.span.Text + "$")[0])
}

func escape(sequence string) *spec.Fix {
	return &spec.Fix{Title: "Escape " + sequence, Old: sequence, New: sequence[:1] + sequence}
}

// plainReferences yields each ${name} of a text, with its offset.
func plainReferences(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rest := text; ; {
			var found bool
			if _, rest, found = strings.Cut(rest, "${"); !found {
				return
			}
			end := strings.IndexFunc(rest, func(r rune) bool { return !isNameRune(r) && r != '.' })
			if end > 0 && rest[end] == '}' && !yield(len(text)-len(rest)-2, rest[:end]) {
				return
			}
		}
	}
}

// isPlain reports whether every sequence in a text is a name, to HCL as well.
func isPlain(text string) bool {
	left := strings.Count(text, "${")
	for _, name := range plainReferences(text) {
		for step := range strings.SplitSeq(name, ".") {
			if step == "" || step[0] <= '9' {
				return false
			}
		}
		if left--; name == "true" || name == "false" || name == "null" || strings.HasPrefix(name, "env.") {
			return false
		}
	}
	return left == 0 && !strings.Contains(text, "$${") && !strings.Contains(text, "%{")
}

// checkExpression checks the parts that are evaluated whatever the values, and
// must give a string or a number.
func (t *task) checkExpression(c configText, expr hclsyntax.Expression) {
	var parts []hclsyntax.Expression
	switch e := expr.(type) {
	case *hclsyntax.TemplateExpr:
		parts = e.Parts
	case *hclsyntax.TemplateWrapExpr:
		parts = append(parts, e.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		parts = append(parts, e.Expression)
	case *hclsyntax.ConditionalExpr:
		parts = append(parts, e.Condition)
	case *hclsyntax.BinaryOpExpr:
		if e.Op != hclsyntax.OpLogicalAnd && e.Op != hclsyntax.OpLogicalOr {
			parts = append(parts, e.LHS, e.RHS)
		}
	case *hclsyntax.ScopeTraversalExpr:
		t.checkTraversal(c, e.Traversal)
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains(scalarFunctions, e.Name) {
			parts = e.Args
		} else if !slices.Contains(otherFunctions, e.Name) {
			t.report(finding{code: codeReferenceSyntax, certain: true, path: c.path, span: c.span(e.NameRange.Start.Byte)},
				"The config of task %q calls %.80q, which a client does not have. Let the jobspec work the value out.", t.Name, e.Name)
		}
	}
	for _, part := range parts {
		t.checkExpression(c, part)
	}
}

func (t *task) checkTraversal(c configText, traversal hcl.Traversal) {
	offset, steps := traversal.SourceRange().Start.Byte, []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		switch s := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, s.Name)
		case hcl.TraverseIndex:
			key, err := convert.Convert(s.Key, cty.String) // there are no lists, only objects
			if err != nil || key.IsNull() {
				return
			}
			steps = append(steps, key.AsString())
		}
	}
	name := strings.Join(steps, ".")
	switch {
	case steps[0] == "env" && len(steps) == 2:
		if presence, _ := t.lookup(steps[1]); presence != onNode {
			t.checkName(c, offset, steps[1])
			return
		}
		name = steps[1]
	case strings.Count(name, ".") < len(steps):
		t.checkName(c, offset, name)
		return
	}
	if f := (finding{code: codeUnknownReference, certain: true, path: c.path}); !t.full(f) {
		f.span = c.span(offset)
		t.report(f, "The config of task %q has %s, which a client cannot look up. Write ${%.120s}.", t.Name, f.span.Text, name)
	}
}

// checkName checks a reference that kills the task unless its name exists.
func (t *task) checkName(c configText, offset int, name string) {
	presence, family := t.lookup(name)
	t.requireName(name, presence, family, "config")
	f := finding{code: codeUnknownReference, certain: presence == absent, path: c.path}
	key, isMeta := strings.CutPrefix(name, "meta.")
	isObject := presence == onNode && slices.Contains(objectNames, name) ||
		presence == present && spec.Value(family).Each == "secret" && strings.Count(name, ".") == 1
	isJobs := presence == onNode && isMeta && t.labelled(&Family{Each: "meta"}, key)
	if f.certain = f.certain || isObject; presence < doubtful && !isObject && !isJobs || t.full(f) {
		return
	}
	f.span = c.span(offset)
	subject := fmt.Sprintf("The config of task %q has %s", t.Name, f.span.Text)
	switch {
	case isObject:
		t.report(f, "%s, which is an object there, since other names lie below it. Name one of those or, for an attribute, pass it through an env block.", subject)
		return
	case isJobs:
		t.report(f, "%s, which is the node's meta, so the task goes only to nodes that have it. The job's own is ${NOMAD_META_%.120s}.", subject, taskenv.Clean(key))
		return
	}
	hint, meant := t.hint(name, family)
	if meant != "" {
		f.fix = &spec.Fix{Title: "Use " + meant, Old: f.span.Text, New: strings.Replace(f.span.Text, name, meant, 1)}
	} else if family == nil && !strings.Contains(name, ".") {
		hint += fmt.Sprintf(" Set it in an env block or, if it is meant for a shell, write $%.120s or $$%s in a jobspec.", name, f.span.Text)
		if shellSets(c.text[:min(offset, len(c.text))], name) {
			f.fix = escape(f.span.Text)
		}
	}
	outcome := "so the task would die at its start."
	if !f.certain {
		outcome, f.fix = "so the task dies unless its client happens to set it.", nil
	}
	t.report(f, "%s, but nothing gives the task that name, %s%s", subject, outcome, hint)
}

// shellSets reports whether the start of a script gives a name a value. Its last
// word does not count: in URL=${URL}, the reference needs a value already.
func shellSets(script, name string) bool {
	const separators = " \t\n;&|("
	words := strings.FieldsFunc(script[:strings.LastIndexAny(script, separators)+1], func(r rune) bool { return strings.ContainsRune(separators, r) })
	return strings.Contains(script, "for "+name+" in ") || slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, name+"=") })
}

// requireName keeps the task to the nodes that have a name.
func (t *task) requireName(name string, presence presence, family *Family, place string) {
	switch {
	case presence == onNode:
		// Every client has the meta that configures Connect.
		if !strings.HasPrefix(name, "meta.connect.") && !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) && r != '.' }) {
			t.require(needNodeReference, name, "is_set", "", fmt.Sprintf("reads ${%.120s} in %s", name, place))
		}
	case presence != absent && family != nil && family.Client != "":
		t.require(needRuntimeVariable, "attr.nomad.version", "semver", family.Client, fmt.Sprintf("reads ${%.120s} in %s", name, place))
	}
}
