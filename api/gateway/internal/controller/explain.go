package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/binding"
)

// Why says what each unplaced group of a job waits for. It is nil if the controller
// has nothing to add to Nomad's evaluation, which saw the state at the given index.
func (c *Controller) Why(ctx context.Context, key Key, index uint64) []spec.Decision {
	c.catchUp(ctx, key, index)
	c.mu.Lock()
	j := c.jobs[key]
	if j == nil || j.stopped || j.version == nil || j.read != j.index || index < j.index {
		c.mu.Unlock()
		return nil
	}
	v, groups := j.version, j.progress()
	decisions, _ := c.why(j, groups)
	var native []spec.Decision // Nomad's evaluation tells of these, unless a pool has more to say
	for _, g := range groups {
		if g.is(binding.Open) && g.stuck {
			fit := c.fleet.Index().Explain(feasible.NeedsOf(v.spec, g.Group, v.implicit), false)
			wait := &spec.Wait{Cause: spec.NoRoom, Detail: "Nomad has found no node for it"}
			if fit.Feasible == 0 {
				wait.Cause = spec.NoMatch
			}
			native = append(native, spec.Decision{Group: g.Name, Nodes: fit.Nodes, Feasible: fit.Feasible, Wait: wait})
		}
	}
	c.mu.Unlock()

	outlook := c.Outlook(ctx)
	outlook.Explain(v.spec, v.implicit, decisions)
	for one := range slices.Chunk(native, 1) {
		if outlook.Explain(v.spec, v.implicit, one) {
			decisions = append(decisions, one...)
		}
	}
	return decisions
}

// catchUp waits a moment for the mirror to hear of a job's first evaluation, which
// its submitter may read sooner, and to read the job.
func (c *Controller) catchUp(ctx context.Context, key Key, index uint64) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	behind := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch j := c.jobs[key]; {
		case c.stale != nil:
			return false
		case j == nil:
			return c.index != 0 && c.index < index
		case j.stopped || j.trouble != nil || index < j.index:
			return false
		default:
			return j.evalIndex == j.index && j.judged < j.index || c.unread(j)
		}
	}
	for behind() {
		if !pause(ctx, 10*time.Millisecond) {
			return
		}
	}
}

// why explains the groups that wait for the controller, and reports whether a
// leader would write a new version now.
func (c *Controller) why(j *job, groups []*group) (decisions []spec.Decision, imminent bool) {
	if j.record == nil {
		return nil, false
	}
	held, d := c.hindrance(j), new(decision)
	if held == "" && !j.writing {
		d = c.decide(j, groups, time.Now())
		held = d.held
	}
	for i, g := range groups {
		if !g.wantsNodes() && !g.is(binding.Gated) {
			continue
		}
		explained := spec.Decision{Group: g.Name}
		switch {
		case held != "":
			explained.Wait = &spec.Wait{Cause: spec.NotBound, Detail: held}
		case d.plan != nil && d.plan.Groups[i].Decision.Wait != nil:
			explained = d.plan.Groups[i].Decision
			if j.record.Withdrawn != "" && g.member {
				explained.Wait = new(*explained.Wait) // the members share it
				explained.Wait.Detail = j.record.Withdrawn + "; " + explained.Wait.Detail
			}
		case !d.retry.IsZero() && d.next == nil:
			explained.Wait = &spec.Wait{Cause: spec.NotBound, Detail: "its reschedule policy has it wait " + until(d.retry)}
		case c.leading():
			explained.Wait = &spec.Wait{Cause: spec.NotBound, Detail: "the controller is about to bind it"}
		case c.lockErr != nil:
			explained.Wait = &spec.Wait{Cause: spec.NotBound, Detail: fmt.Sprintf("there may be no leader, as this controller cannot take the lock: %v", c.lockErr)}
		default:
			explained.Wait = &spec.Wait{Cause: spec.NotBound, Detail: "it has room, and waits for the leading controller to bind it; " +
				"if there is no leader, a replica takes over within 30s"}
		}
		decisions = append(decisions, explained)
	}
	return decisions, j.writing || d.next != nil
}

// hindrance says why a job is not even planned, or is "".
func (c *Controller) hindrance(j *job) string {
	switch {
	case j.refusal != nil:
		return j.refusal.Error()
	case c.stale != nil:
		return "the controller has lost track of Nomad: " + c.stale.Error()
	case j.trouble != nil && j.retry.until.After(time.Now()):
		return j.trouble.Error()
	case j.record.Withdrawn != "" && j.record.Until.After(time.Now()):
		return j.record.Withdrawn + " after " + until(j.record.Until)
	case j.record.Withdrawn != "" && j.line == nil && !j.writing:
		return j.record.Withdrawn + "; its members are stopping"
	}
	return ""
}

func until(when time.Time) string {
	return max(time.Until(when), time.Second).Round(time.Second).String()
}

// Receipt is a registration of the controller's.
type Receipt struct {
	EvalID string
	Index  uint64
}

// patience bounds how long a registration's reply waits for its binding.
const patience = 3 * time.Second

// Await waits a moment for the version that binds a job which was registered at the
// given index, so that its submitter can follow that and not the gate. It reports
// false as soon as the job is known to wait.
func (c *Controller) Await(ctx context.Context, key Key, index uint64) (Receipt, bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var planned time.Time
	look := func() (r Receipt, over bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch j := c.jobs[key]; {
		case c.stale != nil:
			return r, true
		case j == nil:
		case j.evalIndex > index:
			return Receipt{j.eval, j.evalIndex}, true
		case j.read == index && j.index == index && j.version != nil && time.Since(planned) > patience/10:
			_, imminent := c.why(j, j.progress())
			planned = time.Now()
			return r, !imminent
		}
		return r, false
	}
	for {
		if r, over := look(); over || !pause(ctx, 10*time.Millisecond) {
			return r, r.EvalID != ""
		}
	}
}
