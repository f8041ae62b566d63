// Package validate owns the rules by which a Nomad server accepts or refuses a
// job, and the warnings that it gives. It judges the job alone: nothing here
// depends on a cluster's namespaces, node pools or integrations.
//
// Each file holds the rules of one topic. The reference is Nomad 1.11.3.
package validate

import (
	"fmt"
	"strconv"

	"github.com/tacit/tacit/admission/spec"
)

// rule is the Rule of every diagnostic from this package.
const rule = "validate"

// Job returns every fault of a job that has passed Structure and has its
// defaults.
func Job(job *spec.Job) spec.Diagnostics {
	c := checker{job: job}
	c.checkJob(place{})
	return c.diags
}

// checker collects the findings about one job.
type checker struct {
	job   *spec.Job
	diags spec.Diagnostics
}

func (c *checker) refuse(at place, summary, detail string, args ...any) {
	c.report(spec.Error, at, summary, fmt.Sprintf(detail, args...))
}

func (c *checker) report(severity spec.Severity, at place, summary, detail string) {
	c.diags = append(c.diags, spec.Diagnostic{Severity: severity, Rule: rule, Path: at.path(), Summary: summary, Detail: detail})
}

// place is a spec.Path that is not spelled out until a finding needs it. Places
// stay on the stack, so a sound job is checked without building any.
type place struct {
	parent *place
	name   string
	nth    int // counts from 1; 0 is the field itself
}

func (p place) field(name string) place       { return place{parent: &p, name: name} }
func (p place) item(list string, i int) place { return place{parent: &p, name: list, nth: i + 1} }

func (p place) path() spec.Path { return spec.Path(p.appendTo(nil)) }

func (p *place) appendTo(path []byte) []byte {
	if p.parent == nil {
		return path
	}
	if path = p.parent.appendTo(path); len(path) > 0 {
		path = append(path, '.')
	}
	path = append(path, p.name...)
	if p.nth > 0 {
		path = append(strconv.AppendInt(append(path, '['), int64(p.nth-1), 10), ']')
	}
	return path
}
