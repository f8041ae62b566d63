package marker

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/amendment"
)

// The record of a job's amendments is stored as an implicit constraint that every
// node passes, since meta would restart tasks and show in Terraform:
//
//	nomad-amendments != v1:<digest>
//	tacit-amendments != v1:<the record's JSON, in base64>
const (
	recordName   = spec.ImplicitPrefix + "amendments"
	recordTarget = "tacit-amendments"
	recordPrefix = "v1:"
)

// WithRecord returns a job's implicit constraints with one that holds its record.
func WithRecord(implicit []spec.Constraint, job *spec.Job, record *amendment.Record) []spec.Constraint {
	if record == nil || len(job.TaskGroups) == 0 {
		return implicit
	}
	text, _ := json.Marshal(record) // it was made of JSON
	return append(slices.Clip(implicit), spec.Constraint{
		Name: recordName, Group: spec.Value(job.TaskGroups[0].Name),
		LTarget: recordTarget, Operand: "!=", RTarget: recordPrefix + base64.StdEncoding.EncodeToString(text),
	})
}

// takeRecord parts stored implicit constraints into the real ones and the record,
// which is nil if there is none that can be read.
func takeRecord(stripped []spec.Constraint) (implicit []spec.Constraint, record *amendment.Record) {
	implicit = slices.DeleteFunc(stripped, func(c spec.Constraint) bool {
		if c.Name != recordName || c.LTarget != recordTarget {
			return false
		}
		text, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(c.RTarget, recordPrefix))
		if err != nil || json.Unmarshal(text, &record) != nil {
			record = nil
		}
		return true
	})
	for i, c := range implicit { // only the record has an amender's reason
		same := func(g spec.Constraint) bool { return g.Name == c.Name && g.Binds(c.Group) && Plain(g) == Plain(c) }
		if at := slices.IndexFunc(record.Granted(), same); at >= 0 {
			implicit[i].Reason = record.Granted()[at].Reason
		}
	}
	return implicit, record
}
