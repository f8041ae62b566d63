package hcl

import (
	"cmp"
	"slices"
	"strings"

	hcl2 "github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// unknownReference is the code of admission's finding that no client defines a
// ${name}. Only the source can show that a variable or a local does.
const unknownReference = "unknown-reference"

// An unqualified name is written without the var. or local. that it may need.
type unqualified struct {
	name     string
	where    hcl2.Range
	meanings []string
	fix      *spec.Fix // nil if there are two meanings
}

// noteUnqualified prepares a fix for each such name.
func (f *File) noteUnqualified() {
	for e, meanings := range f.notes.Unqualified {
		u := unqualified{name: e.Traversal.RootName(), where: e.Traversal[0].SourceRange(), meanings: meanings}
		if len(meanings) == 1 {
			u.fix = problem.Change(u.name, meanings[0])
			f.edits[u.fix] = []Edit{replace(u.where, meanings[0])}
		}
		f.unqualified = append(f.unqualified, u)
	}
	slices.SortFunc(f.unqualified, func(a, b unqualified) int { return cmp.Compare(a.where.Start.Byte, b.where.Start.Byte) })
}

// unqualifiedIn returns those that are written within a range.
func (f *File) unqualifiedIn(r hcl2.Range) []unqualified {
	index := func(offset int) int {
		i, _ := slices.BinarySearchFunc(f.unqualified, offset, func(u unqualified, offset int) int { return cmp.Compare(u.where.Start.Byte, offset) })
		return i
	}
	if r.Filename != f.source.Name || r.End.Byte < r.Start.Byte {
		return nil
	}
	return f.unqualified[index(r.Start.Byte):index(r.End.Byte)]
}

func (u unqualified) hint() string { return " Did you mean " + strings.Join(u.meanings, " or ") + "?" }

// qualifyReference completes admission's finding about a reference in a value.
func (f *File) qualifyReference(d *spec.Diagnostic, value hcl2.Range) {
	name := strings.TrimLeft(d.Span.Text, "${ ")
	if end := strings.IndexAny(name, ".[ }"); end >= 0 {
		name = name[:end]
	}
	for _, u := range f.unqualifiedIn(value) {
		if u.name != name {
			continue
		}
		// The remedy is in doubt if admission has another, or if the job may run as it is.
		if d.Detail += u.hint(); d.Fix == nil && (d.Severity == spec.Error || d.Waived != "") {
			d.Fix = u.fix
		} else {
			d.Fix = nil
		}
		return
	}
}

// qualifyValues completes the parser's findings about values that such a name spoils.
func (f *File) qualifyValues(diags hcl2.Diagnostics) {
	for _, d := range diags {
		if code := problem.NoteOf(d).Code; d.Subject == nil || code != problem.InvalidValue && code != problem.InvalidExpression {
			continue
		}
		if found := f.unqualifiedIn(*d.Subject); len(found) == 1 {
			u := found[0]
			if d.Detail += u.hint(); u.fix != nil {
				problem.Offer(d, u.where, u.name, u.fix.New)
			}
		}
	}
}
