package store

import (
	"encoding/binary"
	"time"
)

// Kind is a kind of record that ends.
type Kind string

// The kinds of record that are collected some time after they end.
const (
	EndedJob        Kind = "j"
	EndedEvaluation Kind = "e"
	EndedAllocation Kind = "a"
	EndedNode       Kind = "n"
)

// Ending says when a record ended. It has Job for a job, and otherwise ID.
type Ending struct {
	Time time.Time
	Kind Kind
	Job  JobKey
	ID   string
}

// Class tells the records that users made from the traces that those leave.
type Class byte

// The classes of ended record.
const (
	Subjects Class = 's' // jobs and nodes
	Traces   Class = 't' // evaluations and allocations
)

func (e Ending) class() Class {
	if e.Kind == EndedEvaluation || e.Kind == EndedAllocation {
		return Traces
	}
	return Subjects
}

func (e Ending) bytes() []byte {
	stamp := binary.BigEndian.AppendUint64([]byte{byte(e.class())}, uint64(e.Time.UnixNano()))
	return append(stamp, key(string(e.Kind), e.Job.Namespace, e.Job.ID, e.ID)...)
}

func (tx *Tx) markEnded(e Ending) {
	if !e.Time.IsZero() {
		tx.put(endedBucket, e.bytes(), nil)
		tx.countTrace(e, 1)
	}
}

func (tx *Tx) unmarkEnded(e Ending) {
	if !e.Time.IsZero() {
		tx.delete(endedBucket, e.bytes())
		tx.countTrace(e, -1)
	}
}

func (tx *Tx) countTrace(e Ending, delta int) {
	if e.class() == Traces {
		tx.Indexes().Traces += delta
	}
}

// EndedBefore returns up to limit records of a class that ended before a time,
// the oldest first.
func (tx *Tx) EndedBefore(class Class, t time.Time, limit int) []Ending {
	var endings []Ending
	for k := range tx.scan(endedBucket, []byte{byte(class)}, nil) {
		stamp, parts := k[1:9], keyParts(k[9:])
		ended := time.Unix(0, int64(binary.BigEndian.Uint64(stamp)))
		if !ended.Before(t) || len(endings) >= limit {
			break
		}
		endings = append(endings, Ending{ended, Kind(parts[0]), JobKey{parts[1], parts[2]}, parts[3]})
	}
	return endings
}
