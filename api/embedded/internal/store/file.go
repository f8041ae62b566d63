package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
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
	db.AllocSize = 1 << 20
	return db, nil
}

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

// removeLeftovers deletes what a crash left of a creation or a restore.
func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if ok, _ := filepath.Match(tempPattern, entry.Name()); ok {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Verify reads the whole of a data file or snapshot, and writes nothing. Its
// error continues a sentence that starts with the file's name.
func Verify(path string) (err error) {
	// bbolt trusts its pages: it panics, or reads outside its map, on bad ones.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	info, err := os.Stat(path)
	if err != nil {
		return openError(err)
	}
	if info.Size() == 0 {
		return damaged("it is empty")
	}
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: lockWait})
	if err != nil {
		return openError(err)
	}
	defer db.Close()
	if err := verifyHeaders(path, db.Info().PageSize); err != nil {
		return damaged(err)
	}
	return db.View(func(btx *bolt.Tx) error {
		if info.Size() < btx.Size() {
			return damaged("it is cut short")
		}
		if err := verifyFormat(btx); err != nil {
			return err
		}
		return verifyRecords(btx)
	})
}

// verifyHeaders checks both of bbolt's meta pages. Given one bad page, bbolt
// would fall back on the other in silence, which can drop the last commit.
func verifyHeaders(path string, pageSize int) error {
	const start, length = 16, 56 // the part of the page that its checksum covers
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for page := range 2 {
		header := make([]byte, length+8)
		if _, err := f.ReadAt(header, int64(page*pageSize+start)); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		sum := fnv.New64a()
		sum.Write(header[:length])
		if sum.Sum64() != binary.NativeEndian.Uint64(header[length:]) {
			return fmt.Errorf("header %d fails its checksum", page)
		}
	}
	return nil
}

func verifyFormat(btx *bolt.Tx) error {
	meta := btx.Bucket([]byte(bucketNames[metaBucket]))
	if meta == nil {
		return errors.New("was not written by Tacit")
	}
	switch format, err := strconv.Atoi(string(meta.Get(formatKey))); {
	case err != nil || format < 1:
		return damaged("it states no format")
	case format > Format:
		return fmt.Errorf("has format %d, newer than format %d that this release reads: use the release that wrote it, or a later one", format, Format)
	}
	return nil
}

func verifyRecords(btx *bolt.Tx) error {
	for id, name := range bucketNames {
		b := btx.Bucket([]byte(name))
		if b == nil {
			return damaged("its " + name + " are missing")
		}
		c := b.Cursor()
		for key, value := c.First(); key != nil; key, value = c.Next() {
			isFormat := bucket(id) == metaBucket && string(key) == string(formatKey)
			if !isFormat && !intact(key, value) {
				return damaged("a record among its " + name + " fails its checksum")
			}
		}
	}
	var first error
	for err := range btx.Check() { // must be drained
		if first == nil {
			first = damaged(err)
		}
	}
	return first
}
