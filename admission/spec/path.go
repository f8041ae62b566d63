package spec

import (
	"iter"
	"strconv"
	"strings"
)

// Path names a place in a job by the fields of its JSON, as in
// TaskGroups[0].Tasks[1].Config.work_dir. The empty path is the job itself.
type Path string

// Field returns the path of a field or map key below p.
func (p Path) Field(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "." + Path(name)
}

// Index returns the path of the i-th element of the list at p.
func (p Path) Index(i int) Path { return p + "[" + Path(strconv.Itoa(i)) + "]" }

// Item returns the path of the i-th element of the named list below p.
func (p Path) Item(list string, i int) Path {
	dot := "."
	if p == "" {
		dot = ""
	}
	return Path(string(p) + dot + list + "[" + strconv.Itoa(i) + "]")
}

// Splits yields each way to part the path between two steps, the shortest head
// first. A step is a name, or an index with its brackets. A map's key may hold
// dots and brackets itself, so only the job can say which way is meant.
func (p Path) Splits() iter.Seq2[string, Path] {
	return func(yield func(head string, rest Path) bool) {
		for end := 1; end <= len(p); end++ {
			if (end == len(p) || p[end] == '.' || p[end] == '[') && !yield(string(p[:end]), Path(strings.TrimPrefix(string(p[end:]), "."))) {
				return
			}
		}
	}
}

// Cut returns the path's first step, and the path from there on.
func (p Path) Cut() (step string, rest Path) {
	for step, rest := range p.Splits() {
		return step, rest
	}
	return "", ""
}

// Within reports whether p is the other path, or lies below it.
func (p Path) Within(other Path) bool {
	rest, found := strings.CutPrefix(string(p), string(other))
	return found && (other == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}
