package capability

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// Derive applies the rules to a job that has its defaults. The constraints
// come in a fixed order: the whole job's, then each group's.
func (c *Catalogue) Derive(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
	d := derivation{catalogue: c, open: make([]*ruleSet, len(c.topics()))}
	query.Walk(job, c.coerce, d.visit)

	constraints := d.owners[0].settle(nil)
	everyGroup := merge(d.everyGroup)
	for _, group := range d.owners[1:] {
		group.list = append(group.list, everyGroup...)
		constraints = group.settle(constraints)
	}
	return constraints, d.diags
}

// derivation is the state of one call to Derive.
type derivation struct {
	catalogue *Catalogue
	open      []*ruleSet // for each topic, its rules once the job has touched on it

	owners     []findings // the job's, then one for each group so far
	everyGroup []finding
	optOuts    optOuts
	diags      spec.Diagnostics
	told       map[[2]string]bool
}

func (d *derivation) visit(s *query.Scope) {
	if s.Kind == query.Job || s.Kind == query.Group {
		d.owners = append(d.owners, findings{group: s.Group})
	}
	d.readOptOuts(s)
	if s.Task.Task != nil {
		if driver := d.catalogue.driver(s.Task.Driver); driver != nil {
			d.applyAll(driver.rules, s)
		}
	}
	for i, t := range d.catalogue.topics() {
		if d.open[i] == nil && t.arises(s) {
			d.open[i] = t.rules()
		}
		if d.open[i] != nil {
			d.applyAll(d.open[i], s)
		}
	}
}

func (d *derivation) applyAll(set *ruleSet, s *query.Scope) {
	for i := range set.byKind[s.Kind] {
		m := &set.byKind[s.Kind][i]
		if m.driver != "" && (s.Task.Task == nil || s.Task.Driver != m.driver) { // a topic may hold some of a driver's rules
			continue
		}
		holds, err := m.holds(s)
		if holds && !d.skips(s, m.name) {
			err = d.apply(m, s)
		}
		// A built-in rule fails only on a value that another hook refuses, or that
		// only the client can know. An operator's rule is not escaped so easily.
		if err != nil && !m.builtin {
			d.cannotJudge(m, s, err)
		}
	}
}

// cannotJudge refuses a job on which a rule has no answer, unless the rule only warns.
func (d *derivation) cannotJudge(m *match, s *query.Scope, err error) {
	severity, remedy := spec.Error, "Give the field a plain value of the type that the rule expects, or ask the operator."
	if m.deny == nil && len(m.needs)+len(m.published) == 0 {
		severity = spec.Warning
	}
	undecided, isUndecided := errors.AsType[*query.UndecidedError](err)
	if isUndecided {
		if severity == spec.Warning {
			return
		}
		remedy = "A node, a dispatch or a template with env = true may set it. Write the value out, or use a variable of the jobspec."
	}
	told := d.tell(m, s, severity, "Rule cannot be applied",
		fmt.Sprintf("Rule %q cannot judge %s: %v. %s", m.label, s.Owner(), strings.TrimSuffix(err.Error(), "."), remedy))
	if told != nil && isUndecided {
		told.Path, told.Span = undecided.Path(s), spec.Span{Text: undecided.Reference}
	}
}

func (d *derivation) apply(m *match, s *query.Scope) error {
	reason, err := m.explain(s)
	if err != nil {
		return err
	}
	say := func(message *query.Text, severity spec.Severity, summary string) {
		if message != nil && err == nil {
			var text string
			if text, err = message.Eval(s); err == nil {
				d.tell(m, s, severity, summary, sentence(reason)+" "+text)
			}
		}
	}
	say(m.deny, spec.Error, "Denied by rule")
	say(m.warn, spec.Warning, "Flagged by rule")
	needs, checked := d.catalogue.needs(m.rule, m.clause.effect)
	if !checked || (m.unproven != nil || m.published != nil) && setAtRunTime(needs, s) {
		say(m.unproven, spec.Warning, unprovenSummary)
		return err
	}
	for _, n := range needs {
		err = cmp.Or(err, d.require(m, n, s, reason))
	}
	return err
}

const unprovenSummary = "Need not checked"

func (d *derivation) require(m *match, n need, s *query.Scope, reason string) error {
	c, proven, err := d.catalogue.constraint(m.rule, n, s)
	if err != nil {
		return err
	}
	if !proven {
		driver, _, _ := strings.Cut(n.capability, ".")
		d.tell(m, s, spec.Warning, unprovenSummary, fmt.Sprintf(
			"%s That needs version %s of the %s plugin, which nodes do not report. Make sure that they have it.",
			sentence(reason), c.RTarget, driver))
		return nil
	}
	c.Reason = reason
	for _, c := range stated(c) {
		if !c.Native && !n.fixed() {
			if err := feasible.Validate(c); err != nil {
				return err
			}
		}
		if m.warnOnly {
			d.tell(m, s, spec.Warning, "Flagged by rule", fmt.Sprintf("%s Once the operator enforces the rule, that will need a node with %s.", sentence(reason), c.Expression()))
		} else {
			d.keep(m, s, c)
		}
	}
	return nil
}

// keep files a constraint under the job, group or task that its rule's scope names.
func (d *derivation) keep(m *match, s *query.Scope, c spec.Constraint) {
	found := finding{Constraint: c, rule: m.rule}
	if m.scope == "" && s.Task.Task != nil {
		found.Task, found.written = s.Task.Name, s.Task.Constraints
	}
	if m.scope == scopeEveryGroup || m.scope == scopeGroup && s.Kind == query.Job {
		d.everyGroup = append(d.everyGroup, found)
	} else {
		current := &d.owners[len(d.owners)-1]
		current.list = append(current.list, found)
	}
}

// tell reports a finding, once however many blocks of a task lead to it. It
// returns the finding if it is new.
func (d *derivation) tell(m *match, s *query.Scope, severity spec.Severity, summary, detail string) *spec.Diagnostic {
	key := [...]string{string(s.Group.Path) + m.name, detail}
	if d.told[key] {
		return nil
	}
	if d.told == nil {
		d.told = make(map[[2]string]bool)
	}
	d.told[key] = true
	_, path := m.cause(s)
	found := spec.Diagnostic{
		Severity: severity, Code: m.label, Rule: m.label, Path: path, Summary: fmt.Sprintf("%s (%s)", summary, m.label), Detail: detail,
	}
	if m.warnOnly {
		found.Waive("the rule's warn_only")
	}
	d.diags = append(d.diags, found)
	return &d.diags[len(d.diags)-1]
}

// sentence makes one of a reason, which starts with an ASCII word.
func sentence(reason string) string { return strings.ToUpper(reason[:1]) + reason[1:] + "." }
