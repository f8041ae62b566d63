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

func (e Ending) bytes() []byte {
	stamp := binary.BigEndian.AppendUint64(nil, uint64(e.Time.UnixNano()))
	return append(stamp, key(string(e.Kind), e.Job.Namespace, e.Job.ID, e.ID)...)
}

func (tx *Tx) markEnded(e Ending) {
	if !e.Time.IsZero() {
		tx.put(endedBucket, e.bytes(), nil)
	}
}

func (tx *Tx) unmarkEnded(e Ending) {
	if !e.Time.IsZero() {
		tx.delete(endedBucket, e.bytes())
	}
}

// EndedBefore returns up to limit records that ended before a time, the oldest first.
func (tx *Tx) EndedBefore(t time.Time, limit int) []Ending {
	var endings []Ending
	for k := range tx.scan(endedBucket, nil, nil) {
		ended := time.Unix(0, int64(binary.BigEndian.Uint64(k)))
		if !ended.Before(t) || len(endings) == limit {
			break
		}
		parts := keyParts(k[8:])
		endings = append(endings, Ending{ended, Kind(parts[0]), JobKey{parts[1], parts[2]}, parts[3]})
	}
	return endings
}
