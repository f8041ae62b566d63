package feasible

import (
	"cmp"
	"slices"
)

// ByName returns the position of every node, in the order of their names.
func (v View) ByName() []uint {
	positions := slices.AppendSeq(make([]uint, 0, v.Len()), v.ix.live.EachSet())
	slices.SortFunc(positions, func(a, b uint) int {
		x, y := v.Node(a), v.Node(b)
		if order := cmp.Compare(x.Name, y.Name); order != 0 {
			return order
		}
		return cmp.Compare(x.ID, y.ID)
	})
	return positions
}
