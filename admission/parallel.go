package admission

import (
	"fmt"
	"slices"

	"github.com/tacit/tacit/admission/spec"
)

var parallelPath = spec.Path("Meta").Field(spec.MetaParallel)

// maxParallelFaults bounds the search for what wrong group names may have meant.
const maxParallelFaults = 20

// parallel checks the job's parallel block. It adds no constraint: a pin
// chooses among eligible nodes and makes none ineligible.
func parallel(job *spec.Job) (_ []spec.Constraint, diags spec.Diagnostics) {
	refuse := func(path spec.Path, format string, args ...any) {
		diags = append(diags, spec.Diagnostic{
			Severity: spec.Error, Code: "invalid-parallel", Path: path,
			Summary: "Invalid parallel block", Detail: fmt.Sprintf(format, args...),
		})
	}
	var groups []string
	for g := range job.Groups() {
		groups = append(groups, g.Name)
		if _, misplaced := g.Meta[spec.MetaParallel]; misplaced {
			refuse(g.Path.Field("Meta").Field(spec.MetaParallel), "It belongs to the job, not to group %q. Move it up.", g.Name)
		}
	}
	block, err := job.Parallel()
	if err != nil {
		refuse(parallelPath, "%v. It takes groups and pin, each a list of strings, and on_failure, a string.", err)
	}
	if block == nil {
		return nil, diags
	}

	if kind := spec.Value(job.Type); spec.Everywhere(kind) {
		refuse(parallelPath, "A %s job runs on each node by itself. Make it a batch or service job, or remove the block.", kind)
	}
	answers := []string{string(spec.OnFailureReplace), string(spec.OnFailureRestart), string(spec.OnFailureStop)}
	if answer := string(block.OnFailure); answer != "" && !slices.Contains(answers, answer) {
		refuse(parallelPath, `on_failure is %q, and takes "replace", "restart" or "stop".%s`, answer, spec.DidYouMean(answer, slices.Values(answers)))
	}
	slices.Sort(groups)
	listed := make(map[string]bool)
	for _, name := range block.Groups {
		if len(diags) >= maxParallelFaults {
			break
		}
		if _, exists := slices.BinarySearch(groups, name); !exists {
			refuse(parallelPath, "The job has no group %q.%s", name, spec.DidYouMean(name, slices.Values(groups)))
		} else if listed[name] {
			refuse(parallelPath, "Group %q is listed twice. Use its count for more members.", name)
		}
		listed[name] = true
	}
	for _, key := range block.Pin {
		if !isMetaKey(key) {
			refuse(parallelPath, `Pin %q is no node meta key. Use "host" or the name of a tag.`, key)
		}
	}
	return nil, diags
}
