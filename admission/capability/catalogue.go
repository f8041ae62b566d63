// Package capability owns the catalogue: the options that each driver accepts,
// and the rules by which something in a job becomes a need of a node.
//
// The knowledge is HCL, in the folder builtin, and operators extend it in the
// same language. The Go here only reads and applies it.
package capability

import (
	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/spec"
)

// Catalogue is a set of drivers and rules. It is immutable, and safe for
// concurrent use.
type Catalogue struct {
	// Each part loads on first use: a command that admits one job pays only for
	// the drivers and topics in that job.
	topics  func() []topic
	drivers map[string]func() *driver

	settings []setting // of the change blocks

	advertised bool // every node publishes what [Catalogue.Advertise] gives
}

// topic is some of the rules that belong to no driver.
type topic struct {
	rules func() *ruleSet

	// when, if set, holds of some block of any job that the rules bear on, no
	// later than the blocks that they are about.
	when *query.Condition
	kind query.Kind // of that block
}

func (t topic) arises(s *query.Scope) bool {
	if t.when == nil || t.kind != s.Kind {
		return t.when == nil
	}
	holds, err := t.when.Holds(s)
	return holds || err != nil
}

// driver is what is known of one task driver.
type driver struct {
	name        string
	fingerprint string // the target that gives its version on a stock node, if any
	latest      string // the newest version whose options are known
	advertised  bool   // the operator says that nodes advertise its capabilities

	plugin  string   // the name of its executable, unless it is built into Nomad
	adverts []advert // what nodes publish of its settings

	options *schema // nil if its config is not judged
	rules   *ruleSet
}

// ruleSet is a list of rules, indexed by the kind of block that each is about.
type ruleSet struct {
	list   []*rule
	byKind [query.Kinds][]match
}

// match is one of a rule's clauses.
type match struct {
	*rule
	clause
}

func newRuleSet(rules []*rule) *ruleSet {
	set := &ruleSet{list: rules}
	for _, r := range rules {
		for _, c := range r.clauses {
			if kind, _ := r.subject(c); !r.off {
				set.byKind[kind] = append(set.byKind[kind], match{rule: r, clause: c})
			}
		}
	}
	return set
}

// driver returns a driver by name, or nil.
func (c *Catalogue) driver(name string) *driver {
	if get := c.drivers[name]; get != nil {
		return get()
	}
	return nil
}

// Newer returns the constraint that a node passes if its version of a driver
// is newer than any whose options the catalogue knows.
func (c *Catalogue) Newer(driver string) (spec.Constraint, bool) {
	d := c.driver(driver)
	if d == nil || d.latest == "" {
		return spec.Constraint{}, false
	}
	return spec.Constraint{
		Name:    spec.ImplicitPrefix + ruleName(driver+"-newer"),
		LTarget: capabilityTarget(driver + ".version"), Operand: "semver", RTarget: "> " + d.latest,
		Fingerprint: c.fingerprint(d),
	}, true
}

func capabilityTarget(capability string) string { return "${attr.taskdriver." + capability + "}" }
