package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic refuses the job.
type Severity string

// An Error refuses the job; a Warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding about a job or another input file.
type Diagnostic struct {
	Severity Severity
	Code     string // the kind of finding, as a stable slug; programs read this, never the words
	Rule     string // the hook or rule that found it
	Summary  string // what is wrong, in a few words
	Detail   string // the particulars and the remedy
	Path     Path

	// Span narrows Path to a part of the text that stands there.
	Span Span `json:",omitzero"`

	// Range is where in the source it is, when there is a source.
	Range *Range `json:",omitempty"`

	// Fix is set only where the remedy is certain.
	Fix *Fix `json:",omitempty"`

	// Waived says why an error is only a warning this time, as in warn-only mode.
	Waived string `json:",omitempty"`
}

// Waive turns an error into a warning that says what lets it pass, such as
// `the exemption "shop"`. It leaves a warning as it is.
func (d *Diagnostic) Waive(why string) {
	if d.Severity == Error {
		d.Severity, d.Waived, d.Detail = Warning, why, d.Detail+" This would refuse the job, but for "+why+"."
	}
}

// Span is a part of a text value, such as one line of a template.
type Span struct {
	Line int    `json:",omitempty"` // of the value, from 1
	Text string `json:",omitempty"` // the words at fault, as the value has them
}

// Fix mends a finding by putting New in place of Old.
type Fix struct {
	Title string // what it does, as a menu would offer it

	// Rename says that Old is the name of the setting at the finding's path.
	// Otherwise it is a part of the value there. Both are as a jobspec names or
	// gives them, before any quoting.
	Rename   bool `json:",omitempty"`
	Old, New string

	// Value says how a renamed setting's value changes. A New of the form
	// block.name moves the setting into that block.
	Value Recast `json:",omitempty"`
}

// Rename returns the fix that gives a setting another name.
func Rename(old, name string) *Fix {
	return &Fix{Title: fmt.Sprintf("Rename %s to %s", old, name), Rename: true, Old: old, New: name}
}

// Recast is how a setting's value becomes that of its successor.
type Recast string

// The ways to recast a value. The zero Recast keeps it.
const (
	Listed  Recast = "listed"  // the successor takes a list of such values
	Negated Recast = "negated" // the successor means the opposite
)

// Range is a stretch of a source file. Lines and columns count from 1.
type Range struct {
	File      string
	Line      int
	Column    int
	EndLine   int
	EndColumn int
	Source    string // the text of Line
}

// String returns the diagnostic on one line, starting with its place.
func (d Diagnostic) String() string {
	text := d.Summary
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	switch {
	case d.Range != nil:
		return fmt.Sprintf("%s line %d: %s", d.Range.File, d.Range.Line, text)
	case d.Path != "":
		return string(d.Path) + ": " + text
	}
	return text
}

// Diagnostics is every finding about one input.
type Diagnostics []Diagnostic

// HasErrors reports whether any diagnostic is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Lines returns the diagnostics of one severity, a line each. A line ends with
// the code in brackets, unless its summary does, so that a reader can look it up.
func (ds Diagnostics) Lines(severity Severity) []string {
	lines := []string{}
	for _, d := range ds {
		if d.Severity != severity {
			continue
		}
		line := d.String()
		if d.Code != "" && !strings.HasSuffix(d.Summary, " ("+d.Code+")") {
			line += " [" + d.Code + "]"
		}
		lines = append(lines, line)
	}
	return lines
}

// Err returns an error that lists every error among ds, or nil.
func (ds Diagnostics) Err() error {
	var errs []error
	for _, d := range ds {
		if d.Severity == Error {
			errs = append(errs, errors.New(d.String()))
		}
	}
	return errors.Join(errs...)
}
