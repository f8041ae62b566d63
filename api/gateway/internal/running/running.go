// Package running judges work that is on a node already, for the gateway's
// warnings, the controller and audits alike.
package running

import (
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// Live reports whether an allocation runs, or is about to, and is meant to go on.
func Live(a *nomad.AllocationListStub) bool {
	return a != nil && a.DesiredStatus == nomad.AllocDesiredStatusRun &&
		(a.ClientStatus == nomad.AllocClientStatusRunning || a.ClientStatus == nomad.AllocClientStatusPending)
}

// Index returns the index in which an allocation's name ends, as in web.api[2].
func Index(name string) int {
	index, _ := strconv.Atoi(strings.TrimSuffix(name[strings.LastIndex(name, "[")+1:], "]"))
	return index
}

// Unmet lists the needs that an allocation's node fails, if the node is known.
// Its status is not among them: one that takes no new work may keep what it has.
func Unmet(view feasible.View, needs *feasible.Needs, a *nomad.AllocationListStub) []spec.Failure {
	needs = needs.At(Index(a.Name))
	pos, known := view.Position(a.NodeID)
	if !known || view.Keeps(needs, pos) {
		return nil
	}
	return slices.DeleteFunc(view.Verdict(needs, pos).Failed, func(f spec.Failure) bool { return f.Name == feasible.CheckStatus })
}
