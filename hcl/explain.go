package hcl

import (
	"regexp"
	"strings"
	"sync"

	hcl2 "github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/hcl/internal/problem"
)

// explain names the cause of syntax errors that come from a file being
// something other than HCL2: a template, or HCL1.
func explain(src Source, diags hcl2.Diagnostics) hcl2.Diagnostics {
	if !diags.HasErrors() {
		return diags
	}
	shown := diags[:min(len(diags), mostDiagnostics)]
	for _, d := range shown {
		if d.Subject == nil {
			continue
		}
		if marker := templateMarker().FindString(lineAt(src.Data, d.Subject.Start)); marker != "" {
			return problem.At(*d.Subject, "Unrendered template",
				"%s belongs to a template language such as Nomad Pack, Levant, Jinja or ERB. Render the file first, and pass the result.", strings.TrimSpace(marker))
		}
	}
	for _, d := range shown {
		if d.Subject == nil {
			continue
		}
		if remedy := hcl1Remedy(d, lineAt(src.Data, d.Subject.Start)); remedy != "" {
			d.Detail = "This is HCL1 syntax, which Nomad no longer reads. " + remedy
		}
	}
	return diags
}

var templateMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[\[-?\s*(\.|\$|[a-zA-Z_]+[ .\]]).*?\]\]|\{\{.*?\}\}|\{%.*?%\}|<%.*?%>`)
})

func hcl1Remedy(d *hcl2.Diagnostic, line string) string {
	switch d.Summary {
	case "Invalid argument name":
		return `Remove the quotes from the key or, if it holds dots, write the block as a map: name = { "a.b" = ... }.`
	case "Unexpected comma after argument":
		return "Remove the comma, and put each argument on its own line."
	case "Attribute redefined":
		return "Set each argument once. " + d.Detail
	case "Invalid single-argument block definition", "Argument definition required":
		return "Put each argument and nested block on its own line."
	case "Missing key/value separator":
		if strings.HasSuffix(strings.TrimSpace(line), "{") {
			return "Inside a value, write name = { ... } with an equals sign."
		}
	}
	return ""
}
