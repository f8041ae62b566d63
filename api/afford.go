package api

import (
	"math"
	"net/http"
	"reflect"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/hcl"
)

// decodeWithin decodes something that holds a job, within the memory for work and
// given a first guess of its weight. If the job proves heavier and there is no
// room to grow, it is dropped while the request queues, and decoded again.
func decodeWithin[T any](r *http.Request, guess int64, decode func() (T, *spec.Job, error)) (none T, _ error) {
	x := exchangeOf(r)
	for {
		if err := x.work.await(r.Context(), guess); err != nil {
			return none, err
		}
		decoded, job, err := decode()
		if err == nil {
			guess, err = x.weigh(job)
		}
		if err != nil || x.work.resize(guess) {
			return decoded, err
		}
	}
}

// weigh returns the memory that admitting a job takes. Its error is a 413.
func (x *exchange) weigh(job *spec.Job) (int64, error) {
	weight := perTextByte * int64(len(x.body))
	if job == nil || x.work.budget == nil {
		return weight, nil
	}
	// A job that outweighs its lane runs alone, so some excess is borne.
	repeated, lane := repeatedWeight(job), x.work.budget.large.size
	switch weight += repeated + valueWeight(reflect.ValueOf(&job.Job)); {
	case repeated > lane:
		return 0, Errorf(http.StatusRequestEntityTooLarge,
			"repeated over its %d groups, the job's constraints and names would take more than %d bytes to judge; "+
				"use fewer or shorter ones, split the job, or raise server.max_memory_bytes", len(job.TaskGroups), lane)
	case weight > 3*lane:
		return 0, Errorf(http.StatusRequestEntityTooLarge,
			"the job would take more than %d bytes to judge; make it smaller, or raise server.max_memory_bytes", 3*lane)
	}
	return weight, nil
}

// parseWithin evaluates a jobspec within the memory for work. Its length says
// little of what it will build, so it is first given little, which serves most.
func parseWithin(r *http.Request, p *pipeline.Pipeline, source []byte, opts hcl.Options) (pipeline.Draft, error) {
	x := exchangeOf(r)
	for _, steps := range []int{40_000, 320_000} {
		if err := x.work.await(r.Context(), perStep*int64(steps)+perTextByte*int64(len(x.body))); err != nil {
			return pipeline.Draft{}, err
		}
		if draft, finished := p.ParseWithin(source, opts, steps); finished {
			if weight, err := x.weigh(spec.Value(draft.File).Job); err != nil || x.work.resize(weight) {
				return draft, err
			}
		}
	}
	return decodeWithin(r, math.MaxInt64, func() (pipeline.Draft, *spec.Job, error) {
		draft := p.Parse(source, opts)
		return draft, spec.Value(draft.File).Job, nil
	})
}

// affordReport claims the memory for a submission's report.
func (x *exchange) affordReport(r *http.Request, p *pipeline.Pipeline, s *Submission, req *pipeline.Request) error {
	if s.Job == nil || x.work.budget == nil {
		return nil
	}
	if s.Job != s.weighed { // the back end has made it from a stored one
		weight, err := x.weigh(s.Job)
		if err == nil && !x.work.resize(weight) {
			err = x.work.await(r.Context(), weight)
		}
		if err != nil {
			return err
		}
	}
	if !req.Verbose || req.Nodes == nil {
		return nil
	}
	result := p.Derive(s.Job)
	if result.Job == nil {
		return nil
	}
	const copies = 3 // as values, as JSON, and as that grows
	size, most := verdictBytes(result.Job, result.Constraints, req.Nodes), x.verdicts.budget.large.size/copies
	if size > most {
		return Errorf(http.StatusRequestEntityTooLarge,
			"the verdicts of %d nodes on %d groups would take about %d bytes, and the limit is %d; "+
				"leave out verbose, send fewer groups, or raise server.max_memory_bytes", req.Nodes.Len(), len(s.Job.TaskGroups), size, most)
	}
	return x.verdicts.await(r.Context(), copies*size)
}

func verdictBytes(job *spec.Job, implicit []spec.Constraint, nodes *feasible.Index) (size int64) {
	view := nodes.View()
	defer view.Close()
	for _, needs := range view.Needs(job, implicit) {
		size += view.VerdictBytes(needs)
	}
	return size
}
