package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Format is the version of the layout that this release writes.
const Format = 1

// The format is kept as plain digits, so that any release can read it.
var formatKey = []byte("format")

const (
	growthStep  = 1 << 20
	lockWait    = time.Second
	tempPattern = FileName + ".*.tmp"
)

var errLocked = errors.New("is locked by another process: stop the server that uses it, or choose another -data-dir")

var errDamaged = errors.New("is damaged")

func damaged(cause any) error { return fmt.Errorf("%w (%v)", errDamaged, cause) }

func openError(err error) error {
	var pathErr *fs.PathError
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return errLocked
	case errors.As(err, &pathErr):
		return fmt.Errorf("cannot be opened: %w", pathErr.Err)
	}
	return damaged(err)
}

func openForWriting(path string) (*bolt.DB, error) {
	options := &bolt.Options{Timeout: lockWait, FreelistType: bolt.FreelistMapType}
	if runtime.GOOS != "windows" && strconv.IntSize == 64 {
		// Growing the map waits for every reader, a slow snapshot download
		// included. Address space is free, except on Windows.
		options.InitialMmapSize = min(8<<30, math.MaxInt)
	}
	db, err := bolt.Open(path, 0o600, options)
	if err != nil && options.InitialMmapSize > 0 && !errors.Is(err, bolterrors.ErrTimeout) {
		options.InitialMmapSize = 0 // the address space may be limited
		db, err = bolt.Open(path, 0o600, options)
	}
	if err != nil {
		return nil, openError(err)
	}
	return db, nil
}

// growthAt returns by how much a file of this size grows when it must. Each time
// costs a sync, so a larger one takes longer steps.
func growthAt(size int64) int { return int(min(max(size/8, growthStep), 16*growthStep)) }

// create makes an empty data file. It appears whole or not at all, so a short
// file is always a damaged one.
func create(path string) error {
	temp, err := os.CreateTemp(filepath.Dir(path), tempPattern)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := temp.Close(); err != nil {
		return err
	}
	err = edit(temp.Name(), func(tx *Tx) error {
		for _, name := range bucketNames {
			if _, err := tx.bolt.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		tx.advance(1) // clients take index 0 to mean "do not wait"
		return tx.bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(Format)))
	})
	if err != nil {
		return err
	}
	// A link, unlike a rename, cannot replace what a rival server has just made.
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(temp.Name(), path); err != nil {
			return err
		}
	}
	return syncDir(filepath.Dir(path))
}

// edit applies one transaction to a file that is not in service.
func edit(path string, fn func(*Tx) error) error {
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockWait})
	if err != nil {
		return err
	}
	err = db.Update(func(btx *bolt.Tx) error {
		tx := &Tx{bolt: btx}
		return errors.Join(fn(tx), tx.flush())
	})
	return errors.Join(err, db.Close())
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a directory cannot be flushed there
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// probe finds out whether the data file could grow by one step.
func probe(dir string) error {
	temp, err := os.CreateTemp(dir, tempPattern)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(make([]byte, growthStep))
	return cmp.Or(err, temp.Sync(), temp.Close())
}

// removeLeftovers deletes what a crash left of a creation or a restore.
func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if ok, _ := filepath.Match(tempPattern, entry.Name()); ok {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
