package jobdiff

import (
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Constraints returns what changes between two lists of constraints, as the
// objects that Jobs would give for them.
func Constraints(from, to []spec.Constraint) []*nomad.ObjectDiff {
	return objects(compareChildren(ofConstraints(from), ofConstraints(to)))
}

func ofConstraints(constraints []spec.Constraint) []*block {
	blocks := make([]*block, len(constraints))
	for i, c := range constraints {
		b := &block{name: "Constraint", fields: map[string]string{}}
		b.set("Name", c.Name)
		b.set("LTarget", c.LTarget)
		b.set("Operand", c.Operand)
		b.set("RTarget", c.RTarget)
		blocks[i] = b
	}
	return blocks
}
