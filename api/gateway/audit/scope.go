package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
)

// scope is how much of a cluster's work was read.
type scope struct {
	only   string // the one namespace that was asked for, if any
	hidden bool   // all were asked for, but the token cannot list every one
}

// scope finds out what the lists leave out, since a server omits work silently.
func (r *reader) scope(ctx context.Context) (scope, error) {
	if name := r.client.Namespace(); name != nomad.AllNamespacesNamespace {
		name = cmp.Or(name, nomad.DefaultNamespace)
		return scope{only: name}, r.checkExists(ctx, name)
	}
	// Only a right to every namespace covers one that nobody has made.
	_, err := r.client.In("tacit-permission-check-"+rand.Text()).Jobs(ctx, "")
	switch {
	case client.Status(err) == http.StatusForbidden:
		return scope{hidden: true}, nil
	case err != nil:
		return scope{}, fmt.Errorf("checking that the token may list every namespace: %w", err)
	}
	return scope{}, nil
}

// checkExists keeps a misspelt namespace from passing for one in which all is well.
func (r *reader) checkExists(ctx context.Context, name string) error {
	if r.embedded || name == nomad.DefaultNamespace { // every name is a namespace of an embedded server
		return nil
	}
	var namespaces []nomad.Namespace
	if err := r.client.Get(ctx, "/v1/namespaces", &namespaces); err != nil {
		return fmt.Errorf("listing the namespaces: %w", err)
	}
	var names []string
	for _, namespace := range namespaces {
		names = append(names, namespace.Name)
	}
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("the cluster has no namespace %q.%s", name, spec.DidYouMean(name, slices.Values(names)))
}
