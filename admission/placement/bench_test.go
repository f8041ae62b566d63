//go:build e2e

package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// BenchmarkOneJob places as many allocations as there are nodes.
func BenchmarkOneJob(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		w := newWorld(b, Settings{}, racks(10, size/10)...)
		for _, job := range []*spec.Job{
			newJob("plain", "service", newGroup("g", size)),
			newJob("distinct hosts", "service", newGroup("g", size).Constrain(&nomad.Constraint{Operand: "distinct_hosts"})),
			newJob("spread", "service", newGroup("g", size).AddSpread(nomad.NewSpread("${meta.rack}", 50, nil))),
			newJob("two spreads", "service", newGroup("g", size).AddSpread(nomad.NewSpread("${meta.rack}", 50, nil)).AddSpread(nomad.NewSpread(targetNodeID, 50, nil))),
			newJob("system", "system", newGroup("g", 1)),
		} {
			req := Request{Job: job.WithDefaults(), Rand: w.rand}
			b.Run(fmt.Sprintf("%d/%s", size, *job.ID), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if placed := len(w.Plan(req).Place); placed != size {
						b.Fatalf("placed %d", placed)
					}
				}
			})
		}
	}
}

// BenchmarkManyJobs fills a fleet with jobs of one allocation each.
func BenchmarkManyJobs(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		w := newWorld(b, Settings{})
		for i := range size {
			w.PutNode(slot(fmt.Sprint(i)))
			w.SetLoad(fmt.Sprint(i), Load{Inputs: []string{fmt.Sprint("git:", i%200)}})
		}
		for _, runner := range []spec.Runner{
			{Strategy: []string{"random"}}, {Strategy: []string{"volume-locality"}, Inputs: []string{"git:7"}},
			{Strategy: []string{"least-utilized"}}, {Strategy: []string{"round-robin"}},
		} {
			req := Request{Job: withBlock(single("j"), spec.MetaRunner, runner).WithDefaults(), Rand: w.rand}
			b.Run(fmt.Sprintf("%d/%s", size, runner.Strategy[0]), func(b *testing.B) {
				for b.Loop() {
					claims := make([]Claim, size)
					for i := range claims {
						plan := w.Plan(req)
						w.Apply(plan)
						claims[i] = plan.Place[0].Claim
					}
					for _, c := range claims {
						w.Release(c)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/job")
			})
		}
	}
}

// BenchmarkCluster places 32 unlike members among 10,000 slots on 500 hosts.
// One host in ten has 47 slots and the others have 17.
func BenchmarkCluster(b *testing.B) {
	const classes = 16
	w := newWorld(b, Settings{})
	for host := range 500 {
		for s := range []int{47, 17}[min(host%10, 1)] {
			meta := []string{fmt.Sprint("host=h", host), fmt.Sprint("region=r", host%7)}
			for _, class := range w.rand.Perm(classes)[:5] {
				meta = append(meta, fmt.Sprint("c", class))
			}
			w.PutNode(slot(fmt.Sprintf("h%d-%d", host, s), meta...))
		}
	}
	var members groups
	for i := range 32 {
		members = append(members, withMemory(member(fmt.Sprint("m", i), fmt.Sprint("c", i%classes), fmt.Sprint("-c", (i+1+i/classes)%classes)), 64+i))
	}
	for _, c := range []struct {
		name, pin string
		placed    int
	}{{"unpinned", "", 32}, {"by region", "region", 32}, {"by host", "host", 32}, {"never fits", "host", 0}} {
		job := parallel("j", c.pin, members...).WithDefaults()
		if c.placed == 0 {
			job.TaskGroups[0].Count = new(17)
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if placed := len(w.Plan(Request{Job: job, Rand: w.rand}).Place); placed != c.placed {
					b.Fatalf("placed %d", placed)
				}
			}
		})
	}
}

// BenchmarkCIWorkload replays one seeded day of builds under each strategy. Its
// figures are simulated, and the same on any machine.
func BenchmarkCIWorkload(b *testing.B) {
	for _, chain := range []string{
		"volume-locality", "random", "round-robin", "least-utilized", "binpack", "fewest-build-containers",
		"volume-locality,least-utilized", "least-utilized,volume-locality",
		"volume-locality,limit-active-tasks", "volume-locality,limit-active-containers", "volume-locality,limit-active-volumes",
	} {
		b.Run(chain, func(b *testing.B) {
			for b.Loop() {
				day := replay(b, strings.Split(chain, ","))
				b.ReportMetric(day.skew, "skew")
				b.ReportMetric(day.wait, "wait-s")
				b.ReportMetric(day.took, "build-s")
				b.ReportMetric(day.hits, "hit-%")
			}
		})
	}
}

func TestStrategiesDoWhatTheyAreChosenFor(t *testing.T) {
	local, level, packed := replay(t, []string{"volume-locality"}), replay(t, []string{"least-utilized"}), replay(t, []string{"binpack"})
	if local.hits <= level.hits || level.skew >= local.skew || level.skew >= packed.skew {
		t.Errorf("volume-locality %+v\nleast-utilized %+v\nbinpack %+v", local, level, packed)
	}
}

// The simulated fleet and its day.
const (
	ciWorkers    = 20
	ciSlots      = 8
	ciCores      = 4  // builds that a worker runs at full speed; also the limit
	ciCached     = 12 // inputs that a worker keeps
	ciBuilds     = 4000
	ciRepos      = 100
	ciFetch      = 40.0 // seconds for each missing input
	ciMeanWork   = 120.0
	ciMeanPushes = 12.0 // seconds between pushes, each of one to seven builds
)

type build struct {
	job         *spec.Job
	threeInputs []string
	arrives     int
	work        float64
	claim       Claim
}

type day struct {
	skew float64 // the busiest worker's builds over the mean, averaged over time
	wait float64 // mean seconds from arrival to start
	took float64 // mean seconds from arrival to end
	hits float64 // percent of inputs that were on the worker
}

func ciDay() (builds []*build) {
	rng := rand.New(rand.NewPCG(6, 0))
	popularity := rand.NewZipf(rng, 1.2, 2, ciRepos-1)
	for at := 0.0; len(builds) < ciBuilds; at += rng.ExpFloat64() * ciMeanPushes {
		repo := popularity.Uint64()
		wanted := []string{fmt.Sprint("git:", repo), fmt.Sprint("cache:", repo), fmt.Sprint("image:", repo%8)}
		job := withBlock(single("build"), spec.MetaRunner, spec.Runner{Inputs: wanted}).WithDefaults()
		for range 1 + rng.IntN(7) {
			builds = append(builds, &build{job: job, threeInputs: wanted, arrives: int(at), work: rng.ExpFloat64() * ciMeanWork})
		}
	}
	return builds[:ciBuilds]
}

func replay(t testing.TB, chain []string) (d day) {
	w := newWorld(t, Settings{Strategy: chain, MaxActiveTasks: ciCores, MaxActiveContainers: ciCores, MaxActiveVolumes: ciCores})
	for i := range ciWorkers {
		w.PutNode(newNode(fmt.Sprint(i), fmt.Sprint("tacit.slots=", ciSlots)))
	}
	caches, busy := map[string][]string{}, map[string]int{}
	var running []*build
	var busiest, total int
	for second, waiting := 0, ciDay(); len(waiting)+len(running) > 0; second++ {
		for len(waiting) > 0 && waiting[0].arrives <= second {
			b := waiting[0]
			plan := w.Plan(Request{Job: b.job, Rand: w.rand})
			if w.Apply(plan); len(plan.Place) == 0 {
				break
			}
			b.claim = plan.Place[0].Claim
			id := b.claim.NodeID
			for _, input := range b.threeInputs {
				if i := slices.Index(caches[id], input); i >= 0 {
					d.hits += 100.0 / ciBuilds / float64(len(b.threeInputs))
					caches[id] = slices.Delete(caches[id], i, i+1)
				} else {
					b.work += ciFetch
				}
				caches[id] = append(caches[id], input)
			}
			caches[id] = caches[id][max(len(caches[id])-ciCached, 0):]
			w.SetLoad(id, Load{Inputs: caches[id]})
			busy[id]++
			d.wait += float64(second-b.arrives) / ciBuilds
			waiting, running = waiting[1:], append(running, b)
		}
		most := 0
		for _, b := range running {
			most = max(most, busy[b.claim.NodeID])
			b.work -= min(1, ciCores/float64(busy[b.claim.NodeID]))
		}
		busiest, total = busiest+most, total+len(running)
		running = slices.DeleteFunc(running, func(b *build) bool {
			if b.work <= 0 {
				w.Release(b.claim)
				busy[b.claim.NodeID]--
				d.took += float64(second+1-b.arrives) / ciBuilds
			}
			return b.work <= 0
		})
	}
	d.skew = float64(busiest*ciWorkers) / float64(total)
	return d
}
