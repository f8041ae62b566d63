package hcl

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// isJSON reports whether text opens as a JSON object or array does, and as no
// HCL file can. Some pairs of characters open a template's action instead.
func isJSON(text []byte) bool {
	text = bytes.TrimLeft(text, jsonSpace)
	if len(text) > 1 && slices.Contains([]string{"{{", "{%", "{#", "[["}, string(text[:2])) {
		return false
	}
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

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
		const summary, detail = "Variables need HCL", "This job is API JSON, which has no variables. Leave out -var and -var-file."
		if !p.opts.Lenient {
			return nil, problem.At(fileStart(src.Name), problem.VariableInput, summary, detail)
		}
		p.report(problem.Warning(fileStart(src.Name), problem.VariableInput, summary, detail))
	}
	if !affordAPIJSON(src, p.ev.Meter) {
		return nil, nil
	}
	end := firstValueEnd(src.Data)
	if diags := syntax.CheckJSON(src.Data[:end], src.Name); diags != nil {
		return nil, explainSyntax(src, diags)
	}
	if rest := bytes.TrimSpace(src.Data[end:]); len(rest) > 0 {
		at := end + bytes.Index(src.Data[end:], rest[:1])
		p.report(problem.Warning(syntax.Span(src.Data, src.Name, at, at+1), problem.InvalidJSON, "Text follows the job", "Only the first JSON value is read. Keep one job in each file."))
	}
	object := unwrap(src.Data[:end])
	if !object.IsObject() {
		return nil, problem.At(fileStart(src.Name), problem.MissingJob, "Missing job", `API JSON is one job object, alone or under the key "Job".`)
	}
	job := new(spec.Job)
	if err := job.UnmarshalJSON(src.Data[object.Index : object.Index+len(object.Raw)]); err != nil {
		return nil, fieldError(src, object.Index, err)
	}
	return job, nil
}

// firstValueEnd returns where the object or array that opens text ends.
func firstValueEnd(text []byte) int {
	start := len(text) - len(bytes.TrimLeft(text, jsonSpace))
	return min(len(text), start+len(gjson.GetBytes(text, "..0").Raw))
}

const jsonSpace = " \t\r\n"

func fieldError(src Source, base int, err error) hcl2.Diagnostics {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.GoType == nil {
		return problem.At(fileStart(src.Name), problem.InvalidJSON, "Invalid job", "The JSON does not fit a job: %v.", err)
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
	return problem.At(syntax.Span(src.Data, src.Name, start, start+1), problem.InvalidValue, "Unsuitable value", "%s must be %s.", path, jsonKind(wrong.GoType))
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
	return fmt.Sprintf("a whole number (%s), without quotes or a decimal point", t.Kind())
}
