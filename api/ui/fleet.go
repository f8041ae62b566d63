package ui

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	nomad "github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/api/work"
)

const (
	// shown bounds the lists within Fleet: a node's labels and work, and the jobs that wait.
	shown = 8

	// readers bounds the calls that one page has in flight.
	readers = 4
)

type fleetPage struct {
	Query        string
	Total, Ready int
	Partial      bool // other work may be on the nodes than the caller may read
	Nodes        []*fleetNode
	Pager        pager
	Pools        wire.Pools
	Waiting      clipped[*waitingJob]
}

type fleetNode struct {
	feasible.Node

	Status, Version   string
	Labels            clipped[string]
	Load              []gauge
	Running, Finished clipped[*nomad.Allocation]
}

type gauge struct {
	Name, Unit  string
	Used, Total int64
}

type waitingJob struct {
	Namespace, JobID string
	Waits            []work.Wait `json:"-"`
}

// clipped is a list in two parts: what is shown at once, and the rest.
type clipped[T any] struct{ Shown, Rest []T }

func clip[T any](all []T) clipped[T] {
	n := min(len(all), shown)
	return clipped[T]{all[:n], all[n:]}
}

func (p pages) fleet(v *visit) (*fleetPage, error) {
	index, err := p.backend.Nodes(v.Request)
	if err != nil {
		return nil, err
	}
	page := p.chooseNodes(v, index)

	var calls errgroup.Group
	calls.SetLimit(readers)
	calls.Go(func() error { return unless(page.readWaiting(v), http.StatusForbidden, http.StatusNotFound) })
	calls.Go(func() error { return unless(v.get("/v1/tacit/pools", &page.Pools), http.StatusNotImplemented) })
	for _, node := range page.Nodes {
		calls.Go(func() error { return unless(node.read(v), http.StatusNotFound) }) // it may have left just now
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	return page, nil
}

func (p pages) chooseNodes(v *visit, index *feasible.Index) *fleetPage {
	view := index.View()
	defer view.Close()
	page := &fleetPage{Query: v.param("q"), Total: view.Len(), Ready: view.Ready(), Partial: !v.who.Unlimited}
	var chosen []uint
	chosen, page.Pager = paginate(v, p.search(view, page.Query))
	for _, pos := range chosen {
		page.Nodes = append(page.Nodes, &fleetNode{Node: *view.Node(pos), Status: view.Status(pos), Version: versionOf(view, pos)})
	}
	return page
}

// readWaiting finds the jobs whose work is blocked, or held by the controller.
func (page *fleetPage) readWaiting(v *visit) (err error) {
	var blocked []*waitingJob
	if err := v.get("/v1/evaluations?namespace=*&status=blocked&tacit_stored=true&per_page="+strconv.Itoa(shown+1), &blocked); err != nil {
		return err
	}
	slices.SortFunc(blocked, func(a, b *waitingJob) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.JobID, b.JobID))
	})
	page.Waiting = clip(slices.CompactFunc(blocked, func(a, b *waitingJob) bool { return a.Namespace == b.Namespace && a.JobID == b.JobID }))
	for _, job := range page.Waiting.Shown {
		if job.Waits, err = work.Why(v.Context(), v.api.In(job.Namespace), job.JobID); err != nil {
			return err
		}
	}
	return nil
}

func (n *fleetNode) read(v *visit) error {
	node, err := v.api.Node(v.Context(), n.ID)
	if err != nil {
		return err
	}
	labels := work.Labels(node)
	for i, key := range labels {
		labels[i] += "=" + node.Meta[key]
	}
	n.Labels = clip(labels)

	var allocs, running, finished []*nomad.Allocation
	// As they are stored, since a gateway then has no job to edit.
	if err := v.get("/v1/node/"+url.PathEscape(n.ID)+"/allocations?omit_jobs=true&tacit_stored=true", &allocs); err != nil {
		return err
	}
	slices.SortFunc(allocs, func(a, b *nomad.Allocation) int {
		return cmp.Or(cmp.Compare(b.CreateIndex, a.CreateIndex), cmp.Compare(a.Name, b.Name))
	})
	for _, a := range allocs {
		if spec.Ended(a.ClientStatus) {
			finished = append(finished, a)
		} else {
			running = append(running, a)
		}
	}
	load := work.LoadOf(allocs)
	n.Running, n.Finished = clip(running), clip(finished)
	n.Load = slices.DeleteFunc([]gauge{
		{"Slots", "", load.Allocations, n.Capacity.Slots},
		{"CPU", "MHz", load.CPU, n.Capacity.CPU},
		{"Memory", "MB", load.MemoryMB, n.Capacity.MemoryMB},
	}, func(g gauge) bool { return g.Total >= feasible.Unlimited })
	return nil
}
