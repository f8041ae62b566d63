package embedded

import (
	"iter"
	"net/http"

	"github.com/hashicorp/go-bexpr"

	"github.com/tacit/tacit/api"
)

// listing is what a request asks of a list.
type listing struct {
	prefix    string
	from      string // the token of the page
	perPage   uint64
	filter    *bexpr.Evaluator
	namespace string
	caller    *api.Caller
}

// maxFilterSteps bounds the parsing of a filter, which can take exponential time.
const maxFilterSteps = 1 << 18

func newListing(r *http.Request) (*listing, error) {
	query := api.Query(r)
	l := &listing{prefix: query.Get("prefix"), from: query.Get("next_token"), namespace: api.Namespace(r), caller: api.CallerOf(r)}
	var err error
	if l.perPage, _, err = number(r, "per_page"); err != nil {
		return nil, err
	}
	if reverse, err := flag(r, "reverse"); err != nil || reverse {
		return nil, api.Errorf(http.StatusBadRequest, "reverse is not supported: lists come in the order of their ids")
	}
	if text := query.Get("filter"); text != "" {
		if l.filter, err = bexpr.CreateEvaluator(text, bexpr.WithMaxExpressions(maxFilterSteps)); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "the filter is not valid: %v", err)
		}
	}
	return l, nil
}

// newNamespacedListing is for lists of what belongs to a namespace.
func newNamespacedListing(r *http.Request) (*listing, error) {
	if namespace := api.Namespace(r); namespace != allNamespaces {
		if err := api.CallerOf(r).CheckRead(namespace); err != nil {
			return nil, err
		}
	}
	return newListing(r)
}

const allNamespaces = "*"

// covers reports whether the list includes a namespace.
func (l *listing) covers(namespace string) bool {
	return (l.namespace == namespace || l.namespace == allNamespaces) && l.caller.MayRead(namespace)
}

// entry is one candidate for a list. Its functions are called only as needed.
type entry struct {
	token   string     // where a page that starts with it starts
	subject func() any // what a filter sees
	item    func() any // what the list shows
}

// page returns the part of the entries that was asked for.
func (l *listing) page(index uint64, entries iter.Seq[entry]) (answer, error) {
	items, next := []any{}, ""
	for e := range entries {
		if l.filter != nil {
			if match, err := l.filter.Evaluate(e.subject()); err != nil {
				return answer{}, api.Errorf(http.StatusBadRequest, "the filter cannot be applied: %v", err)
			} else if !match {
				continue
			}
		}
		if l.perPage > 0 && uint64(len(items)) == l.perPage {
			next = e.token
			break
		}
		items = append(items, e.item())
	}
	return answer{index: index, body: items, nextToken: next}, nil
}
