package embedded

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/pipeline"
)

// maxIDLength keeps an id well inside what the data file takes as a key.
const maxIDLength = 4096

// Target returns what the embedded server makes of a job, but for its pools.
func Target() pipeline.Target { return targetWith("") }

// targetWith is Target for a request that may name a region, with further hooks.
func targetWith(region string, hooks ...admission.Hook) pipeline.Target {
	return pipeline.Target{OnAgents: true, Hooks: func(written *spec.Job) []admission.Hook {
		return append([]admission.Hook{limits(written, region)}, hooks...)
	}}
}

// limits is the hook that names what this back end will not do with a job. It
// reads the job as written, since Nomad's defaults give every service an update
// block that its author never asked for.
func limits(written *spec.Job, region string) admission.Hook {
	return admission.Hook{Name: "embedded", Run: func(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
		var found omissions
		found.checkKeys(job)
		found.checkJob(written)
		found.checkUpdates(written)
		found.checkRegion(cmp.Or(region, spec.Value(written.Region)))
		for g := range written.Groups() {
			found.checkGroup(g)
		}
		return nil, spec.Diagnostics(found)
	}}
}

type omissions spec.Diagnostics

func (o *omissions) add(path spec.Path, summary, consequence string) {
	*o = append(*o, spec.Diagnostic{
		Severity: spec.Warning, Code: "embedded-ignores", Path: path, Summary: summary,
		Detail: consequence + " To have that, run Tacit as a gateway to Nomad: tacit server -nomad ADDR.",
	})
}

func (o *omissions) checkKeys(job *spec.Job) {
	if id := *job.ID; len(id) > maxIDLength || strings.ContainsRune(id, 0) {
		o.refuse("job-id-unstorable", "ID", "Job id cannot be stored", fmt.Sprintf("Use at most %d bytes, and no null character.", maxIDLength))
	} else if !api.Addressable(id) {
		o.refuse("job-id-like-route", "ID", "Job id ends like a route",
			fmt.Sprintf("/v1/job/%s is a route of another job, so this one could not be read or stopped. Give its id another ending.", id))
	}
	if namespace := *job.Namespace; len(namespace) > maxIDLength || strings.ContainsAny(namespace, "*/,\x00") {
		o.refuse("namespace-unstorable", "Namespace", "Namespace cannot hold a job", fmt.Sprintf(`Name one namespace, without "*", "/" or ",", in place of %q.`, namespace))
	}
}

func (o *omissions) refuse(code string, path spec.Path, summary, remedy string) {
	*o = append(*o, spec.Diagnostic{Severity: spec.Error, Code: code, Path: path, Summary: summary, Detail: remedy})
}

func (o *omissions) checkJob(job *spec.Job) {
	if job.Periodic != nil {
		o.add("Periodic", "The periodic block launches nothing",
			"The embedded server stores a periodic job, but does not launch it on its schedule.")
	}
	if job.ParameterizedJob != nil {
		o.add("ParameterizedJob", "The parameterized block launches nothing",
			"The embedded server stores a parameterized job, but does not dispatch it.")
	}
	if job.Multiregion != nil {
		o.add("Multiregion", "The multiregion block has no effect",
			"The embedded server places the job on its own nodes, and does not copy it to other regions.")
	}
}

func (o *omissions) checkRegion(region string) {
	if region != "" && region != nomad.GlobalRegion {
		o.add("Region", "The region has no effect",
			fmt.Sprintf("The embedded server places the job on its own nodes, and does not forward it to the region %q.", region))
	}
}

func (o *omissions) checkGroup(g spec.Group) {
	if g.Scaling != nil && len(g.Scaling.Policy) > 0 {
		o.add(g.Path.Field("Scaling"), "The scaling policy has no effect",
			"The embedded server stores it, but does not offer it to an autoscaler.")
	}
	if g.Disconnect != nil {
		o.add(g.Path.Field("Disconnect"), "The disconnect block has no effect",
			"The embedded server replaces work as soon as its node is down, and does not wait for the node to return.")
	}
	if disk := spec.Value(g.EphemeralDisk); spec.Value(disk.Sticky) || spec.Value(disk.Migrate) {
		o.add(g.Path.Field("EphemeralDisk"), "The ephemeral_disk is not carried over",
			"The embedded server does not keep or migrate an allocation's data for its replacement.")
	}
}

// checkUpdates passes over what the defaults put in a job that was read back: the
// pace that the job copies from its groups, and a group's whole block.
func (o *omissions) checkUpdates(job *spec.Job) {
	var unwritten *nomad.UpdateStrategy
	if spec.Value(job.SubmitTime) == 0 {
		o.checkUpdate("Update", job.Update)
	} else {
		bare := &spec.Job{Job: nomad.Job{ID: job.ID, Type: job.Type, TaskGroups: []*nomad.TaskGroup{{Name: new("")}}}}
		unwritten = bare.WithDefaults().TaskGroups[0].Update
	}
	for g := range job.Groups() {
		if !reflect.DeepEqual(g.Update, unwritten) {
			o.checkUpdate(g.Path.Field("Update"), g.Update)
		}
	}
}

func (o *omissions) checkUpdate(path spec.Path, update *nomad.UpdateStrategy) {
	if update == nil || update.MaxParallel != nil && *update.MaxParallel == 0 {
		return // max_parallel = 0 asks for what happens anyway
	}
	o.add(path, "The update block starts no rolling update",
		"The embedded server replaces changed allocations all at once, and does not roll, check health or revert.")
	if spec.Value(update.Canary) > 0 {
		o.add(path.Field("Canary"), "No canary is placed",
			"The embedded server does not run canaries, or wait for their promotion.")
	}
}

// checkShutdownDelay refuses a request to skip the shutdown_delay of the
// allocations that it stops, if an agent would wait for one.
func (s *Server) checkShutdownDelay(r *http.Request, stopped func(*store.Tx) []*store.Allocation) error {
	if skip, err := flag(r, "no_shutdown_delay"); err != nil || !skip {
		return err
	}
	return s.view(r, func(tx *store.Tx) error {
		as := newAssembler(tx)
		for _, a := range stopped(tx) {
			if group, ok := as.job(a).spec.Group(a.Group); ok && a.HandedOver && a.Live() && delaysShutdown(group) {
				return api.Errorf(http.StatusBadRequest,
					"nothing was stopped: agents cannot skip the shutdown_delay of group %q; stop it without -no-shutdown-delay", a.Group)
			}
		}
		return nil
	})
}

func delaysShutdown(g spec.Group) bool {
	for task := range g.WrittenTasks() {
		if task.ShutdownDelay > 0 {
			return true
		}
	}
	return spec.Value(g.ShutdownDelay) > 0
}
