package store

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// FuzzDamage writes two runs of bytes over a data file. They must be found, or
// change no record.
func FuzzDamage(f *testing.F) {
	f.Add(uint8(0), uint16(0), []byte{}, uint8(0), uint16(0), []byte{})
	f.Add(uint8(2), uint16(10), []byte{0xFF, 0xFF}, uint8(5), uint16(24), []byte{3})
	for page := range uint8(32) { // one of them is the list of free pages, made longer than the file
		f.Add(page, uint16(11), []byte("0"), uint8(0), uint16(0), []byte{})
	}
	var good []byte
	var want map[string]string
	path, page := filepath.Join(f.TempDir(), "spoilt"), os.Getpagesize()
	f.Fuzz(func(t *testing.T, page1 uint8, at1 uint16, run1 []byte, page2 uint8, at2 uint16, run2 []byte) {
		if good == nil {
			dir := t.TempDir()
			s, _ := start(t, dir)
			must(t, s.Update(func(tx *Tx) error {
				for i := range 20 {
					tx.PutBlob(fmt.Sprint(i), []byte(strings.Repeat("x", 15*i*i)))
				}
				return nil
			}))
			var file bytes.Buffer
			must(t, s.View(func(tx *Tx) error { _, err := tx.WriteTo(&file); return err }))
			must(t, s.Close())
			good, want = file.Bytes(), contents(t, filepath.Join(dir, FileName))
		}
		bad := bytes.Clone(good)
		copy(bad[(int(page1)*page+int(at1)%page)%len(bad):], run1)
		copy(bad[(int(page2)*page+int(at2)%page)%len(bad):], run2)
		must(t, os.WriteFile(path, bad, 0o600))
		if err := Verify(path); err == nil && !maps.Equal(contents(t, path), want) || err != nil && bytes.Equal(bad, good) {
			t.Errorf("the verdict is %v", err)
		}
	})
}

func contents(t *testing.T, path string) map[string]string {
	t.Helper()
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true})
	must(t, err)
	defer db.Close()
	all := map[string]string{}
	must(t, db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bolt.Bucket) error {
			return b.ForEach(func(k, _ []byte) error {
				all[string(name)+string(k)] = string(b.Get(k))
				return nil
			})
		})
	}))
	return all
}
