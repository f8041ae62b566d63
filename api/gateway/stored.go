package gateway

import (
	"context"
	"errors"
	"net/http"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// storedJob is a job as Nomad holds it.
type storedJob struct {
	rawjson.Value

	byGateway bool // the caller may not read it, and must learn nothing of it
}

func decodeJob(text string) (*spec.Job, error) {
	job := new(spec.Job)
	if err := job.UnmarshalJSON([]byte(text)); err != nil {
		return nil, err
	}
	return job, nil
}

// readJob reads a job's current version.
func readJob(ctx context.Context, caller upstream.Caller, id string) (rawjson.Value, error) {
	return upstream.ReadJob(id, func(path string) (string, error) { return caller.Read(ctx, path) })
}

var errUnreadable = api.Errorf(http.StatusForbidden, "Permission denied: the gateway must read the stored job to judge this request, "+
	"and neither your token nor its own may; give one of them read-job in the job's namespace")

// readAnyway reads as the caller or, if Nomad refuses that, as the gateway. The
// caller's right to act on what is read must have been checked.
func readAnyway[T any](caller upstream.Caller, read func(upstream.Caller) (T, error)) (found T, byGateway bool, err error) {
	if found, err = read(caller); client.Status(err) != http.StatusForbidden {
		return found, false, err
	}
	if found, err = read(caller.AsGateway()); client.Status(err) == http.StatusForbidden {
		err = errUnreadable
	}
	return found, true, err
}

// findJob is readJob for a caller who may act on a job, but perhaps not read it.
func findJob(ctx context.Context, caller upstream.Caller, id string) (storedJob, error) {
	job, byGateway, err := readAnyway(caller, func(c upstream.Caller) (rawjson.Value, error) { return readJob(ctx, c, id) })
	return storedJob{job, byGateway}, err
}

// index is the job's modify index, or 0 if there is no job.
func (j storedJob) index() uint64 { return j.Get("JobModifyIndex").Uint() }

var errOvertaken = api.Errorf(http.StatusConflict, "the job kept changing while the gateway judged this request; try again")

// pin makes a body hold only for the version of a job that it was judged by. The
// function that it returns tells whether Nomad then failed it for that reason.
func pin(ctx context.Context, caller upstream.Caller, id string, judged storedJob, body *rawjson.Document) (overtaken func() error) {
	body.Set(body.Root, "JobModifyIndex", rawjson.Text(judged.index()))
	return func() error {
		if now, err := findJob(ctx, caller, id); unlessRefused(err) == nil && now.index() != judged.index() {
			return errOvertaken
		}
		return nil
	}
}

// maxAttempts bounds how often a request is judged while others change its job.
const maxAttempts = 8

// persistent serves a request again when another has overtaken it.
func persistent(serve handler) handler {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		for range maxAttempts {
			if err = serve(w, r); !errors.Is(err, errOvertaken) {
				break
			}
		}
		return err
	}
}
