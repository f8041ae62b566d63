package spec

import (
	stdjson "encoding/json"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	nomad "github.com/hashicorp/nomad/api"
)

// These types are Nomad's, with room in each constraint for its label. An outer
// field hides the embedded one of the same name.
type (
	jobJSON struct {
		nomad.Job
		Constraints []*constraintJSON
		TaskGroups  []*groupJSON
	}
	groupJSON struct {
		nomad.TaskGroup
		Constraints []*constraintJSON
		Tasks       []*taskJSON
	}
	taskJSON struct {
		nomad.Task
		Constraints []*constraintJSON
	}
	constraintJSON struct {
		nomad.Constraint
		Name string `json:",omitempty"`
	}
)

// MarshalJSON implements json.Marshaler.
func (j *Job) MarshalJSON() ([]byte, error) {
	if len(j.labels) == 0 {
		return stdjson.Marshal(&j.Job)
	}
	constraint := func(c *nomad.Constraint) *constraintJSON { return &constraintJSON{*c, j.Label(c)} }
	task := func(t *nomad.Task) *taskJSON { return &taskJSON{*t, convert(t.Constraints, constraint)} }
	group := func(g *nomad.TaskGroup) *groupJSON {
		return &groupJSON{*g, convert(g.Constraints, constraint), convert(g.Tasks, task)}
	}
	return stdjson.Marshal(jobJSON{j.Job, convert(j.Constraints, constraint), convert(j.TaskGroups, group)})
}

// UnmarshalJSON implements json.Unmarshaler. As in Nomad, keys match in any
// case and unknown ones, ImplicitConstraints among them, are dropped.
func (j *Job) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, j, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

var asNomadReads = json.JoinOptions(
	json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true),
	jsonv1.FormatDurationAsNano(true), jsonv1.FormatBytesWithLegacySemantics(true),
)

// UnmarshalJSONFrom is UnmarshalJSON for encoding/json/v2. It reads a job within
// a larger text in one pass, and leaves repeated keys to the decoder's options.
func (j *Job) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var read jobJSON
	if err := json.UnmarshalDecode(decoder, &read, asNomadReads); err != nil {
		return err
	}
	constraint := func(c *constraintJSON) *nomad.Constraint {
		j.SetLabel(&c.Constraint, c.Name)
		return &c.Constraint
	}
	task := func(t *taskJSON) *nomad.Task {
		t.Task.Constraints = convert(t.Constraints, constraint)
		return &t.Task
	}
	group := func(g *groupJSON) *nomad.TaskGroup {
		g.TaskGroup.Constraints, g.TaskGroup.Tasks = convert(g.Constraints, constraint), convert(g.Tasks, task)
		return &g.TaskGroup
	}
	*j = Job{Job: read.Job}
	j.Constraints, j.TaskGroups = convert(read.Constraints, constraint), convert(read.TaskGroups, group)
	return nil
}

// convert maps a list, keeping it nil if it is, and likewise each element.
func convert[From, To any](list []*From, f func(*From) *To) []*To {
	if list == nil {
		return nil
	}
	converted := make([]*To, len(list))
	for i, item := range list {
		if item != nil {
			converted[i] = f(item)
		}
	}
	return converted
}
