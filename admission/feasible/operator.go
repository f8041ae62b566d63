package feasible

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-version"
	nomad "github.com/hashicorp/nomad/api"
)

// value is one side of a condition on one node.
type value struct {
	text string
	set  bool
}

// predicate judges a left side.
type predicate func(left value) bool

func never(value) bool { return false }

// An operator prepares a right side, once, for judging many left sides.
type operator func(right value) (predicate, error)

// prepare passes no node if the operator is unknown or the right side malformed.
func (op operator) prepare(right value) predicate {
	if op == nil {
		return never
	}
	p, _ := op(right)
	return p
}

// operators are those that a constraint may name.
var operators = map[string]operator{
	"=": equal, "==": equal, "is": equal,
	"!=": unequal, "not": unequal,
	"<": ordered("<"), "<=": ordered("<="), ">": ordered(">"), ">=": ordered(">="),

	nomad.ConstraintAttributeIsSet:    unary(func(left value) bool { return left.set }),
	nomad.ConstraintAttributeIsNotSet: unary(func(left value) bool { return !left.set }),
	nomad.ConstraintRegex:             binary(matchesRegexp),
	nomad.ConstraintVersion:           binary(matchesVersion),
	nomad.ConstraintSemver:            binary(matchesSemver),
	nomad.ConstraintSetContains:       binary(containsAll),
	nomad.ConstraintSetContainsAll:    binary(containsAll),
	nomad.ConstraintSetContainsAny:    binary(containsAny),

	// These two depend on other allocations, which is placement's concern. A
	// node without the property can be ruled out here, though.
	nomad.ConstraintDistinctHosts:    unary(func(value) bool { return true }),
	nomad.ConstraintDistinctProperty: unary(func(left value) bool { return left.set }),
}

func unary(p predicate) operator {
	return func(value) (predicate, error) { return p, nil }
}

// binary makes an operator that fails unless both sides are set.
func binary(prepare func(right string) (func(left string) bool, error)) operator {
	return func(right value) (predicate, error) {
		if !right.set {
			return never, nil
		}
		holds, err := prepare(right.text)
		if err != nil {
			return never, err
		}
		return func(left value) bool { return left.set && holds(left.text) }, nil
	}
}

func equal(right value) (predicate, error) {
	return func(left value) bool { return left.set && left == right }, nil
}

func unequal(right value) (predicate, error) {
	return func(left value) bool { return left.text != right.text }, nil
}

func ordered(operand string) operator {
	holds, _ := comparison(operand)
	return binary(func(right string) (func(string) bool, error) {
		return func(left string) bool {
			order, ok := compare(left, right)
			return ok && holds(order)
		}, nil
	})
}

// compare orders two numbers as numbers and anything else as text, which is why
// ">=" puts 1.11.3 below 1.9.2. NaN has no order.
func compare(left, right string) (order int, ok bool) {
	if l, err := strconv.ParseInt(left, 10, 64); err == nil {
		if r, err := strconv.ParseInt(right, 10, 64); err == nil {
			return cmp.Compare(l, r), true
		}
	}
	if l, err := strconv.ParseFloat(left, 64); err == nil {
		if r, err := strconv.ParseFloat(right, 64); err == nil {
			return cmp.Compare(l, r), l <= r || l > r
		}
	}
	return strings.Compare(left, right), true
}

func matchesRegexp(right string) (func(string) bool, error) {
	re, err := regexp.Compile(right)
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", right, err)
	}
	return re.MatchString, nil
}

func matchesSemver(right string) (func(string) bool, error) {
	r, err := parseRange(right)
	return r.contains, err
}

func matchesVersion(right string) (func(string) bool, error) {
	constraints, err := version.NewConstraint(right)
	if err != nil {
		return nil, fmt.Errorf(`%q is not a version constraint: write comparisons (=, !=, <, <=, >, >=, ~>) between commas, as in ">= 1.2, < 2.0"`, right)
	}
	return func(left string) bool {
		v, err := version.NewVersion(left)
		return err == nil && constraints.Check(v)
	}, nil
}

func containsAll(right string) (func(string) bool, error) {
	wanted := members(right)
	return func(left string) bool {
		have := members(left)
		return !slices.ContainsFunc(wanted, func(m string) bool { return !isMember(have, m) })
	}, nil
}

func containsAny(right string) (func(string) bool, error) {
	wanted := members(right)
	return func(left string) bool {
		return slices.ContainsFunc(members(left), func(m string) bool { return isMember(wanted, m) })
	}, nil
}

// unsetOrContains reads a set on the left as a restriction that is optional.
func unsetOrContains(right value) (predicate, error) {
	return func(left value) bool { return !left.set || isMember(members(left.text), right.text) }, nil
}

// members returns the sorted members of a comma-separated set.
func members(set string) []string {
	list := strings.Split(set, ",")
	for i, m := range list {
		list[i] = strings.TrimSpace(m)
	}
	slices.Sort(list)
	return list
}

func isMember(sorted []string, m string) bool {
	_, found := slices.BinarySearch(sorted, m)
	return found
}

// matchesGlobs takes patterns, a line each, in which * stands for any text.
func matchesGlobs(right string) (func(string) bool, error) {
	patterns := strings.Split(right, "\n")
	return func(left string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return glob(pattern, left) })
	}, nil
}

func glob(pattern, text string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, first)
	for ok {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
