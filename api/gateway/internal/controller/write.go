package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// probeTimeout is how long a node has to show that it is there.
const probeTimeout = 5 * time.Second

// change is a job's next version.
type change struct {
	record *binding.Record
	then   func() // once it is stored

	// starting are the members of a cluster that is about to start. Nothing is stored
	// unless their nodes answer and Nomad would place them all.
	starting []string

	// replaces says that Nomad must first be told to replace a service's failed members.
	// It takes that only while they are gated, since they then have a reschedule policy.
	replaces bool
}

// errOvertaken says that the job has changed since the decision was made.
var errOvertaken = errors.New("the job has changed")

// refusedNodes is the error of a change that these nodes cannot carry out.
type refusedNodes []string

func (refusedNodes) Error() string { return "the chosen nodes cannot take the job" }

// bind carries out a decision. Its room is taken from now on.
func (c *Controller) bind(j *job, d *decision) {
	claims := slices.Clone(j.reserved)
	for _, p := range d.plan.Place {
		claims = append(claims, p.Claim)
	}
	c.reserve(j, claims)
	placed, waiting := len(d.plan.Place), j.waiting
	next := change{record: d.next, then: func() {
		if placed > 0 {
			c.log.Info("bound a job", "job", j, "allocations", placed)
			c.meter.Waited(max(0, time.Since(waiting)), placed)
			j.waiting = time.Time{}
		}
	}}
	next.replaces = !binding.IsBatch(j.spec) && slices.ContainsFunc(d.groups, (*group).hasCasualty)
	if d.starts {
		next.starting = j.members
	}
	c.write(j, next)
}

// write stores a change in the background. The job is left alone until the mirror
// has the new version.
func (c *Controller) write(j *job, next change) {
	j.writing = true
	var index uint64
	basis := j.read
	c.send(j, func(t *term) (err error) {
		index, err = c.register(t, j.Key, basis, next)
		return err
	}, func(err error) {
		j.writing = false
		if nodes, refused := errors.AsType[refusedNodes](err); refused {
			for _, id := range nodes {
				j.refuse(id, time.Now())
			}
		}
		if err == nil {
			j.index, j.dead = max(j.index, index), false
			next.then()
		}
	})
}

// send makes a call for a job, if this replica still leads when its turn comes, and
// then runs done under the mutex.
func (c *Controller) send(j *job, call func(*term) error, done func(error)) {
	t, m := c.term, c.mirror
	c.background.Go(func() {
		c.writers <- struct{}{}
		err := t.check()
		if err == nil {
			err = call(t)
		}
		<-c.writers
		c.update(func() {
			m.dirty[j] = true
			switch _, refused := errors.AsType[refusedNodes](err); {
			case err == nil, refused, t.check() != nil:
			case errors.Is(err, errOvertaken):
				j.read = 0
			default:
				j.trouble, j.retry = fmt.Errorf("the controller's last change to the job failed: %w", err), j.retry.next(time.Now())
				c.metrics.failures.Inc()
				c.log.Warn("the controller could not change a job", "job", j, "error", err)
			}
			done(err)
		})
	})
}

// register stores the version at index basis again, with another record and with
// its source, and returns the new index.
func (c *Controller) register(t *term, key Key, basis uint64, next change) (uint64, error) {
	stored, err := c.nomad.job(t.ctx, key)
	if unlessMissing(err) != nil {
		return 0, err
	}
	if stored.Get("JobModifyIndex").Uint() != basis {
		return 0, errOvertaken
	}
	text, _ := binding.Remove(stored.Raw)
	job := rawjson.Parse(binding.Apply(text, next.record))
	job.Set(job.Root, "VersionTag", "null") // a tag belongs to one version
	job.Set(job.Root, "Stable", "false")
	body := `{"Job":` + job.String()
	if next.replaces {
		if err := c.replaceFailed(t, key); err != nil {
			return 0, err
		}
	}
	if len(next.starting) > 0 {
		if err := errors.Join(c.probe(t.ctx, next), c.rehearse(t.ctx, key, body+"}", next)); err != nil {
			return 0, err
		}
	}
	source, err := c.nomad.call(t.ctx, http.MethodGet, key.path("/submission")+"&version="+job.Root.Get("Version").Raw, "")
	if unlessMissing(err) != nil {
		return 0, err
	}
	if err == nil {
		body += `,"Submission":` + source
	}
	if err := t.check(); err != nil {
		return 0, err
	}
	reply, err := c.nomad.call(t.ctx, http.MethodPut, "/v1/jobs"+key.query(), body+`,"EnforceIndex":true,"JobModifyIndex":`+decimal(basis)+"}")
	if err != nil && c.overtaken(t.ctx, key, basis) { // Nomad tells a conflict from other errors only in words
		return 0, errOvertaken
	}
	return rawjson.Parse(reply).Root.Get("JobModifyIndex").Uint(), err
}

func (c *Controller) replaceFailed(t *term, key Key) error {
	if err := t.check(); err != nil {
		return err
	}
	_, err := c.nomad.call(t.ctx, http.MethodPut, key.path("/evaluate"), `{"JobID":`+rawjson.Text(key.ID)+`,"EvalOptions":{"ForceReschedule":true}}`)
	return err
}

func (c *Controller) overtaken(ctx context.Context, key Key, basis uint64) bool {
	stored, err := c.nomad.job(ctx, key)
	return unlessMissing(err) == nil && stored.Get("JobModifyIndex").Uint() != basis
}

// nodes lists the nodes of some groups.
func (next change) nodes(groups []string) refusedNodes {
	all := map[string]int{}
	for _, name := range groups {
		maps.Copy(all, next.record.Groups[name].PerNode())
	}
	return slices.Collect(maps.Keys(all))
}

// probe asks each node of a starting cluster for a sign of life. Nomad calls a dead
// client ready until its heartbeat is overdue, and the others would start alone.
func (c *Controller) probe(ctx context.Context, next change) error {
	nodes := next.nodes(next.starting)
	errs, places := make([]error, len(nodes)), make(chan struct{}, callsAtOnce)
	var probes sync.WaitGroup
	for i, id := range nodes {
		places <- struct{}{}
		probes.Go(func() {
			defer func() { <-places }()
			ctx, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			errs[i] = c.nomad.get(ctx, "/v1/client/metadata?node_id="+url.QueryEscape(id), nil)
		})
	}
	probes.Wait()
	var silent refusedNodes
	for i, err := range errs {
		if client.Status(err) == http.StatusForbidden {
			return err
		}
		if err != nil {
			silent = append(silent, nodes[i])
		}
	}
	if silent != nil {
		return silent
	}
	return nil
}

// rehearse asks Nomad whether it would place every member.
func (c *Controller) rehearse(ctx context.Context, key Key, body string, next change) error {
	reply, err := c.nomad.call(ctx, http.MethodPut, key.path("/plan"), body)
	failed := rawjson.Parse(reply).Root.Get("FailedTGAllocs").Map()
	short := slices.DeleteFunc(slices.Clone(next.starting), func(name string) bool { return !failed[name].Exists() })
	if len(short) > 0 {
		return next.nodes(short)
	}
	return err
}
