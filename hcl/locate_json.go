package hcl

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/tidwall/gjson"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/decode"
)

// A jsonFinder finds paths in API JSON. It indexes each object or array when a
// path first leads into it, so many findings cost little more than one.
type jsonFinder struct {
	file *File
	mu   sync.Mutex
	root *jsonNode
}

type jsonNode struct {
	key, value gjson.Result
	members    map[string]*jsonNode // by key, or by "[index]"
	folded     map[string]*jsonNode // by lower-case key
}

func (f *jsonFinder) find(path spec.Path) (at decode.Place) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.root == nil {
		f.root = &jsonNode{value: unwrap(f.file.source.Data)}
	}
	node, rest := f.root, path
	for rest != "" {
		child, after := node.step(rest)
		if child == nil || child.value.Type == gjson.Null && node.value.IsObject() {
			at.Missing, _ = rest.Cut()
			break
		}
		node, rest = child, after
	}
	whole := stretch{node.value.Index, node.value.Index + len(node.value.Raw)}
	if node.value.Type == gjson.JSON {
		whole.to = whole.from + 1
	} else {
		at.Value = &hclsyntax.LiteralValueExpr{Val: cty.StringVal(node.value.String()), SrcRange: f.file.rangeOf(whole)}
	}
	if node.key.Type == gjson.String {
		whole.from = node.key.Index
		at.Key = f.file.rangeOf(stretch{whole.from, whole.from + len(node.key.Raw)})
	}
	at.Range = f.file.rangeOf(whole)
	return at
}

// step follows the first name or index of a path. A key may itself hold dots.
func (n *jsonNode) step(path spec.Path) (*jsonNode, spec.Path) {
	const longestInnerKey = 256 // else a key of many dots is looked up once for each
	n.index()
	if last, ok := n.members[string(path)]; ok {
		return last, ""
	}
	for head, rest := range path.Splits() {
		if len(head) > longestInnerKey {
			break
		}
		// A field may be written in any case, but a map's keys may differ by it alone.
		if child := cmp.Or(n.members[head], n.folded[strings.ToLower(head)]); child != nil {
			return child, rest
		}
	}
	return nil, ""
}

func (n *jsonNode) index() {
	if n.members != nil || n.value.Type != gjson.JSON {
		return
	}
	n.members, n.folded = map[string]*jsonNode{}, map[string]*jsonNode{}
	for key, value := range n.value.ForEach {
		child := &jsonNode{key: key, value: value}
		if n.value.IsArray() {
			n.members["["+strconv.Itoa(len(n.members))+"]"] = child
		} else {
			n.members[key.Str], n.folded[strings.ToLower(key.Str)] = child, child
		}
	}
}
