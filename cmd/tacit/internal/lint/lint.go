// Package lint validates job files on disk, many at once, with no server.
package lint

import (
	"iter"
	"runtime"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/hcl"
)

// Linter holds what is the same for every file.
type Linter struct {
	Parse     hcl.Options
	Admission admission.Config
	Namespace string          // of a job that names none
	Nodes     *feasible.Index // nil when none are consulted
	Verdicts  bool            // whether reports list each node
}

// Result is the outcome for one file.
type Result struct {
	File     string
	InFolder bool   // it was found in a folder rather than named
	Job      string // the job's id, if the file parses

	// Report is nil for a file that was found in a folder and holds no job.
	Report *spec.Report

	// Unreadable means that the report's error is about the file, not a job.
	Unreadable bool
}

// Run validates the files, and the job files under the folders, that paths
// name. It works in parallel and yields the results in order.
func (l *Linter) Run(paths []string) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		chain := admission.NewChain(l.Admission)
		// The window bounds both the work in flight and the results held back.
		window := 2 * runtime.GOMAXPROCS(0)
		var pending []chan Result
		for _, f := range expand(paths) {
			result := make(chan Result, 1)
			go func() { result <- l.check(chain, f) }()
			if pending = append(pending, result); len(pending) == window {
				if !yield(<-pending[0]) {
					return
				}
				pending = pending[1:]
			}
		}
		for _, result := range pending {
			if !yield(<-result) {
				return
			}
		}
	}
}

func (l *Linter) check(chain admission.Chain, f file) Result {
	result := Result{File: input.Name(f.path), InFolder: f.inFolder}
	source, err := f.read()
	if err != nil {
		result.Unreadable = true
		result.Report = spec.NewReport(spec.Diagnostics{{Severity: spec.Error, Rule: "input", Summary: "Unreadable input", Detail: err.Error()}}, nil, nil)
		return result
	}
	if f.inFolder && !holdsJob(f.path, source) {
		return result
	}

	opts := l.Parse
	opts.Filename = result.File
	parsed, diags := hcl.Parse(source, opts)
	if diags.HasErrors() {
		result.Report = spec.NewReport(diags, nil, nil)
		return result
	}
	if spec.Value(parsed.Job.Namespace) == "" && l.Namespace != "" {
		parsed.Job.Namespace = new(l.Namespace)
	}
	report := l.Admission.Report(chain.Admit(parsed.Job), l.Nodes, l.Verdicts)
	parsed.Locate(report.Diagnostics)
	result.Job = spec.Value(parsed.Job.ID)
	result.Report = spec.NewReport(append(diags, report.Diagnostics...), report.ImplicitConstraints, report.Feasibility)
	return result
}
