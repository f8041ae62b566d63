package lsp

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
	"github.com/tacit/tacit/hcl"
)

// A site is a place in a document, with all that surrounds it.
type site struct {
	*document
	at         int
	start, end int // of the word there, dots included

	root     *hclsyntax.Body
	blocks   []*hclsyntax.Block   // that hold it, the outermost first
	argument *hclsyntax.Attribute // whose value holds it, if any
}

// site is nil where there is no jobspec in HCL's own syntax.
func (s *server) site(p protocol.PositionParams) (*site, error) {
	d, err := s.document(p.TextDocument.URI)
	if err != nil || d.linter == nil || d.isJSON() {
		return nil, err
	}
	here := &site{document: d, at: d.offset(p.Position)}
	here.start = len(bytes.TrimRightFunc(d.source[:here.at], inWord))
	here.end = len(d.source) - len(bytes.TrimLeftFunc(d.source[here.at:], inWord))

	// A name that is still alone would spoil its block, if that is all on one line.
	text := d.source
	if rest := bytes.TrimLeft(text[here.end:], " \t"); strings.HasSuffix(strings.TrimSpace(here.lineBefore()), "{") && bytes.HasPrefix(rest, []byte("}")) {
		text = slices.Concat(text[:here.start], bytes.Repeat([]byte{' '}, here.end-here.start), text[here.end:])
	}
	if here.root, _, _ = hcl.ParseBody(d.path, text); here.root == nil {
		return nil, nil
	}
	here.descend(here.root)
	return here, nil
}

func (d *document) isJSON() bool { return bytes.HasPrefix(bytes.TrimSpace(d.source), []byte("{")) }

func inWord(r rune) bool {
	return r == '_' || r == '-' || r == '.' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func (s *site) descend(body *hclsyntax.Body) {
	for _, b := range body.Blocks {
		if b.OpenBraceRange.End.Byte <= s.at && s.at <= b.CloseBraceRange.Start.Byte {
			s.blocks = append(s.blocks, b)
			s.descend(b.Body)
			return
		}
	}
	for _, a := range body.Attributes {
		end := min(a.SrcRange.End.Byte, s.at)
		if a.NameRange.End.Byte < s.at && !bytes.ContainsRune(s.source[end:s.at], '\n') && bytes.ContainsRune(s.source[a.NameRange.End.Byte:s.at], '=') {
			s.argument = a
		}
	}
}

func (s *site) word() string { return string(s.source[s.start:s.end]) }

// lineBefore returns the line up to the word.
func (s *site) lineBefore() string {
	return string(s.source[bytes.LastIndexByte(s.source[:s.start], '\n')+1 : s.start])
}

// atName reports whether an argument or a block may begin with the word.
func (s *site) atName() bool {
	before := strings.TrimSpace(s.lineBefore())
	return s.argument == nil && (before == "" || strings.HasSuffix(before, "{") && !strings.Contains(before, "#") && !strings.Contains(before, "//"))
}

// kind returns the type of the block that one stands for: that of a dynamic block
// for its content.
func (s *site) kind(i int) string {
	if s.blocks[i].Type == "content" && i > 0 && s.blocks[i-1].Type == "dynamic" && len(s.blocks[i-1].Labels) > 0 {
		return s.blocks[i-1].Labels[0]
	}
	return s.blocks[i].Type
}

// path returns the types of the blocks around the site.
func (s *site) path() (types []string) {
	for i, b := range s.blocks {
		if b.Type != "dynamic" || i == len(s.blocks)-1 {
			types = append(types, s.kind(i))
		}
	}
	return types
}

// within returns the innermost block of a type around the site, or an empty one.
func (s *site) within(kind string) *hclsyntax.Block {
	for i, b := range slices.Backward(s.blocks) {
		if s.kind(i) == kind {
			return b
		}
	}
	return &hclsyntax.Block{Body: &hclsyntax.Body{}}
}

// literal returns the value of a block's argument, if it is a plain string.
func literal(b *hclsyntax.Block, name string) string {
	if a := b.Body.Attributes[name]; a != nil {
		if template, ok := a.Expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
			if value, _ := template.Value(nil); value.Type() == cty.String {
				return value.AsString()
			}
		}
	}
	return ""
}

// groups returns the group around the site, as far as it was evaluated, or all of
// them if its name is not written out.
func (s *site) groups() (groups []spec.Group) {
	job := spec.Value(s.results[0].Draft.File).Job
	if job == nil {
		return nil
	}
	labels := s.within("group").Labels
	for g := range job.Groups() {
		if len(labels) == 0 || labels[0] == g.Name {
			groups = append(groups, g)
		}
	}
	return groups
}

func (s *site) driver() string {
	task := s.within("task")
	driver := literal(task, "driver")
	if sidecar := s.within("sidecar_task"); sidecar.Type != "" {
		return cmp.Or(literal(sidecar, "driver"), "docker")
	}
	for _, g := range s.groups() {
		for _, t := range g.Tasks {
			if driver == "" && (len(task.Labels) == 0 || task.Labels[0] == t.Name) {
				driver = t.Driver
			}
		}
	}
	return driver
}

func (s *site) catalogue() *capability.Catalogue {
	if extended := s.linter.Pipeline.Policy().Admission.Catalogue; extended != nil {
		return extended
	}
	return capability.Builtin()
}

// options returns the driver's options that may stand at the site, and the blocks
// from config down to it.
func (s *site) options() (options []capability.Option, below []string) {
	path := s.path()
	i := slices.Index(path, "config")
	if i < 1 || path[i-1] != "task" && path[i-1] != "sidecar_task" {
		return nil, nil
	}
	options = s.catalogue().Options(s.driver())
	for _, name := range path[i+1:] {
		k := slices.IndexFunc(options, func(o capability.Option) bool { return o.Name == name })
		if k < 0 {
			return nil, nil
		}
		options = options[k].Options
	}
	return options, path[i:]
}

// A declaration is that of a variable or a local.
type declaration struct {
	reference   string // var.name or local.name
	name, whole hcl2.Range
}

func (s *site) declarations() (all []declaration) {
	for _, b := range s.root.Blocks {
		if b.Type == "variable" && len(b.Labels) == 1 {
			all = append(all, declaration{"var." + b.Labels[0], b.LabelRanges[0], b.Range()})
		}
		if prefix := map[string]string{"variables": "var.", "locals": "local."}[b.Type]; prefix != "" {
			for name, a := range b.Body.Attributes {
				all = append(all, declaration{prefix + name, a.NameRange, a.SrcRange})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b declaration) int { return cmp.Compare(a.reference, b.reference) })
	return all
}

// declared returns the declaration that the word refers to. Of two, the later counts.
func (s *site) declared() (declaration, bool) {
	for _, d := range slices.Backward(s.declarations()) {
		if strings.HasPrefix(strings.TrimLeft(s.word(), "-")+".", d.reference+".") {
			return d, true
		}
	}
	return declaration{}, false
}
