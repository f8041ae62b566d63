package store

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/amendment"
)

// The document of a job that admission amended is the job that runs, with the
// record of that under a first key of its own. So the digest covers both.
const recordKey = `{"Amendments":`

// split parts a document into its record, if it has one, and the job's own members.
func (d Document) split() (record, members []byte) {
	rest, amended := bytes.CutPrefix(d, []byte(recordKey))
	if !amended {
		return nil, d[1 : len(d)-1]
	}
	size := len(gjson.GetBytes(d, "Amendments").Raw)
	return rest[:size], bytes.TrimPrefix(rest[size:len(rest)-1], []byte(","))
}

// Amendments returns the record of a job's version, or nil.
func (tx *Tx) Amendments(job JobKey, v *Version) (record *amendment.Record) {
	if text, _ := tx.Document(job, v).split(); text != nil {
		tx.fail(json.Unmarshal(text, &record))
	}
	return record
}

// Authored returns a version of a job as its author wrote it, and what admission
// changed in the one that runs.
func (tx *Tx) Authored(job *Job, v *Version) (*spec.Job, amendment.Changes) {
	authored := tx.Spec(job, v)
	return authored, tx.Amendments(job.JobKey, v).Restore(authored)
}

// JobJSON is [Tx.Authored] or, asStored, [Tx.Spec] as clients read it. Most jobs
// need no decoding.
func (tx *Tx) JobJSON(job *Job, v *Version, asStored bool) ([]byte, amendment.Changes) {
	if doc := tx.Document(job.JobKey, v); asStored || !bytes.HasPrefix(doc, []byte(recordKey)) {
		return doc.served(job, v), nil
	}
	authored, changes := tx.Authored(job, v)
	doc, err := NewDocument(authored, nil)
	if tx.fail(err); err != nil {
		return []byte("{}"), nil
	}
	return doc.served(job, v), changes
}

// CurrentJSON is [Tx.JobJSON] for a job's current version, with the job's ModifyIndex.
// It is nil if there is no such job. As the commonest read, it decodes only what it needs.
func (tx *Tx) CurrentJSON(key JobKey, asStored bool) ([]byte, uint64) {
	record := tx.get(jobsBucket, key.bytes())
	if record == nil {
		return nil, 0
	}
	job := Job{JobKey: key}
	for name, value := range gjson.ParseBytes(record).ForEach {
		switch name.Str {
		case "Current":
			job.Current = Version{
				Number: value.Get("Number").Uint(), Index: value.Get("Index").Uint(),
				SubmitTime: value.Get("SubmitTime").Int(), Stop: value.Get("Stop").Bool(),
			}
		case "Status":
			job.Status = value.Str
		case "CreateIndex":
			job.CreateIndex = value.Uint()
		case "ModifyIndex":
			job.ModifyIndex = value.Uint()
		}
	}
	text, _ := tx.JobJSON(&job, &job.Current, asStored)
	return text, job.ModifyIndex
}

// Resubmittable returns a version of a job as it would have to be submitted to be
// amended as it was.
func (tx *Tx) Resubmittable(job *Job, v *Version) *spec.Job {
	authored, _ := tx.Authored(job, v)
	tx.Amendments(job.JobKey, v).Forget(authored)
	return authored
}
