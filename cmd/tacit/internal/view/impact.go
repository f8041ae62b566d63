package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// Impact prints what a change of nodes would break.
func (v View) Impact(impact *audit.Impact) {
	if nodes := strings.Join(impact.Nodes, ", "); impact.Version == "" {
		v.Linef("If these nodes go: %s", nodes)
	} else {
		v.Linef("If these nodes run Nomad %s: %s", impact.Version, nodes)
	}
	rows := make([]console.Row, len(impact.Stranded))
	for i, s := range impact.Stranded {
		why := "no node is left"
		if s.NoRoom != "" {
			why = "no room: " + s.NoRoom
		} else if len(s.Filtered) > 0 {
			why = strings.Join(slices.Sorted(maps.Keys(s.Filtered)), ", ")
		}
		rows[i] = jobRow(s.JobRef, s.Group, s.Feasible, why)
	}
	v.jobRows("Jobs that lose their last node", rows, "GROUP", "NODES TODAY", "EXCLUDED AFTERWARDS BY")
	v.affected("System allocations that stop", impact.Stopped)
	v.affected("Other allocations that must move", impact.Displaced)
	var unplaced, outdated []console.Row
	for _, u := range impact.Unplaced {
		unplaced = append(unplaced, jobRow(u.JobRef, u.Group, u.Count, u.Why))
	}
	v.jobRows("Allocations that would find no room", unplaced, "GROUP", "COUNT", "WHY")
	for _, o := range impact.Outdated {
		outdated = append(outdated, jobRow(o.JobRef, o.Path, o.Detail))
	}
	v.jobRows("Settings that are deprecated or have no effect", outdated, "AT", "WHAT")
	v.impactVerdict(impact)
}

func (v View) impactVerdict(impact *audit.Impact) {
	if impact.OnlyNamespace != "" {
		v.Blank()
		v.Linef("%s Work outside namespace %q was not judged, and the room that it uses was not counted.", console.Yellow("Warning:"), impact.OnlyNamespace)
	}
	if impact.HiddenNamespaces {
		v.Blank()
		v.Linef("%s The token cannot list every namespace, so other work may run on these nodes. Use a token that can, or ask about one namespace with -namespace.",
			console.Yellow("Cannot tell:"))
	}
	switch {
	case impact.NewestKnown != "":
		v.Blank()
		v.Linef("%s Nomad %s is past the catalogue, which ends at %s. What later releases remove is not known.",
			console.Yellow("Cannot tell:"), impact.Version, impact.NewestKnown)
	case impact.Harmless() && impact.IgnoreSystem:
		v.Blank()
		v.Linef("%s", console.Green("System jobs aside, no job loses its last node, and all that must move has room."))
	case impact.Harmless():
		v.Blank()
		v.Linef("%s", console.Green("No job loses its last node, and no system allocation stops. All that must move has room."))
	}
}
