package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// ErrBadSnapshot marks a restore that was refused for what it was given.
var ErrBadSnapshot = errors.New("nothing was restored")

// Size returns the length of the snapshot that WriteTo writes.
func (tx *Tx) Size() int64 { return tx.bolt.Size() }

// WriteTo writes a snapshot, which is itself a data file.
func (tx *Tx) WriteTo(w io.Writer) (int64, error) { return tx.bolt.WriteTo(w) }

// Restore replaces every record with those of a snapshot, all at once.
// Indexes never go back, so that blocked readers see the change.
func (s *Store) Restore(snapshot io.Reader) error {
	temp, err := os.CreateTemp(filepath.Dir(s.path), tempPattern)
	if err != nil {
		return &WriteError{s.path, err}
	}
	defer os.Remove(temp.Name())
	_, err = io.Copy(temp, snapshot)
	if err = errors.Join(err, temp.Close()); err != nil {
		if failed := (&WriteError{s.path, err}); failed.Full() {
			return failed
		}
		return fmt.Errorf("%w: %w", ErrBadSnapshot, err)
	}
	if err := Verify(temp.Name()); err != nil {
		return fmt.Errorf("%w: the snapshot %w", ErrBadSnapshot, err)
	}
	return s.submit(&write{alone: func() error { return s.replace(temp.Name()) }})
}

func (s *Store) replace(path string) error {
	err := s.View(func(old *Tx) error {
		return edit(path, func(tx *Tx) error {
			tx.advance(max(old.Indexes().Latest, tx.Indexes().Latest) + 1)
			return nil
		})
	})
	if err != nil {
		return &WriteError{s.path, err}
	}
	err = s.reopen(path)
	defer s.watchers.notifyAll()
	return errors.Join(err, s.View(s.follower.Load))
}

// reopen moves a file into service. Windows cannot rename over an open file.
func (s *Store) reopen(path string) error {
	s.swap.Lock()
	defer s.swap.Unlock()
	moved := errors.Join(s.db.Close(), os.Rename(path, s.path), syncDir(filepath.Dir(s.path)))
	db, err := openForWriting(s.path)
	if err != nil {
		return fmt.Errorf("restart the server: data file %s %w", s.path, err)
	}
	s.db = db
	return moved
}
