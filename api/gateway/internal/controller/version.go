package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// version is one version of a job, as it was read. It never changes.
type version struct {
	spec     *spec.Job
	implicit []spec.Constraint
	record   *binding.Record // nil in a job that is not ours
	refusal  error           // why it must not be bound

	chosen  map[string]bool
	members []string

	// shapes are equal for groups that the same room suits, whatever they run.
	shapes map[string]string
}

// unread reports whether the job's present version is needed and not at hand.
func (c *Controller) unread(j *job) bool {
	return !j.stopped && j.index != 0 && (j.ours || c.isDemand(j)) && (j.read != j.index || j.version == nil)
}

// isDemand reports whether the pools must hear of a job, though it may not be ours.
func (c *Controller) isDemand(j *job) bool {
	return len(j.unplaced) > 0 && len(c.settings.Load().Pools.Pools) > 0
}

// fetch reads a job in the background.
func (c *Controller) fetch(j *job) {
	j.reading = true
	ctx := c.life
	c.background.Go(func() {
		c.readers <- struct{}{}
		defer func() { <-c.readers }()
		c.readJob(ctx, j)
	})
}

// readJob reads a job that has been marked as being read.
func (c *Controller) readJob(ctx context.Context, j *job) {
	var demand bool
	var nodes *feasible.Index
	var wanted uint64
	c.update(func() { demand, nodes, wanted = c.isDemand(j), c.fleet.Index(), j.index })
	policy := c.settings.Load()
	stored, err := c.nomad.job(ctx, j.Key)
	var v *version
	if err == nil && (demand || binding.Present(stored.Raw)) {
		v, err = c.parse(stored.Raw, nodes)
	}
	index := stored.Get("JobModifyIndex").Uint()
	c.update(func() {
		j.reading, c.dirty[j] = false, true
		switch {
		case unlessMissing(err) != nil:
			j.trouble, j.retry = fmt.Errorf("the controller cannot read the job: %w", err), j.retry.next(time.Now())
		case index != j.index && j.index == wanted: // it has gone or changed, as an event or a list has yet to show
			j.retry = j.retry.next(time.Now())
		case policy == c.settings.Load() && index == j.index: // or else it is read again
			j.version, j.read, j.ours, j.trouble = v, index, v != nil && v.record != nil, nil
		}
	})
}

func (c *Controller) parse(stored string, nodes *feasible.Index) (*version, error) {
	text, record := binding.Remove(stored)
	read, err := c.options.Read(text)
	if err != nil {
		return nil, err
	}
	job, implicit := read.Job, read.Implicit
	v := &version{spec: job, implicit: implicit, record: record, shapes: map[string]string{}}
	if record != nil {
		v.refusal = record.Check(job, c.options.Judge(read, nodes))
		v.chosen, v.members = binding.Chosen(job), placement.Members(job)
	}
	for g := range job.Groups() {
		v.shapes[g.Name] = shapeOf(job, g, implicit)
	}
	shed(job)
	return v, nil
}

func shapeOf(job *spec.Job, g spec.Group, implicit []spec.Constraint) string {
	runner, _, _ := job.Runner(g) // admission has refused a malformed one
	parts := []any{spec.Value(job.Type), runner.Strategy, placement.Demand(g), g.Networks}
	for t := range g.AllTasks() {
		parts = append(parts, spec.Value(t.Resources).Devices, spec.Value(t.Resources).Networks)
	}
	digest := sha256.Sum256([]byte(feasible.NeedsOf(job, g, implicit).Key() + rawjson.Text(parts)))
	return string(digest[:16])
}

// shed drops what can be large and has no bearing on placement.
func shed(job *spec.Job) {
	job.Payload = nil
	for g := range job.Groups() {
		for _, t := range g.Tasks {
			t.Config, t.Env = nil, nil
			for _, template := range t.Templates {
				template.EmbeddedTmpl = nil
			}
		}
	}
}
