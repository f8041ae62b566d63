package hcl

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// isJSONSyntax tells HCL's JSON syntax from the API's, whose wrapper may be
// spelt "job" too. In HCL's, that key holds nothing but the job's label.
func isJSONSyntax(text []byte) bool {
	if !bytes.Contains(text, []byte(`"job"`)) {
		return false
	}
	job := gjson.GetBytes(text, "job")
	if job.IsArray() {
		return true
	}
	labels := 0
	for key, value := range job.ForEach {
		isField := slices.ContainsFunc([]string{"TaskGroups", "Constraints"}, func(f string) bool { return strings.EqualFold(f, key.Str) })
		if labels++; value.Type != gjson.JSON || isField {
			return false
		}
	}
	return labels > 0
}

// unwrap returns the job within an API JSON text.
func unwrap(text []byte) gjson.Result {
	root := gjson.ParseBytes(text)
	root.Index = len(text) - len(root.Raw)
	job := root
	for key, value := range root.ForEach {
		if strings.EqualFold(key.Str, "Job") {
			job = value
		}
	}
	return job
}

func affordAPIJSON(src Source, meter *budget.Meter) bool {
	return syntax.AffordJSON(src.Data, src.Name, budget.Iteration, meter)
}

func (p *parser) apiJob(src Source) (*spec.Job, hcl2.Diagnostics) {
	if len(p.opts.Vars)+len(p.opts.VarFiles) > 0 {
		return nil, problem.At(fileStart(src.Name), "Variables need HCL", "This job is API JSON, which has no variables. Leave out -var and -var-file.")
	}
	if !affordAPIJSON(src, p.ev.Meter) {
		return nil, nil
	}
	if diags := syntax.CheckJSON(src.Data, src.Name); diags != nil {
		return nil, explainSyntax(src, diags)
	}
	object := unwrap(src.Data)
	if !object.IsObject() {
		return nil, problem.At(fileStart(src.Name), "Missing job", `API JSON is one job object, alone or under the key "Job".`)
	}
	job := new(spec.Job)
	if err := job.UnmarshalJSON(src.Data[object.Index : object.Index+len(object.Raw)]); err != nil {
		return nil, fieldError(src, object.Index, err)
	}
	return job, nil
}

func fieldError(src Source, base int, err error) hcl2.Diagnostics {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.GoType == nil {
		return problem.At(fileStart(src.Name), "Invalid job", "The JSON does not fit a job: %v.", err)
	}
	var path spec.Path
	for token := range wrong.JSONPointer.Tokens() {
		if i, err := strconv.Atoi(token); err == nil {
			path = path.Index(i)
		} else {
			path = path.Field(token)
		}
	}
	start := min(base+int(wrong.ByteOffset), len(src.Data)-1)
	return problem.At(syntax.Span(src.Data, src.Name, start, start+1), "Unsuitable value", "%s must be %s.", path, jsonKind(wrong.GoType))
}

func jsonKind(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return "a whole number of nanoseconds"
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	case kind == reflect.Slice:
		return "an array"
	case kind == reflect.Map || kind == reflect.Struct || kind == reflect.Pointer:
		return "an object"
	case kind == reflect.String || kind == reflect.Bool:
		return "a " + kind.String()
	}
	return "a whole number that fits " + t.Kind().String()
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
