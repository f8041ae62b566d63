package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"

	"github.com/bits-and-blooms/bitset"
)

// This file checks the skeleton of a bbolt file, which bbolt takes on trust.
// Given one bad meta page it falls back on the other in silence, which can drop
// the last commit. Given a bad length or link it loops, or takes all memory.

// The kinds of page.
const (
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
)

type pageHeader struct {
	ID       uint64
	Kind     uint16
	Count    uint16
	Overflow uint32 // further pages that it takes
}

type metaPage struct {
	pageHeader

	Magic, Version, PageSize, Flags                   uint32
	Root, Sequence, Freelist, Pages, Commit, Checksum uint64
}

// After its header, a page has Count elements of the same size.
const elementSize = 16

type branchElement struct {
	Offset, KeySize uint32
	Page            uint64
}

type leafElement struct{ Flags, Offset, KeySize, ValueSize uint32 }

// bucketValue is a leaf of the root. A small bucket has no page but Inline.
type bucketValue struct {
	Page, Sequence uint64
	Inline         pageHeader
}

// skeleton is one walk over a file. It keeps the first error in reading.
type skeleton struct {
	file     io.ReaderAt
	pageSize uint64
	pages    uint64
	seen     bitset.BitSet
	err      error
}

func readAt[T any](s *skeleton, offset uint64) (v T) {
	section := io.NewSectionReader(s.file, int64(offset), int64(binary.Size(v)))
	if err := binary.Read(section, binary.NativeEndian, &v); err != nil && s.err == nil {
		s.err = err
	}
	return v
}

func verifySkeleton(file io.ReaderAt, pageSize int) error {
	s := &skeleton{file: file, pageSize: uint64(pageSize)}
	var meta metaPage
	for page := range uint64(2) {
		m := readAt[metaPage](s, page*s.pageSize)
		data, _ := binary.Append(nil, binary.NativeEndian, m) // fails only on a type without a fixed size
		sum := fnv.New64a()
		sum.Write(data[elementSize : len(data)-8])
		if sum.Sum64() != m.Checksum {
			return fmt.Errorf("header %d fails its checksum", page)
		}
		if m.Commit >= meta.Commit {
			meta = m
		}
	}
	s.pages = meta.Pages

	if free, err := s.page(meta.Freelist); err != nil || free.Kind != freelistPage || !s.holdsItsIDs(free) {
		return errors.New("its list of free pages cannot be read")
	}
	return s.walk(meta.Root, true)
}

// holdsItsIDs reports whether the list of free pages ends within its own pages. bbolt
// reads it in a goroutine of its own, where a fault would end the process.
func (s *skeleton) holdsItsIDs(list pageHeader) bool {
	const idSize, countFollows = 8, 0xFFFF
	room := ((1+uint64(list.Overflow))*s.pageSize - elementSize) / idSize
	if list.Count == countFollows {
		return readAt[uint64](s, list.ID*s.pageSize+elementSize) < room
	}
	return uint64(list.Count) <= room
}

func (s *skeleton) page(id uint64) (pageHeader, error) {
	if id >= s.pages || s.seen.Test(uint(id)) {
		return pageHeader{}, errors.New("a link between its pages is broken")
	}
	s.seen.Set(uint(id))
	header := readAt[pageHeader](s, id*s.pageSize)
	if header.ID != id || id+uint64(header.Overflow) >= s.pages {
		return header, fmt.Errorf("page %d cannot be read", id)
	}
	return header, s.err
}

// walk visits a tree's pages. The leaves of the root's tree lead to the buckets'.
func (s *skeleton) walk(id uint64, root bool) error {
	header, err := s.page(id)
	switch {
	case err != nil, header.Kind == leafPage && !root:
		return err
	case header.Kind != leafPage && header.Kind != branchPage, header.Count == 0:
		return fmt.Errorf("page %d cannot be read", id)
	}
	for i := range uint64(header.Count) {
		at := id*s.pageSize + (i+1)*elementSize
		if header.Kind == branchPage {
			branch := readAt[branchElement](s, at)
			if at+uint64(branch.Offset)+uint64(branch.KeySize) > (id+1+uint64(header.Overflow))*s.pageSize {
				return fmt.Errorf("page %d cannot be read", id)
			}
			err = s.walk(branch.Page, root)
		} else {
			leaf := readAt[leafElement](s, at)
			err = s.bucket(at + uint64(leaf.Offset) + uint64(leaf.KeySize))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *skeleton) bucket(at uint64) error {
	if page := readAt[uint64](s, at); page != 0 {
		return s.walk(page, false)
	}
	if readAt[bucketValue](s, at).Inline.Kind != leafPage {
		return errors.New("one of its tables cannot be read")
	}
	return nil
}
