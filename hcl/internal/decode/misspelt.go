package decode

import (
	"iter"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// A vocabulary is the names that a block takes.
type vocabulary struct {
	owner             string // the block, as a sentence's subject
	all               iter.Seq[string]
	arguments, blocks iter.Seq[string]
}

func (o *Origin) vocabulary() vocabulary {
	names := func(keep func(*field) bool) iter.Seq[string] {
		return func(yield func(string) bool) {
			for name, f := range o.plan.byName {
				if keep(f) && !yield(name) {
					return
				}
			}
		}
	}
	return vocabulary{
		owner: "The " + o.block.Type + " block", all: maps.Keys(o.plan.byName),
		arguments: names(func(f *field) bool { return f.kind == attribute || f.assignable }),
		blocks:    names(func(f *field) bool { return f.kind != attribute }),
	}
}

// unknownArgument refuses an argument. If it is surely another one misspelt, it
// is given that name, so that the rest of the job is checked as it was meant.
func (d *decoder) unknownArgument(body *hclsyntax.Body, attr *hclsyntax.Attribute, known vocabulary) {
	meant := spec.Meant(attr.Name, known.arguments)
	if _, taken := body.Attributes[meant]; taken {
		meant = ""
	}
	d.report(problem.Respell(problem.At(attr.NameRange, problem.UnknownArgument, "Unsupported argument",
		"%s takes no argument named %q.%s", known.owner, attr.Name, spec.DidYouMean(attr.Name, known.all)), attr.NameRange, attr.Name, meant))
	if meant != "" && !d.overlooking {
		delete(body.Attributes, attr.Name)
		attr.Name, body.Attributes[meant] = meant, attr
	} else if near := spec.Closest(attr.Name, known.all); near != "" {
		d.gap(near, attr.SrcRange)
	}
}

// unknownBlock is unknownArgument for a block.
func (d *decoder) unknownBlock(b *hclsyntax.Block, known vocabulary) {
	meant := spec.Meant(b.Type, known.blocks)
	d.report(problem.Respell(noSuchBlock(b.Type, b.TypeRange, known), b.TypeRange, b.Type, meant))
	if meant != "" && !d.overlooking {
		b.Type = meant
	} else {
		d.gap("", b.TypeRange)
	}
}

func noSuchBlock(name string, where hcl.Range, known vocabulary) hcl.Diagnostics {
	return problem.At(where, problem.UnknownBlock, "Unsupported block type", "%s takes no block named %q.%s", known.owner, name, spec.DidYouMean(name, known.all))
}

// checkNames refuses what a block of the language itself does not take.
func (d *decoder) checkNames(b *hclsyntax.Block) {
	takes := func(name string, block bool) bool {
		return slices.ContainsFunc(languageSettings[b.Type], func(s Setting) bool { return s.Name == name && s.isBlock() == block })
	}
	for _, attr := range inOrder(b.Body) {
		if !takes(attr.Name, false) && !d.Meter.Exhausted() {
			d.unknownArgument(b.Body, attr, languageVocabulary(b.Type))
		}
	}
	for _, nested := range b.Body.Blocks {
		if !takes(nested.Type, true) && !d.Meter.Exhausted() {
			d.unknownBlock(nested, languageVocabulary(b.Type))
		}
	}
}

func languageVocabulary(block string) vocabulary {
	var arguments, blocks []string
	for _, s := range languageSettings[block] {
		if s.isBlock() {
			blocks = append(blocks, s.Name)
		} else {
			arguments = append(arguments, s.Name)
		}
	}
	known := vocabulary{"The " + block + " block", slices.Values(slices.Concat(arguments, blocks)), slices.Values(arguments), slices.Values(blocks)}
	if block == "" {
		known.owner = "A jobspec's top level"
	}
	return known
}
