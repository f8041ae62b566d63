package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tacit/tacit/api/internal/rawjson"
)

const (
	oneSlot = "tacit.slots=1"
	pair    = "parallel { pin = [\"host\"] }\ngroup \"a\" {\nTASK\n}\ngroup \"b\" {\nTASK\n}"
)

// many returns a job's body with one group and a strategy.
func many(count int) string {
	return fmt.Sprintf("runner { strategy = [\"binpack\"] }\ngroup \"a\" {\ncount = %d\nTASK\n}", count)
}

func (s *sim) wantBound(c *Controller, want string, groups ...string) {
	s.Helper()
	if got := s.bound(c, groups...); got != want {
		s.Fatalf("stored %q, want %q", got, want)
	}
}

func (s *sim) wantWhy(c *Controller, job, want string) {
	s.Helper()
	decisions := c.Why(s.Context(), Key{"default", job}, 1<<62)
	if len(decisions) == 0 || !strings.Contains(decisions[0].Wait.Detail, want) {
		s.Fatalf("%s waits for %+v, want %q", job, decisions, want)
	}
}

func TestASeatIsTakenBeforeNomadFillsIt(t *testing.T) {
	s := newSim(t)
	s.node("n1", oneSlot)
	s.submit("first", many(1))
	s.submit("second", many(1))
	c := s.start()
	s.wantBound(c, "a=n1", "a")
	s.wantWhy(c, "second", "slots on 1 node")

	next := s.start() // it knows only what is in Nomad
	s.wantBound(next, "", "a")
	s.wantWhy(next, "second", "slots on 1 node")
}

func TestAJobWhoseIDEndsLikeARouteIsBound(t *testing.T) {
	s := newSim(t)
	s.node("n1")
	s.submit("team/services", many(1))
	s.wantBound(s.start(), "a=n1", "a")
}

func TestAJobThatIsAheadOfItsEventsIsNotReadOverAndOver(t *testing.T) {
	s := newSim(t)
	s.submit("j", many(1))
	c := s.start()
	s.commit("Nothing", func(index uint64) any {
		job := rawjson.Parse(s.jobs["j"])
		job.Set(job.Root, "JobModifyIndex", decimal(index))
		s.jobs["j"], s.reads = job.String(), 0
		return nil
	})
	c.Reload(Settings{})
	s.await("it waits before it reads again", func() (waits bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.reads > 10 {
			t.Fatalf("the job was read %d times", s.reads)
		}
		c.update(func() { waits = c.jobs[Key{"default", "j"}].retry.wait > 0 })
		return waits
	})
}

func TestWaitingJobsGoByPriorityAndThenByAge(t *testing.T) {
	s := newSim(t)
	s.submit("old", many(1))
	s.submit("young", many(1))
	s.submit("urgent", "priority = 70\n"+many(1))
	c := s.start()
	for i, waiting := range [][]string{{"old", "young"}, {"young"}} {
		s.node(fmt.Sprint("n", i), oneSlot)
		s.wantBound(c, fmt.Sprint("a=n", i), "a")
		for _, job := range waiting {
			s.wantWhy(c, job, "slots")
		}
	}
}

func TestNoBindingLetsNomadOverfillANode(t *testing.T) {
	s := newSim(t)
	s.node("n1", "tacit.slots=2")
	s.node("n2", oneSlot)
	s.submit("j", "parallel {}\n"+many(3))
	c := s.start()
	s.wantBound(c, "", "a") // with up to two on each, Nomad might put two on n2

	s.node("n2", "tacit.slots=2")
	if got := s.bound(c, "a"); strings.Count(got, "n") != 3 {
		t.Errorf("stored %q", got)
	}
}

func TestFinishedWorkIsNeverRunAgain(t *testing.T) {
	s := newSim(t)
	s.node("n1", oneSlot)
	s.submit("j", many(3))
	c := s.start()
	s.wantBound(c, "a=n1", "a")
	s.alloc("j.a[0]", "n1", "running")
	s.fail("a")
	s.node("n2", oneSlot)
	s.wantBound(c, "a=n1,n2", "a")

	s.alloc("j.a[1]", "n2", "running")
	s.alloc("j.a[0]", "n1", "complete")
	s.fail("a")
	s.node("n3", oneSlot)
	s.wantBound(c, "", "a")
	s.wantWhy(c, "j", "repeat the finished allocations")
}

func TestANodeThatNomadWillNotUseIsPassedOver(t *testing.T) {
	s := newSim(t)
	s.node("n1")
	s.submit("j", many(1))
	c := s.start()
	s.wantBound(c, "a=n1", "a")
	s.fail("a")
	s.wantBound(c, "", "a")
	s.wantWhy(c, "j", "Nomad would not place the job there")
	s.node("n2")
	s.wantBound(c, "a=n2", "a")
}

func TestALostMemberIsReplacedUnderThePinOfOneThatHasFinished(t *testing.T) {
	s := newSim(t)
	s.node("n1", "host=h")
	s.submit("j", pair)
	c := s.start()
	s.wantBound(c, "a=n1 b=n1", "a", "b")
	s.alloc("j.a[0]", "n1", "complete")
	s.alloc("j.b[0]", "n1", "lost")
	s.node("n1", "host=moved")
	s.fail("b")
	s.wantBound(c, "", "a", "b")
	s.node("n2", "host=h")
	s.wantBound(c, "a=finished b=n2", "a", "b")
}

func TestADrainedMemberIsReplaced(t *testing.T) {
	s := newSim(t)
	s.node("n1", "host=h")
	s.submit("j", pair)
	c := s.start()
	s.wantBound(c, "a=n1 b=n1", "a", "b")
	s.alloc("j.a[0]", "n1", "running")
	s.alloc("j.b[0]", "n1", "complete", func(a *allocState) {
		a.DesiredStatus, a.DesiredTransition.MigrateDisablePlacement = "stop", true
	})
	s.await("it has asked Nomad for an evaluation", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.evals == 1
	})
}

func TestAFailureRestartsAClusterUnlessItHasSucceededSince(t *testing.T) {
	for replacement, want := range map[string]string{"complete": "", "running": "a= b="} {
		t.Run(replacement, func(t *testing.T) {
			s := newSim(t)
			s.node("n1", "host=h")
			s.submit("j", strings.Replace(pair, "pin = [\"host\"]", "on_failure = \"restart\"", 1))
			c := s.start()
			s.wantBound(c, "a=n1 b=n1", "a", "b")
			s.alloc("j.b[0]", "n1", "complete")
			s.alloc("j.a[0]", "n1", replacement)
			s.alloc("j.a[0]", "n1", "failed", func(a *allocState) { a.ID, a.NextAllocation = "forerunner", "j.a[0]" }) // heard of late
			s.wantBound(c, want, "a", "b")
		})
	}
}

func TestASingleUseRunnerOutlivesItsWorkForAMoment(t *testing.T) {
	s := newSim(t)
	s.node("n1", "tacit.runner=r", "tacit.single_use=true")
	c := s.start()
	s.alloc("j.a[0]", "n1", "running")
	s.alloc("j.a[0]", "n1", "complete")
	s.settle(c)
	c.update(func() {
		n := c.runners["r"]
		if n.freed.IsZero() {
			t.Error("the end of its work went unnoticed")
		}
		for ago, want := range map[time.Duration]bool{0: true, logGrace: false} {
			if n.freed = time.Now().Add(-ago); n.busy() != want {
				t.Errorf("%s after its work, busy is not %t", ago, want)
			}
		}
	})
}

func TestALeaderThatWasPausedWritesNothing(t *testing.T) {
	s := newSim(t)
	s.submit("j", many(1))
	c := s.start()
	c.update(func() { c.term.renewed.Store(new(time.Now().Add(-2 * lockTTL))) })
	s.commit("Nothing", func(uint64) any { s.locked = true; return nil })
	s.node("n1")
	s.wantBound(c, "", "a")
	s.wantWhy(c, "j", "waits for the leading controller")
}

func TestANodesChangeCostsNothingForEachLikeJob(t *testing.T) {
	allocations := func(jobs int) float64 {
		s := crowded(t, 4, jobs, 1)
		return testing.AllocsPerRun(20, changeNode(s, s.start()))
	}
	if few, lots := allocations(2), allocations(200); lots > 1.5*few {
		t.Errorf("%.0f allocations with 200 waiting jobs, and %.0f with 2", lots, few)
	}
}
