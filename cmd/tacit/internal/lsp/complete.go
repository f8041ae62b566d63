package lsp

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
	"github.com/tacit/tacit/hcl"
)

// complete offers all that may stand in the word's place. The editor narrows it.
func (s *server) complete(p protocol.PositionParams) ([]protocol.CompletionItem, error) {
	here, err := s.site(p)
	if here == nil {
		return nil, err
	}
	c := completer{site: here, from: here.start}
	if here.atName() {
		c.names()
	} else if here.argument != nil {
		c.value()
	}
	return c.items, nil
}

type completer struct {
	*site
	from  int // where the text that an item replaces begins
	items []protocol.CompletionItem
}

func (c *completer) offer(kind protocol.CompletionKind, label, text, detail string) {
	edit := protocol.TextEdit{Range: c.span(c.from, c.at), NewText: text}
	c.items = append(c.items, protocol.CompletionItem{Label: label, Kind: kind, Detail: detail, TextEdit: edit})
}

func (c *completer) offerEach(kind protocol.CompletionKind, names []string, detail string) {
	for _, name := range names {
		c.offer(kind, name, name, detail)
	}
}

// names offers the arguments that the block does not have yet, and its blocks.
func (c *completer) names() {
	body := c.root
	if len(c.blocks) > 0 {
		body = c.blocks[len(c.blocks)-1].Body
	}
	rest, _, _ := strings.Cut(c.content[c.end:], "\n")
	alone := strings.Trim(rest, " \t\r}") == ""
	name := func(name string, block bool, detail string) {
		switch a := body.Attributes[name]; {
		case block:
			c.offer(protocol.Struct, name, name, cmp.Or(detail, "a block"))
		case a != nil && a.NameRange.Start.Byte != c.start:
		case alone:
			c.offer(protocol.Property, name, name+" = ", detail)
		default:
			c.offer(protocol.Property, name, name, detail)
		}
	}
	for _, s := range hcl.Settings(c.path()...) {
		name(s.Name, s.Type == "", s.Type)
	}
	options, _ := c.options()
	for _, o := range options {
		if o.Deprecated == "" {
			name(o.Name, o.Block, strings.TrimSuffix(o.Type+", "+o.Versions, ", "))
		}
	}
}

// value offers what may stand in an argument's value.
func (c *completer) value() {
	_, before, _ := strings.Cut(c.content[c.argument.NameRange.End.Byte:max(c.start, c.argument.NameRange.End.Byte)], "=")
	heredoc := strings.HasPrefix(strings.TrimSpace(before), "<<")
	line := strings.ReplaceAll(c.lineBefore(), `\"`, "")
	quoted := !heredoc && strings.Count(line, `"`)%2 == 1

	if action, open := c.openAction(before); open {
		c.inAction(action)
	} else if opensReference(line) {
		c.expression()
		c.runtimeVariables()
	} else if !heredoc {
		c.choices(quoted)
		if !quoted {
			c.expression()
		}
	}
}

func opensReference(line string) bool {
	return strings.LastIndex(line, "${") > strings.LastIndex(line, "}")
}

// openAction returns the start of the template's action in which the site lies.
func (c *completer) openAction(before string) (string, bool) {
	template := c.within("template")
	if template.Type == "" || c.argument.Name != "data" {
		return "", false
	}
	left, right := cmp.Or(literal(template, "left_delimiter"), "{{"), cmp.Or(literal(template, "right_delimiter"), "}}")
	at := strings.LastIndex(before, left)
	if at < 0 {
		return "", false
	}
	action := before[at+len(left):]
	return action, !strings.Contains(action, right) && !opensReference(action)
}

// actionWords are the words of Go's template language that are no functions.
var actionWords = []string{"block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"}

func (c *completer) inAction(action string) {
	switch action = strings.ReplaceAll(action, `\"`, `"`); {
	case strings.HasSuffix(action, `env "`):
		c.runtimeVariables()
	case strings.Count(action, `"`)%2 == 0 && !strings.HasSuffix(action, "$") && !strings.Contains(c.word(), "."):
		c.from += len(c.word()) - len(strings.TrimPrefix(c.word(), "-")) // of {{-
		c.from = min(c.from, c.at)
		c.offerEach(protocol.Function, admission.TemplateFunctions(), "a template function")
		c.offerEach(protocol.Keyword, actionWords, "")
	}
}

// expression offers variables, locals and functions. After var. or local. it
// offers only the names that may follow.
func (c *completer) expression() {
	root, _, dotted := strings.Cut(c.content[c.start:c.at], ".")
	qualified := dotted && (root == "var" || root == "local")
	if qualified {
		c.from = c.start + len(root+".")
	}
	for _, d := range c.declarations() {
		if name, found := strings.CutPrefix(d.reference, root+"."); qualified && found {
			c.offer(protocol.Variable, name, name, "")
		} else if !dotted {
			c.offer(protocol.Variable, d.reference, d.reference, "")
		}
	}
	if !dotted {
		c.offerEach(protocol.Function, hcl.Functions(), "a jobspec function")
	}
}

// runtimeVariables offers what a client gives the task, with the group's own
// ports and meta filled in.
func (c *completer) runtimeVariables() {
	if c.from != c.start {
		return
	}
	for _, v := range admission.RuntimeVariables() {
		labels := map[string][]string{"": {""}, "port": c.ports(), "meta": c.metaKeys()}[v.Each]
		for _, label := range labels {
			name := v.Name + label
			if v.Cleaned {
				name = v.Name + strings.ReplaceAll(label, "-", "_")
			}
			c.offer(protocol.Constant, name, name, strings.TrimSpace("set at run time "+v.Client))
		}
	}
}

// choices offers the names that some arguments take.
func (c *completer) choices(quoted bool) {
	var names []string
	switch c.argument.Name {
	case "driver":
		names = c.catalogue().Drivers()
	case "port", "ports":
		names = c.ports()
	case "volume":
		for _, g := range c.groups() {
			names = slices.AppendSeq(names, maps.Keys(g.Volumes))
		}
	case "task":
		for _, g := range c.groups() {
			for _, t := range g.Tasks {
				names = append(names, t.Name)
			}
		}
	}
	for _, name := range distinct(names) {
		if quoted {
			c.offer(protocol.Value, name, name, "")
		} else if !strings.Contains(c.word(), ".") {
			c.offer(protocol.Value, name, strconv.Quote(name), "")
		}
	}
}

func (s *site) ports() (labels []string) {
	for _, g := range s.groups() {
		networks := slices.Clone(g.Networks)
		for _, t := range g.Tasks {
			networks = append(networks, spec.Value(t.Resources).Networks...)
		}
		for _, n := range networks {
			for _, port := range slices.Concat(n.ReservedPorts, n.DynamicPorts) {
				labels = append(labels, port.Label)
			}
		}
	}
	return distinct(labels)
}

func (s *site) metaKeys() (keys []string) {
	for _, g := range s.groups() {
		job := s.results[0].Draft.File.Job
		child := spec.Value(job.ParameterizedJob)
		keys = slices.Concat(keys, slices.Collect(maps.Keys(job.Meta)), slices.Collect(maps.Keys(g.Meta)), child.MetaRequired, child.MetaOptional)
		for _, t := range g.Tasks {
			if slices.Contains(s.within("task").Labels, t.Name) {
				keys = slices.AppendSeq(keys, maps.Keys(t.Meta))
			}
		}
	}
	return distinct(keys)
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
