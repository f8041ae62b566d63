package gateway

import (
	"fmt"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// layout ties a decoded job's constraint lists to the JSON that they came from,
// so that changes to the lists can be made to the text and nothing else is.
type layout struct {
	job   *spec.Job
	lists []constraintList
	texts map[*nomad.Constraint]string
}

type constraintList struct {
	owner, array rawjson.Value
	now          *[]*nomad.Constraint
	was          []*nomad.Constraint
}

// newLayout must see the job before its lists change. It refuses a key that is
// there twice, since Nomad would merge the two and an edit reach only one.
func newLayout(job *spec.Job, text rawjson.Value) (*layout, error) {
	l := &layout{job: job, texts: make(map[*nomad.Constraint]string)}
	groups, err := l.add(text, &job.Constraints, "TaskGroups")
	for i, group := range rawjson.Elements(groups) {
		if err != nil || i >= len(job.TaskGroups) || job.TaskGroups[i] == nil {
			continue
		}
		g := job.TaskGroups[i]
		var tasks rawjson.Value
		tasks, err = l.add(group, &g.Constraints, "Tasks")
		for j, task := range rawjson.Elements(tasks) {
			if err == nil && j < len(g.Tasks) && g.Tasks[j] != nil {
				_, err = l.add(task, &g.Tasks[j].Constraints, "Tasks")
			}
		}
	}
	return l, err
}

// add notes the list of a job, group or task, and returns the owner's children.
func (l *layout) add(owner rawjson.Value, list *[]*nomad.Constraint, children string) (rawjson.Value, error) {
	found, repeated := rawjson.Members(owner, "Constraints", children)
	if repeated != "" {
		return rawjson.Value{}, fmt.Errorf("the key %q appears twice in one object, in some spelling; keep one", repeated)
	}
	for i, element := range rawjson.Elements(found[0]) {
		if i < len(*list) {
			l.texts[(*list)[i]] = element.Raw
		}
	}
	l.lists = append(l.lists, constraintList{owner, found[0], list, slices.Clone(*list)})
	return found[1], nil
}

// write edits the text of each list that has changed.
func (l *layout) write(doc *rawjson.Document) {
	for _, list := range l.lists {
		if !slices.Equal(*list.now, list.was) {
			doc.Put(list.owner, "Constraints", list.array, l.text(*list.now))
		}
	}
}

func (l *layout) text(list []*nomad.Constraint) string {
	elements := make([]string, len(list))
	for i, c := range list {
		text, known := l.texts[c]
		if !known {
			text = rawjson.Text(c)
		}
		if label := l.job.Label(c); label != "" {
			doc := rawjson.Parse(text)
			doc.Set(doc.Root, "Name", rawjson.Text(label))
			text = doc.String()
		}
		elements[i] = text
	}
	return rawjson.Array(elements)
}
