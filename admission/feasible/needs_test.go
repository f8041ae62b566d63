package feasible

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

func TestStandingChecks(t *testing.T) {
	type (
		onNode = func(*spec.Node)
		onJob  = func(*spec.Job)
	)
	driver := func(info nomad.DriverInfo) onNode {
		return func(n *spec.Node) { n.Drivers = map[string]*nomad.DriverInfo{"raw_exec": &info} }
	}
	network := func(r nomad.NetworkResource) onJob {
		return func(j *spec.Job) { j.TaskGroups[0].Networks = []*nomad.NetworkResource{&r} }
	}
	offers := func(name string, readOnly bool) onNode {
		return func(n *spec.Node) { n.HostVolumes = map[string]*nomad.HostVolumeInfo{name: {ReadOnly: readOnly}} }
	}
	volume := func(v nomad.VolumeRequest) onJob {
		return func(j *spec.Job) { j.TaskGroups[0].Volumes = map[string]*nomad.VolumeRequest{"v": &v} }
	}
	gpus := func(n *spec.Node) {
		n.NodeResources.Devices = []*nomad.NodeDeviceResource{{
			Vendor: "nvidia", Type: "gpu", Name: "T4", Instances: []*nomad.NodeDevice{{ID: "a", Healthy: true}, {ID: "b", Healthy: true}, {ID: "c"}},
			Attributes: map[string]*nomad.Attribute{"memory": {IntVal: new(int64(15360)), Unit: "MiB"}},
		}}
	}
	device := func(name string, count uint64, constraints ...*nomad.Constraint) onJob {
		return func(j *spec.Job) {
			j.TaskGroups[0].Tasks[0].Resources.Devices = []*nomad.RequestedDevice{{Name: name, Count: &count, Constraints: constraints}}
		}
	}
	memory := func(amount string) *nomad.Constraint {
		return nomad.NewConstraint("${device.attr.memory}", ">=", amount)
	}
	public := network(nomad.NetworkResource{DynamicPorts: []nomad.Port{{HostNetwork: "public"}}})

	for _, c := range []struct {
		node onNode
		job  onJob
		want string // name|want|have
	}{
		{func(n *spec.Node) { *n = spec.Node{Name: "n", Attributes: n.Attributes} }, nil, ""},
		{func(n *spec.Node) { n.Status = "down" }, nil, "node status|ready|down"},
		{func(n *spec.Node) { n.DrainStrategy = &nomad.DrainStrategy{} }, nil, "node status|ready|draining"},
		{func(n *spec.Node) { n.SchedulingEligibility = "ineligible" }, nil, "node status|ready|ineligible"},
		{nil, func(j *spec.Job) { j.Datacenters = []string{"eu", "d*1"} }, ""},
		{nil, func(j *spec.Job) { j.Datacenters = []string{"eu", "dc1*1"} }, "datacenter|eu or dc1*1|dc1"},
		{func(n *spec.Node) { n.NodePool = "gpu" }, nil, "node pool|default|gpu"},
		{func(n *spec.Node) { n.NodePool = "gpu" }, func(j *spec.Job) { j.NodePool = new("all") }, ""},
		{func(n *spec.Node) { n.Meta[spec.MetaNamespaces] = "a, default" }, nil, ""},
		{func(n *spec.Node) { n.Meta[spec.MetaNamespaces] = "a,b" }, nil, "namespace|default|a,b"},
		{func(n *spec.Node) { n.Attributes = nil }, nil, "driver raw_exec|healthy|"},
		{driver(nomad.DriverInfo{}), nil, "driver raw_exec|healthy|not detected"},
		{driver(nomad.DriverInfo{Detected: true, HealthDescription: "no daemon"}), nil, "driver raw_exec|healthy|unhealthy: no daemon"},
		{nil, network(nomad.NetworkResource{Mode: "bridge"}), "network mode bridge|present|"},
		{func(n *spec.Node) {
			n.NodeResources.Networks = []*nomad.NetworkResource{{Mode: "cni/a"}, nil, {Mode: "cni/a"}}
		}, network(nomad.NetworkResource{Mode: "cni/a"}), ""},
		{nil, public, "host network public|public|default"},
		{func(n *spec.Node) { n.HostNetworks = map[string]*nomad.HostNetworkInfo{"public": {}} }, public, ""},
		{nil, volume(nomad.VolumeRequest{Source: "data", ReadOnly: true}), "host volume data|present|"},
		{offers("data", true), volume(nomad.VolumeRequest{Source: "data"}), "host volume data|read-write|read-only"},
		{offers("data", true), volume(nomad.VolumeRequest{Source: "data", ReadOnly: true}), ""},
		{offers("data[3]", false), volume(nomad.VolumeRequest{Source: "data", PerAlloc: true}), ""},
		{offers("data", false), volume(nomad.VolumeRequest{Source: "data", PerAlloc: true}), "host volume data[*]|read-write|"},
		{gpus, device("gpu", 2, memory("15 GiB")), ""},
		{gpus, device("nvidia/gpu/T4", 1, nomad.NewConstraint("${device.ids}", "set_contains", "b")), ""},
		{gpus, device("nvidia/gpu", 3), "device nvidia/gpu|3 healthy|2 healthy nvidia/gpu/T4"},
		{gpus, device("gpu", 1, memory("16.2GB")), "device gpu|1 healthy, ${device.attr.memory} >= 16.2GB|2 healthy nvidia/gpu/T4"},
		{gpus, device("gpu", 1, memory("1 W")), "device gpu|1 healthy, ${device.attr.memory} >= 1 W|2 healthy nvidia/gpu/T4"},
		{nil, device("fpga", 1), "device fpga|1 healthy|"},
	} {
		node, job := plainNode("n"), plainJob()
		if c.node != nil {
			c.node(node)
		}
		if c.job != nil {
			c.job(job)
		}
		var got []string
		for _, f := range NewIndex(node).Verdict(needsOf(job), "n").Failed {
			got = append(got, fmt.Sprintf("%s|%s|%s", f.Name, f.Want, f.Have))
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("failures are %q, want %q", got, c.want)
		}
	}
}

func TestCSIIsListedAsNotChecked(t *testing.T) {
	job := plainJob()
	job.TaskGroups[0].Volumes = map[string]*nomad.VolumeRequest{"v": {Type: "csi", Source: "db"}}
	if got := NewIndex(plainNode("n")).Explain(needsOf(job), false); got.Feasible != 1 || !slices.Equal(got.NotChecked, []string{`CSI volume "db"`}) {
		t.Errorf("got %+v", got)
	}
}

func TestUnreadableNodeMetaIsReported(t *testing.T) {
	for pair, valid := range map[string]bool{
		"slots=4": true, "slots=0": true, "slots=four": false, "slots=-1": false, "one_host_only=false": true, "one_host_only=1": false,
	} {
		if err := ValidateNode(plainNode("n", "meta.tacit."+pair)); (err == nil) != valid {
			t.Errorf("%s: got %v", pair, err)
		}
	}
}

func TestConstraintsTimesGroupsAreBounded(t *testing.T) {
	for _, c := range []struct {
		constraints, groups, count int
		want                       string
	}{
		{40, 5000, 10, ""}, {41, 5000, 1, "groups"}, {41, 1, 50_000, "allocations"},
	} {
		job := plainJob(slices.Repeat([]*nomad.Constraint{{Operand: "distinct_hosts"}}, c.constraints-1)...)
		job.TaskGroups[0].Count = &c.count
		job.TaskGroups = slices.Repeat(job.TaskGroups, c.groups)
		if err := CheckSize(job, []spec.Constraint{workDir}).Err(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
