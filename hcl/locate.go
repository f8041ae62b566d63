package hcl

import (
	"bytes"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
)

// Locate gives each diagnostic that has no Range the place where its Path is
// written or, if it is not written, where its nearest ancestor is. Past the
// first 5,000, diagnostics keep only their Path.
func (f *File) Locate(diags spec.Diagnostics) {
	var find func(path string) hcl2.Range
	for i, d := range diags[:min(len(diags), mostLocated)] {
		if d.Range != nil {
			continue
		}
		if find == nil {
			find = f.finder()
		}
		diags[i].Range = sourceRange(find(string(d.Path)), f.source)
	}
}

func (f *File) finder() func(path string) hcl2.Range {
	if f.origin != nil {
		return f.origin.Find
	}
	return newJSONFinder(f.source).find
}

// A jsonFinder finds paths in API JSON. It indexes each object or array when a
// path first leads into it, so many findings cost little more than one.
type jsonFinder struct {
	source     Source
	root       *jsonNode
	lineStarts []int
}

type jsonNode struct {
	value   gjson.Result
	start   int                  // of its key, if it has one
	members map[string]*jsonNode // by lower-case key, or by "[index]"
}

func newJSONFinder(source Source) *jsonFinder {
	job := unwrap(source.Data)
	f := &jsonFinder{source: source, root: &jsonNode{value: job, start: job.Index}}
	offset := 0
	for line := range bytes.Lines(source.Data) {
		f.lineStarts = append(f.lineStarts, offset)
		offset += len(line)
	}
	return f
}

func (f *jsonFinder) find(path string) hcl2.Range {
	node, rest := f.root, strings.ToLower(path)
	for rest != "" {
		child, after := node.step(rest)
		if child == nil || child.value.Type == gjson.Null && node.value.IsObject() {
			break
		}
		node, rest = child, after
	}
	end := node.value.Index + len(node.value.Raw)
	if node.value.Type == gjson.JSON {
		end = node.value.Index + 1
	}
	return hcl2.Range{Filename: f.source.Name, Start: f.position(node.start), End: f.position(end)}
}

// step follows the first name or index of a path. A key may itself hold dots.
func (n *jsonNode) step(path string) (*jsonNode, string) {
	if n.members == nil && n.value.Type == gjson.JSON {
		n.members = map[string]*jsonNode{}
		for key, value := range n.value.ForEach {
			if n.value.IsArray() {
				n.members["["+strconv.Itoa(len(n.members))+"]"] = &jsonNode{value: value, start: value.Index}
			} else {
				n.members[strings.ToLower(key.Str)] = &jsonNode{value: value, start: key.Index}
			}
		}
	}
	for end := 1; end <= len(path); end++ {
		if end == len(path) || path[end] == '.' || path[end] == '[' {
			if child, ok := n.members[path[:end]]; ok {
				return child, strings.TrimPrefix(path[end:], ".")
			}
		}
	}
	return nil, ""
}

func (f *jsonFinder) position(offset int) hcl2.Pos {
	line := sort.SearchInts(f.lineStarts, offset+1)
	before := f.source.Data[f.lineStarts[line-1]:offset]
	column := len(before)
	if column <= longestText { // further along, bytes stand in for characters
		column = utf8.RuneCount(before)
	}
	return hcl2.Pos{Line: line, Column: column + 1, Byte: offset}
}
