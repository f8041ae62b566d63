package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// listLookups is how many of a list's jobs are read at a time.
const listLookups = 8

// listedJob names a version of a job by its region, namespace, id and index.
type listedJob string

// listJobs shows the authors' meta. A list has no markers, so that takes a read of
// each new version, which only a policy that changes jobs pays for.
func (g *Gateway) listJobs(w http.ResponseWriter, r *http.Request) error {
	if withMeta, _ := strconv.ParseBool(api.Query(r).Get("meta")); !withMeta || !g.intake.Pipeline().Amends() {
		return g.nomad.Relay(w, r)
	}
	return g.edited((*reply).listedMeta)(w, r)
}

func (out *reply) listedMeta(list rawjson.Value) {
	stubs := list.Array()
	metas := make([]string, len(stubs))
	var lookups errgroup.Group
	lookups.SetLimit(listLookups)
	for i, stub := range stubs {
		lookups.Go(func() error {
			metas[i] = out.authoredMeta(stub)
			return nil
		})
	}
	_ = lookups.Wait() // none fails
	for i, stub := range stubs {
		if metas[i] != "" {
			out.Set(stub, "Meta", metas[i])
		}
	}
}

// authoredMeta returns the meta of a listed job as its author wrote it. It is empty
// if nothing was changed, or if that version cannot be read.
func (out *reply) authoredMeta(stub rawjson.Value) string {
	caller, id, index := out.caller, stub.Get("ID").Str, stub.Get("JobModifyIndex").Uint()
	caller.Namespace = stub.Get("Namespace").Str
	cache, key := &out.gateway.caches.Load().metas, listedJob(fmt.Sprintf("%q %q %q %d", caller.Region, caller.Namespace, id, index))
	if known := cache.Get(key); known != nil {
		return *known
	}
	stored, err := findJob(out.ctx, caller, id)
	if err != nil || stored.index() != index {
		return ""
	}
	meta := ""
	if v := out.gateway.viewOf(stored.Raw); len(v.changes) > 0 {
		meta = cmp.Or(strings.Clone(rawjson.Parse(v.text).Root.Get("Meta").Raw), "null")
	}
	cache.Put(key, &meta, len(key)+len(meta))
	return meta
}
