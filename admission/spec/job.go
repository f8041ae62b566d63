package spec

import (
	"encoding/json"
	"iter"
	"strings"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Job is a Nomad job as its author wrote it, together with the labels of its
// constraints. It never holds an implicit constraint.
//
// Its JSON is Nomad's, with a "Name" in each labelled constraint.
type Job struct {
	nomad.Job

	labels map[*nomad.Constraint]string
}

// Label returns the label of one of the job's constraints, or "".
func (j *Job) Label(c *nomad.Constraint) string { return j.labels[c] }

// SetLabel labels one of the job's constraints. An empty label removes it.
func (j *Job) SetLabel(c *nomad.Constraint, label string) {
	if label == "" {
		delete(j.labels, c)
		return
	}
	if j.labels == nil {
		j.labels = make(map[*nomad.Constraint]string)
	}
	j.labels[c] = label
}

// AllConstraints yields the constraints of the job, its groups and their
// tasks, each with its path.
func (j *Job) AllConstraints() iter.Seq2[Path, *nomad.Constraint] {
	return func(yield func(Path, *nomad.Constraint) bool) {
		each := func(owner Path, list []*nomad.Constraint) bool {
			for i, c := range list {
				if c != nil && !yield(owner.Item("Constraints", i), c) {
					return false
				}
			}
			return true
		}
		if !each("", j.Constraints) {
			return
		}
		for g := range j.Groups() {
			if !each(g.Path, g.Constraints) {
				return
			}
			for t := range g.WrittenTasks() {
				if !each(t.Path, t.Constraints) {
					return
				}
			}
		}
	}
}

// UserConstraints returns what the author wrote that binds group g: the job's
// constraints, then the group's, then its tasks'.
func (j *Job) UserConstraints(g Group) []Constraint {
	var all []Constraint
	add := func(list []*nomad.Constraint, group, task string) {
		for _, c := range list {
			if c != nil {
				all = append(all, Constraint{
					Name: j.Label(c), Group: group, Task: task,
					LTarget: c.LTarget, Operand: c.Operand, RTarget: c.RTarget,
				})
			}
		}
	}
	add(j.Constraints, "", "")
	add(g.Constraints, g.Name, "")
	for t := range g.WrittenTasks() {
		add(t.Constraints, g.Name, t.Name)
	}
	return all
}

// MarshalJSON implements json.Marshaler.
func (j *Job) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(&j.Job)
	if err != nil || len(j.labels) == 0 {
		return data, err
	}
	for path, c := range j.AllConstraints() {
		if label := j.Label(c); label != "" {
			if data, err = sjson.SetBytes(data, dotted.Replace(string(path))+".Name", label); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

var dotted = strings.NewReplacer("[", ".", "]", "")

// UnmarshalJSON implements json.Unmarshaler. As in Nomad, keys match in any
// case and unknown ones, ImplicitConstraints among them, are dropped.
func (j *Job) UnmarshalJSON(data []byte) error {
	*j = Job{}
	if err := json.Unmarshal(data, &j.Job); err != nil {
		return err
	}
	for range j.AllConstraints() {
		j.readLabels(gjson.ParseBytes(data))
		break
	}
	return nil
}

func (j *Job) readLabels(job gjson.Result) {
	read := func(owner gjson.Result, list []*nomad.Constraint) {
		for c, item := range paired(list, member(owner, "Constraints")) {
			j.SetLabel(c, member(item, "Name").Str)
		}
	}
	read(job, j.Constraints)
	for g, group := range paired(j.TaskGroups, member(job, "TaskGroups")) {
		read(group, g.Constraints)
		for t, task := range paired(g.Tasks, member(group, "Tasks")) {
			read(task, t.Constraints)
		}
	}
}

// member finds a key as encoding/json does: in any case, the last one winning.
func member(object gjson.Result, name string) (found gjson.Result) {
	for key, value := range object.ForEach {
		if strings.EqualFold(key.Str, name) {
			found = value
		}
	}
	return found
}

// paired yields each decoded element with the JSON that it came from.
func paired[T any](decoded []*T, array gjson.Result) iter.Seq2[*T, gjson.Result] {
	return func(yield func(*T, gjson.Result) bool) {
		for i, item := range array.Array() {
			if i < len(decoded) && decoded[i] != nil && !yield(decoded[i], item) {
				return
			}
		}
	}
}
