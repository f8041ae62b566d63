package scheduler

import (
	"cmp"
	"container/heap"
	"math"

	"github.com/tacit/tacit/api/embedded/internal/store"
)

// rank is a job's place in line: higher priority first, then older.
type rank struct {
	priority int
	order    uint64
	job      store.JobKey
}

func rankOf(job *store.Job) rank { return rank{job.Priority, job.Current.Index, job.JobKey} }

func (r rank) compare(other rank) int {
	if r.priority != other.priority {
		return cmp.Compare(other.priority, r.priority)
	}
	if r.order != other.order {
		return cmp.Compare(r.order, other.order)
	}
	return cmp.Or(cmp.Compare(r.job.Namespace, other.job.Namespace), cmp.Compare(r.job.ID, other.job.ID))
}

// task is a job to evaluate or, with a line, that line's next job to offer its
// nodes to.
type task struct {
	rank
	line *line
}

// queue is a heap of the tasks that are due.
type queue struct {
	tasks []task
	jobs  map[store.JobKey]rank // of each job's latest task

	// stale are jobs that cannot be placed, but whose reason may be out of date.
	// They are looked at when nothing else is due.
	stale map[store.JobKey]bool
}

func newQueue() queue { return queue{jobs: map[store.JobKey]rank{}, stale: map[store.JobKey]bool{}} }

func (q *queue) Len() int           { return len(q.tasks) }
func (q *queue) Less(i, j int) bool { return q.tasks[i].compare(q.tasks[j].rank) < 0 }
func (q *queue) Swap(i, j int)      { q.tasks[i], q.tasks[j] = q.tasks[j], q.tasks[i] }
func (q *queue) Push(t any)         { q.tasks = append(q.tasks, t.(task)) }

func (q *queue) Pop() any {
	last := len(q.tasks) - 1
	t := q.tasks[last]
	q.tasks[last], q.tasks = task{}, q.tasks[:last]
	return t
}

// enqueue has a job evaluated. One that is gone goes first, as it only frees room.
func (s *Scheduler) enqueue(key store.JobKey, job *store.Job) {
	r := rank{priority: math.MaxInt, job: key}
	if job != nil {
		r = rankOf(job)
	}
	if s.queue.jobs[key] != r {
		s.queue.jobs[key] = r
		heap.Push(&s.queue, task{rank: r})
	}
}

// step does the most urgent thing, and reports whether there was any.
func (s *Scheduler) step(tx *store.Tx) bool {
	s.wake()
	if s.queue.Len() > 0 {
		switch t := heap.Pop(&s.queue).(task); {
		case t.line != nil:
			s.offer(tx, t)
		case s.queue.jobs[t.job] == t.rank:
			s.evaluate(tx, t.job)
		}
		return true
	}
	s.review()
	for key := range s.queue.stale {
		s.evaluate(tx, key)
		return true
	}
	return false
}
