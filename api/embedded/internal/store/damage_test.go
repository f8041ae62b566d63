//go:build e2e

package store

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Damage may fall on bytes that nothing uses. Anywhere else it must be found.
func TestDamageIsFoundOrHarmless(t *testing.T) {
	dir := t.TempDir()
	s, _ := start(t, dir)
	for round := range 3 {
		must(t, s.Update(func(tx *Tx) error {
			for i := range 40 {
				tx.PutBlob(fmt.Sprint(i), []byte(strings.Repeat("x", 100*round+i*i/4)))
			}
			return nil
		}))
	}
	var good bytes.Buffer
	must(t, s.View(func(tx *Tx) error { _, err := tx.WriteTo(&good); return err }))
	must(t, s.Close())
	want, path := contents(t, filepath.Join(dir, FileName)), filepath.Join(dir, "spoilt")

	random, page := rand.New(rand.NewPCG(1, 1)), os.Getpagesize()
	for range 2000 {
		bad := bytes.Clone(good.Bytes())
		// A page's structure is at its start.
		at := page*random.IntN(len(bad)/page) + random.IntN(1<<random.IntN(12))
		spoilt := bad[at:min(at+1<<random.IntN(10), len(bad))]
		for i := range spoilt {
			spoilt[i] = []byte{0, 0xFF, spoilt[i] ^ 1, byte(random.Uint32())}[at%4]
		}
		must(t, os.WriteFile(path, bad, 0o600))
		if Verify(path) == nil && !maps.Equal(contents(t, path), want) {
			t.Errorf("damage to %d bytes at %d of page %d changes the records unnoticed", len(spoilt), at%page, at/page)
		}
	}
}
