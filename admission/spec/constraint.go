package spec

import "strings"

// ImplicitPrefix starts the name of every implicit constraint, and of no other.
const ImplicitPrefix = "nomad-"

// Constraint is a condition on a node, written by a user or added by admission.
type Constraint struct {
	// Name is the user's label, if any, or starts with ImplicitPrefix.
	Name string

	// Group and Task are the scope. Both are empty for the whole job.
	Group string
	Task  string

	LTarget string
	Operand string
	RTarget string

	// Reason says what in the job calls for an implicit constraint.
	Reason string

	// Fingerprint is the target, such as ${attr.nomad.version}, that stands for
	// a capability's version on a node that does not advertise one.
	Fingerprint string `json:",omitempty"`

	// Native marks a constraint that a Nomad server adds by itself.
	Native bool `json:",omitempty"`
}

// Implicit reports whether admission added the constraint.
func (c Constraint) Implicit() bool { return strings.HasPrefix(c.Name, ImplicitPrefix) }

// Binds reports whether the constraint applies to the named group.
func (c Constraint) Binds(group string) bool { return c.Group == "" || c.Group == group }

// Expression returns the condition as Nomad prints it.
func (c Constraint) Expression() string {
	return strings.TrimSpace(c.LTarget + " " + c.Operand + " " + c.RTarget)
}

// String returns the constraint's name or, if it has none, its expression.
func (c Constraint) String() string {
	if c.Name != "" {
		return c.Name
	}
	return c.Expression()
}

// Sources lists the targets that may hold the constraint's left side. The
// first that a node has counts. An implicit constraint on a capability,
// ${attr.taskdriver.<driver>.<capability>}, has several: the capability, then
// the whole driver's version, each as an attribute or as meta, and then the
// fingerprint. Any other constraint has only its LTarget.
func (c Constraint) Sources() []string {
	key, isCapability := strings.CutPrefix(c.LTarget, "${attr.taskdriver.")
	if !isCapability || !c.Implicit() {
		return []string{c.LTarget}
	}
	sources := []string{c.LTarget, "${meta.taskdriver." + key}
	if driver, capability, _ := strings.Cut(key, "."); capability != "version}" {
		whole := "taskdriver." + driver + ".version}"
		sources = append(sources, "${attr."+whole, "${meta."+whole)
	}
	if c.Fingerprint != "" {
		sources = append(sources, c.Fingerprint)
	}
	return sources
}
