// Package problem owns the wording helpers that the stages of parsing share.
package problem

import (
	"fmt"
	"iter"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// At returns one error about a stretch of source.
func At(where hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{
		Severity: hcl.DiagError,
		Summary:  summary,
		Detail:   fmt.Sprintf(detail, args...),
		Subject:  &where,
	}}
}

// Warning returns one warning about a stretch of source.
func Warning(where hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	diags := At(where, summary, detail, args...)
	diags[0].Severity = hcl.DiagWarning
	return diags
}

// Suggest returns a sentence, with a leading space, that offers the known name
// closest to a misspelt one. It is empty when none is close.
func Suggest(given string, known iter.Seq[string]) string {
	const longestName, mostEdits, mostCandidates = 64, 2, 200
	if len(given) > longestName {
		return ""
	}
	best, bestEdits, seen := "", mostEdits, 0
	for name := range known {
		if seen++; seen > mostCandidates {
			return ""
		}
		if max(len(name)-len(given), len(given)-len(name)) > mostEdits {
			continue
		}
		edits := levenshtein.Distance(given, name, nil)
		if edits < bestEdits || edits == bestEdits && (best == "" || name < best) {
			best, bestEdits = name, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}
