package binding

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
)

// Admission is what the gateway let through. It is no defence against forgery:
// whoever can write it can reach Nomad, and needs no controller to run a job.
type Admission struct {
	// Seal is a digest of what the job runs.
	Seal string

	// Digest is one of all of the job, as it was submitted.
	Digest string

	// Waived are the codes of the errors that it was let off.
	Waived []string `json:",omitempty"`

	// Reschedule holds the policies of members that share their fate. The controller
	// follows them, and a bound member has none in Nomad, which would start it alone.
	Reschedule map[string]nomad.ReschedulePolicy `json:",omitempty"`
}

// Admit returns the record with which an admitted job, with its defaults, is
// registered. It is nil for a job that does not need the controller.
func Admit(job *spec.Job, findings spec.Diagnostics) *Record {
	chosen := Chosen(job)
	if len(chosen) == 0 {
		return nil
	}
	whole, _ := json.Marshal(job) // it came as JSON, or is about to go as that
	digest := sha256.Sum256(whole)
	r := &Record{Admission: Admission{Seal: seal(job), Digest: hex.EncodeToString(digest[:16])}, Groups: map[string]Group{}}
	for _, d := range findings {
		if d.Waived != "" && !slices.Contains(r.Waived, d.Code) {
			r.Waived = append(r.Waived, d.Code)
		}
	}
	for g := range job.Groups() {
		// A batch job's other groups wait for the controller's first look. Had they
		// finished by then, the new version would run them again.
		if !chosen[g.Name] && !IsBatch(job) {
			r.Groups[g.Name] = Group{State: Open}
		}
	}
	if block, _ := job.Parallel(); block.SharesFate() { // admission refuses a malformed one
		r.Reschedule = map[string]nomad.ReschedulePolicy{}
		for _, name := range placement.Members(job) {
			g, _ := job.Group(name)
			r.Reschedule[name] = spec.Value(g.ReschedulePolicy)
		}
	}
	return r
}

// Check returns why a stored job, with its defaults, must not be bound. The
// findings are those of today's policy.
func (a Admission) Check(job *spec.Job, findings spec.Diagnostics) error {
	if a.Seal != seal(job) {
		return errors.New("the job was changed in Nomad after it was admitted; submit it through the gateway again")
	}
	for _, d := range findings {
		if d.Severity == spec.Error && !slices.Contains(a.Waived, d.Code) {
			return fmt.Errorf("the job is no longer admitted: %s", d)
		}
	}
	return nil
}

// seal covers only what Nomad stores as it was sent.
func seal(job *spec.Job) string {
	type task struct {
		Driver, User     string
		Config           map[string]any
		Env, Meta        map[string]string
		Files, Artifacts []string
	}
	sealed := map[string]any{"job": []any{job.Namespace, job.ID, job.Meta}}
	for g := range job.Groups() {
		tasks := map[string]task{}
		for _, t := range g.Tasks {
			if marker.Generated(t.Kind) {
				continue
			}
			runs := task{Driver: t.Driver, User: t.User, Config: t.Config, Env: t.Env, Meta: t.Meta}
			for _, template := range t.Templates {
				runs.Files = append(runs.Files, spec.Value(template.EmbeddedTmpl))
			}
			for _, artifact := range t.Artifacts {
				runs.Artifacts = append(runs.Artifacts, spec.Value(artifact.GetterSource))
			}
			tasks[t.Name] = runs
		}
		sealed["group "+g.Name] = []any{g.Meta, tasks}
	}
	var tree any // through JSON, as Nomad reads it
	text, _ := json.Marshal(sealed)
	_ = json.Unmarshal(text, &tree)
	hash := sha256.New()
	writeLeaves(hash, "", tree)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// writeLeaves leaves out what is empty, which Nomad may store as null.
func writeLeaves(w io.Writer, path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			writeLeaves(w, fmt.Sprintf("%s%q", path, key), value[key])
		}
	case []any:
		for i, element := range value {
			writeLeaves(w, fmt.Sprintf("%s[%d]", path, i), element)
		}
	default:
		fmt.Fprintf(w, "%s=%#v\n", path, value)
	}
}
