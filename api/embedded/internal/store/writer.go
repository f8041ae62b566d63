package store

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// maxGroup bounds the writes in one commit, and so the wait of the first.
const maxGroup = 256

// write is one caller's request. It has either apply or alone.
type write struct {
	apply func(*Tx) error
	alone func() error // runs between commits
	err   error
	done  chan struct{}
}

// WriteError says that the data file could not be written. Nothing changed.
type WriteError struct {
	Path string
	Err  error
}

// Full reports whether the cause is a lack of space.
func (e *WriteError) Full() bool {
	// bbolt passes some of these on as text alone.
	for _, errno := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(e.Err.Error(), errno.Error()) {
			return true
		}
	}
	return false
}

func (e *WriteError) Error() string {
	if e.Full() {
		return fmt.Sprintf("nothing was stored: the disk that holds %s is full; free some space and try again (%v)", e.Path, e.Err)
	}
	return fmt.Sprintf("nothing was stored: cannot write %s: %v", e.Path, e.Err)
}

func (e *WriteError) Unwrap() error { return e.Err }

// Check returns why the store cannot be used now, or nil. After a commit has
// failed, it tries the disk at each call until that takes a write again.
func (s *Store) Check() error {
	if s.doubtful.Load() {
		if err := probe(filepath.Dir(s.path)); err != nil {
			return &WriteError{s.path, err}
		}
		s.doubtful.Store(false)
	}
	return s.View(func(*Tx) error { return nil })
}

// panicked is a write's panic. Its stack is for the log, and not for the caller.
type panicked struct {
	cause any
	stack []byte
}

func (p panicked) Error() string { return fmt.Sprint("nothing was stored: internal error: ", p.cause) }

func (p panicked) LogValue() slog.Value { return slog.StringValue(p.Error() + "\n" + string(p.stack)) }

// Update runs fn on the writer's goroutine, and returns once what it wrote is
// durable. If it fails, nothing that it wrote is kept. It runs again when a
// write that shared its commit fails, so it must only set its results.
func (s *Store) Update(fn func(*Tx) error) error { return s.submit(&write{apply: fn}) }

func (s *Store) submit(w *write) error {
	w.done = make(chan struct{})
	select {
	case s.writes <- w:
		<-w.done
		return w.err
	case <-s.stop:
		return ErrClosed
	}
}

func (s *Store) writeLoop() {
	for {
		select {
		case w := <-s.writes:
			s.serve(w)
		case <-s.stop:
			return
		}
	}
}

// serve commits w together with the writes that are already waiting.
func (s *Store) serve(w *write) {
	var group []*write
	for w != nil && w.alone == nil {
		group, w = append(group, w), nil
		if len(group) < maxGroup {
			select {
			case w = <-s.writes:
			default:
			}
		}
	}
	if len(group) > 0 {
		s.commitGroup(group)
	}
	if w != nil {
		w.err = w.alone()
		close(w.done)
	}
}

// commitGroup answers every write. When they fail together each is tried on
// its own, so that one cannot fail another.
func (s *Store) commitGroup(group []*write) {
	err := s.commit(group)
	for _, w := range group {
		if err != nil && len(group) > 1 {
			s.commitGroup([]*write{w})
			continue
		}
		if err != nil {
			w.err = err
		}
		close(w.done)
	}
}

func (s *Store) commit(group []*write) error {
	btx, err := s.db.Begin(true)
	if err != nil {
		return &WriteError{s.path, err}
	}
	s.db.AllocSize = growthAt(btx.Size())
	tx, id := &Tx{bolt: btx, Now: time.Now()}, btx.ID()
	err = s.apply(tx, group)
	if err != nil || tx.writes == 0 {
		_ = btx.Rollback() // fails only on a transaction that has ended
	} else if err = btx.Commit(); err != nil {
		err = &WriteError{s.path, err}
		s.doubtful.Store(true)
	}
	if err != nil {
		return s.undo(id, err)
	}
	s.follower.Committed()
	s.watchers.notify(tx.topics)
	return nil
}

// undo brings the follower back in line with the file after a transaction has
// failed, and returns the error for its writes.
func (s *Store) undo(id int, cause error) error {
	err := s.View(func(tx *Tx) error {
		if tx.bolt.ID() != id {
			return s.follower.Aborted(tx)
		}
		// Only the last sync failed. Readers see the commit, so memory must have it too.
		cause = fmt.Errorf("the disk that holds %s did not confirm the write, which may be lost; send it again (%w)",
			s.path, cmp.Or(errors.Unwrap(cause), cause))
		defer s.watchers.notifyAll()
		return s.follower.Load(tx)
	})
	if err != nil {
		return errors.Join(cause, err)
	}
	return cause
}

func (s *Store) apply(tx *Tx, group []*write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicked{cause, debug.Stack()}
		}
	}()
	for _, w := range group {
		tx.step()
		before := tx.writes
		if w.err = w.apply(tx); w.err != nil && tx.writes != before {
			return w.err
		}
	}
	if err := s.follower.Settle(tx); err != nil {
		return err
	}
	return tx.flush()
}
