// Package problem builds the diagnostics that the stages of parsing report.
package problem

import (
	"fmt"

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
