package feasible

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Validate reports why no node could be judged by a constraint: an unknown
// operator, a left side that no node can have, or a malformed right side. It
// accepts exactly what a Nomad server does.
func Validate(c spec.Constraint) error {
	prepare, ok := operators[c.Operand]
	if !ok {
		return fmt.Errorf("unknown operator %q: use one of %s", c.Operand, strings.Join(slices.Sorted(maps.Keys(operators)), ", "))
	}
	if c.Operand == nomad.ConstraintDistinctHosts {
		return nil
	}
	if c.LTarget == "" {
		return errors.New("no attribute to test: name one, such as ${attr.kernel.name}")
	}
	if err := validateTarget(c.LTarget); err != nil {
		return err
	}
	switch c.Operand {
	case nomad.ConstraintAttributeIsSet, nomad.ConstraintAttributeIsNotSet:
		if c.RTarget != "" {
			return fmt.Errorf("operator %q takes no value: remove %q", c.Operand, c.RTarget)
		}
	case nomad.ConstraintDistinctProperty:
		if n, err := strconv.ParseUint(c.RTarget, 10, 64); c.RTarget != "" && (err != nil || n == 0) {
			return fmt.Errorf("%q is not a number of allocations: use a whole number from 1 up", c.RTarget)
		}
	case nomad.ConstraintVersion, nomad.ConstraintSemver, nomad.ConstraintRegex:
		if c.Operand != nomad.ConstraintRegex || !isTarget(c.RTarget) {
			_, err := prepare(value{c.RTarget, true})
			return err
		}
	default:
		if c.RTarget == "" {
			return fmt.Errorf("operator %q needs a value to compare with", c.Operand)
		}
	}
	return nil
}

// isTarget tells a reference to a node's value from literal text.
func isTarget(text string) bool { return strings.HasPrefix(text, "${") }

func validateTarget(text string) error {
	fields := []string{targetDatacenter, targetPool, targetClass, targetID, targetName}
	switch {
	case !isTarget(text), slices.Contains(fields, text):
		return nil
	case !strings.HasSuffix(text, "}"):
		return fmt.Errorf("the target %q must end with its closing brace", text)
	case strings.HasPrefix(text, "${attr."), strings.HasPrefix(text, "${meta."), strings.HasPrefix(text, "${device."):
		return nil
	case strings.HasPrefix(text, "${node."):
		return fmt.Errorf("no node has %s: a node's fields are %s", text, strings.Join(fields, ", "))
	}
	return fmt.Errorf("no node has %s: did you mean ${attr.%[2]s or ${meta.%[2]s?", text, text[len("${"):])
}
