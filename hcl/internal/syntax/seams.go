package syntax

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// hcl/v2 joins a heredoc's lines by copying all earlier ones, so a pasted
// dashboard of a megabyte takes it seconds. It stops at an interpolation. So in a
// long heredoc a few characters are now and then parsed as a seam of the same
// width, which keeps every position, and are then put back in the tree.
const (
	seam        = "${0}"
	seamSpacing = 8 << 10
)

// seams are the offsets of the characters to replace, in order.
type seams []int

// seamIn returns where a seam fits in a piece of a heredoc's line: past its
// indentation, and with a character on each side that whitespace trimming spares.
func seamIn(text []byte) (offset int, ok bool) {
	core := bytes.TrimSpace(text)
	if len(core) < len(seam)+2 || slices.Max(core[:len(seam)+2]) >= utf8.RuneSelf || bytes.ContainsAny(core[:len(seam)+2], "\r$%") {
		return 0, false
	}
	return bytes.IndexByte(text, core[0]) + 1, true
}

func (offsets seams) insert(src []byte) []byte {
	if len(offsets) == 0 {
		return src
	}
	src = bytes.Clone(src)
	for _, at := range offsets {
		copy(src[at:], seam)
	}
	return src
}

func (offsets seams) remove(body *hclsyntax.Body, src []byte) {
	if len(offsets) == 0 {
		return
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics { // yields none
		if literal, ok := node.(*hclsyntax.LiteralValueExpr); ok {
			at := literal.SrcRange.Start.Byte - len("${")
			if _, found := slices.BinarySearch(offsets, at); found {
				literal.Val = cty.StringVal(string(src[at : at+len(seam)]))
			}
		}
		return nil
	})
}
