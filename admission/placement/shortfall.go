package placement

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/bits-and-blooms/bitset"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// Shortfalls finds, by name, the groups of a job that have eligible nodes which
// could not hold them even if idle. It is given each group's needs, in order, and
// whether this package places the work or a Nomad server does.
//
// Where the answer depends on the arrangement, or on something that a node does
// not report, it assumes the best. So it may miss a shortfall, but invents none.
// Finished is false if the job was too large to look at all of it.
func Shortfalls(view feasible.View, job *spec.Job, needs []*feasible.Needs, ownPlacement bool) (_ map[string]*spec.Shortfall, finished bool) {
	s := survey{room: room{view: view, horizon: idle}, own: ownPlacement, steps: surveySteps}
	found, members := map[string]*spec.Shortfall{}, Members(job)
	runners := view.Passing(spec.Constraint{LTarget: "${meta." + spec.MetaPool + "}", Operand: nomad.ConstraintAttributeIsSet})
	var lasting []*load
	for sg := range job.Groups() {
		l := newLoad(view, job, sg, needs[0])
		if needs = needs[1:]; l.count <= 0 || l.eligible.None() {
			continue
		}
		// Batch work takes turns, a system job has no count, a pool starts more
		// runners, and a parallel cluster is searched as a whole.
		together := !isBatch(job) && !isSystem(job) && l.eligible.IntersectionCardinality(runners) == 0 && !slices.Contains(members, sg.Name)
		if !together {
			l.count = 1
		}
		if short := s.shortfall(l); short != nil {
			found[sg.Name] = short
		} else if together {
			lasting = append(lasting, l)
		}
	}
	for _, loads := range rivals(lasting) {
		if short := s.jointShortfall(loads); short != nil {
			for _, name := range short.Groups {
				found[name] = short
			}
			break
		}
	}
	return found, s.steps >= 0
}

// load is a number of like allocations, and the nodes that they may use.
type load struct {
	group
	count int64
}

func newLoad(view feasible.View, job *spec.Job, sg spec.Group, needs *feasible.Needs) *load {
	l := &load{group: group{Group: sg, eligible: view.Feasible(needs), demand: demandOf(job, sg)}, count: amount(sg.Count)}
	if l.count > 1 || len(job.TaskGroups) > 1 {
		tallies := map[string]*tally{}
		for c := range needs.Constraints() {
			l.addDistinct(c, tallies)
		}
	}
	return l
}

// survey counts what idle nodes hold.
type survey struct {
	room
	own   bool
	steps int // that are left
}

// surveySteps bounds a survey to a fraction of a second. A step is one look at a
// node, so that is 500 groups which fail on each of 10,000 nodes.
const surveySteps = 5_000_000

// steps returns the cost of one look at a node.
func (l *load) steps() int {
	return 1 + len(l.demand.ports)/4 + len(l.distinct) + 50*len(l.demand.devices)
}

// shortfall stops as soon as the count fits, so for most jobs it asks one node.
func (s *survey) shortfall(l *load) *spec.Shortfall {
	var (
		total    int64
		limiting = map[string]int{} // nodes, by what bounds each
		quotas   = l.quotas()
	)
	for pos := range l.eligible.EachSet() {
		if s.steps -= l.steps(); s.steps < 0 {
			return nil
		}
		n, limit := s.holds(l, pos)
		total += n
		fit := total
		for _, q := range quotas {
			value, _ := s.view.Lookup(pos, q.target)
			fit = min(fit, q.admit(value, n))
		}
		if fit >= l.count {
			return nil
		}
		limiting[limit]++
	}
	limits := slices.SortedFunc(maps.Keys(limiting), func(a, b string) int { return cmp.Or(limiting[b]-limiting[a], cmp.Compare(a, b)) })
	short := &spec.Shortfall{Limit: limits[0], Count: int(l.count), Fit: int(total)}
	for _, q := range quotas {
		if q.admitted < int64(short.Fit) {
			short.Limit, short.Fit = q.operand+" "+q.target, int(q.admitted)
		}
	}
	if total == 0 {
		s.measure(short, l)
	}
	return short
}

// quota counts what a distinct_property constraint lets in.
type quota struct {
	distinct
	byValue  map[string]int64
	admitted int64
}

func (l *load) quotas() (quotas []*quota) {
	for _, d := range l.distinct {
		if d.operand == nomad.ConstraintDistinctProperty {
			quotas = append(quotas, &quota{distinct: d, byValue: map[string]int64{}})
		}
	}
	return quotas
}

// admit offers more places with a value, and returns how many are let in so far.
func (q *quota) admit(value string, places int64) int64 {
	places = min(places, int64(q.limit)-q.byValue[value])
	q.byValue[value] += places
	q.admitted += places
	return q.admitted
}

// holds returns how many of a load one node takes, and what keeps out the next.
func (s *survey) holds(l *load, pos uint) (n int64, limit string) {
	capacity, free := &s.view.Node(pos).Capacity, s.free(pos)
	size := l.demand.on(capacity)
	n = free.holds(size, l.count)
	limit = free.plus(size, -n).short(size)
	bound := func(places int64, name string) {
		if places < n {
			n, limit = places, name
		}
	}
	if s.own {
		bound(capacity.Slots, "slots")
	} else {
		bound(capacity.MaxAllocs, "node_max_allocs")
	}
	if slices.ContainsFunc(l.distinct, func(d distinct) bool { return d.operand == nomad.ConstraintDistinctHosts }) {
		bound(1, nomad.ConstraintDistinctHosts)
	}
	for _, p := range l.demand.ports {
		if places := s.portPlaces(p, pos); places < n {
			n, limit = places, "port "+strconv.Itoa(p.Value)
		}
	}
	if n > 0 && len(l.demand.devices) > 0 {
		bound(s.devicePlaces(l.demand.devices, pos))
	}
	return n, limit
}

// portPlaces returns how many allocations can have a port on a node. Nomad gives
// a static one out once for each of the node's addresses.
func (s *survey) portPlaces(p nomad.Port, pos uint) int64 {
	if !isExclusive(p) {
		return feasible.Unlimited
	}
	network, _ := s.view.Lookup(pos, p.HostNetwork)
	switch capacity := &s.view.Node(pos).Capacity; {
	case capacity.Reserves(network, p.Value):
		return 0
	case s.own:
		return 1
	default:
		return capacity.Addresses(network)
	}
}

// devicePlaces returns how often a node's devices cover the requests. Those that
// suit one request must also cover each other request that only they suit.
func (s *survey) devicePlaces(requests []*nomad.RequestedDevice, pos uint) (n int64, limit string) {
	const most = 16 // a part of the requests still gives a true bound, at a bounded cost
	requests = requests[:min(len(requests), most)]
	suited := make([][][]string, len(requests))
	for i, request := range requests {
		suited[i] = s.view.Devices(pos, request)
	}
	n = feasible.Unlimited
	for i, models := range suited {
		var have, wanted int64
		for _, instances := range models {
			have += int64(len(instances))
		}
		elsewhere := func(model []string) bool {
			return !slices.ContainsFunc(models, func(own []string) bool { return own[0] == model[0] })
		}
		for k, other := range suited {
			if !slices.ContainsFunc(other, elsewhere) {
				wanted += int64(min(cmp.Or(spec.Value(requests[k].Count), 1), 1<<31))
			}
		}
		if have/wanted < n {
			n, limit = have/wanted, "device "+requests[i].Name
		}
	}
	return n, limit
}

// measure gives the wanted and the largest size of a load that no node holds.
func (s *survey) measure(short *spec.Shortfall, l *load) {
	var largest, largestShort Resources // of all nodes, and of those that lack short.Limit first
	wanted := l.demand.Resources
	for pos := range l.eligible.EachSet() {
		free, size := s.free(pos), l.demand.on(&s.view.Node(pos).Capacity)
		if largest = largest.most(free); free.short(size) == short.Limit {
			largestShort, wanted = largestShort.most(free), size
		}
	}
	if name := largest.short(l.demand.Resources); name != "" {
		short.Limit, short.Wanted, short.Largest = name, l.demand.amount(name), largest.amount(name)
		return
	}
	short.Wanted, short.Largest = wanted.amount(short.Limit), largestShort.amount(short.Limit)
	short.Mixed = short.Wanted > 0 && short.Largest < largest.amount(short.Limit)
}

// rivals returns the sets of loads that compete: all of them, and those that
// want the same static port.
func rivals(loads []*load) [][]*load {
	if len(loads) < 2 {
		return nil
	}
	sets, byPort := [][]*load{loads}, map[exclusive]int{}
	for _, l := range loads {
		for _, p := range l.demand.ports {
			if !isExclusive(p) {
				continue
			}
			if byPort[portOf(p)] == 0 {
				byPort[portOf(p)], sets = len(sets), append(sets, nil)
			}
			sets[byPort[portOf(p)]] = append(sets[byPort[portOf(p)]], l)
		}
	}
	return slices.CompactFunc(slices.DeleteFunc(sets, func(set []*load) bool { return len(set) < 2 }), slices.Equal)
}

// jointShortfall is about groups that fit one by one and must run side by side.
func (s *survey) jointShortfall(loads []*load) *spec.Shortfall {
	// All of them are at least as hard to place as so many of their common part.
	first, common := loads[0], new(load)
	common.eligible, common.demand = new(bitset.BitSet), demand{Resources: first.demand.Resources, ports: slices.Clone(first.demand.ports)}
	common.distinct = slices.DeleteFunc(slices.Clone(first.distinct), func(d distinct) bool { return !d.jobWide })
	var names []string
	var wanted, have Resources
	for _, l := range loads {
		if s.steps -= len(l.demand.ports); s.steps < 0 {
			return nil
		}
		names, wanted = append(names, l.Name), wanted.plus(l.demand.Resources, l.count)
		common.count += l.count
		common.eligible.InPlaceUnion(l.eligible)
		common.demand.Resources = common.demand.least(l.demand.Resources)
		var own usage
		own.add(Claim{Ports: l.demand.ports}, 1)
		common.demand.ports = slices.DeleteFunc(common.demand.ports, func(p nomad.Port) bool { return own.taken[portOf(p)] == 0 })
	}
	if short := s.shortfall(common); short != nil {
		short.Groups = names
		return short
	}
	for pos := range common.eligible.EachSet() {
		if have = have.plus(s.free(pos), 1); have.short(wanted) == "" {
			return nil
		}
	}
	name := have.short(wanted)
	return &spec.Shortfall{Limit: name, Groups: names, Count: int(common.count), Wanted: wanted.amount(name), Largest: have.amount(name)}
}
