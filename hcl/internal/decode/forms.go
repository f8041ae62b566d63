package decode

import (
	"reflect"
	"slices"
	"strings"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// A form is a block as it is written, where that differs from the struct that
// it ends up in. It embeds that struct first and adds the other spellings.
type form interface {
	// finish folds the additions into the embedded struct.
	finish(d *decoder, at *Origin)
}

// writtenForm returns the form of t or, if it needs none, t itself.
func writtenForm(t reflect.Type) reflect.Type {
	switch t {
	case reflect.TypeFor[nomad.Job]():
		return reflect.TypeFor[jobForm]()
	case reflect.TypeFor[nomad.TaskGroup]():
		return reflect.TypeFor[groupForm]()
	case reflect.TypeFor[nomad.Task]():
		return reflect.TypeFor[taskForm]()
	case reflect.TypeFor[nomad.Constraint]():
		return reflect.TypeFor[constraintForm]()
	case reflect.TypeFor[nomad.Affinity]():
		return reflect.TypeFor[affinityForm]()
	case reflect.TypeFor[nomad.Template]():
		return reflect.TypeFor[templateForm]()
	case reflect.TypeFor[nomad.Vault]():
		return reflect.TypeFor[vaultForm]()
	}
	return t
}

// assignable reports whether a map block of t may also be written as name = {...}.
func assignable(t reflect.Type, name string) bool {
	switch t {
	case reflect.TypeFor[nomad.Job](), reflect.TypeFor[nomad.TaskGroup](), reflect.TypeFor[nomad.Task]():
		return name == "meta" || name == "env"
	}
	return false
}

type jobForm struct {
	nomad.Job
	Label    string          `hcl:",label"`
	Tasks    []*nomad.Task   `hcl:"task,block"`
	Vault    *nomad.Vault    `hcl:"vault,block"`
	Secrets  []*nomad.Secret `hcl:"secret,block"`
	Runner   *spec.Runner    `hcl:"runner,block"`
	Parallel *spec.Parallel  `hcl:"parallel,block"`
}

func (j *jobForm) finish(d *decoder, at *Origin) {
	setDefault(&j.ID, j.Label)
	setDefault(&j.Name, j.Label)
	if j.Periodic != nil && (j.Periodic.Spec != nil || j.Periodic.Specs != nil) {
		j.Periodic.SpecType = new(nomad.PeriodicSpecCron)
	}
	j.groupLoneTasks(at)
	for i, g := range j.TaskGroups {
		d.handDown(at, j.Vault, j.Secrets, g, at.child("TaskGroups", i))
	}
	sugar(d, &j.Meta, spec.MetaRunner, j.Runner, at, "Runner")
	sugar(d, &j.Meta, spec.MetaParallel, j.Parallel, at, "Parallel")
}

// groupLoneTasks gives each task written directly in the job a group of its
// name, ahead of the written groups.
func (j *jobForm) groupLoneTasks(at *Origin) {
	if len(j.Tasks) == 0 {
		return
	}
	var groups []*nomad.TaskGroup
	var origins []*Origin
	for i, t := range j.Tasks {
		task := at.child("Tasks", i)
		groups = append(groups, &nomad.TaskGroup{Name: new(t.Name), Tasks: []*nomad.Task{t}})
		origins = append(origins, &Origin{block: task.block, children: []children{{"Tasks", []*Origin{task}}}})
	}
	j.TaskGroups = append(groups, j.TaskGroups...)
	at.set("TaskGroups", append(origins, at.list("TaskGroups")...))
}

type groupForm struct {
	nomad.TaskGroup
	Vault   *nomad.Vault    `hcl:"vault,block"`
	Secrets []*nomad.Secret `hcl:"secret,block"`
	Runner  *spec.Runner    `hcl:"runner,block"`
}

func (g *groupForm) finish(d *decoder, at *Origin) {
	if g.Scaling != nil {
		d.finishGroupScaling(g.Scaling, at.child("Scaling", 0))
	}
	sortPorts(g.Networks, at)
	d.handDown(at, g.Vault, g.Secrets, &g.TaskGroup, at)
	sugar(d, &g.Meta, spec.MetaRunner, g.Runner, at, "Runner")
}

func (d *decoder) finishGroupScaling(policy *nomad.ScalingPolicy, at *Origin) {
	d.setScalingType(policy, nomad.ScalingPolicyTypeHorizontal, at)
	if _, written := at.block.Body.Attributes["max"]; !written {
		d.fail(at.block.DefRange(), problem.MissingArgument, "Missing required argument", `A group's scaling block needs "max".`)
	}
}

func (d *decoder) setScalingType(policy *nomad.ScalingPolicy, only string, at *Origin) {
	if policy.Type != "" && policy.Type != only {
		d.fail(at.attribute("type"), problem.InvalidValue, "Invalid scaling type", "This block's type can only be %q. Remove it.", only)
	}
	policy.Type = only
}

// handDown gives a group's tasks the vault and secret blocks written around
// them. The nearest vault block wins whole; secrets add up.
func (d *decoder) handDown(from *Origin, vault *nomad.Vault, secrets []*nomad.Secret, g *nomad.TaskGroup, group *Origin) {
	if vault == nil && secrets == nil {
		return
	}
	for i, t := range g.Tasks {
		task := group.child("Tasks", i)
		if t.Vault == nil && vault != nil && d.affordCopies(from.list("Vault")) {
			t.Vault = new(*vault)
			task.set("Vault", from.list("Vault"))
		}
		if secrets != nil && d.affordCopies(from.list("Secrets")) {
			for _, secret := range secrets {
				t.Secrets = append(t.Secrets, new(*secret))
			}
			task.set("Secrets", append(task.list("Secrets"), from.list("Secrets")...))
		}
	}
}

type taskForm struct {
	nomad.Task
	Scaling []*taskScaling `hcl:"scaling,block"`
}

type taskScaling struct {
	nomad.ScalingPolicy
	Resource string `hcl:"resource,label"`
}

func (t *taskForm) finish(d *decoder, at *Origin) {
	t.finishScaling(d, at)
	if t.Resources != nil {
		sortPorts(t.Resources.Networks, at.child("Resources", 0))
	}
	isDefault := func(identity *nomad.WorkloadIdentity) bool { return identity.Name == "" || identity.Name == "default" }
	if i := slices.IndexFunc(t.Identities, isDefault); i >= 0 {
		t.Identity = t.Identities[i]
		t.Identities = slices.Delete(t.Identities, i, i+1)
		at.add("Identity", at.child("Identities", i))
		at.set("Identities", slices.Delete(at.list("Identities"), i, i+1))
	}
}

func (t *taskForm) finishScaling(d *decoder, at *Origin) {
	seen := map[string]bool{}
	for i, scaling := range t.Scaling {
		header := at.child("Scaling", i).block.DefRange()
		resource := strings.ToLower(scaling.Resource)
		switch {
		case resource != "cpu" && resource != "mem":
			d.fail(header, problem.InvalidLabel, "Invalid scaling label", `A task's scaling block is labelled "cpu" or "mem", not %q.`, scaling.Resource)
		case seen[resource]:
			d.fail(header, problem.Repeated, "Duplicate scaling block", "The task already has a scaling block for %q.", resource)
		}
		seen[resource] = true
		d.setScalingType(&scaling.ScalingPolicy, "vertical_"+resource, at.child("Scaling", i))
		t.ScalingPolicies = append(t.ScalingPolicies, &scaling.ScalingPolicy)
	}
	if len(t.Scaling) > 0 {
		at.set("ScalingPolicies", at.list("Scaling"))
	}
}

// sortPorts files each port of the owner's networks as reserved or dynamic.
func sortPorts(networks []*nomad.NetworkResource, owner *Origin) {
	for i, n := range networks {
		sortNetworkPorts(n, owner.child("Networks", i))
	}
}

func sortNetworkPorts(n *nomad.NetworkResource, at *Origin) {
	ports, origins := n.DynamicPorts, at.list("DynamicPorts")
	n.DynamicPorts = nil
	at.set("DynamicPorts", nil)
	for i, port := range ports {
		if port.Value > 0 {
			n.ReservedPorts = append(n.ReservedPorts, port)
			at.add("ReservedPorts", origins[i])
		} else {
			n.DynamicPorts = append(n.DynamicPorts, port)
			at.add("DynamicPorts", origins[i])
		}
	}
}

type templateForm struct{ nomad.Template }

func (t *templateForm) finish(*decoder, *Origin) {
	setDefault(&t.ChangeMode, "restart")
	setDefault(&t.Perms, "0644")
	setDefault(&t.Splay, 5*time.Second)
	setDefault(&t.ErrMissingKey, false)
	if script := t.ChangeScript; script != nil {
		setDefault(&script.Timeout, 5*time.Second)
		setDefault(&script.FailOnError, false)
		if script.Args == nil {
			script.Args = []string{}
		}
	}
}

type vaultForm struct{ nomad.Vault }

func (v *vaultForm) finish(*decoder, *Origin) {
	setDefault(&v.Env, true)
	setDefault(&v.DisableFile, false)
	setDefault(&v.ChangeMode, "restart")
}

func setDefault[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
