package ui

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
)

// pageSize keeps a page small however many nodes there are.
const pageSize = 25

// pager says which part of a long list is shown, and links to the rest.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paginate returns the part of all that the request's page parameter asks for.
func paginate[T any](r *http.Request, all []T) ([]T, pager) {
	last := max(1, (len(all)+pageSize-1)/pageSize)
	number, _ := strconv.Atoi(api.Query(r).Get("page"))
	number = min(max(number, 1), last)

	from := (number - 1) * pageSize
	to := min(from+pageSize, len(all))
	p := pager{First: from + 1, Last: to, Total: len(all)}
	if number > 1 {
		p.Previous = linkWith(r, "page", strconv.Itoa(number-1))
	}
	if number < last {
		p.Next = linkWith(r, "page", strconv.Itoa(number+1))
	}
	return all[from:to], p
}

// linkWith links to the current page with one parameter changed.
func linkWith(r *http.Request, key, value string) string {
	query := maps.Clone(api.Query(r))
	query.Set(key, value)
	return "?" + query.Encode()
}

// search returns the nodes that match every word of a query, by name. A word is
// a label, as key=value, or else a part of the name or the start of the id.
func search(view feasible.View, query string) []uint {
	found := view.ByName()
	for word := range strings.FieldsSeq(query) {
		matches := func(pos uint) bool {
			node := view.Node(pos)
			return strings.Contains(node.Name, word) || strings.HasPrefix(node.ID, word)
		}
		if key, value, isLabel := strings.Cut(word, "="); isLabel {
			matches = view.Passing(spec.Constraint{LTarget: "${meta." + key + "}", Operand: "=", RTarget: value}).Test
		}
		found = slices.DeleteFunc(found, func(pos uint) bool { return !matches(pos) })
	}
	return found
}
