package store

import (
	"iter"

	"github.com/tacit/tacit/api/embedded/internal/pools"
)

// Runners yields the records of the pools' runners.
func (tx *Tx) Runners() iter.Seq[*pools.Runner] {
	return records[pools.Runner](tx, metaBucket, key("runner"), nil)
}

// PutRunner stores a runner's record.
func (tx *Tx) PutRunner(r pools.Runner) { tx.save(metaBucket, key("runner", r.ID), r) }

// DeleteRunner removes a runner's record.
func (tx *Tx) DeleteRunner(id string) { tx.delete(metaBucket, key("runner", id)) }
