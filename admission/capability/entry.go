package capability

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
)

// Entry describes one rule, or one driver option that only some versions have.
type Entry struct {
	Name    string // of its constraints, such as nomad-raw-exec-work-dir
	Source  string // "driver", "client", "nomad" (a server adds it too) or "operator"
	Driver  string `json:",omitempty"` // the driver that it belongs to
	Trigger string // the fields of a job that it looks at
	Effect  string // "require", "warn", "deny" or "off"

	// Message is what it tells the job's author, if that is the same for every job.
	Message string `json:",omitempty"`

	// Constraint says whether a node has the capability. It is nil if the entry
	// asks nothing of a node, or if what it asks depends on the job.
	Constraint *spec.Constraint `json:",omitempty"`
}

// Entries lists the catalogue by name. A rule that requires several things has
// an entry for each.
func (c *Catalogue) Entries() (entries []Entry) {
	for _, r := range c.rules() {
		entry := Entry{Name: spec.ImplicitPrefix + r.name, Source: r.source(), Driver: r.driver, Trigger: r.trigger()}
		first := r.clauses[0]
		entry.Message, _ = cmp.Or(first.deny, first.warn, first.unproven).Constant()
		needs, checked := c.needs(r, first.effect)
		if len(needs) == 0 {
			entry.Effect = r.effect(false)
			entries = append(entries, entry)
		}
		for _, n := range needs {
			proven := true
			if entry.Constraint = nil; n.fixed() {
				var constraint spec.Constraint
				constraint, proven, _ = c.constraint(r, n, nil) // constants cannot fail
				entry.Constraint = &stated(constraint)[0]
			}
			entry.Effect = r.effect(proven && checked)
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries
}

// Rule is what the rest of a policy may know of a rule.
type Rule struct {
	Name        string // which is the code of its findings
	Overridable bool
}

// Rules lists the rules.
func (c *Catalogue) Rules() (rules []Rule) {
	for _, r := range c.rules() {
		rules = append(rules, Rule{Name: r.label, Overridable: r.overridable})
	}
	return rules
}

// rules returns every rule, and so loads everything.
func (c *Catalogue) rules() (rules []*rule) {
	for _, t := range c.topics() {
		rules = append(rules, t.rules().list...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.drivers)) {
		rules = append(rules, c.driver(name).rules.list...)
	}
	return rules
}

func (r *rule) source() string {
	switch {
	case !r.builtin:
		return "operator"
	case r.native != "":
		return "nomad"
	case r.driver != "":
		return "driver"
	}
	return "client"
}

func (r *rule) effect(constrains bool) string {
	switch {
	case r.off:
		return "off"
	case r.warnOnly:
	case r.clauses[0].deny != nil:
		return "deny"
	case constrains:
		return "require"
	}
	return "warn"
}

func (r *rule) trigger() string {
	var fields []string
	for _, c := range r.clauses {
		if c.functions != nil {
			fields = append(fields, "template.data")
			continue
		}
		if c.when == nil {
			fields = append(fields, "task.config."+strings.Join(c.option, "."))
			continue
		}
		for _, field := range c.when.Fields() {
			if !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return strings.Join(fields, ", ")
}
