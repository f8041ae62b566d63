package jobdiff

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	nomad "github.com/hashicorp/nomad/api"
)

// change is the difference between two blocks.
type change struct {
	Type   string
	Name   string
	Fields []*nomad.FieldDiff

	key      string
	children []change
}

// compare takes two versions of one block, of which either may be nil.
func compare(from, to *block) change {
	var absent block
	named := cmp.Or(to, from, &absent)
	before, after := cmp.Or(from, &absent), cmp.Or(to, &absent)
	c := change{
		Type:     None,
		Name:     named.name,
		Fields:   append(compareFields(before.fields, after.fields), compareItems(named.name, before.items, after.items)...),
		key:      named.key,
		children: compareChildren(before.children, after.children),
	}
	switch {
	case from == nil && to != nil:
		c.Type = Added
	case from != nil && to == nil:
		c.Type = Deleted
	case slices.ContainsFunc(c.Fields, func(f *nomad.FieldDiff) bool { return f.Type != None }),
		slices.ContainsFunc(c.children, func(child change) bool { return child.Type != None }):
		c.Type = Edited
	}
	return c
}

func compareFields(from, to map[string]string) []*nomad.FieldDiff {
	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	var diffs []*nomad.FieldDiff
	for _, name := range slices.Compact(names) {
		diffs = append(diffs, compareField(name, from[name], to[name]))
	}
	return diffs
}

func compareField(name, from, to string) *nomad.FieldDiff {
	diff := &nomad.FieldDiff{Type: Edited, Name: name, Old: from, New: to}
	switch {
	case from == to:
		diff.Type = None
	case from == "":
		diff.Type = Added
	case to == "":
		diff.Type = Deleted
	}
	return diff
}

// compareItems shows which strings came and went or, when only their order
// changes, what each position holds.
func compareItems(name string, from, to []string) []*nomad.FieldDiff {
	var diffs []*nomad.FieldDiff
	gone := slices.Clone(from)
	for _, item := range to {
		diff := &nomad.FieldDiff{Type: Added, Name: name, New: item}
		if i := slices.Index(gone, item); i >= 0 {
			gone = slices.Delete(gone, i, i+1)
			diff.Type, diff.Old = None, item
		}
		diffs = append(diffs, diff)
	}
	for _, item := range gone {
		diffs = append(diffs, &nomad.FieldDiff{Type: Deleted, Name: name, Old: item})
	}
	if len(gone) == 0 && len(from) == len(to) && !slices.Equal(from, to) {
		for i := range to {
			diffs[i] = compareField(name+"["+strconv.Itoa(i)+"]", from[i], to[i])
		}
	}
	return diffs
}

// compareChildren pairs each block with its earlier self: one that is the same
// in every way or, failing that, one with its name and key.
func compareChildren(from, to []*block) []change {
	type identity struct{ name, key string }
	unpaired := make(map[identity][]*block, len(from))
	for _, b := range from {
		id := identity{b.name, b.key}
		unpaired[id] = append(unpaired[id], b)
	}
	take := func(b *block, match func(*block) bool) *block {
		id := identity{b.name, b.key}
		i := slices.IndexFunc(unpaired[id], match)
		if i < 0 {
			return nil
		}
		found := unpaired[id][i]
		unpaired[id] = slices.Delete(unpaired[id], i, i+1)
		return found
	}

	earlier := make([]*block, len(to))
	for i, b := range to {
		earlier[i] = take(b, func(other *block) bool { return reflect.DeepEqual(b, other) })
	}
	var changes []change
	for i, b := range to {
		if earlier[i] == nil && !isRule(b) {
			earlier[i] = take(b, func(*block) bool { return true })
		}
		changes = append(changes, compare(earlier[i], b))
	}
	for _, b := range from {
		if gone := take(b, func(other *block) bool { return other == b }); gone != nil {
			changes = append(changes, compare(gone, nil))
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.key, b.key))
	})
	return changes
}

// isRule reports whether a block is nothing but its content, so that a changed
// one reads best as one removed and another added.
func isRule(b *block) bool { return b.name == "Constraint" || b.name == "Affinity" }
