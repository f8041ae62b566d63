package store

import (
	"iter"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
)

// JobKey identifies a job.
type JobKey struct {
	Namespace string
	ID        string
}

func (k JobKey) bytes() []byte { return key(k.Namespace, k.ID) }

// The statuses of a job.
const (
	JobPending = "pending"
	JobRunning = "running"
	JobDead    = "dead"
)

// Job is what changes about a job between versions, and what lists show of it.
// It is small, so that no list or status change touches the job's document.
type Job struct {
	JobKey

	Current Version
	History []uint64 // the indexes of its kept versions, the oldest first

	Name          string
	ParentID      string
	Type          string
	Priority      int
	Datacenters   []string
	Periodic      bool
	Parameterized bool

	Status  string
	Summary map[string]nomad.TaskGroupSummary
	Ended   time.Time // when it was stopped, or its batch work was done

	Queued      time.Time // since when it has had work that waits for a node
	Reservation placement.Reservation

	// The ids of its evaluations that have not ended.
	Pending []string
	Blocked string
	Delayed string

	CreateIndex  uint64
	ModifyIndex  uint64
	SummaryIndex uint64

	dirty bool
	open  bool // as stored
}

// SetSummary sets the counts of one group.
func (j *Job) SetSummary(group string, counts nomad.TaskGroupSummary) {
	if j.Summary == nil {
		j.Summary = make(map[string]nomad.TaskGroupSummary)
	}
	j.Summary[group] = counts
}

// Changed reports whether the transaction under way has stored the job.
func (j *Job) Changed() bool { return j.dirty }

// Template reports whether the job only describes children, and runs nothing.
func (j *Job) Template() bool { return j.Periodic || j.Parameterized }

// Everywhere reports whether the job should now run on every eligible node.
func (j *Job) Everywhere() bool {
	return spec.Everywhere(j.Type) && !j.Current.Stop && !j.Template()
}

func (j *Job) waits() bool { return len(j.Pending) > 0 || j.Blocked != "" || j.Delayed != "" }

func (j *Job) isOpen() bool { return j.waits() || j.Everywhere() }

// status follows from the job's allocations and evaluations.
func (j *Job) status() string {
	var live, ended int
	for _, group := range j.Summary {
		live += group.Starting + group.Running
		ended += group.Complete + group.Failed
	}
	switch {
	case live > 0:
		return JobRunning
	case j.Current.Stop:
		return JobDead
	case j.Template() || j.Type == nomad.JobTypeSystem:
		return JobRunning
	case j.waits() || j.Everywhere() && ended == 0:
		return JobPending
	}
	return JobDead
}

// Job returns a job, or nil. Within an Update every call gives the same value,
// whose changes PutJob keeps.
func (tx *Tx) Job(k JobKey) *Job {
	if job, ok := tx.jobs[k]; ok {
		return job
	}
	job := load[Job](tx, jobsBucket, k.bytes())
	if job != nil && tx.bolt.Writable() {
		job.open = job.isOpen()
		tx.remember(k, job)
	}
	return job
}

func (tx *Tx) remember(k JobKey, job *Job) {
	if tx.jobs == nil {
		tx.jobs = make(map[JobKey]*Job)
	}
	tx.jobs[k] = job
}

// PutJob stores a job. Its status is worked out when the transaction ends.
func (tx *Tx) PutJob(job *Job) {
	job.dirty = true
	job.SummaryIndex = tx.changed(&tx.Indexes().Jobs, AllJobs, JobTopic(job.JobKey))
	tx.remember(job.JobKey, job)
}

// DeleteJob removes a job, and every version that no allocation refers to.
func (tx *Tx) DeleteJob(job *Job) {
	tx.changed(&tx.Indexes().Jobs, AllJobs, JobTopic(job.JobKey))
	tx.delete(jobsBucket, job.bytes())
	tx.delete(openJobsBucket, job.bytes())
	tx.unmarkEnded(job.ending())
	delete(tx.jobs, job.JobKey)
	for _, index := range job.History {
		tx.pruneVersion(job.JobKey, index)
	}
}

func (j *Job) ending() Ending { return Ending{Time: j.Ended, Kind: EndedJob, Job: j.JobKey} }

func (tx *Tx) flushJobs() {
	for _, job := range tx.jobs {
		if !job.dirty {
			continue
		}
		if status := job.status(); status != job.Status {
			job.Status, job.ModifyIndex = status, job.SummaryIndex
		}
		tx.unmarkEnded(job.ending())
		if job.Ended = (time.Time{}); job.Status == JobDead && (job.Current.Stop || spec.Finishes(job.Type)) {
			job.Ended = tx.Now
			tx.markEnded(job.ending())
		}
		if open := job.isOpen(); open && !job.open {
			tx.put(openJobsBucket, job.bytes(), nil)
		} else if !open && job.open {
			tx.delete(openJobsBucket, job.bytes())
		}
		tx.save(jobsBucket, job.bytes(), job)
	}
}

// Jobs yields a namespace's jobs whose ids have the prefix, in order, starting
// at the id from.
func (tx *Tx) Jobs(namespace, prefix, from string) iter.Seq[*Job] {
	return records[Job](tx, jobsBucket, append(key(namespace), prefix...), append(key(namespace), from...))
}

// Namespaces yields, in order, each namespace that holds a job.
func (tx *Tx) Namespaces() iter.Seq[string] {
	return func(yield func(string) bool) {
		c := tx.bucket(jobsBucket).Cursor()
		for k, _ := c.First(); k != nil; {
			namespace := keyParts(k)[0]
			if !yield(namespace) {
				return
			}
			k, _ = c.Seek([]byte(namespace + "\x01"))
		}
	}
}

// OpenJobs yields the jobs that wait for something, or that run on every node.
func (tx *Tx) OpenJobs() iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		for k := range tx.scan(openJobsBucket, nil, nil) {
			if job := load[Job](tx, jobsBucket, k); job != nil && !yield(job) {
				return
			}
		}
	}
}
