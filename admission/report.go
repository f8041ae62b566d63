package admission

import (
	"fmt"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
)

// FeasibilityRule is the Rule of the findings that work fits no node. They
// are the only ones that tell of particular nodes.
const FeasibilityRule = "feasibility"

// Excuse returns a result's diagnostics, with a warning for each error that some
// node, being newer than the catalogue, could prove wrong. A misspelt option
// that stays an error is not also said to be missing.
func (c Config) Excuse(r Result, nodes *feasible.Index) spec.Diagnostics {
	diags := slices.Clone(r.Diagnostics)
	if nodes != nil && r.Job != nil && diags.HasErrors() {
		view := nodes.View()
		defer view.Close()
		c.excuse(r.Job, diags, view)
	}
	return oncePerTypo(diags)
}

// Report gives the verdict on an admitted job. It is the one place where nodes
// bear on that verdict. With nil nodes none is consulted; nor is any for a job
// that is refused whatever the nodes. Verbose adds every node's verdict.
func (c Config) Report(r Result, nodes *feasible.Index, verbose bool) *spec.Report {
	diags := c.Excuse(r, nodes)
	if nodes == nil || r.Job == nil || diags.HasErrors() {
		return spec.NewReport(diags, r.Constraints, nil)
	}
	view := nodes.View()
	defer view.Close()

	needs := view.Needs(r.Job, r.Constraints)
	shortfalls, surveyed := placement.Shortfalls(view, r.Job, needs, c.OnAgents)

	fits := make([]spec.Feasibility, 0, len(needs))
	for g := range r.Job.Groups() {
		fit := view.Explain(needs[len(fits)], verbose)
		if fit.Feasible == 0 {
			diags = append(diags, c.unplaceable(g.Path, "fits-no-node", fmt.Sprintf("Group %q fits no node", g.Name), whyNone(fit)))
		}
		if short := shortfalls[g.Name]; short != nil {
			fit.Conflict, fit.Shortfall = short.String(), short
			diags = append(diags, c.noRoom(g, short)...)
		} else if !surveyed {
			fit.NotChecked = append(fit.NotChecked, "room, since the job has too many groups for so many nodes")
		} else if !c.OnAgents && spec.Value(r.Job.Type) == nomad.JobTypeService && 0 < fit.Feasible && fit.Feasible < spec.Value(g.Count) {
			fit.NotChecked = append(fit.NotChecked, portsInDoubt(view, g, needs[len(fits)])...)
		}
		fits = append(fits, fit)
	}
	if why := placement.NeverFits(view, r.Job, r.Constraints); why != "" {
		members := placement.Members(r.Job)
		for i := range fits {
			if fits[i].Shortfall == nil && slices.Contains(members, fits[i].Group) {
				fits[i].Conflict = why
			}
		}
		diags = append(diags, c.unplaceable(parallelPath, "no-room", "The parallel cluster cannot fit", "Even on idle nodes, "+why+"."))
	}
	return spec.NewReport(diags, r.Constraints, fits)
}

// portsInDoubt is for a group whose allocations must share nodes. A node's document
// may not say how many addresses a named host network has.
func portsInDoubt(view feasible.View, g spec.Group, needs *feasible.Needs) (doubts []string) {
	for _, network := range g.Networks {
		for _, p := range network.ReservedPorts {
			if p.HostNetwork == "default" || p.IgnoreCollision {
				continue
			}
			for pos := range view.Feasible(needs).EachSet() {
				if name, _ := view.Lookup(pos, p.HostNetwork); view.Node(pos).Capacity.Addresses(name) == feasible.Unlimited {
					doubts = append(doubts, fmt.Sprintf("static port %d, which some node must give out twice, on two addresses of host network %q", p.Value, p.HostNetwork))
					break
				}
			}
		}
	}
	return doubts
}

// noRoom tells of a shortfall, once however many groups share it.
func (c Config) noRoom(g spec.Group, short *spec.Shortfall) spec.Diagnostics {
	path, summary := g.Path, fmt.Sprintf("No room for group %q", g.Name)
	switch {
	case len(short.Groups) > 0 && short.Groups[0] != g.Name:
		return nil
	case len(short.Groups) > 0:
		summary = "No room for the groups together"
	case short.Fit > 0:
		path = path.Field("Count")
	case short.Limit == "disk":
		path = path.Field("EphemeralDisk")
	case short.Wanted > 0 && len(g.Tasks) == 1:
		path = path.Item("Tasks", 0).Field("Resources")
	}
	return spec.Diagnostics{c.unplaceable(path, "no-room", summary, "Even on idle nodes, "+short.String()+".")}
}

func (c Config) unplaceable(path spec.Path, code, summary, why string) spec.Diagnostic {
	severity, outcome := spec.Warning, "It will wait until the nodes change."
	if c.RefuseUnplaceable {
		severity, outcome = spec.Error, "The operator refuses jobs that cannot be placed."
	}
	return spec.Diagnostic{Severity: severity, Code: code, Rule: FeasibilityRule, Path: path, Summary: summary, Detail: why + " " + outcome}
}

// whyNone names the failed checks, the one that excludes most nodes first.
func whyNone(fit spec.Feasibility) string {
	if fit.Nodes == 0 {
		return "There are no nodes."
	}
	names := fit.Failed()
	for i, name := range names {
		names[i] = fmt.Sprintf("%s excludes %d of %d", name, fit.Filtered[name], fit.Nodes)
	}
	return strings.Join(names, "; ") + "."
}
