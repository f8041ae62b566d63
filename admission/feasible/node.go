package feasible

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Node is what the index knows of a node besides its attributes.
type Node struct {
	ID       string
	Name     string
	Capacity Capacity
}

// Unlimited is the capacity of a node in a dimension that it does not state.
const Unlimited = 1 << 40

// Capacity is what an idle node can hold, after its own reservations.
type Capacity struct {
	CPU      int64 // MHz
	MemoryMB int64
	DiskMB   int64
	Cores    int64
	Slots    int64 // allocations

	// MaxAllocs is the part of Slots that Nomad knows of: node_max_allocs.
	MaxAllocs int64

	CoreMHz int64 // the CPU that goes with one reserved core

	DynamicPorts  PortRange
	ReservedPorts []PortRange // kept from allocations

	networks []hostNetwork
}

// PortRange is the ports from First to Last, both included.
type PortRange struct{ First, Last int }

// portRanges reads a list such as "22,8000-8080".
func portRanges(list string) (ranges []PortRange) {
	for part := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, err := strconv.Atoi(strings.TrimSpace(from))
		if err == nil {
			last, _ := strconv.Atoi(strings.TrimSpace(to))
			ranges = append(ranges, PortRange{first, max(first, last)})
		}
	}
	return ranges
}

func capacityOf(node *spec.Node) Capacity {
	has, kept := spec.Value(node.NodeResources), spec.Value(node.ReservedResources)
	left := func(total int64, reserved uint64) int64 {
		if total <= 0 {
			return Unlimited
		}
		return min(total-int64(min(reserved, uint64(total))), Unlimited)
	}
	c := Capacity{
		CPU:           left(has.Cpu.CpuShares, kept.Cpu.CpuShares),
		MemoryMB:      left(has.Memory.MemoryMB, kept.Memory.MemoryMB),
		DiskMB:        left(has.Disk.DiskMB, kept.Disk.DiskMB),
		Cores:         left(int64(cmp.Or(len(has.Cpu.ReservableCpuCores), int(has.Cpu.TotalCpuCores))), 0),
		MaxAllocs:     left(int64(node.NodeMaxAllocs), 0),
		ReservedPorts: portRanges(kept.Networks.ReservedHostPorts),
		DynamicPorts:  PortRange{20000, 32000},
		networks:      hostNetworksOf(node),
	}
	c.Slots = c.MaxAllocs
	if first, last := has.MinDynamicPort, has.MaxDynamicPort; 0 < first && first <= last && last <= math.MaxUint16 {
		c.DynamicPorts = PortRange{first, last}
	}
	if cores := int64(has.Cpu.TotalCpuCores); cores > 0 && c.CPU != Unlimited {
		c.CoreMHz = coreMHz(node, c.CPU/cores)
	}
	if slots, err := strconv.ParseInt(node.Meta[spec.MetaSlots], 10, 64); err == nil && slots >= 0 {
		c.Slots = min(c.Slots, slots)
	}
	return c
}

// coreMHz returns the least that a reserved core is charged. That is an even share
// of the node's CPU, but a client from 1.7 on charges the core's own speed, which
// is less on a slow core or where cpu_total_compute overstates the machine.
func coreMHz(node *spec.Node, share int64) int64 {
	if _, bySpeed := node.Attributes["cpu.usablecompute"]; !bySpeed {
		return share
	}
	speed, _ := strconv.ParseInt(cmp.Or(node.Attributes["cpu.frequency.efficiency"], node.Attributes["cpu.frequency"]), 10, 64)
	return min(share, max(speed, 0))
}

// The columns that standing checks read. Their names do not look like targets,
// so no constraint can reach them.
const (
	statusFact       = "status"
	devicesFact      = "devices"
	driverFact       = "driver "
	networkModeFact  = "network mode "
	hostNetworksFact = "host networks"
	hostVolumeFact   = "host volume "
	dynamicFact      = "dynamic host volume "
	volumeSeriesFact = "host volumes " // name[0], name[1] and so on
)

// The values in those columns.
const (
	ready              = nomad.NodeStatusReady
	healthy            = "healthy"
	present            = "present"
	readOnly           = "read-only"
	readWrite          = "read-write"
	defaultHostNetwork = "default"
)

// The targets that name a node's own fields.
const (
	targetDatacenter = "${node.datacenter}"
	targetPool       = "${node.pool}"
	targetClass      = "${node.class}"
	targetID         = "${node.unique.id}"
	targetName       = "${node.unique.name}"
)

type fact struct{ target, text string }

// factsOf flattens a node document into one value for each column.
func factsOf(node *spec.Node) []fact {
	facts := make([]fact, 0, len(node.Attributes)+len(node.Meta)+len(node.Drivers)+8)
	facts = append(facts,
		fact{targetID, cmp.Or(node.ID, node.Name)},
		fact{targetName, node.Name},
		fact{targetDatacenter, node.Datacenter},
		fact{targetClass, node.NodeClass},
		fact{targetPool, cmp.Or(node.NodePool, nomad.NodePoolDefault)},
		fact{statusFact, statusOf(node)},
	)
	for key, text := range node.Attributes {
		facts = append(facts, fact{"${attr." + key + "}", text})
	}
	for key, text := range node.Meta {
		facts = append(facts, fact{"${meta." + key + "}", text})
	}
	if devices := encodeDevices(spec.Value(node.NodeResources).Devices); devices != "" {
		facts = append(facts, fact{devicesFact, devices})
	}
	return appendVolumes(appendNetworks(appendDrivers(facts, node), node), node)
}

// Draining is the status of a ready node that is giving up its work.
const Draining = "draining"

func statusOf(node *spec.Node) string {
	switch {
	case node.Status != "" && node.Status != ready:
		return node.Status
	case node.Drain || node.DrainStrategy != nil:
		return Draining
	case node.SchedulingEligibility == nomad.NodeSchedulingIneligible:
		return nomad.NodeSchedulingIneligible
	}
	return ready
}

func appendDrivers(facts []fact, node *spec.Node) []fact {
	for name, info := range node.Drivers {
		state := healthy
		switch {
		case info == nil || !info.Detected:
			state = "not detected"
		case !info.Healthy:
			state = strings.TrimSuffix("unhealthy: "+info.HealthDescription, ": ")
		}
		facts = append(facts, fact{driverFact + name, state})
	}
	// A driver with no health report counts if its attribute says so.
	for key, text := range node.Attributes {
		name, ok := strings.CutPrefix(key, "driver.")
		if _, reported := node.Drivers[name]; !ok || reported || strings.Contains(name, ".") {
			continue
		}
		if enabled, _ := strconv.ParseBool(text); enabled {
			facts = append(facts, fact{driverFact + name, healthy})
		}
	}
	return facts
}

func appendNetworks(facts []fact, node *spec.Node) []fact {
	modes := map[string]bool{}
	for _, network := range spec.Value(node.NodeResources).Networks {
		if network != nil && !modes[network.Mode] {
			modes[network.Mode] = true
			facts = append(facts, fact{networkModeFact + network.Mode, present})
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(node.HostNetworks)), func(name string) bool {
		return name == defaultHostNetwork || addressesOf(node, name) == 0
	})
	return append(facts, fact{hostNetworksFact, strings.Join(append(names, defaultHostNetwork), ",")})
}

func appendVolumes(facts []fact, node *spec.Node) []fact {
	series, dynamic := map[string]string{}, map[string]bool{}
	for name, volume := range node.HostVolumes {
		access := readWrite
		if spec.Value(volume).ReadOnly {
			access = readOnly
		}
		facts = append(facts, fact{hostVolumeFact + name, access})
		if source, _, _ := strings.Cut(name, "["); spec.Value(volume).ID != "" && !dynamic[source] {
			dynamic[source] = true
			facts = append(facts, fact{dynamicFact + source, present})
		}
		if i := strings.LastIndexByte(name, '['); i > 0 && series[name[:i]] != readWrite {
			series[name[:i]] = access
		}
	}
	for name, access := range series {
		facts = append(facts, fact{volumeSeriesFact + name, access})
	}
	return facts
}
