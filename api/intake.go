package api

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

// Policy is all that decides a job's verdict, besides the nodes.
type Policy struct {
	Admission admission.Config
	Limits    hcl.Limits

	// Hooks are a Go program's own. They run after the standard ones.
	Hooks []admission.Hook
}

// Intake is the way in for every job: [Intake.Read], then [Intake.Admit], then
// [Intake.Report]. It is safe for concurrent use.
type Intake struct {
	rules   atomic.Pointer[rules]
	metrics *admissionMetrics

	// parsers holds a token for each jobspec being evaluated. Each may use its
	// whole memory budget, and more of them than cores would finish no sooner.
	parsers chan struct{}
}

// rules are a policy made ready for use. A request keeps the ones that it began
// with, so a reload never gives it half of each.
type rules struct {
	Policy

	chain admission.Chain
	timed admission.Chain
}

// NewIntake returns an intake. If registry is not nil, it gains the admission
// metrics.
func NewIntake(policy Policy, registry prometheus.Registerer) *Intake {
	in := &Intake{metrics: newAdmissionMetrics(registry), parsers: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	in.Reload(policy)
	return in
}

// Reload replaces the policy.
func (in *Intake) Reload(policy Policy) {
	r := &rules{Policy: policy, chain: append(admission.NewChain(policy.Admission), policy.Hooks...)}
	for _, hook := range r.chain {
		r.timed = append(r.timed, in.metrics.timed(hook))
	}
	in.rules.Store(r)
}

// Policy returns the policy in force.
func (in *Intake) Policy() Policy { return in.rules.Load().Policy }

// Admit runs a submission through the hooks, and then through the back end's
// own. The result has the diagnostics of parsing too.
func (in *Intake) Admit(s *Submission, own ...admission.Hook) admission.Result {
	if s.Job == nil {
		return admission.Result{Diagnostics: s.diags}
	}
	chain := slices.Clip(in.rulesFor(s).timed)
	for _, hook := range own {
		chain = append(chain, in.metrics.timed(hook))
	}
	result := chain.Admit(s.Job)
	result.Diagnostics = slices.Concat(s.diags, result.Diagnostics)
	return result
}

// Report gives the verdict on an admitted submission, and counts it. With nil
// nodes, none are consulted.
func (in *Intake) Report(s *Submission, result admission.Result, nodes *feasible.Index, verbose bool) *spec.Report {
	report := in.rulesFor(s).Admission.Report(result, nodes, verbose)
	if s.file != nil && len(report.Diagnostics) > 0 {
		s.file.Locate(report.Diagnostics)
		report = spec.NewReport(report.Diagnostics, report.ImplicitConstraints, report.Feasibility)
	}
	in.metrics.count(report)
	return report
}

// Derive runs a stored job through the hooks in force. Nothing is counted.
func (in *Intake) Derive(job *spec.Job) admission.Result { return in.rules.Load().chain.Admit(job) }

func (in *Intake) rulesFor(s *Submission) *rules {
	if s.rules == nil {
		s.rules = in.rules.Load()
	}
	return s.rules
}

func (in *Intake) parse(source []byte, opts hcl.Options) (*hcl.File, spec.Diagnostics) {
	in.parsers <- struct{}{}
	defer func() { <-in.parsers }()
	return hcl.Parse(source, opts)
}
