package feasible

import (
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"
)

// versionRange is a set of versions with the meaning of Nomad's semver operator: a
// list of comparisons that must all hold, in which a prerelease is simply the
// version below its release. So 1.10.0-dev is in ">= 1.9.0".
type versionRange struct{ bounds []bound }

type bound struct {
	holds   func(order int) bool
	version *version.Version
}

// comparisons are the ordering operators, each ahead of any that is its prefix.
var comparisons = []struct {
	operator string
	holds    func(order int) bool
}{
	{">=", func(order int) bool { return order >= 0 }},
	{"<=", func(order int) bool { return order <= 0 }},
	{"!=", func(order int) bool { return order != 0 }},
	{">", func(order int) bool { return order > 0 }},
	{"<", func(order int) bool { return order < 0 }},
	{"=", func(order int) bool { return order == 0 }},
	{"", func(order int) bool { return order == 0 }},
}

// comparison splits the operator from the start of text. None means equality.
func comparison(text string) (holds func(order int) bool, rest string) {
	for _, c := range comparisons {
		if rest, ok := strings.CutPrefix(text, c.operator); ok {
			return c.holds, rest
		}
	}
	panic("unreachable: the empty operator is a prefix of everything")
}

// parseRange reads a range such as ">= 1.6.0, != 1.7.7".
func parseRange(text string) (versionRange, error) {
	var r versionRange
	for part := range strings.SplitSeq(text, ",") {
		holds, rest := comparison(strings.TrimSpace(part))
		v, err := version.NewSemver(strings.TrimSpace(rest))
		if err != nil {
			return versionRange{}, fmt.Errorf(`%q is not a version range: write comparisons (=, !=, <, <=, >, >=) between commas, as in ">= 1.6.0, != 1.7.7"`, text)
		}
		r.bounds = append(r.bounds, bound{holds, v})
	}
	return r, nil
}

// contains reports whether text is a version within the range.
func (r versionRange) contains(text string) bool {
	v, err := version.NewVersion(text)
	if err != nil {
		return false
	}
	for _, b := range r.bounds {
		if !b.holds(v.Compare(b.version)) {
			return false
		}
	}
	return true
}
