package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	bolt "go.etcd.io/bbolt"

	"github.com/tacit/tacit/admission/spec"
)

// tally is a follower that counts how transactions end.
type tally struct{ committed, aborted, reloaded int }

func (*tally) Settle(*Tx) error    { return nil }
func (c *tally) Load(*Tx) error    { c.reloaded++; return nil }
func (c *tally) Committed()        { c.committed++ }
func (c *tally) Aborted(*Tx) error { c.aborted++; return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string) (*Store, *tally) {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	counts := new(tally)
	must(t, s.Start(counts))
	*counts = tally{}
	return s, counts
}

// together makes writes arrive while a commit is under way, and returns their errors.
func together(s *Store, writes ...func(*Tx) error) []error {
	var all sync.WaitGroup
	release, errs := make(chan struct{}), make([]error, len(writes))
	all.Go(func() { _ = s.Update(func(*Tx) error { <-release; return nil }) })
	for i, write := range writes {
		synctest.Wait()
		all.Go(func() { errs[i] = s.Update(write) })
	}
	synctest.Wait()
	close(release)
	all.Wait()
	return errs
}

func putBlob(name string) func(*Tx) error {
	return func(tx *Tx) error {
		tx.PutBlob(name, []byte("content of "+name))
		return nil
	}
}

func count(t *testing.T, s *Store, b bucket, prefix []byte) (n int) {
	t.Helper()
	must(t, s.View(func(tx *Tx) error {
		n = len(tx.suffixes(b, prefix, 0))
		return nil
	}))
	return n
}

func TestWaitingWritesShareOneCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, counts := start(t, t.TempDir())
		defer s.Close()
		refused := errors.New("refused")
		errs := together(s, putBlob("a"), func(*Tx) error { return refused }, putBlob("b"))
		if errs[0] != nil || !errors.Is(errs[1], refused) || errs[2] != nil {
			t.Errorf("got %v", errs)
		}
		if *counts != (tally{committed: 2}) || count(t, s, metaBucket, key("blob")) != 2 {
			t.Errorf("got %+v, want one commit after the one that was under way", *counts)
		}
	})
}

func TestWriteThatFailsHalfWayHarmsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, counts := start(t, t.TempDir())
		defer s.Close()
		errs := together(s,
			putBlob("a"),
			func(tx *Tx) error { return errors.Join(putBlob("half")(tx), errors.New("failed")) },
			func(tx *Tx) error { panic(putBlob("panic")(tx)) },
			putBlob(strings.Repeat("too long a key ", 4000)),
			putBlob("b"),
		)
		for i, fails := range []bool{false, true, true, true, false} {
			if (errs[i] != nil) != fails {
				t.Errorf("write %d: %v", i, errs[i])
			}
		}
		if n := count(t, s, metaBucket, key("blob")); n != 2 || counts.aborted != 4 {
			t.Errorf("%d records are kept, and the follower saw %+v", n, *counts)
		}
	})
}

func TestCommitThatFailsOnceVisibleReloadsTheFollower(t *testing.T) {
	s, counts := start(t, t.TempDir())
	defer s.Close()
	err := s.Update(func(tx *Tx) error {
		return errors.Join(putBlob("a")(tx), tx.flush(), tx.bolt.Commit(), errors.New("the last sync failed"))
	})
	if !strings.Contains(fmt.Sprint(err), "did not confirm") || *counts != (tally{reloaded: 1}) {
		t.Errorf("got %v, and the follower saw %+v", err, *counts)
	}
}

func TestEqualConstraintListsAreKeptOnce(t *testing.T) {
	s, _ := start(t, t.TempDir())
	defer s.Close()
	c := spec.Constraint{Name: "nomad-x", LTarget: "${meta.x}", Operand: "is_set"}
	for i := range 3 {
		must(t, s.Update(func(tx *Tx) error {
			checks := []spec.Check{{Constraint: c, Excluded: i}}
			tx.PutExplanation(Explanation{Implicit: []spec.Constraint{c}, Decisions: []spec.Decision{{Checks: checks}}}, fmt.Sprint(i))
			return nil
		}))
	}
	for i := range 3 {
		if n := count(t, s, listsBucket, nil); n != 1 {
			t.Fatalf("%d lists are stored, want 1", n)
		}
		must(t, s.Update(func(tx *Tx) error {
			if got := tx.Explanation(fmt.Sprint(i)).Decisions[0].Checks[0]; got != (spec.Check{Constraint: c, Excluded: i}) {
				t.Errorf("explanation %d has %+v", i, got)
			}
			tx.deleteExplanation(fmt.Sprint(i))
			return nil
		}))
	}
	if n := count(t, s, listsBucket, nil) + count(t, s, listUsesBucket, nil); n != 0 {
		t.Errorf("%d records outlive their last use", n)
	}
}

func TestBadFileIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	s, _ := start(t, dir)
	for i := range 20 {
		must(t, s.Update(putBlob(fmt.Sprint(i, strings.Repeat("-", 500)))))
	}
	var good bytes.Buffer
	must(t, s.View(func(tx *Tx) error { _, err := tx.WriteTo(&good); return err }))
	must(t, s.Close())

	page := os.Getpagesize()
	inBolt := func(change func(*bolt.Tx) error) func([]byte) []byte {
		return func(data []byte) []byte {
			path := filepath.Join(t.TempDir(), "edited")
			must(t, os.WriteFile(path, data, 0o600))
			db, err := bolt.Open(path, 0o600, nil)
			must(t, err)
			must(t, errors.Join(db.Update(change), db.Close()))
			data, err = os.ReadFile(path)
			must(t, err)
			return data
		}
	}
	for name, c := range map[string]struct {
		spoil func([]byte) []byte
		want  string
	}{
		"empty":         {func([]byte) []byte { return nil }, "damaged"},
		"text":          {func([]byte) []byte { return []byte("not a database") }, "damaged"},
		"cut short":     {func(b []byte) []byte { return b[:len(b)-page] }, "damaged"},
		"first header":  {func(b []byte) []byte { clear(b[:page]); return b }, "damaged"},
		"second header": {func(b []byte) []byte { b[page+40]++; return b }, "damaged"},
		"every page":    {func(b []byte) []byte { copy(b[2*page:], bytes.Repeat([]byte{0xA5}, len(b))); return b }, "damaged"},
		"one letter":    {func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("content of 7"), []byte("content of 8")) }, "checksum"},
		"newer":         {inBolt(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put(formatKey, []byte("2")) }), "format 2, newer"},
		"foreign":       {inBolt(func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("meta")) }), "not written by Tacit"},
	} {
		path := filepath.Join(t.TempDir(), FileName)
		bad := c.spoil(bytes.Clone(good.Bytes()))
		must(t, os.WriteFile(path, bad, 0o600))
		if _, err := Open(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want the file's name and %q", name, err, c.want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, bad) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestTheQuickReadOfAJobIsTheFullOne(t *testing.T) {
	s, _ := start(t, t.TempDir())
	defer s.Close()
	key := JobKey{"default", "web"}
	for _, stop := range []bool{false, true, false} {
		must(t, s.Update(func(tx *Tx) error {
			tx.AddVersion(cmp.Or(tx.Job(key), &Job{JobKey: key}), Document(`{"ID":"web"}`), stop)
			return nil
		}))
		must(t, s.View(func(tx *Tx) error {
			job := tx.Job(key)
			want, _ := tx.JobJSON(job, &job.Current, false)
			if got, index := tx.CurrentJSON(key, false); !bytes.Equal(got, want) || index != job.ModifyIndex {
				t.Errorf("got %s at index %d, want %s at %d", got, index, want, job.ModifyIndex)
			}
			return nil
		}))
	}
}
