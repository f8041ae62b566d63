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
// operator, a target that no node can have, or a malformed right side.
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
	if err := errors.Join(validateTarget(c.LTarget), validateTarget(c.RTarget)); err != nil {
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

// ValidateNode reports meta to which Tacit gives a meaning and which it cannot
// read. An index treats such a key as unset.
func ValidateNode(node *spec.Node) error {
	var errs []error
	if text, set := node.Meta[spec.MetaSlots]; set {
		if slots, err := strconv.ParseInt(text, 10, 64); err != nil || slots < 0 {
			errs = append(errs, fmt.Errorf("meta %s is %q: use a whole number from 0 up", spec.MetaSlots, text))
		}
	}
	if text, set := node.Meta[spec.MetaOneHostOnly]; set && text != "true" && text != "false" {
		errs = append(errs, fmt.Errorf(`meta %s is %q: use "true" or "false"`, spec.MetaOneHostOnly, text))
	}
	return errors.Join(errs...)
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
	case strings.HasPrefix(text, "${attr."), strings.HasPrefix(text, "${meta."):
		return nil
	case strings.HasPrefix(text, "${node."):
		return fmt.Errorf("no node has %s: a node's fields are %s", text, strings.Join(fields, ", "))
	}
	return fmt.Errorf("no node has %s: did you mean ${attr.%[2]s or ${meta.%[2]s?", text, text[len("${"):])
}
