package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

// Verify reads the whole of a data file or snapshot, and writes nothing. Its
// error continues a sentence that starts with the file's name.
func Verify(path string) (err error) {
	// On a bad record bbolt panics, or reads outside its map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return openError(err)
	}
	defer file.Close()
	if size(file) == 0 {
		return damaged("it is empty")
	}
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: lockWait})
	if err != nil {
		return openError(err)
	}
	defer db.Close()
	return db.View(func(btx *bolt.Tx) error {
		if size(file) < btx.Size() {
			return damaged("it is cut short")
		}
		if err := verifySkeleton(file, db.Info().PageSize); err != nil {
			return damaged(err)
		}
		if err := verifyFormat(btx); err != nil {
			return err
		}
		if err := verifyRecords(btx); err != nil {
			return damaged(err)
		}
		return nil
	})
}

func size(file *os.File) int64 {
	end, _ := file.Seek(0, io.SeekEnd) // what cannot be measured counts as empty
	return end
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

// verifyRecords checks that each record is as it was written, and that together
// they are the ones that were written, in order, on pages that are not free.
func verifyRecords(btx *bolt.Tx) error {
	var sum uint32
	for id, name := range bucketNames {
		b := btx.Bucket([]byte(name))
		if b == nil {
			return fmt.Errorf("its %s are missing", name)
		}
		c := b.Cursor()
		for k, value := c.First(); k != nil; k, value = c.Next() {
			if bucket(id) == metaBucket && bytes.Equal(k, formatKey) {
				continue
			}
			if !intact(k, value) {
				return fmt.Errorf("a record among its %s fails its checksum", name)
			}
			if bucket(id) != metaBucket || !bytes.Equal(k, indexesKey) {
				sum ^= checksumOf(value)
			}
		}
	}
	if indexes := (&Tx{bolt: btx}).Indexes(); indexes.Latest == 0 || indexes.Sum != sum {
		return errors.New("records are missing")
	}
	var first error
	for err := range btx.Check() { // must be drained
		first = cmp.Or(first, err)
	}
	return first
}
