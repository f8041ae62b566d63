package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	nomad "github.com/hashicorp/nomad/api"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/outside"
)

// answer is what a hook says of a job.
type answer struct {
	Errors, Warnings []string
	Patch            json.RawMessage
}

const maxMessages = 100

// otherVerdicts are the keys under which other protocols give a verdict.
var otherVerdicts = []string{"allow", "allowed", "deny", "error", "result", "violation"}

// isOtherVerdict reports whether a member gives a verdict in another protocol's words.
// In a looser spelling it may be a field of the hook's own, and passes if it plainly consents.
func isOtherVerdict(name string, value gjson.Result) bool {
	switch lower := strings.ToLower(name); {
	case slices.Contains(otherVerdicts, name):
		return true
	case lower == "allow" || lower == "allowed":
		return value.Type != gjson.True
	case lower == "result":
		return value.Type != gjson.True && !isEmpty(value)
	case lower == "denied" || slices.Contains(otherVerdicts, lower):
		return value.Type != gjson.False && !isEmpty(value)
	}
	return false
}

func isEmpty(value gjson.Result) bool {
	return slices.Contains([]string{"null", `""`, "[]", "{}"}, value.Raw)
}

func readAnswer(text []byte) (a answer, err error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil || members == nil {
		return a, errors.New("its answer is not a JSON object; {} admits a job")
	}
	given := map[string]bool{}
	for key := range gjson.ParseBytes(text).ForEach { // the later of two would take back what the earlier says
		name := strings.ToLower(strings.ToUpper(key.Str))
		if given[name] && slices.Contains([]string{"errors", "warnings", "patch"}, name) {
			return a, fmt.Errorf("its answer has %q twice", name)
		}
		given[name] = true
	}
	if json.Unmarshal(text, &a) != nil {
		return a, errors.New(`its "errors" or "warnings" is not a list of strings`)
	}
	if a.Errors != nil || a.Warnings != nil || a.Patch != nil {
		return a, nil
	}
	// A verdict in other words, or a package too deep, must not read as consent.
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var inner answer
		nested := json.Unmarshal(members[name], &inner) == nil && (inner.Errors != nil || inner.Patch != nil)
		if nested || isOtherVerdict(name, gjson.ParseBytes(members[name])) {
			return a, fmt.Errorf(`its answer has %q, but none of "errors", "warnings" and "patch"`, name)
		}
	}
	return a, nil
}

func (a answer) findings(hook string) (diags spec.Diagnostics) {
	add := func(severity spec.Severity, summary string, messages []string) {
		for _, message := range messages[:min(len(messages), maxMessages)] {
			diags = append(diags, spec.Diagnostic{
				Severity: severity, Code: hook, Summary: fmt.Sprintf("%s (%s)", summary, hook), Detail: fmt.Sprintf("%.2000s", message),
			})
		}
	}
	add(spec.Error, "Denied by hook", a.Errors)
	add(spec.Warning, "Flagged by hook", a.Warnings)
	return diags
}

// changes returns what the patch does to a job. Both sides of the comparison come
// from JSON, so that nothing but the patch tells them apart.
func (a answer) changes(job []byte) ([]spec.Change, error) {
	if a.Patch == nil {
		return nil, nil
	}
	patch, err := jsonpatch.DecodePatch(a.Patch)
	if err != nil {
		return nil, fmt.Errorf("its patch is not a JSON Patch: %w", err)
	}
	if len(patch) == 0 {
		return nil, nil
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = outside.MaxAnswer
	patched, err := append(missingMaps(job, patch), patch...).ApplyWithOptions(job, options)
	if err != nil {
		return nil, fmt.Errorf("its patch does not apply: %w", err)
	}
	var from, to spec.Job
	strict := json.NewDecoder(bytes.NewReader(patched))
	strict.DisallowUnknownFields()
	if err := errors.Join(json.Unmarshal(job, &from.Job), strict.Decode(&to.Job)); err != nil {
		return nil, fmt.Errorf("its patch does not give a job: %w", err)
	}
	alignTasks(&from.Job, &to.Job)
	return from.Diff(&to), nil
}

// alignTasks leaves a patched job's groups and tasks in their places, and puts new ones
// last. Changes go by position, so one that is put first would rewrite all the others.
func alignTasks(from, to *nomad.Job) {
	groupName := func(g *nomad.TaskGroup) string { return spec.Value(spec.Value(g).Name) }
	places := align(from.TaskGroups, to.TaskGroups, groupName)
	for _, group := range to.TaskGroups {
		if i, kept := places[groupName(group)]; kept && group != nil {
			align(from.TaskGroups[i].Tasks, group.Tasks, func(t *nomad.Task) string { return spec.Value(t).Name })
		}
	}
}

// align sorts a list into the order of an earlier one, whose places it returns by name.
func align[T any](from, to []T, name func(T) string) map[string]int {
	places := make(map[string]int, len(from))
	for i, element := range from {
		places[name(element)] = i
	}
	place := func(element T) int {
		if i, kept := places[name(element)]; kept {
			return i
		}
		return len(from)
	}
	slices.SortStableFunc(to, func(a, b T) int { return place(a) - place(b) })
	return places
}

// missingMaps prepares a job for a patch that adds to a map or list which the job
// leaves null, as /Meta/owner does to a job without meta.
func missingMaps(job []byte, patch jsonpatch.Patch) (first jsonpatch.Patch) {
	raw := func(text string) *json.RawMessage { return new(json.RawMessage(text)) }
	for _, operation := range patch {
		path, _ := operation.Path()
		cut := strings.LastIndexByte(path, '/')
		if operation.Kind() != "add" || cut <= 0 {
			continue
		}
		parent, empty := strings.ReplaceAll(path[1:cut], "/", "."), "{}"
		if last := path[cut+1:]; last == "-" || last == "0" {
			empty = "[]"
		}
		if held := gjson.GetBytes(job, parent); held.Raw == "null" {
			at, _ := json.Marshal(path[:cut])
			first = append(first, jsonpatch.Operation{"op": raw(`"replace"`), "path": raw(string(at)), "value": raw(empty)})
		}
	}
	return first
}
