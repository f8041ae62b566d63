// Package marker owns the form in which a job is stored in Nomad, whose
// constraints have no names and no owners.
//
// A marker is a constraint that every node passes and that owns exactly the
// next one in its list, which a digest proves:
//
//	nomad-raw-exec-work-dir != v1:<digest>    the next one is implicit
//	tacit-label:preprod     != v1:<digest>    the next one is the author's
//
// Stored jobs outlive releases, so version 1 of this form must stay readable.
package marker

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// labelPrefix is followed by the author's label, or by nothing when the marker
// only says whose the constraint is.
const labelPrefix = "tacit-label:"

// newMarker returns the marker of the given title that owns c.
func newMarker(title string, c *nomad.Constraint) *nomad.Constraint {
	text := make([]byte, 0, 256)
	for _, field := range [...]string{title, c.LTarget, c.Operand, c.RTarget} {
		text = append(binary.BigEndian.AppendUint32(text, uint32(len(field))), field...)
	}
	digest := sha256.Sum256(text)
	return &nomad.Constraint{LTarget: title, Operand: "!=", RTarget: "v1:" + hex.EncodeToString(digest[:8])}
}

// Resembles reports whether c is a marker or could be taken for one. Comparing
// a literal with something of the node's, however it begins, is neither.
func Resembles(c *nomad.Constraint) bool {
	return c != nil && !strings.HasPrefix(c.RTarget, "${") &&
		(strings.HasPrefix(c.LTarget, spec.ImplicitPrefix) || strings.HasPrefix(c.LTarget, labelPrefix))
}

// owns reports whether m is a marker made for c.
func owns(m, c *nomad.Constraint) bool {
	return c != nil && Resembles(m) && !Resembles(c) && *m == *newMarker(m.LTarget, c)
}

// labelOf returns the label that a marker carries. It reports false for the
// marker of an implicit constraint.
func labelOf(m *nomad.Constraint) (string, bool) { return strings.CutPrefix(m.LTarget, labelPrefix) }

// owned yields each constraint of a list with the marker that owns it, or nil.
// A marker that owns nothing is yielded as a constraint.
func owned(list []*nomad.Constraint) iter.Seq2[*nomad.Constraint, *nomad.Constraint] {
	return func(yield func(c, owner *nomad.Constraint) bool) {
		for i := 0; i < len(list); i++ {
			var owner *nomad.Constraint
			if i+1 < len(list) && owns(list[i], list[i+1]) {
				owner = list[i]
				i++
			}
			if !yield(list[i], owner) {
				return
			}
		}
	}
}

// Pair returns an implicit constraint as Nomad stores it: its marker, and itself.
func Pair(c spec.Constraint) [2]nomad.Constraint {
	plain := Plain(c)
	return [...]nomad.Constraint{*newMarker(c.Name, &plain), plain}
}
