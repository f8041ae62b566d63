package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
)

// Mended is a job whose constraints were not those that it calls for.
type Mended struct {
	JobRef // the version that was audited

	// NewVersion is the version that registering it again made.
	NewVersion uint64 `json:",omitempty"`

	// Left says why it was not registered again. It is empty if it was.
	Left string `json:",omitempty"`
}

// Mend registers again each job that lacks constraints or keeps obsolete ones, for
// tools that skip a job which has not changed. The client must be of the gateway
// that the cluster was read from, which gives the job its constraints and keeps
// its source. A job that has changed since it was read is left alone.
func (c *Cluster) Mend(ctx context.Context, gateway *client.Client) ([]Mended, error) {
	if !c.gateway {
		return nil, errors.New("only a gateway can give jobs their constraints, and this address is not of one")
	}
	if c.warnOnly {
		return nil, errors.New("this gateway is in warn-only mode, and gives no job its constraints; restart it without -warn-only first")
	}
	list := []Mended{}
	for _, j := range c.jobs {
		if f := j.finding(); j.over || len(f.Missing)+len(f.Obsolete) == 0 {
			continue
		}
		in := gateway.In(j.Namespace)
		if err := j.registerAgain(ctx, in); err != nil {
			list = append(list, Mended{JobRef: j.JobRef, Left: err.Error()})
			continue
		}
		stored, err := readJob(ctx, in, j.JobID, "") // the reply to a registration has no version
		if err != nil {
			return list, fmt.Errorf("reading job %q in namespace %q after registering it again: %w", j.JobID, j.Namespace, err)
		}
		mended := Mended{JobRef: j.JobRef}
		if version := gjson.Get(stored, "Version").Uint(); version == j.Version {
			mended.Left = "the gateway finds nothing to change, since its configuration is not the one that the audit used"
		} else {
			mended.NewVersion = version
		}
		list = append(list, mended)
	}
	return list, nil
}

func (j *job) registerAgain(ctx context.Context, c *client.Client) error {
	switch {
	case len(j.errors) > 0:
		return errors.New("it would be refused")
	case spec.Value(j.job.ParentID) != "":
		return errors.New("another job launched it; later launches will have that job's constraints")
	case spec.Finishes(spec.Value(j.job.Type)) && !j.job.IsPeriodic() && !j.job.IsParameterized():
		return errors.New("a new version of a batch job would run its finished work again")
	}
	text, err := readJob(ctx, c, j.JobID, "") // as text, it keeps the fields of any release
	if err != nil {
		return fmt.Errorf("it could not be read again: %w", err)
	}
	request := struct {
		Job            json.RawMessage
		EnforceIndex   bool
		JobModifyIndex uint64
	}{json.RawMessage(text), true, j.modifyIndex}
	return c.Put(ctx, "/v1/jobs", request, nil)
}
