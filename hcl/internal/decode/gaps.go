package decode

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// Gaps are the parts of a jobspec that could not be read. They tell a fault in
// the rest of the job from what only follows from their absence.
type Gaps []gap

type gap struct {
	syntax.Gap
	body   *hclsyntax.Body // that holds it
	header hcl.Range       // of that body's block

	// The owner is the nearest job, group or task, and the topic is the argument
	// or block of the owner in which the gap lies. An empty topic is any.
	owner hcl.Range
	plan  *plan // of the owner
	topic string
}

// dependents lists, for a topic, the codes of admission's findings that it can
// cause or prevent elsewhere in its owner.
var dependents = map[string][]string{
	"type":          {"wrong-job-type", "invalid-reschedule", "invalid-restart", "invalid-update", "update-risk", "invalid-volume", "no-room"},
	"count":         {"scaling-range", "invalid-update", "update-risk"},
	"scaling":       {"scaling-range"},
	"update":        {"invalid-update", "update-risk"},
	"restart":       {"invalid-restart"},
	"reschedule":    {"invalid-reschedule"},
	"periodic":      {"invalid-schedule", "unknown-reference"},
	"parameterized": {"wrong-job-type", "unknown-reference"},
	"network":       {"unknown-port", "service-port", "driver-port", "address-mode", "service-address-mode", "connect-network", "network-setting", "unknown-reference"},
	"resources":     {"unknown-port", "service-port", "driver-port", "invalid-resources", "unknown-reference"},
	"service":       {"conflicting-settings", "invalid-check", "invalid-connect", "invalid-connect-gateway", "needs-consul", "service-port", "duplicate-name", "unknown-reference"},
	"volume":        {"unknown-volume", "invalid-volume"},
	"task":          {"unknown-task", "empty-block"},
	"driver":        {"service-address-mode", "missing-file", "unknown-reference"},
	"config":        {"service-port", "address-mode", "service-address-mode", "driver-port"},
	"artifact":      {"missing-file", "template-source"},
	"vault":         {"template-vault", "invalid-secret", "identity-risk", "unknown-reference"},
	"identity":      {"invalid-identity", "identity-risk", "duplicate-name", "unknown-reference"},
	"env":           {"unknown-reference"},
	"meta":          {"unknown-reference"},
	"secret":        {"unknown-reference"},
	"template":      {"missing-file", "template-source", "unknown-reference"},

	"ephemeral_disk": {"logs-exceed-disk"},
	"logs":           {"logs-exceed-disk"},
}

// gap notes that the job lacks a setting that its author gave. An empty name
// stands for any.
func (d *decoder) gap(name string, where hcl.Range) {
	if d.gaps == nil {
		d.gaps = map[syntax.Gap]bool{}
	}
	d.gaps[syntax.Gap{Name: name, Range: where}] = true
}

func placeGaps(root *hclsyntax.Body, lost []syntax.Gap) Gaps {
	gaps := make(Gaps, len(lost))
	for i, l := range lost {
		g := gap{Gap: l, body: root}
		for _, b := range syntax.BlocksAt(root, l.Range.Start.Byte) {
			kind := b.Type
			if kind == "dynamic" && len(b.Labels) > 0 {
				kind = b.Labels[0]
			}
			switch g.body, g.header = b.Body, b.DefRange(); {
			case kind == "job" || kind == "group" || kind == "task":
				g.owner, g.topic = hcl.RangeBetween(b.TypeRange, b.Body.SrcRange), ""
				g.plan = ownerPlan(kind)
			case g.topic == "" && kind != "content":
				g.topic = kind
			}
		}
		if g.topic == "" {
			g.topic = l.Name
		}
		gaps[i] = g
	}
	return gaps
}

func ownerPlan(kind string) *plan {
	if kind == "job" {
		return jobPlan()
	}
	return jobPlan().byName[kind].plan()
}

// Explain reports whether a finding at a place may be due to a gap.
func (gaps Gaps) Explain(d spec.Diagnostic, at Place) bool {
	if d.Fix != nil && d.Fix.Rename { // a name is wrong whatever else is
		return false
	}
	return slices.ContainsFunc(gaps, func(g gap) bool {
		delimits := g.body == at.Block.Body && strings.HasSuffix(g.Name, "_delimiter")
		return delimits || g.touches(at) || g.owner.Overlaps(at.Range) && g.bearsOn(d.Code)
	})
}

// touches reports whether the gap is, or may be, the setting at a place or a part of it.
func (g gap) touches(at Place) bool {
	switch {
	case at.Value != nil:
		return g.Range.Overlaps(at.Range)
	case at.Missing != "":
		return g.body == at.Block.Body && (g.Name == "" || g.Name == at.Missing || at.Block.Type == "constraint" || at.Block.Type == "affinity")
	}
	return at.Block.Body.SrcRange.ContainsOffset(g.Range.Start.Byte)
}

func (g gap) bearsOn(code string) bool {
	if g.topic != "" {
		return slices.Contains(dependents[g.topic], code)
	}
	for topic, codes := range dependents {
		if _, written := g.body.Attributes[topic]; !written && g.plan != nil && g.plan.byName[topic] != nil && slices.Contains(codes, code) {
			return true
		}
	}
	return false
}

// explainOwn is Explain for a finding of the decoder's.
func (gaps Gaps) explainOwn(d *hcl.Diagnostic) bool {
	return slices.ContainsFunc(gaps, func(g gap) bool {
		if g.Name != "" {
			return spec.Value(d.Subject) == g.Range // about the value that does not parse
		}
		switch problem.NoteOf(d).Code {
		case problem.MissingJob, problem.UndeclaredVariable, problem.UndefinedName, problem.UnsetVariable:
			return g.owner.Empty() // outside the job, where names are declared
		case problem.MissingArgument:
			return g.header.Overlaps(*d.Subject)
		}
		return false
	})
}
