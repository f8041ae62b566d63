// Package inventory loads node documents from a source that a user names: a
// JSON file, a folder of them, standard input, or a Nomad or Tacit server.
package inventory

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/input"
)

// maxFileBytes holds well over 100,000 nodes.
const maxFileBytes = 2 << 30

// Load returns the nodes of a source, in its order. A server is called with
// the credentials of config; nothing else is contacted.
func Load(ctx context.Context, source string, config client.Config) ([]*spec.Node, error) {
	if strings.Contains(source, "://") {
		config.Address = source
		return fetch(ctx, config)
	}
	if _, err := os.Stat(source); err != nil && hasPort(source) {
		return nil, fmt.Errorf("there is no file %s; for a server, write http://%[1]s", source)
	}
	paths := []string{source}
	if input.IsFolder(source) {
		var err error
		if paths, err = input.Find(source, func(name string) bool { return strings.HasSuffix(name, ".json") }); err != nil {
			return nil, err
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("folder %s holds no .json file of nodes; %s", source, howToExport)
		}
	}
	var docs []document
	for _, path := range paths {
		found, err := readDocuments(path)
		if err != nil {
			return nil, err
		}
		docs = append(docs, found...)
	}
	return decodeAll(docs)
}

func hasPort(source string) bool {
	_, port, _ := net.SplitHostPort(source) // on an error, port is empty
	_, err := strconv.Atoi(port)
	return err == nil
}

func fetch(ctx context.Context, config client.Config) ([]*spec.Node, error) {
	c, err := client.New(config)
	if err != nil {
		return nil, err
	}
	nodes, err := c.NodeDocuments(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the nodes of %s: %w", c.Address(), err)
	}
	return nodes, nil
}

// decodeAll decodes in parallel, and reports the first fault in source order.
func decodeAll(docs []document) ([]*spec.Node, error) {
	nodes, errs := make([]*spec.Node, len(docs)), make([]error, len(docs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, doc := range docs {
		group.Go(func() error {
			nodes[i], errs[i] = doc.decode()
			return nil
		})
	}
	_ = group.Wait() // errs has the errors

	seen := make(map[string]document, len(docs))
	for i, node := range nodes {
		if errs[i] != nil {
			return nil, errs[i]
		}
		if first, ok := seen[node.ID]; ok {
			return nil, fmt.Errorf("%s: duplicate node ID %q, first given in %s; remove one or give it another ID",
				docs[i].place(0), node.ID, first.place(0))
		}
		seen[node.ID] = docs[i]
	}
	return nodes, nil
}
