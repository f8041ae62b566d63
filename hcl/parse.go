package hcl

import (
	"cmp"
	"slices"

	hcl2 "github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/decode"
	"github.com/tacit/tacit/hcl/internal/eval"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// Options say how to read a job. The zero value reads nothing but the text.
type Options struct {
	// Filename names the source in diagnostics. The default is "input.hcl".
	Filename string

	// Vars, as name=value, win over VarFiles, in HCL or JSON, which win over the
	// NOMAD_VAR_name=value entries of Env. Within each, the last wins.
	Vars     []string
	VarFiles []Source
	Env      []string

	// Lenient makes a warning of a value for a variable that the job does not
	// declare, so that several jobs can share a variable file.
	Lenient bool

	// Workspace is the value of workspace.name. The default is "default".
	Workspace string

	// Files lets functions such as file use this machine's file system,
	// relative to Dir, or else to the working directory. Leave it off for other
	// people's jobs.
	Files bool
	Dir   string

	Limits Limits
}

// Source is a named text.
type Source struct {
	Name string
	Data []byte
}

// The formats of a job's source, as a Nomad job submission names them.
const (
	FormatHCL  = "hcl2" // in either of HCL's syntaxes
	FormatJSON = "json" // the JSON of Nomad's API
)

// File is a parsed job with its source.
type File struct {
	// Job is the job as written, without a server's defaults. Free-form values,
	// such as a task's Config, have the types that encoding/json gives, except
	// that HCL's whole numbers beyond 2^53 are int64.
	Job *spec.Job

	Format string

	// EnvVars holds, by variable name, the entries of Options.Env that took effect.
	EnvVars map[string]string

	source      Source
	job         decode.Result // of API JSON, only the Job
	notes       eval.Notes
	unqualified []unqualified
	edits       map[*spec.Fix][]Edit // of the fixes that were made here
	json        *jsonFinder
	lineStarts  func() []int
}

// Parse reads a job in HCL, in HCL's JSON syntax or in the JSON of Nomad's API,
// with or without the "Job" wrapper. It tells them apart by their content.
//
// It reports every fault that it can find. The file is nil if any is an error.
func Parse(src []byte, opts Options) (*File, spec.Diagnostics) {
	file, diags := ParsePartly(src, opts)
	if diags.HasErrors() {
		return nil, diags
	}
	return file, diags
}

// ParsePartly is [Parse] for a checker or an editor: despite errors it returns
// the file, unless that is no text. Its Job is then nil, or only what could be
// read. Such a job must not be run, and findings about it need [File.Sift].
func ParsePartly(src []byte, opts Options) (*File, spec.Diagnostics) {
	opts.Filename = cmp.Or(opts.Filename, "input.hcl")
	if diags := opts.Limits.checkSize(opts.Filename, len(src)+opts.variableBytes()); diags != nil {
		return nil, diags
	}
	text, diags := Text(opts.Filename, src)
	if diags != nil {
		return nil, diags
	}
	p := parser{
		opts:    opts,
		sources: []Source{{opts.Filename, text}},
		ev: &eval.Evaluator{
			Meter: opts.Limits.meter(), Workspace: cmp.Or(opts.Workspace, "default"), Files: opts.Files, Dir: opts.Dir, Lenient: opts.Lenient,
		},
	}
	file := &File{Format: FormatHCL, source: p.sources[0], edits: map[*spec.Fix][]Edit{}}
	p.parse(file)
	file.index()
	return file, p.findings(file)
}

func (o Options) variableBytes() (size int) {
	for _, file := range o.VarFiles {
		size += len(file.Data)
	}
	for _, v := range o.Vars {
		size += len(v)
	}
	return size
}

type parser struct {
	opts    Options
	ev      *eval.Evaluator
	sources []Source
	diags   hcl2.Diagnostics
	done    spec.Diagnostics // findings that already have their final form
}

func (p *parser) report(diags hcl2.Diagnostics) { p.diags = append(p.diags, diags...) }

// findings returns all that was found. Beyond a limit, whatever else went wrong
// may only be a consequence.
func (p *parser) findings(file *File) spec.Diagnostics {
	if p.ev.Meter.Exhausted() {
		file.Job = nil
		if !slices.ContainsFunc(p.diags, isSyntaxError) { // else it was reading on that cost so much
			return refusal(p.ev.Meter, p.sources...)
		}
		p.diags = slices.DeleteFunc(p.diags, func(d *hcl2.Diagnostic) bool { return !isSyntaxError(d) })
	}
	file.qualifyValues(p.diags)
	for _, d := range p.diags {
		if note := problem.NoteOf(d); note.Fix != nil && note.Mend.Filename == file.source.Name {
			file.edits[note.Fix] = file.respell(note.Mend, note.Fix.Old, note.Fix.New)
		}
	}
	return append(p.done, Diagnostics(p.diags, p.sources...)...)
}

func isSyntaxError(d *hcl2.Diagnostic) bool { return problem.NoteOf(d).Code == problem.Syntax }

func (p *parser) parse(file *File) {
	src := file.source
	defer func() {
		if cause := recover(); cause != nil { // go-cty panics on some pairs of types
			p.report(problem.At(fileStart(src.Name), problem.InternalError, "Internal error", "The job cannot be evaluated: %v. Please report this, with the job.", cause))
		}
	}()
	var diags hcl2.Diagnostics
	switch {
	case !isJSON(src.Data):
		tree, syntaxDiags := syntax.Native(src.Data, src.Name, p.ev.Meter)
		p.report(explainSyntax(src, syntaxDiags))
		if inputs, ok := p.inputs(); ok && tree.Body != nil && !slices.ContainsFunc(p.diags, isForeign) {
			p.ev.Source = src.Data
			file.job, diags = decode.Native(tree, p.ev, inputs, p.diags.HasErrors())
		}
	case isJSONSyntax(src.Data):
		root, syntaxDiags := syntax.JSON(src.Data, src.Name, true, p.ev.Meter)
		p.report(explainSyntax(src, syntaxDiags))
		if inputs, ok := p.inputs(); ok && root != nil {
			file.job, diags = decode.JSON(root, p.ev, inputs)
		}
	default:
		file.Format = FormatJSON
		file.job.Job, diags = p.apiJob(src)
	}
	p.report(explainValues(src, diags))
	file.Job, file.EnvVars, file.notes = file.job.Job, p.ev.Ambient, p.ev.Notes
}
