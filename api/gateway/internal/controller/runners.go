package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api/internal/poolstate"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// The variables that hold the pools' records. Each has one item, in JSON.
const (
	idPath      = "tacit/id"
	statusPath  = "tacit/pools"
	runnersPath = "tacit/runners/"

	item = "json"
)

// poolServer is Nomad as the manager of pools needs it, for one term.
type poolServer struct {
	c    *Controller
	term *term
}

func (p poolServer) Changed() <-chan struct{} { return p.c.stirred }

func (p poolServer) Observe(ids []string) (poolstate.View, error) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	if !p.c.leading() {
		return poolstate.View{}, cmp.Or(p.c.stale, errDeposed)
	}
	p.c.step()
	most := 0
	for _, pool := range p.c.settings.Load().Pools.Pools {
		most += pool.Max
	}
	view := poolstate.View{Waiting: p.c.demand(most), Nodes: make(map[string]poolstate.Node, len(ids))}
	for _, id := range ids {
		if n := p.c.runners[id]; n != nil {
			view.Nodes[id] = poolstate.Node{Node: n.runner, Busy: n.busy(), Spent: n.spent()}
		}
	}
	return view, nil
}

// nodeOf returns the id of a runner's node, or "".
func (p poolServer) nodeOf(runnerID string) string {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	if n := p.c.runners[runnerID]; n != nil {
		return n.id
	}
	return ""
}

// SetEligible returns once the mirror shows the change. Events come in order, so it
// then has every allocation that a node got before it was closed.
func (p poolServer) SetEligible(ids []string, eligible bool) error {
	want := nomad.NodeSchedulingIneligible
	if eligible {
		want = nomad.NodeSchedulingEligible
	}
	for _, id := range ids {
		if nodeID := p.nodeOf(id); nodeID != "" {
			body := rawjson.Text(nomad.NodeUpdateEligibilityRequest{NodeID: nodeID, Eligibility: want})
			if err := p.change(http.MethodPut, "/v1/node/"+url.PathEscape(nodeID)+"/eligibility", body); err != nil {
				return fmt.Errorf("making node %s %s: %w", nodeID, want, err)
			}
		}
	}
	ctx, cancel := context.WithTimeout(p.term.ctx, callTimeout)
	defer cancel()
	shown := func(id string) bool {
		p.c.mu.Lock()
		defer p.c.mu.Unlock()
		return p.c.runners[id] == nil || p.c.runners[id].runner.SchedulingEligibility == want
	}
	for _, id := range ids {
		for !shown(id) {
			if !pause(ctx, 5*time.Millisecond) {
				return fmt.Errorf("no event shows runner %s %s", id, want)
			}
		}
	}
	return nil
}

// change makes a write, if this replica still leads.
func (p poolServer) change(method, path, body string) error {
	if err := p.term.check(); err != nil {
		return err
	}
	_, err := p.c.nomad.call(p.term.ctx, method, path, body)
	return err
}

func (p poolServer) store(path, query string, value any) error {
	return p.change(http.MethodPut, variablePath(path)+query, rawjson.Text(nomad.Variable{Path: path, Items: nomad.VariableItems{item: rawjson.Text(value)}}))
}

func (u nomadAPI) load(ctx context.Context, path string, out any) error {
	var v nomad.Variable
	err := u.get(ctx, variablePath(path), &v)
	if err == nil {
		err = json.Unmarshal([]byte(v.Items[item]), out)
	}
	if err != nil {
		return fmt.Errorf("reading the variable %s: %w", path, err)
	}
	return nil
}

func (p poolServer) Controller() (id string, err error) {
	if err = p.c.nomad.load(p.term.ctx, idPath, &id); err == nil || unlessMissing(err) != nil {
		return id, err
	}
	id = uuid.NewString()
	if err := p.store(idPath, "?cas=0", id); err != nil {
		return "", err
	}
	return id, nil
}

func (p poolServer) Runners() ([]poolstate.Runner, error) {
	var variables []nomad.VariableMetadata
	if err := p.c.nomad.get(p.term.ctx, "/v1/vars?prefix="+runnersPath, &variables); err != nil {
		return nil, err
	}
	runners := make([]poolstate.Runner, len(variables))
	for i, v := range variables {
		if err := p.c.nomad.load(p.term.ctx, v.Path, &runners[i]); err != nil {
			return nil, err
		}
	}
	return runners, nil
}

func (p poolServer) SaveRunner(r poolstate.Runner) error { return p.store(runnersPath+r.ID, "", r) }

func (p poolServer) RemoveRunner(id string) error {
	if nodeID := p.nodeOf(id); nodeID != "" {
		if err := p.change(http.MethodPut, "/v1/node/"+url.PathEscape(nodeID)+"/purge", ""); err != nil && p.exists(nodeID) {
			return err
		}
		p.c.update(func() { p.c.removeNode(nodeID) }) // Nomad sends no event
	}
	if uuid.Validate(id) != nil {
		return nil // a leak, whose id could be any text
	}
	return unlessMissing(p.change(http.MethodDelete, variablePath(runnersPath+id), ""))
}

// exists errs towards true.
func (p poolServer) exists(nodeID string) bool {
	err := p.c.nomad.get(p.term.ctx, "/v1/node/"+url.PathEscape(nodeID), nil)
	return err == nil || unlessMissing(err) != nil
}
