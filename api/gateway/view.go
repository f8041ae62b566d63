package gateway

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/marker"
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

// viewOf returns the view of a job that Nomad has given to the caller.
func (g *Gateway) viewOf(stored string) *view {
	if !strings.Contains(stored, `"LTarget"`) {
		return &view{text: stored}
	}
	cache, key := g.views.Load(), sha256.Sum256([]byte(stored))
	v := cache.get(key)
	if v == nil {
		v = g.newView(strings.Clone(stored)) // which may be a part of a much longer reply
		cache.put(key, v)
	}
	return v
}

func (g *Gateway) newView(stored string) *view {
	plain, bound := binding.Remove(stored)
	doc := rawjson.Parse(plain)
	var lists *layout
	job, err := decodeJob(plain)
	if err == nil {
		lists, err = newLayout(job, doc.Root)
	}
	if err != nil {
		g.log.Warn("a job from Nomad is unreadable, so it is shown as stored", "error", err)
		return &view{text: stored}
	}
	implicit, record := marker.Strip(job, g.derive)
	lists.write(doc)
	v := &view{text: doc.String(), implicit: implicit, authored: marker.Authored(job), record: record}
	v.restore(job)
	v.showBinding(job, bound)
	return v
}

// viewCache spares a job that is read again and again its admission each time.
// A key is the digest of the whole job, or of its entry in a list, so only one who
// has been given that finds its view.
type viewCache struct {
	mu            sync.Mutex
	recent, older map[[sha256.Size]byte]*view
	recentBytes   int
}

// viewCacheBytes is the size of each of the cache's two generations.
const viewCacheBytes = 4 << 20

// viewOverhead is about what an empty view takes in the cache.
const viewOverhead = 200

func (c *viewCache) get(key [sha256.Size]byte) *view {
	c.mu.Lock()
	defer c.mu.Unlock()
	if v := c.recent[key]; v != nil {
		return v
	}
	return c.older[key]
}

func (c *viewCache) put(key [sha256.Size]byte, v *view) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent == nil || c.recentBytes > viewCacheBytes {
		c.older, c.recent, c.recentBytes = c.recent, make(map[[sha256.Size]byte]*view), 0
	}
	c.recent[key] = v
	c.recentBytes += viewOverhead + len(v.text) + 2*len(v.running) // the record is about as large at most
}
