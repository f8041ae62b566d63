package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
	"github.com/tacit/tacit/hcl"
)

// hover says what the word is, which releases have it, and how many of the nodes do.
func (s *server) hover(p protocol.PositionParams) (*protocol.Hover, error) {
	here, err := s.site(p)
	if here == nil || here.word() == "" {
		return nil, err
	}
	var paragraphs []string
	if here.atName() {
		paragraphs = append(here.describeOption(), here.describeSetting()...)
	} else if here.argument != nil {
		paragraphs = here.describeReference()
	}
	if paragraphs == nil {
		return nil, nil
	}
	return &protocol.Hover{
		Range:    here.span(here.start, here.end),
		Contents: protocol.Markup{Kind: "markdown", Value: strings.Join(paragraphs, "\n\n")},
	}, nil
}

func (s *site) describeOption() []string {
	options, below := s.options()
	i := slices.IndexFunc(options, func(o capability.Option) bool { return o.Name == s.word() })
	if i < 0 {
		return nil
	}
	o, driver := options[i], s.driver()
	about := fmt.Sprintf("`%s` is an option of the %s driver. It takes %s.", o.Name, driver, strings.TrimSuffix(o.Type+": "+o.Form, ": "))
	if o.Required {
		about += " It is required."
	}
	if o.Deprecated != "" {
		about += " It is deprecated. " + o.Deprecated
	}
	releases := "All releases of the driver have it."
	if o.Versions != "" {
		releases = fmt.Sprintf("Releases that have it: `%s`.", o.Versions)
	}
	if s.linter.Nodes == nil {
		return []string{about, releases}
	}
	nodes := s.linter.Nodes.View()
	defer nodes.Close()
	having := nodes.Running(driver)
	running := having.Count()
	for _, entry := range s.versionEntries(driver, append(below[1:], o.Name)) {
		if entry.Effect != "require" || entry.Constraint == nil {
			return []string{about, releases, fmt.Sprintf("%d of %d nodes have the driver, but they do not report its release.", running, nodes.Len())}
		}
		having.InPlaceIntersection(nodes.Passing(*entry.Constraint))
	}
	return []string{about, releases, fmt.Sprintf("%d of %d nodes have it; %d have the driver.", having.Count(), nodes.Len(), running)}
}

// versionEntries returns the catalogue's entries for the releases that have an
// option, and the blocks around it. They are named after it.
func (s *site) versionEntries(driver string, path []string) []capability.Entry {
	var names []string
	for i := range path {
		names = append(names, spec.ImplicitPrefix+strings.ReplaceAll(driver+"-"+strings.Join(path[:i+1], "-"), "_", "-"))
	}
	return slices.DeleteFunc(s.catalogue().Entries(), func(e capability.Entry) bool { return !slices.Contains(names, e.Name) })
}

func (s *site) describeSetting() []string {
	path := s.path()
	settings := hcl.Settings(path...)
	i := slices.IndexFunc(settings, func(setting hcl.Setting) bool { return setting.Name == s.word() })
	if i < 0 {
		return nil
	}
	paragraphs := []string{fmt.Sprintf("`%s` is a block.", s.word())}
	if settings[i].Type != "" {
		paragraphs[0] = fmt.Sprintf("`%s` takes %s.", s.word(), settings[i].Type)
	}
	return append(paragraphs, s.describeNeeds(append(path, s.word()))...)
}

// describeNeeds lists the catalogue's rules that look at a setting and ask something of a node.
func (s *site) describeNeeds(path []string) (paragraphs []string) {
	names := func(field string) bool {
		return strings.HasSuffix("."+strings.Join(path, "."), "."+strings.TrimSpace(field))
	}
	for _, entry := range s.catalogue().Entries() {
		c := entry.Constraint
		if c == nil || entry.Effect != "require" || entry.Driver != "" && entry.Driver != s.driver() || !slices.ContainsFunc(strings.Split(entry.Trigger, ","), names) {
			continue
		}
		text := fmt.Sprintf("It may need `%s`: `%s %s`.", entry.Name, c.LTarget, cmp.Or(c.RTarget, c.Operand))
		if nodes := s.linter.Nodes; nodes != nil {
			text += fmt.Sprintf(" %d of %d nodes have that.", nodes.Count(*c), nodes.Len())
		}
		paragraphs = append(paragraphs, text)
	}
	return paragraphs
}

func (s *site) describeReference() []string {
	if d, ok := s.declared(); ok {
		const mostLines = 12
		lines := strings.SplitAfterN(s.content[d.whole.Start.Byte:min(d.whole.End.Byte, len(s.content))], "\n", mostLines+1)
		return []string{"```hcl\n" + strings.Join(lines[:min(len(lines), mostLines)], "") + "\n```"}
	}
	for _, v := range admission.RuntimeVariables() {
		if v.Name == s.word() || v.Each != "" && strings.HasPrefix(s.word(), v.Name) {
			paragraphs := []string{fmt.Sprintf("`%s` is set by the client, at run time.", s.word())}
			if v.Client != "" {
				paragraphs = append(paragraphs, fmt.Sprintf("Releases that have it: `%s`.", v.Client))
			}
			return paragraphs
		}
	}
	return nil
}

// definition finds where a variable or a local is declared.
func (s *server) definition(p protocol.PositionParams) ([]protocol.Location, error) {
	here, err := s.site(p)
	if here != nil {
		if d, ok := here.declared(); ok {
			return []protocol.Location{{URI: s.spelt(here.uri), Range: here.syntaxRange(d.name)}}, nil
		}
	}
	return nil, err
}
