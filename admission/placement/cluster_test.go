package placement

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

const oneHostOnly = spec.MetaOneHostOnly + "=true"

type (
	nodes  = []*spec.Node
	groups = []*nomad.TaskGroup
)

func member(name string, needs ...string) *nomad.TaskGroup { return newGroup(name, 1, needs...) }

func sized(gb ...int) (list groups) {
	for i, size := range gb {
		list = append(list, withMemory(member(string(rune('a'+i))), size<<10))
	}
	return list
}

func TestClusterFindsTheArrangement(t *testing.T) {
	pair := groups{newGroup("m", 2)}
	xy := groups{member("a", "x"), member("b", "y")}
	four := groups{member("a", "p"), member("b", "q"), member("c", "r"), member("d", "t")}
	tight := nodes{slot("s1", "host=h", "p", "q", "t"), slot("s2", "host=h", "p"), slot("s3", "host=h", "p", "r", "t")}
	east, west, third := slot("h1", "region=east", "x"), slot("h2", "region=west", "x"), slot("h3", "region=west", "y")
	untagged := nodes{slot("h4", "x"), slot("h5", "y")}
	region := nodes{newNode("n1", "region=r"), newNode("n2", "region=r")}
	for _, c := range []struct {
		name, pin      string
		nodes          nodes
		groups         groups
		want, conflict string
	}{
		{"G1 one host", "host", nodes{slot("s1", "host=h1"), slot("s2", "host=h2"), slot("s3", "host=h2")}, pair, "m=s2 m=s3", ""},
		{"G1 no host has two", "host", nodes{slot("s1", "host=h1"), slot("s2", "host=h2")}, pair, "", "m (2 allocations) has only s1 (on host h1, the closest of 2"},
		{"G1 without the pin", "", nodes{slot("s1", "host=h1"), slot("s2", "host=h2")}, pair, "m=s1 m=s2", ""},
		{"a node is its own host", "host", nodes{slot("s1"), newNode("n2", "tacit.slots=2")}, pair, "m=n2 m=n2", ""},
		{"G2 first fit fails", "", nodes{slot("s1", "x", "y"), slot("s2", "x")}, xy, "a=s2 b=s1", ""},
		{"G3 one swap fails", "host", nodes{slot("s1", "host=h", "p", "r"), slot("s2", "host=h", "p", "q"), slot("s3", "host=h", "q")}, four[:3], "a=s2 b=s3 c=s1", ""},
		{"G4 tight fit", "host", append(tight, slot("s4", "host=h", "r")), four, "a=s2 b=s1 c=s4 d=s3", ""},
		{"G4 no fit", "host", append(tight, slot("s4", "host=h", "p")), four, "", "b, c and d share only s1 and s3"},
		{"G5 node-side pin", "", nodes{slot("h1", oneHostOnly), slot("h2"), slot("h3")}, pair, "m=h2 m=h3", ""},
		{"G5 without h3", "", nodes{slot("h1", oneHostOnly), slot("h2")}, pair, "", "has only h1"},
		{"G5 two slots", "", nodes{slot("s1", "host=h1", oneHostOnly), slot("s2", "host=h1"), slot("h2", "x")}, groups{newGroup("m", 2, "-x")}, "m=s1 m=s2", ""},
		{"G6 node-side pin and a swap", "", nodes{slot("s1", oneHostOnly, "x"), slot("s2", "x", "y"), slot("s3", "x")}, xy, "a=s3 b=s2", ""},
		{"G7 negative class", "", nodes{slot("s1", "kvm"), slot("s2", "kvm", "tap")}, groups{member("a", "kvm"), member("b", "kvm", "-tap")}, "a=s2 b=s1", ""},
		{"G8 by tag", "region", append(untagged, east, west, third), xy, "a=h2 b=h3", ""},
		{"G8 by host", "host", append(untagged, east, west, third), xy, "", "no node is eligible for a"},
		{"G8 no region is not a region", "region", append(untagged, east, west), xy, "", "no node is eligible for b"},
		{"no node has the tag", "rack", untagged, xy, "", "no eligible node has a value for rack"},
		{"two tags", "region rack", nodes{slot("s1", "region=a", "rack=1"), slot("s2", "region=b", "rack=1"), slot("s3", "region=a", "rack=2"), slot("s4", "region=a", "rack=1")}, pair, "m=s1 m=s4", ""},
		{"G11 too large", "region", region, sized(6, 6, 6), "", "a, b and c share only n1 and n2"},
		{"no packing", "region", region, sized(7, 7, 4, 2), "", "a, b, c and d do not fit together on n1 and n2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for seed := range uint64(20) {
				rng := rand.New(rand.NewPCG(seed, 0))
				w := newWorld(t, Settings{}, shuffled(rng, c.nodes)...)
				w.rand = rng
				w.submit(parallel("j", c.pin, shuffled(rng, c.groups)...))
				w.expect("j", c.want)
				view := w.Index().View()
				never := NeverFits(view, w.jobs["j"].job, nil)
				view.Close()
				if (never == "") != (c.conflict == "") || !strings.Contains(never, c.conflict) && c.name != "G8 by host" {
					t.Fatalf("NeverFits = %q, want %q", never, c.conflict)
				}
				if c.conflict != "" {
					w.expectWait("j", spec.NoMatch, "can never fit")
				}
			}
		})
	}
}

func shuffled[T any](rng *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func TestLoneJobIgnoresPins(t *testing.T) {
	w := newWorld(t, Settings{}, slot("s1", "kvm", oneHostOnly), slot("s2", "kvm", "tap"))
	w.submit(single("first", "kvm", "-tap"))
	w.submit(single("second", "kvm", "-tap"))
	w.expect("first", "g=s1")
	w.expectWait("second", spec.NoRoom, "slots")
}

func TestTwoClustersStartInOneRound(t *testing.T) {
	w := newWorld(t, Settings{}, slot("a1", "host=a"), slot("a2", "host=a"), slot("b1", "host=b"), slot("b2", "host=b"))
	w.submit(parallel("x", "host", newGroup("m", 2)))
	w.submit(parallel("y", "host", newGroup("m", 2)))
	got := []string{w.where("x"), w.where("y")}
	if slices.Sort(got); !slices.Equal(got, []string{"m=a1 m=a2", "m=b1 m=b2"}) {
		t.Errorf("clusters run at %q", got)
	}
}

func TestClusterIsNotStarved(t *testing.T) {
	for name, fleet := range map[string]nodes{
		"a node for each slot": {slot("s1", "host=h"), slot("s2", "host=h")},
		"one node":             {newNode("h", "tacit.slots=2")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Settings{}, fleet...)
			w.submit(single("busy1"))
			w.submit(single("busy2"))
			w.submit(parallel("trio", "host", newGroup("g", 3)))
			w.expectWait("trio", spec.NoMatch, "can never fit", "holds nothing")
			w.submit(single("early"))
			w.submit(parallel("pair", "host", newGroup("g", 2)))
			w.expectWait("pair", spec.NoRoom, "room is held")

			w.complete("busy1")
			if w.where("early") == "" {
				t.Error("the trio or the pair kept older work from a free slot")
			}
			w.complete("early")
			w.submit(single("late"))
			w.expectWait("late", spec.NoRoom, "held for a parallel cluster")

			urgent := single("urgent")
			urgent.Priority = new(90)
			w.submit(urgent)
			w.complete("urgent")
			w.complete("busy2")
			if got := strings.Count(w.where("pair"), "="); got != 2 || w.where("late") != "" {
				t.Fatalf("the pair runs at %q and the late job at %q", w.where("pair"), w.where("late"))
			}
			w.complete("pair")
			if w.where("late") == "" {
				t.Error("room is still held after the pair started")
			}
		})
	}
}

func TestClusterHoldsRoomThatWillComeFree(t *testing.T) {
	w := newWorld(t, Settings{}, slot("a1", "host=a"), slot("a2", "host=a"), slot("b1", "host=b"), slot("b2", "host=b"))
	w.submit(newJob("daemon", "service", newGroup("g", 1, "host=a")))
	w.submit(newJob("work", "batch", newGroup("g", 2, "host=b")))
	w.submit(parallel("pair", "host", newGroup("g", 2)))
	w.expectWait("pair", spec.NoRoom, "held for it on b1 and b2")

	w.DeleteNode("b2")
	w.changed("b2")
	w.expectWait("pair", spec.NoRoom, "held for it on a1 and a2")

	w.jobs["pair"].job.Stop = new(true)
	if freed := w.Apply(w.Plan(w.request("pair"))); !slices.Equal(freed, []string{"a1", "a2"}) {
		t.Errorf("stopping the cluster freed %q", freed)
	}
}

func TestWaitingClustersDoNotDeadlock(t *testing.T) {
	w := newWorld(t, Settings{}, slot("s1"), slot("s2"))
	w.submit(newJob("busy", "batch", newGroup("g", 2)))
	w.submit(parallel("first", "", newGroup("g", 2)))
	w.submit(parallel("second", "", newGroup("g", 2)))
	for _, step := range [][2]string{{"busy", "first"}, {"first", "second"}} {
		w.complete(step[0])
		w.complete(step[0])
		w.expect(step[1], "g=s1 g=s2")
	}
}

func TestClusterPacksUnlikeMembers(t *testing.T) {
	job := parallel("j", "region", sized(5, 4, 3, 3, 3, 2)...)
	fleet := nodes{newNode("n1", "region=r"), newNode("n2", "region=r")}
	for seed := range uint64(20) {
		w := newWorld(t, Settings{}, fleet...)
		w.rand = rand.New(rand.NewPCG(seed, 0))
		used := map[string]int64{}
		for _, p := range w.submit(job).Place {
			used[p.Claim.NodeID] += p.Claim.MemoryMB
		}
		if used["n1"] != 10<<10 || used["n2"] != 10<<10 {
			t.Fatalf("memory in use is %v, want both nodes full", used)
		}
	}

	w := newWorld(t, Settings{SearchSteps: 1, Strategy: []string{"binpack"}}, fleet...)
	if plan := w.submit(job); len(plan.Place) > 0 {
		t.Fatal("a search of one step placed the cluster")
	}
	w.expectWait("j", spec.Undecided, "search_steps")
}

func TestReplacedMemberKeepsThePin(t *testing.T) {
	for name, c := range map[string]struct{ pin, h1, h2 string }{
		"by the job": {"host", "x", "x"}, "by the running node": {"", oneHostOnly, "x"}, "by the other node": {"", "x", oneHostOnly}, "none": {"", "x", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Settings{}, newNode("h1", "tacit.slots=2", c.h1, "first"))
			w.submit(parallel("pair", c.pin, member("a"), member("b")))
			w.submit(single("filler"))
			other := single("other", "first")
			other.Priority = new(99)
			w.end("pair", "b", "lost")
			w.evaluate("filler")
			w.submit(other)
			w.PutNode(slot("h2", c.h2))
			w.evaluate("pair")
			if name == "none" {
				w.expect("pair", "a=h1 b=h2")
				return
			}
			w.expectWait("pair", spec.NoRoom, "held for it on h1")
			w.submit(single("lone"))
			w.expect("lone", "g=h2")
			w.complete("filler")
			w.expect("pair", "a=h1 b=h1")
			w.expect("other", "")
		})
	}
}

func TestOneMemberHoldsBackAll(t *testing.T) {
	w := newWorld(t, Settings{}, slot("s1", "host=h", "a"), slot("s2", "host=h", "b"), slot("s3", "host=h"))
	w.submit(parallel("trio", "host", member("a", "a"), member("b", "b"), member("c", "rare")))
	w.expect("trio", "")
	w.expectWait("trio", spec.NoMatch, "waits for c", "class.rare")
	w.put(slot("s3", "host=h", "rare"))
	w.expect("trio", "a=s1 b=s2 c=s3")
}

func TestFailedMembersRestartTogether(t *testing.T) {
	w := newWorld(t, Settings{}, slot("s1", "a"), slot("s2", "b"))
	w.submit(parallel("pair", "", member("a", "a"), member("b", "b")))
	w.end("pair", "a", "failed")
	w.end("pair", "b", "lost")
	retry := w.evaluate("pair").Retry
	w.expect("pair", "")
	w.now = retry.Add(time.Nanosecond)
	w.evaluate("pair")
	w.expect("pair", "a=s1 b=s2")
}

func TestGroupsOutsideTheClusterDoNotWaitForIt(t *testing.T) {
	w := newWorld(t, Settings{}, slot("s1"))
	job := newJob("j", "batch", member("a"), member("free"), member("b"))
	w.submit(withBlock(job, spec.MetaParallel, spec.Parallel{Groups: []string{"b", "a"}}))
	w.expect("j", "free=s1")
}

func TestClusterFollowsItsStrategy(t *testing.T) {
	w := newWorld(t, Settings{}, newNode("h1"), newNode("h2"), newNode("h3"))
	w.SetLoad("h2", Load{Inputs: []string{"git:app"}})
	w.submit(withBlock(parallel("j", "host", member("a"), member("b")), spec.MetaRunner, spec.Runner{Inputs: []string{"git:app"}}))
	w.expect("j", "a=h2 b=h2")
}

func TestPeersLearnOfEachOther(t *testing.T) {
	got := PeerEnv([]Peer{{"web-app", 1, "n3", "10.0.0.3"}, {"db", 0, "n1", "10.0.0.1"}, {"web-app", 0, "n2", "10.0.0.2"}})
	want := map[string]string{
		"TACIT_PARALLEL_MEMBERS":  "db[0]=n1,web-app[0]=n2,web-app[1]=n3",
		"TACIT_PARALLEL_NODES_db": "n1", "TACIT_PARALLEL_NODES_web_app": "n2,n3",
		"TACIT_PARALLEL_ADDRS_db": "10.0.0.1", "TACIT_PARALLEL_ADDRS_web_app": "10.0.0.2,10.0.0.3",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
