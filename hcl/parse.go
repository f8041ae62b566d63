package hcl

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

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
	// relative to the working directory. Leave it off for other people's jobs.
	Files bool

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

	source Source
	origin *decode.Origin // nil for API JSON
}

// Parse reads a job in HCL, in HCL's JSON syntax or in the JSON of Nomad's API,
// with or without the "Job" wrapper. It tells them apart by their content.
//
// It reports every fault that it can find. The file is nil if any is an error.
func Parse(src []byte, opts Options) (*File, spec.Diagnostics) {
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
			Meter: opts.Limits.meter(), Workspace: cmp.Or(opts.Workspace, "default"), Files: opts.Files, Lenient: opts.Lenient,
		},
	}
	file := p.parse(p.sources[0])
	if diags = p.findings(); diags.HasErrors() {
		return nil, diags
	}
	return file, diags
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
func (p *parser) findings() spec.Diagnostics {
	if p.ev.Meter.Exhausted() {
		return refusal(p.ev.Meter, p.sources...)
	}
	return append(p.done, Diagnostics(p.diags, p.sources...)...)
}

func (p *parser) parse(src Source) *File {
	defer func() {
		if cause := recover(); cause != nil { // go-cty panics on some pairs of types
			p.report(problem.At(fileStart(src.Name), "Internal error", "The job cannot be evaluated: %v. Please report this, with the job.", cause))
		}
	}()
	file := &File{Format: FormatHCL, source: src}
	var diags hcl2.Diagnostics
	switch {
	case !isJSON(src.Data):
		body, syntaxDiags := syntax.Native(src.Data, src.Name, p.ev.Meter)
		p.report(explainSyntax(src, syntaxDiags))
		if inputs, ok := p.inputs(); ok && body != nil {
			p.ev.Source = src.Data
			file.Job, file.origin, diags = decode.Native(body, p.ev, inputs)
		}
	case isJSONSyntax(src.Data):
		root, syntaxDiags := syntax.JSON(src.Data, src.Name, true, p.ev.Meter)
		p.report(explainSyntax(src, syntaxDiags))
		if inputs, ok := p.inputs(); ok && root != nil {
			file.Job, file.origin, diags = decode.JSON(root, p.ev, inputs)
		}
	default:
		file.Format = FormatJSON
		file.Job, diags = p.apiJob(src)
	}
	p.report(explainValues(src, diags))
	file.EnvVars = p.ev.Ambient
	return file
}

// isJSON reports whether text opens as a JSON object or array does, and as no
// HCL file can. Some pairs of characters open a template's action instead.
func isJSON(text []byte) bool {
	text = bytes.TrimLeft(text, jsonSpace)
	if len(text) > 1 && slices.Contains([]string{"{{", "{%", "{#", "[["}, string(text[:2])) {
		return false
	}
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// inputs gathers the values given for variables, weakest first, and reports
// whether all could be read.
func (p *parser) inputs() (inputs []eval.Input, ok bool) {
	for _, entry := range p.opts.Env {
		if assignment, found := strings.CutPrefix(entry, "NOMAD_VAR_"); found {
			name, text, _ := strings.Cut(assignment, "=")
			inputs = append(inputs, eval.Input{Name: name, Text: text, Range: fileStart("NOMAD_VAR_" + name), Ambient: true})
		}
	}
	for _, file := range p.opts.VarFiles {
		inputs = append(inputs, p.varFile(file)...)
	}
	for _, assignment := range p.opts.Vars {
		name, text, found := strings.Cut(assignment, "=")
		if !found {
			p.report(problem.Warning(fileStart("-var "+name), "Variable flag has no effect", "Write it as name=value."))
			continue
		}
		inputs = append(inputs, eval.Input{Name: name, Text: text, Range: fileStart("-var " + name)})
	}
	return inputs, !p.diags.HasErrors() && p.done == nil
}

func (p *parser) varFile(file Source) (inputs []eval.Input) {
	text, undecodable := Text(file.Name, file.Data)
	if undecodable != nil {
		p.done = append(p.done, undecodable...)
		return nil
	}
	if len(bytes.TrimSpace(text)) == 0 {
		p.report(problem.Warning(fileStart(file.Name), "Variable file is empty", "It sets nothing. Check that it was written in full."))
	}
	file.Data = text
	p.sources = append(p.sources, file)
	if isJSON(text) {
		root, diags := syntax.JSON(text, file.Name, false, p.ev.Meter)
		if root != nil {
			inputs, diags = decode.JSONInputs(root, p.ev)
		}
		p.report(diags)
		return inputs
	}
	body, diags := syntax.Native(text, file.Name, p.ev.Meter)
	p.report(explainSyntax(file, diags))
	if body != nil {
		inputs, diags = decode.Inputs(body)
		p.report(diags)
	}
	return inputs
}

func fileStart(name string) hcl2.Range {
	return hcl2.Range{Filename: name, Start: hcl2.InitialPos, End: hcl2.InitialPos}
}
