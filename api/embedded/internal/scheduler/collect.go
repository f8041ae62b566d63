package scheduler

import (
	"time"

	"github.com/tacit/tacit/api/embedded/internal/store"
)

// collectBatch bounds the records that one commit removes.
const collectBatch = 1000

// Collect removes all ended work now, however young.
func (s *Scheduler) Collect() error {
	start := time.Now()
	for more := true; more; {
		err := s.store.Update(func(tx *store.Tx) error {
			more = s.collect(tx, start) > 0
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// collect removes some of what ended before a time, and returns how much.
func (s *Scheduler) collect(tx *store.Tx, before time.Time) int {
	endings := tx.EndedBefore(before, collectBatch)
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
				tx.PruneVersions(a.Job)
				s.round.after = append(s.round.after, func() { s.collected(a.ID) })
			}
		case store.EndedNode:
			s.deleteNode(tx, e.ID)
		}
	}
	return len(endings)
}
