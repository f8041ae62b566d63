package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// FindJob reads the job with this id or else the only one whose id starts so.
func (c *Client) FindJob(ctx context.Context, prefix string) (*spec.Job, error) {
	if prefix != "" && c.Namespace() != nomad.AllNamespacesNamespace {
		// Reading a job needs no right to list them.
		job, err := c.Job(ctx, prefix)
		if err == nil && spec.Value(job.ID) == prefix {
			return job, nil
		} else if err != nil && Status(err) != http.StatusNotFound {
			return nil, err
		}
	}
	stubs, err := list[match](ctx, c, jobsPath(prefix))
	if err != nil {
		return nil, err
	}
	found, err := choose(fmt.Sprintf("job in namespace %q", cmp.Or(c.Namespace(), nomad.DefaultNamespace)), prefix, stubs)
	if err != nil {
		return nil, err
	}
	return c.In(found.Namespace).Job(ctx, found.ID)
}

// FindAllocation reads the only allocation whose id starts with prefix.
func (c *Client) FindAllocation(ctx context.Context, prefix string) (*spec.Allocation, error) {
	found, err := c.findUUID(ctx, "allocation", prefix)
	if err != nil {
		return nil, err
	}
	return c.In(found.Namespace).Allocation(ctx, found.ID)
}

// FindEvaluation reads the only evaluation whose id starts with prefix.
func (c *Client) FindEvaluation(ctx context.Context, prefix string) (*spec.Evaluation, error) {
	found, err := c.findUUID(ctx, "evaluation", prefix)
	if err != nil {
		return nil, err
	}
	return c.In(found.Namespace).Evaluation(ctx, found.ID)
}

// FindNode reads the only node with this id, name or start of an id.
func (c *Client) FindNode(ctx context.Context, prefix string) (*spec.Node, error) {
	stubs, err := list[match](ctx, c, "/v1/nodes")
	if err != nil {
		return nil, err
	}
	if named := filter(stubs, func(m *match) bool { return m.Name == prefix || m.ID == prefix }); len(named) == 1 {
		return c.Node(ctx, named[0].ID)
	} else if len(named) > 1 && !slices.ContainsFunc(named, func(m *match) bool { return m.ID == prefix }) {
		return nil, ambiguous("node", prefix, named)
	}
	found, err := choose("node", prefix, stubs)
	if err != nil {
		return nil, err
	}
	return c.Node(ctx, found.ID)
}

// match is what the stubs of every list have in common.
type match struct{ ID, Name, Namespace string }

// findUUID looks in the client's namespace or, if it has none, in all.
func (c *Client) findUUID(ctx context.Context, kind, prefix string) (*match, error) {
	prefix = strings.ToLower(prefix)
	if prefix == "" || strings.Trim(prefix, "0123456789abcdef-") != "" {
		return choose(kind, prefix, nil)
	}
	// Nomad searches by whole bytes.
	whole := strings.TrimRight(prefix, "-")
	if digits := len(whole) - strings.Count(whole, "-"); digits%2 == 1 {
		whole = whole[:len(whole)-1]
	}
	stubs, err := list[match](ctx, c.In(cmp.Or(c.Namespace(), nomad.AllNamespacesNamespace)), "/v1/"+kind+"s?prefix="+whole)
	if err != nil {
		return nil, err
	}
	return choose(kind, prefix, stubs)
}

func choose(kind, prefix string, stubs []*match) (*match, error) {
	found := filter(stubs, func(m *match) bool { return m.ID == prefix })
	if len(found) == 0 && prefix != "" {
		found = filter(stubs, func(m *match) bool { return strings.HasPrefix(m.ID, prefix) })
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no %s has the id or prefix %q", kind, prefix)
	case 1:
		return found[0], nil
	}
	return nil, ambiguous(kind, prefix, found)
}

func ambiguous(kind, prefix string, found []*match) error {
	const shown = 20
	var lines []string
	for _, m := range found[:min(len(found), shown)] {
		line := fmt.Sprintf("%q", m.ID)
		if m.Namespace != "" {
			line += fmt.Sprintf(" in namespace %q", m.Namespace)
		}
		lines = append(lines, line)
	}
	if len(found) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-shown))
	}
	return fmt.Errorf("%q matches more than one %s; say which:\n%s", prefix, kind, strings.Join(lines, "\n"))
}

func filter(stubs []*match, keep func(*match) bool) []*match {
	return slices.DeleteFunc(slices.Clone(stubs), func(m *match) bool { return !keep(m) })
}
