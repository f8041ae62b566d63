package upstream

import (
	"net/http"
	"net/url"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// JobPath returns the path below which a job's routes lie.
func JobPath(id string) string { return "/v1/job/" + url.PathEscape(id) }

// ReadJob returns a job's current version, given a way to read a path. An id may end
// like one of a job's routes, as "team/services" does. Only its history names it then.
func ReadJob(id string, read func(path string) (string, error)) (rawjson.Value, error) {
	path, addressable := JobPath(id), api.Addressable(id)
	if !addressable {
		path += "/versions"
	}
	text, err := read(path)
	if err != nil {
		return rawjson.Value{}, err
	}
	if !addressable {
		text = rawjson.Parse(text).Root.Get("Versions.0").Raw
	}
	job := rawjson.Parse(text).Root
	if job.Get("ID").Str != id {
		return rawjson.Value{}, api.Errorf(http.StatusBadGateway, "Nomad's answer is not the job %q", id)
	}
	return job, nil
}
