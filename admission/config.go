package admission

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tacit/tacit/admission/capability"
)

// Config is the operator's say in admission. Its zero value is the default.
type Config struct {
	// Catalogue is what is known of drivers and features. Nil means the built-in one.
	Catalogue *capability.Catalogue

	// Profiles are what a job's runner block may name.
	Profiles map[string]Profile

	// RefuseUnplaceable turns the warning that a group fits no node into an error.
	RefuseUnplaceable bool

	// WarnUnknownOptions turns the error for an unknown driver option into a warning.
	WarnUnknownOptions bool
}

// Profile is a named target that the operator defines for jobs to use.
type Profile struct {
	TargetLabels map[string]string `hcl:"target_labels,optional"`
	Classes      []string          `hcl:"classes,optional"`

	// Default applies the profile to groups that name no profile and no labels.
	Default bool `hcl:"default,optional"`
}

// Validate reports labels and classes that no node could ever match.
func (p Profile) Validate() error {
	var t targets
	t.addLabels(p.TargetLabels, "the profile")
	t.addClasses(p.Classes, "the profile")
	var errs []error
	for _, d := range t.diags {
		errs = append(errs, errors.New(d.Detail))
	}
	return errors.Join(errs...)
}

// Validate reports faulty profiles, and more than one default profile.
func (c Config) Validate() error {
	var (
		errs     []error
		defaults []string
	)
	for _, name := range slices.Sorted(maps.Keys(c.Profiles)) {
		if err := c.Profiles[name].Validate(); err != nil {
			errs = append(errs, fmt.Errorf("profile %q: %w", name, err))
		}
		if c.Profiles[name].Default {
			defaults = append(defaults, name)
		}
	}
	if len(defaults) > 1 {
		errs = append(errs, fmt.Errorf("profiles %q are all marked default; mark at most one", defaults))
	}
	return errors.Join(errs...)
}

func (c Config) catalogue() *capability.Catalogue {
	if c.Catalogue != nil {
		return c.Catalogue
	}
	return capability.Builtin()
}
