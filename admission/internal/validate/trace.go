package validate

import (
	"regexp"
	"slices"

	"github.com/tacit/tacit/admission/spec"
)

// inheritance maps the path of a setting to where it may have come from.
var inheritance = []struct {
	heir   *regexp.Regexp
	source string
}{
	{regexp.MustCompile(`^TaskGroups\[\d+\]\.(Update|Migrate)\b`), "${1}"},
	{regexp.MustCompile(`^TaskGroups\[\d+\]\.ReschedulePolicy\b`), "Reschedule"},
	{regexp.MustCompile(`\.Checks\[\d+\]\.(CheckRestart|OnUpdate|TaskName|PortLabel)\b`), ".${1}"},
}

// Trace moves each finding about an inherited setting to where the job, as it
// was submitted, has that setting. One fault that several blocks inherit is then
// reported once.
func Trace(submitted *spec.Job, diags spec.Diagnostics) spec.Diagnostics {
	for i, d := range diags {
		for _, from := range inheritance {
			if d.Rule != rule || !from.heir.MatchString(string(d.Path)) || submitted.Sets(d.Path) {
				continue
			}
			if source := spec.Path(from.heir.ReplaceAllString(string(d.Path), from.source)); submitted.Sets(source) {
				diags[i].Path = source
			}
		}
	}
	seen := set[spec.Diagnostic]{}
	return slices.DeleteFunc(diags, seen.repeats)
}
