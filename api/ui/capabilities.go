package ui

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
	"github.com/hashicorp/go-version"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// maxCohorts bounds the matrix's columns. The oldest versions share one.
const maxCohorts = 10

type capabilitiesPage struct {
	Total    int
	Cohorts  []cohort
	Sections []matrixSection
}

// cohort is the nodes of one version.
type cohort struct {
	Version string
	Size    int
	nodes   *bitset.BitSet
}

type matrixSection struct {
	Title string
	Open  bool
	Rows  []matrixRow
}

type matrixRow struct {
	capability.Entry

	Have  int
	Cells []matrixCell
}

type matrixCell struct{ Have, Of int }

func (p pages) capabilities(r *http.Request) (*capabilitiesPage, error) {
	index, err := p.backend.Nodes(r)
	if err != nil {
		return nil, err
	}
	entries := cmp.Or(p.intake.Policy().Admission.Catalogue, capability.Builtin()).Entries()
	view := index.View()
	defer view.Close()

	page := &capabilitiesPage{Total: view.Len(), Cohorts: cohortsOf(view)}
	var some, none, all []matrixRow
	for _, entry := range entries {
		if entry.Constraint == nil {
			continue
		}
		switch row := rowOf(entry, view.Passing(*entry.Constraint), page.Cohorts); row.Have {
		case 0:
			none = append(none, row)
		case page.Total:
			all = append(all, row)
		default:
			some = append(some, row)
		}
	}
	slices.SortStableFunc(some, func(a, b matrixRow) int { return cmp.Compare(a.Have, b.Have) })
	page.Sections = []matrixSection{{"On some nodes", true, some}, {"On no node", false, none}, {"On every node", false, all}}
	return page, nil
}

func rowOf(entry capability.Entry, have *bitset.BitSet, cohorts []cohort) matrixRow {
	row := matrixRow{Entry: entry, Have: int(have.Count())}
	for _, c := range cohorts {
		row.Cells = append(row.Cells, matrixCell{Have: int(have.IntersectionCardinality(c.nodes)), Of: c.Size})
	}
	return row
}

// cohortsOf groups the nodes by version, oldest first.
func cohortsOf(view feasible.View) []cohort {
	byVersion := make(map[string]*bitset.BitSet)
	for _, pos := range view.ByName() {
		v := versionOf(view, pos)
		if byVersion[v] == nil {
			byVersion[v] = new(bitset.BitSet)
		}
		byVersion[v].Set(pos)
	}
	var cohorts []cohort
	for _, v := range slices.SortedFunc(maps.Keys(byVersion), compareVersions) {
		cohorts = append(cohorts, cohort{Version: v, Size: int(byVersion[v].Count()), nodes: byVersion[v]})
	}
	for ; len(cohorts) > maxCohorts; cohorts = cohorts[1:] {
		oldest, next := cohorts[0], &cohorts[1]
		next.nodes.InPlaceUnion(oldest.nodes)
		next.Version, next.Size = "≤ "+next.Version, next.Size+oldest.Size
	}
	return cohorts
}

func versionOf(view feasible.View, pos uint) string {
	if v, ok := view.Lookup(pos, "${attr.nomad.version}"); ok {
		return v
	}
	if v, ok := view.Lookup(pos, "${attr."+spec.AttrAgent+"}"); ok {
		return "agent " + v
	}
	return "unknown"
}

// compareVersions puts what is no version after all that are.
func compareVersions(a, b string) int {
	x, errX := version.NewVersion(a)
	y, errY := version.NewVersion(b)
	switch {
	case errX == nil && errY == nil:
		return cmp.Or(x.Compare(y), strings.Compare(a, b))
	case errX == nil:
		return -1
	case errY == nil:
		return 1
	}
	return strings.Compare(a, b)
}
