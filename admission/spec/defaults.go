package spec

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	nomad "github.com/hashicorp/nomad/api"
)

// WithDefaults returns a copy of the job in the form that a Nomad server
// stores: defaults filled in, inherited blocks handed down, and settings that
// Nomad ignores dropped. The tasks, ports and constraints that a server
// generates are not added, and its bookkeeping, such as Version, is left as it
// is. Applying it twice changes nothing more.
//
// No list or map of blocks in the job may hold nil.
func (j *Job) WithDefaults() *Job {
	job := j.Clone()
	job.Canonicalize() // the defaults that Nomad's clients share with its servers

	setIfZero(&job.Priority, 50)
	setIfZero(&job.Namespace, nomad.DefaultNamespace)
	setIfZero(&job.NodePool, nomad.NodePoolDefault)
	setIfNil(&job.DispatchIdempotencyToken)
	if len(job.Datacenters) == 0 {
		job.Datacenters = []string{"*"}
	}
	if p := job.ParameterizedJob; p != nil {
		p.Payload = cmp.Or(p.Payload, "optional")
	}

	// The groups now hold these policies. The job keeps only an update's pace.
	update := Value(job.Update)
	job.Reschedule, job.Migrate = nil, nil
	job.Update = &nomad.UpdateStrategy{
		Stagger: new(time.Duration(0)), MaxParallel: new(0), HealthCheck: new(""), Canary: new(0),
		MinHealthyTime: new(time.Duration(0)), HealthyDeadline: new(time.Duration(0)), ProgressDeadline: new(time.Duration(0)),
		AutoRevert: new(false), AutoPromote: new(false),
	}
	if Value(update.MaxParallel) > 0 {
		job.Update.Stagger, job.Update.MaxParallel = update.Stagger, update.MaxParallel
	}

	meta := sync.OnceValue(func() map[string]string { return metaVariables(job.Meta) })
	for _, g := range job.TaskGroups {
		job.groupDefaults(g)
		job.groupServiceDefaults(g, meta)
	}
	return job
}

func (j *Job) groupDefaults(g *nomad.TaskGroup) {
	//nolint:staticcheck // a server drops these deprecated fields
	g.MaxClientDisconnect, g.StopAfterClientDisconnect, g.PreventRescheduleOnLost = nil, nil, new(false)
	if d := g.Disconnect; d != nil {
		setIfNil(&d.LostAfter)
		setIfZero(&d.Reconcile, nomad.ReconcileOptionBestScore)
	}
	if g.Scaling != nil {
		g.Scaling.Target = j.scalingTarget(g)
	}
	maps.DeleteFunc(g.Volumes, func(_ string, v *nomad.VolumeRequest) bool { return v.Type != "host" && v.Type != "csi" })
	networkDefaults(g.Networks)
	for _, t := range g.Tasks {
		j.taskDefaults(g, t)
	}
}

func (j *Job) taskDefaults(g *nomad.TaskGroup, t *nomad.Task) {
	setIfZero(&t.KillTimeout, 5*time.Second)
	t.RestartPolicy = new(*t.RestartPolicy) // or it would be the group's own
	t.LogConfig.Enabled = nil
	t.VolumeMounts = namedMounts(t.VolumeMounts)
	resourceDefaults(t.Resources)
	identityDefaults(t)
	for _, s := range t.Services {
		s.Name = j.expandServiceName(s.Name, *g.Name, t.Name)
		s.TaskName = cmp.Or(s.TaskName, t.Name)
		for i := range s.Checks {
			s.Checks[i].TaskName = s.TaskName // whatever the check says
		}
		serviceDefaults(s)
	}
	for _, a := range t.Artifacts {
		if filepath.Separator != '/' && *a.GetterMode == "file" { // Canonicalize joins with this machine's separator
			*a.RelativeDest = filepath.ToSlash(*a.RelativeDest)
		}
	}
	for _, p := range t.ScalingPolicies {
		p.Canonicalize(0)
		p.Max = cmp.Or(p.Max, new(int64(-1)))
		p.Target = j.scalingTarget(g)
		p.Target["Task"] = t.Name
	}
	if p := t.CSIPluginConfig; p != nil {
		p.StagePublishBaseDir = filepath.ToSlash(p.StagePublishBaseDir)
	}
	if v := t.Vault; v != nil {
		*v.ChangeSignal = strings.ToUpper(*v.ChangeSignal)
		setIfZero(&v.ChangeMode, "restart")
	}
	if t.Schedule != nil && t.Schedule.Cron == nil {
		t.Schedule = nil
	}
}

func (j *Job) scalingTarget(g *nomad.TaskGroup) map[string]string {
	return map[string]string{"Namespace": *j.Namespace, "Job": *j.ID, "Group": *g.Name}
}

func namedMounts(mounts []*nomad.VolumeMount) []*nomad.VolumeMount {
	return slices.DeleteFunc(mounts, func(m *nomad.VolumeMount) bool { return m.Volume == nil })
}

func resourceDefaults(r *nomad.Resources) {
	setIfNil(&r.MemoryMaxMB)
	setIfNil(&r.SecretsMB)
	setIfNil(&r.IOPS)
	r.DiskMB = new(0) // disk is the group's
	networkDefaults(r.Networks)
}

func networkDefaults(networks []*nomad.NetworkResource) {
	for _, n := range networks {
		n.Device = "" // the scheduler picks it
		if n.Megabits() == 0 {
			n.MBits = nil
		}
		for _, ports := range [][]nomad.Port{n.ReservedPorts, n.DynamicPorts} {
			for i := range ports {
				ports[i].HostNetwork = cmp.Or(ports[i].HostNetwork, "default")
			}
		}
	}
}

// identityDefaults gives the task its default identity, which an unnamed one
// in the list replaces.
func identityDefaults(t *nomad.Task) {
	t.Identities = slices.DeleteFunc(t.Identities, func(id *nomad.WorkloadIdentity) bool {
		id.ChangeSignal = strings.ToUpper(id.ChangeSignal)
		isDefault := id.Name == "" || id.Name == "default"
		if isDefault {
			t.Identity = id
		}
		return isDefault
	})
	setIfNil(&t.Identity)
	id := t.Identity
	id.Name = cmp.Or(id.Name, "default")
	id.ChangeSignal = strings.ToUpper(id.ChangeSignal)
	if id.Name == "default" {
		id.Audience = []string{"nomadproject.io"}
	}
}

func setIfNil[T any](field **T) {
	if *field == nil {
		*field = new(T)
	}
}

func setIfZero[T comparable](field **T, value T) {
	var zero T
	if Value(*field) == zero {
		*field = new(value)
	}
}
