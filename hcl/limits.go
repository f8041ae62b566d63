package hcl

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// Limits bound the work of one parse. A zero field means its default.
type Limits struct {
	// MaxSourceBytes caps the jobspec and its variables together: 16 MiB.
	MaxSourceBytes int `hcl:"max_source_bytes,optional"`

	// MaxDepth caps how deeply blocks, expressions and values nest: 256.
	MaxDepth int `hcl:"max_depth,optional"`

	// MaxSteps caps the work of parsing and evaluating: 2,000,000.
	MaxSteps int `hcl:"max_steps,optional"`

	// MaxBytes caps the total size of the values that evaluation handles: 32 MiB.
	MaxBytes int `hcl:"max_bytes,optional"`
}

const defaultMaxSteps = 2_000_000

// deepest is the most that MaxDepth may be. Go ends a process whose stack
// overflows, and encoding/json stops at this depth too.
const deepest = 10_000

// Validate reports a limit that cannot be used.
func (l Limits) Validate() error {
	if min(l.MaxSourceBytes, l.MaxDepth, l.MaxSteps, l.MaxBytes) < 0 {
		return errors.New("a limit cannot be negative; leave it out for its default")
	}
	if l.MaxDepth > deepest {
		return fmt.Errorf("max_depth cannot be above %d", deepest)
	}
	return nil
}

// CheckJSON applies the limits to a JSON text that holds a job, for a caller
// that decodes the text itself. It takes one quick pass and checks nothing else.
func (l Limits) CheckJSON(name string, data []byte) spec.Diagnostics {
	if diags := l.checkSize(name, len(data)); diags != nil {
		return diags
	}
	meter := l.meter()
	if source := (Source{name, data}); !syntax.PlainlyAffordable(data, budget.Iteration, meter) && !affordAPIJSON(source, meter) {
		return refusal(meter, source)
	}
	return nil
}

func (l Limits) checkSize(name string, size int) spec.Diagnostics {
	limit := cmp.Or(l.MaxSourceBytes, 16<<20)
	if size <= limit {
		return nil
	}
	return fileError(name, ruleLimit, problem.Limit, "Size limit exceeded", fmt.Sprintf(
		"The job and its variables are more than %d bytes long. Shorten them, or raise max_source_bytes in the limits block of the configuration.", limit))
}

func refusal(meter *budget.Meter, sources ...Source) spec.Diagnostics {
	diags := Diagnostics(meter.Refusal(), sources...)
	diags[0].Rule = ruleLimit
	return diags
}

func (l Limits) meter() *budget.Meter {
	return budget.New(cmp.Or(l.MaxSteps, defaultMaxSteps), cmp.Or(l.MaxBytes, 32<<20), min(cmp.Or(l.MaxDepth, 256), deepest))
}
