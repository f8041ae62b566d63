package decode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// Origin ties a decoded struct to the block that it came from.
type Origin struct {
	block    *hclsyntax.Block
	plan     *plan // nil for a block whose keys are the author's own
	children []children
	cost     budget.Cost // of decoding it
}

// children are the origins of one field's blocks, in the field's order.
type children struct {
	field   string
	origins []*Origin
}

func (o *Origin) slot(field string) *[]*Origin {
	for i := range o.children {
		if o.children[i].field == field {
			return &o.children[i].origins
		}
	}
	o.children = append(o.children, children{field: field})
	return &o.children[len(o.children)-1].origins
}

func (o *Origin) list(field string) []*Origin {
	for _, c := range o.children {
		if c.field == field {
			return c.origins
		}
	}
	return nil
}

func (o *Origin) child(field string, i int) *Origin   { return o.list(field)[i] }
func (o *Origin) set(field string, origins []*Origin) { *o.slot(field) = origins }

func (o *Origin) add(field string, origin *Origin) {
	slot := o.slot(field)
	*slot = append(*slot, origin)
}

// label returns a block's first label, if it has one.
func label(b *hclsyntax.Block) string {
	if len(b.Labels) == 0 {
		return ""
	}
	return b.Labels[0]
}

// attribute returns where an attribute is written, or else the block's header.
func (o *Origin) attribute(name string) hcl.Range {
	if attr, ok := o.block.Body.Attributes[name]; ok {
		return attr.SrcRange
	}
	return o.block.DefRange()
}
