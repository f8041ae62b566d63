package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/amendment"
)

// VersionsKept is how many of a job's latest versions are kept.
const VersionsKept = 20

// Version is one registration of a job.
type Version struct {
	Number     uint64
	Index      uint64 // the job's JobModifyIndex, and the key of its document
	SubmitTime int64
	Stop       bool
	Digest     []byte // of its document

	// Waived has the codes of the errors that admission let pass, as for an
	// override. They are not held against the version later.
	Waived []string
}

// Document is a job's JSON without the fields that the server keeps.
type Document []byte

var serverFields = []string{
	"Stop", "Status", "StatusDescription", "Stable", "Version", "VersionTag",
	"SubmitTime", "CreateIndex", "ModifyIndex", "JobModifyIndex", "NomadTokenID",
}

// NewDocument encodes a job, with the record of its amendments.
func NewDocument(job *spec.Job, record *amendment.Record) (Document, error) {
	data, err := job.MarshalJSON()
	if err != nil {
		return nil, err
	}
	doc, separator := make(Document, 0, len(data)), byte('{')
	if record != nil {
		text, err := json.Marshal(record)
		if err != nil {
			return nil, err
		}
		doc, separator = append(append(doc, recordKey...), text...), ','
	}
	for name, value := range gjson.ParseBytes(data).ForEach {
		if !slices.Contains(serverFields, name.Str) {
			doc = append(append(doc, separator), name.Raw...)
			doc = append(append(doc, ':'), value.Raw...)
			separator = ','
		}
	}
	return append(doc, '}'), nil
}

// Digest identifies the document.
func (d Document) Digest() []byte { return digestOf(d) }

func digestOf(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:len(digest{})]
}

func versionKey(job JobKey, index uint64) []byte {
	return binary.BigEndian.AppendUint64(job.bytes(), index)
}

// AddVersion makes a document the job's current version, and stores the job.
func (tx *Tx) AddVersion(job *Job, doc Document, stop bool) {
	v := Version{Index: tx.Index(), SubmitTime: tx.Now.UnixNano(), Stop: stop, Digest: doc.Digest(), Waived: job.Current.Waived}
	if job.CreateIndex == 0 {
		job.CreateIndex = v.Index
	} else {
		v.Number = job.Current.Number + 1
	}
	job.Current, job.ModifyIndex = v, v.Index
	tx.save(versionsBucket, versionKey(job.JobKey, v.Index), v)
	tx.put(documentsBucket, versionKey(job.JobKey, v.Index), doc)
	tx.PutJob(job)
	if job.History = append(job.History, v.Index); len(job.History) > VersionsKept {
		oldest := job.History[0]
		job.History = job.History[1:]
		tx.pruneVersion(job.JobKey, oldest)
	}
}

// SetWaived replaces what is waived for a job's current version. A new version
// starts with what the last one had.
func (tx *Tx) SetWaived(job *Job, codes []string) {
	if !slices.Equal(job.Current.Waived, codes) {
		job.Current.Waived = codes
		tx.save(versionsBucket, versionKey(job.JobKey, job.Current.Index), job.Current)
		tx.PutJob(job)
	}
}

// Versions returns a job's kept versions, the newest first.
func (tx *Tx) Versions(job *Job) []*Version {
	var versions []*Version
	for _, index := range slices.Backward(job.History) {
		if v := tx.Version(job.JobKey, index); v != nil {
			versions = append(versions, v)
		}
	}
	return versions
}

// Version returns the version that a job had at an index, or nil.
func (tx *Tx) Version(job JobKey, index uint64) *Version {
	return load[Version](tx, versionsBucket, versionKey(job, index))
}

// pruneVersion removes a version, unless the job's history or an allocation needs it.
func (tx *Tx) pruneVersion(k JobKey, index uint64) {
	if job := tx.Job(k); job != nil && slices.Contains(job.History, index) || tx.allocationsUse(k, index) {
		return
	}
	for _, b := range []bucket{versionsBucket, documentsBucket, submissionsBucket} {
		tx.delete(b, versionKey(k, index))
	}
}

// Document returns the document of a job's version.
func (tx *Tx) Document(job JobKey, v *Version) Document {
	doc := tx.get(documentsBucket, versionKey(job, v.Index))
	if doc == nil {
		tx.fail(fmt.Errorf("the data file is damaged: a version of job %q has no document", job.ID))
		return Document("{}")
	}
	return doc
}

// served returns the document's job, with the fields that the server keeps.
func (d Document) served(job *Job, v *Version) []byte {
	modified := v.Index
	if v.Index == job.Current.Index {
		modified = job.ModifyIndex
	}
	_, members := d.split()
	data := append(append(make([]byte, 0, len(members)+256), '{'), members...)
	return fmt.Appendf(data, `,"Stop":%t,"Status":%q,"StatusDescription":"","Stable":false,"Version":%d,`+
		`"SubmitTime":%d,"CreateIndex":%d,"ModifyIndex":%d,"JobModifyIndex":%d}`,
		v.Stop, job.Status, v.Number, v.SubmitTime, job.CreateIndex, modified, v.Index)
}

// Spec returns a version of a job as it runs.
func (tx *Tx) Spec(job *Job, v *Version) *spec.Job {
	decoded := new(spec.Job)
	tx.fail(decoded.UnmarshalJSON(tx.Document(job.JobKey, v).served(job, v)))
	return decoded
}

// Submission returns the JSON of the source of a job's version, or nil.
func (tx *Tx) Submission(job JobKey, v *Version) []byte {
	return bytes.Clone(tx.get(submissionsBucket, versionKey(job, v.Index)))
}

// PutSubmission keeps the JSON of the source of a job's version.
func (tx *Tx) PutSubmission(job JobKey, v *Version, submission []byte) {
	tx.put(submissionsBucket, versionKey(job, v.Index), submission)
}
