// Package problem builds the diagnostics that the stages of parsing report.
package problem

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/spec"
)

// Note is what a diagnostic holds beyond hcl/v2's own fields, as its Extra.
type Note struct {
	Code Code

	// Fix, if set, is made by putting its New in place of the source at Mend.
	Fix  *spec.Fix
	Mend hcl.Range
}

// NoteOf returns a diagnostic's note. That of one from hcl/v2 is empty.
func NoteOf(d *hcl.Diagnostic) Note {
	note, _ := d.Extra.(Note)
	return note
}

// At returns one error about a stretch of source.
func At(where hcl.Range, code Code, summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{
		Severity: hcl.DiagError,
		Summary:  summary,
		Detail:   fmt.Sprintf(detail, args...),
		Subject:  &where,
		Extra:    Note{Code: code},
	}}
}

// Warning returns one warning about a stretch of source.
func Warning(where hcl.Range, code Code, summary, detail string, args ...any) hcl.Diagnostics {
	diags := At(where, code, summary, detail, args...)
	diags[0].Severity = hcl.DiagWarning
	return diags
}

// Coded gives a code to those of the diagnostics that hcl/v2 made.
func Coded(code Code, diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if NoteOf(d).Code == "" {
			d.Extra = Note{Code: code}
		}
	}
	return diags
}

// Change returns the fix of putting one text in place of another.
func Change(old, text string) *spec.Fix {
	return &spec.Fix{Title: fmt.Sprintf("Change %s to %s", old, text), Old: old, New: text}
}

// Offer adds such a fix to a diagnostic.
func Offer(d *hcl.Diagnostic, where hcl.Range, old, text string) {
	d.Extra = Note{Code: NoteOf(d).Code, Fix: Change(old, text), Mend: where}
}

// Respell offers the name that was meant, if any was, for the one typed at a place.
func Respell(diags hcl.Diagnostics, where hcl.Range, typed, meant string) hcl.Diagnostics {
	if meant != "" {
		diags[0].Extra = Note{Code: NoteOf(diags[0]).Code, Fix: spec.Rename(typed, meant), Mend: where}
	}
	return diags
}
