package binding

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// FuzzStoredJob puts markers, a record of amendments and the controller's layer on
// any job, and wants the same job back when they are taken off. Since a digest
// guards each of them, the records are given as JSON and sealed here.
func FuzzStoredJob(f *testing.F) {
	const amended = `{"Edits":[{"Group":"a","Task":"t","Name":"site","Path":"Env.A","Value":"b","Was":null},` +
		`{"Path":"TaskGroups[1].Count","Value":2,"Was":1,"Unwritten":true}],"Pins":[{"Path":"Meta.a.b","Value":"c","Was":"d"}]}`
	f.Add(plain, amended, rawjson.Text(example()), "mine")
	f.Add(Apply(plain, example()), `{}`, `{}`, "")
	f.Fuzz(func(t *testing.T, text, amendments, layer, label string) {
		Remove(text)
		job, record, bound := new(spec.Job), new(amendment.Record), new(Record)
		if job.UnmarshalJSON([]byte(text)) != nil || !admission.Readable(job) || !utf8.ValidString(label) {
			return
		}
		noRules := func(*spec.Job) []spec.Constraint { return nil }
		if marker.Strip(job, noRules); json.Unmarshal([]byte(amendments), record) != nil || json.Unmarshal([]byte(layer), bound) != nil {
			return
		}
		for _, c := range job.AllConstraints() {
			if marker.Resembles(c) {
				return // the gateway refuses it
			}
			job.SetLabel(c, label)
		}
		want, wantRecord := rawjson.Text(marker.Authored(job)), rawjson.Text(record)

		marker.Write(job, marker.WithRecord(nil, job, record), noRules)
		removed, found := Remove(Apply(rawjson.Text(job.Job), bound))
		if found == nil || found.Seal != bound.Seal {
			t.Fatalf("the controller's record reads back as %+v", found)
		}
		read := new(spec.Job)
		if err := read.UnmarshalJSON([]byte(removed)); err != nil {
			t.Fatal(err)
		}
		implicit, record := marker.Strip(read, noRules)
		if got := rawjson.Text(marker.Authored(read)); got != want || len(implicit) > 0 {
			t.Errorf("the constraints %s read back as %s and %v", want, got, implicit)
		}
		if got := rawjson.Text(record); got != wantRecord && len(job.TaskGroups) > 0 {
			t.Errorf("the record %s reads back as %s", wantRecord, got)
		}
		record.Unpin(read)
		record.Restore(read)
		record.Forget(read)
	})
}
