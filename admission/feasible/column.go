package feasible

import "strings"

// pageSize is the number of nodes in one page of a column, and in one word of
// a bitset.
const pageSize = 64

// code stands for a value within one column. Zero means that there is none.
type code = uint32

// column holds every node's value for one target, each distinct value once.
// Pages are made on demand, so a key that few nodes have costs little.
type column struct {
	target string
	pages  []*[pageSize]code
	values []interned // by code
	codes  map[string]code
	unused []code
}

type interned struct {
	text  string
	nodes int32
}

func newColumn(target string) *column {
	return &column{target: target, values: make([]interned, 1), codes: map[string]code{}}
}

func (c *column) code(pos uint) code {
	if p := pos / pageSize; p < uint(len(c.pages)) && c.pages[p] != nil {
		return c.pages[p][pos%pageSize]
	}
	return 0
}

func (c *column) value(code code) value { return value{c.values[code].text, code != 0} }

// set gives a value to a node that has none.
func (c *column) set(pos uint, text string) {
	p := pos / pageSize
	for uint(len(c.pages)) <= p {
		c.pages = append(c.pages, nil)
	}
	if c.pages[p] == nil {
		c.pages[p] = new([pageSize]code)
	}
	code := c.intern(text)
	c.values[code].nodes++
	c.pages[p][pos%pageSize] = code
}

func (c *column) intern(text string) code {
	if code, ok := c.codes[text]; ok {
		return code
	}
	next := code(len(c.values))
	if last := len(c.unused) - 1; last >= 0 {
		next, c.unused = c.unused[last], c.unused[:last]
	} else {
		c.values = append(c.values, interned{})
	}
	text = strings.Clone(text) // it may be a slice of a whole document
	c.values[next].text, c.codes[text] = text, next
	return next
}

// unset takes a node's value away, and forgets a value that no node has left.
func (c *column) unset(pos uint) {
	code := c.code(pos)
	c.pages[pos/pageSize][pos%pageSize] = 0
	v := &c.values[code]
	if v.nodes--; v.nodes == 0 {
		delete(c.codes, v.text)
		v.text = ""
		c.unused = append(c.unused, code)
	}
}
