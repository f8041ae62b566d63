package binding

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission/spec"
)

// The fixtures are what Nomad held of two parallel clusters under the first release
// with a controller. Never change them: a later one must take such jobs over.
func TestJobsOfTheFirstControllerAreTakenOver(t *testing.T) {
	for name, seats := range map[string]int{"v1-bound.json": 2, "v1-gated.json": 0} {
		stored, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		text, record := Remove(string(stored))
		if record == nil || len(record.Groups["g"].Seats) != seats {
			t.Fatalf("%s has the record %+v", name, record)
		}
		for _, left := range []string{recordName, gateName, bindingName, "TACIT_PARALLEL_"} {
			if strings.Contains(text, left) {
				t.Errorf("%s still has %s", name, left)
			}
		}
		job := new(spec.Job)
		if err := job.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		if err := record.Check(job.WithDefaults(), nil); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if diff := cmp.Diff(decoded(t, string(stored)), decoded(t, Apply(text, record))); diff != "" {
			t.Errorf("%s, applied again (-want +got):\n%s", name, diff)
		}
	}
}
