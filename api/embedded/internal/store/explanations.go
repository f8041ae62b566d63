package store

import (
	"encoding/binary"

	"github.com/tacit/tacit/admission/spec"
)

// Explanation says why an evaluation or allocation came out as it did, as
// things stood at the time.
type Explanation struct {
	Implicit  []spec.Constraint
	Decisions []spec.Decision
}

// packed is an explanation as stored. Its constraints, which are most of it and
// repeat across allocations, versions and jobs, are kept once in a shared list.
type packed struct {
	List      digest // the implicit constraints, then any others that were checked
	Implicit  int
	Decisions []packedDecision
}

type packedDecision struct {
	spec.Decision

	Checks []packedCheck
}

type packedCheck struct {
	At       int // in the list
	Standing bool
	Excluded int
	Have     string
}

type digest [16]byte

// Explanation returns the explanation of an evaluation or allocation. It is
// empty if there is none yet.
func (tx *Tx) Explanation(id string) Explanation {
	p := load[packed](tx, reasonsBucket, []byte(id))
	if p == nil {
		return Explanation{Implicit: []spec.Constraint{}}
	}
	list := spec.Value(load[[]spec.Constraint](tx, listsBucket, p.List[:]))
	if list == nil {
		return Explanation{Implicit: []spec.Constraint{}}
	}
	e := Explanation{Implicit: list[:p.Implicit]}
	for _, d := range p.Decisions {
		d.Decision.Checks = make([]spec.Check, len(d.Checks))
		for i, c := range d.Checks {
			d.Decision.Checks[i] = spec.Check{Constraint: list[c.At], Standing: c.Standing, Excluded: c.Excluded, Have: c.Have}
		}
		e.Decisions = append(e.Decisions, d.Decision)
	}
	return e
}

// PutExplanation stores, or replaces, the explanation of some evaluations or allocations.
func (tx *Tx) PutExplanation(e Explanation, ids ...string) {
	p, list := pack(e)
	p.List = tx.share(list, len(ids))
	data := tx.encode(p)
	for _, id := range ids {
		tx.releaseList(id)
		tx.put(reasonsBucket, []byte(id), data)
	}
}

func pack(e Explanation) (packed, []spec.Constraint) {
	p := packed{Implicit: len(e.Implicit)}
	list := append([]spec.Constraint{}, e.Implicit...)
	positions := make(map[spec.Constraint]int, len(list))
	for i, c := range list {
		positions[c] = i
	}
	for _, d := range e.Decisions {
		checks := make([]packedCheck, len(d.Checks))
		for i, c := range d.Checks {
			at, listed := positions[c.Constraint]
			if !listed {
				at, list = len(list), append(list, c.Constraint)
				positions[c.Constraint] = at
			}
			checks[i] = packedCheck{At: at, Standing: c.Standing, Excluded: c.Excluded, Have: c.Have}
		}
		p.Decisions = append(p.Decisions, packedDecision{Decision: d, Checks: checks})
	}
	return p, list
}

func (tx *Tx) deleteExplanation(id string) {
	tx.releaseList(id)
	tx.delete(reasonsBucket, []byte(id))
}

// share stores a list unless it is there already, and counts more uses of it.
func (tx *Tx) share(list []spec.Constraint, uses int) digest {
	data := tx.encode(list)
	d := digest(digestOf(data))
	if _, seen := tx.listUses[d]; !seen && tx.storedUses(d) == 0 {
		tx.put(listsBucket, d[:], data)
	}
	tx.use(d, uses)
	return d
}

func (tx *Tx) releaseList(id string) {
	if p := load[struct{ List digest }](tx, reasonsBucket, []byte(id)); p != nil {
		tx.use(p.List, -1)
	}
}

func (tx *Tx) use(d digest, delta int) {
	if tx.listUses == nil {
		tx.listUses = make(map[digest]int)
	}
	tx.listUses[d] += delta
}

func (tx *Tx) storedUses(d digest) int {
	uses, _ := binary.Uvarint(tx.get(listUsesBucket, d[:]))
	return int(uses)
}

func (tx *Tx) flushListUses() {
	for d, delta := range tx.listUses {
		if uses := tx.storedUses(d) + delta; uses > 0 {
			tx.put(listUsesBucket, d[:], binary.AppendUvarint(nil, uint64(uses)))
		} else {
			tx.delete(listUsesBucket, d[:])
			tx.delete(listsBucket, d[:])
		}
	}
}
