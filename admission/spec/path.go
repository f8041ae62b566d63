package spec

import "strconv"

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
func (p Path) Item(list string, i int) Path { return p.Field(list).Index(i) }
