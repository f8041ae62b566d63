package scheduler

import (
	"time"

	"github.com/tacit/tacit/api/embedded/internal/store"
)

const (
	// collectBatch bounds the records of a class that one commit removes.
	collectBatch = 1000

	// minRetention lets a client follow an evaluation, however many others end.
	minRetention = 30 * time.Second
)

// Collect removes all ended work now, however young.
func (s *Scheduler) Collect() error {
	start := time.Now()
	for more := true; more; {
		err := s.store.Update(func(tx *store.Tx) error {
			more = s.collectBefore(tx, start) > 0
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// collectDue removes what is past its retention, and the oldest evaluations and
// allocations while there are too many. So churn cannot grow the file for hours.
func (s *Scheduler) collectDue(tx *store.Tx) {
	settings := s.settings.Load()
	s.collectBefore(tx, tx.Now.Add(-settings.Retention))
	if excess := tx.Indexes().Traces - settings.MaxEnded; excess > settings.MaxEnded/100 { // a few are not worth a commit
		s.collect(tx, tx.EndedBefore(store.Traces, tx.Now.Add(-minRetention), min(excess, 4*collectBatch)))
	}
}

// collectBefore removes some of what ended before a time, and returns how much.
func (s *Scheduler) collectBefore(tx *store.Tx, t time.Time) (n int) {
	for _, class := range []store.Class{store.Subjects, store.Traces} {
		endings := tx.EndedBefore(class, t, collectBatch)
		s.collect(tx, endings)
		n += len(endings)
	}
	return n
}

func (s *Scheduler) collect(tx *store.Tx, endings []store.Ending) {
	for _, e := range endings {
		switch e.Kind {
		case store.EndedJob:
			// A write that shares this commit may have brought it back.
			if job := tx.Job(e.Job); job != nil && !job.Changed() {
				s.remove(tx, job)
			}
		case store.EndedEvaluation:
			if eval := tx.Evaluation(e.ID); eval != nil {
				tx.DeleteEvaluation(eval)
			}
		case store.EndedAllocation:
			if a := tx.Allocation(e.ID); a != nil {
				tx.DeleteAllocation(a)
				s.round.after = append(s.round.after, func() { s.collected(a.ID) })
			}
		case store.EndedNode:
			s.deleteNode(tx, e.ID)
		}
	}
}
