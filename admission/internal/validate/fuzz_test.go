package validate_test

import (
	"encoding/json"
	"testing"

	"github.com/tacit/tacit/admission/spec"
)

func FuzzAnyJobGetsAVerdict(f *testing.F) {
	for _, edits := range []string{
		`Type="batch" & Periodic.Specs=["*/5 1-3 L JAN-DEC 1#2 2030","@daily"] & Reschedule={"DelayFunction":"fibonacci","MaxDelay":9s}`,
		`S.Connect={"SidecarService":{"Proxy":{"TransparentProxy":{}}},"SidecarTask":{"Resources":{}}} & C.Expose=true`,
		`Update.Canary=-1 & T.Templates=[{"Wait":{}}] & T.Schedule={} & T.Identities=[{}] & G.Scaling={} & Affinities=[{}]`,
	} {
		data, err := json.Marshal(edited(f, edits))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		job := new(spec.Job)
		if json.Unmarshal(data, job) != nil {
			return
		}
		for _, d := range check(job) {
			if d.Summary == "" || d.Detail == "" {
				t.Errorf("a finding does not explain itself: %+v", d)
			}
		}
	})
}
