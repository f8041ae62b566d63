package feasible

import (
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/capability/agent"
	"github.com/tacit/tacit/admission/spec"
)

// The targets that only an agent has, and only a pool's runner.
const (
	targetAgent  = "${attr." + spec.AttrAgent + "}"
	targetRunner = "${meta." + spec.MetaPool + "}"
)

// addAgentChecks adds the standing checks that keep a group off Tacit's own
// agents when it needs something that they lack. Other nodes pass them all.
func (n *Needs) addAgentChecks(job *spec.Job, g spec.Group) {
	add := func(c spec.Constraint, want string) {
		unset := condition{left: c.LTarget, operand: c.Operand, standing: true}
		n.needs = append(n.needs, need{constraint: c, name: c.Name, want: want, condition: unset})
	}
	for _, c := range agent.Lacks(job, g) {
		add(c, "a Nomad client")
	}
	if kind := spec.Value(job.Type); spec.Everywhere(kind) {
		add(spec.Constraint{
			Name: "pool-runner", Group: g.Name, LTarget: targetRunner, Operand: nomad.ConstraintAttributeIsNotSet,
			Reason: "a " + kind + " job would fill the one slot of every runner in a pool",
		}, "no pool's runner")
	}
}
