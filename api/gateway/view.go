package gateway

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/memo"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// view is a stored job as its author sees it. It is shared, and never changed.
type view struct {
	text     string            // the job's JSON without implicit constraints and changes
	implicit []spec.Constraint // those that it is stored with, Nomad's own too
	authored []spec.Constraint // all the others

	record  *amendment.Record
	changes amendment.Changes // those that text is without
	running string            // the text with them, if there are any

	binding *binding.Record // nil unless the controller places it
}

// constraints lists both sorts, for naming a count.
func (v *view) constraints() []spec.Constraint { return slices.Concat(v.implicit, v.authored) }

// caches spare a job that is read again and again its admission each time. They hold
// for one policy.
type caches struct {
	views memo.Cache[viewKey, view]
	metas memo.Cache[listedJob, string]
}

// viewKey has the digest of the whole job, so only one who has been given that finds its view.
type viewKey struct {
	digest    [sha256.Size]byte
	explained bool
}

// viewOf returns the view of a job that Nomad has given to the caller. The reasons of
// its implicit constraints are not to be shown.
func (g *Gateway) viewOf(stored string) *view { return g.cachedView(stored, false) }

// explainedViewOf is viewOf with those reasons, which take a whole admission to find.
func (g *Gateway) explainedViewOf(stored string) *view { return g.cachedView(stored, true) }

func (g *Gateway) cachedView(stored string, explained bool) *view {
	if !strings.Contains(stored, `"LTarget"`) {
		return &view{text: stored}
	}
	cache, key := &g.caches.Load().views, viewKey{sha256.Sum256([]byte(stored)), explained}
	v := cache.Get(key)
	if v == nil {
		derive := g.natives()
		if explained {
			derive = g.derive()
		}
		v = g.newView(stored, derive)
		cache.Put(key, v, len(v.text)+2*len(v.running)) // the record is about as large at most
	}
	return v
}

func (g *Gateway) newView(stored string, derive marker.Derive) *view {
	plain, bound := binding.Remove(stored)
	doc := rawjson.Parse(plain)
	var lists *layout
	job, err := decodeJob(plain)
	if err == nil {
		lists, err = newLayout(job, doc.Root)
	}
	if err != nil {
		g.log.Warn("a job from Nomad is unreadable, so it is shown as stored", "error", err)
		return &view{text: strings.Clone(stored)} // which may be a part of a much longer reply
	}
	implicit, record := marker.Strip(job, derive)
	lists.write(doc)
	v := &view{text: doc.String(), implicit: implicit, authored: marker.Authored(job), record: record}
	v.restore(job)
	v.showBinding(job, bound)
	return v
}

// restore undoes a view's changes. It is given the job that its text stands for.
func (v *view) restore(running *spec.Job) {
	if v.record == nil || !admission.Readable(running) {
		return
	}
	authored := running.Clone()
	if changes := v.record.Restore(authored); len(changes) > 0 && admission.Readable(authored) {
		v.changes, v.running, v.authored = changes, v.text, marker.Authored(authored)
		v.text = rebase(rawjson.Parse(v.text).Root, running, authored)
	}
}

// showBinding adds a stored job's record to the view of the rest of it.
func (v *view) showBinding(job *spec.Job, record *binding.Record) {
	if record != nil {
		v.binding, v.implicit = record, slices.Concat(v.implicit, record.Constraints(job))
		v.running = binding.Apply(cmp.Or(v.running, v.text), record) // so that diffs leave out what it sets
	}
}

// jobs decodes the view's job, as it runs and as its author sees it. Both are nil
// if there is none.
func (v *view) jobs() (running, authored *spec.Job) {
	if authored, _ = decodeJob(v.text); v.running == "" {
		return authored, authored
	}
	running, _ = decodeJob(v.running)
	return running, authored
}
