package marker_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
)

// The fixture is what Nomad held after the first release with amendments had set a
// variable, given a default and pinned an image. Never change it.
func TestVersion1AmendmentsAreReadAndWritten(t *testing.T) {
	data, err := os.ReadFile("testdata/v1-amended.json")
	if err != nil {
		t.Fatal(err)
	}
	job := new(spec.Job)
	if err := job.UnmarshalJSON(data); err != nil {
		t.Fatal(err)
	}
	stored := lines(marker.Authored(job))
	noRules := func(*spec.Job) []spec.Constraint { return nil }
	implicit, record := marker.Strip(job, noRules)

	again := job.Clone()
	marker.Write(again, marker.WithRecord(implicit, again, record), noRules)
	if diff := cmp.Diff(stored, lines(marker.Authored(again))); diff != "" {
		t.Errorf("written again (-want +got):\n%s", diff)
	}

	const image = "127.0.0.1:28655/web:1"
	if unpin := record.Unpin(job); len(unpin) != 1 || string(unpin[0].Value) != `"`+image+`"` {
		t.Errorf("the pin is undone by %s", unpin)
	}
	if granted := record.Granted(); len(granted) == 0 || !strings.HasPrefix(granted[0].Name, "nomad-image-platform") {
		t.Errorf("the image's platform is granted as %v", granted)
	}
	task := job.TaskGroups[0].Tasks[0]
	record.Restore(job)
	if task.Env["SITE"] != "mine" || task.Config["image"] != image || *task.LogConfig.MaxFiles != 10 {
		t.Errorf("the author gets %v, %v and %d log files", task.Env, task.Config, *task.LogConfig.MaxFiles)
	}
	if record.Forget(job); task.LogConfig.MaxFiles != nil {
		t.Error("Nomad's default is taken for the author's choice")
	}
}
