package hcl

import (
	"encoding/json"

	"github.com/tacit/tacit/admission/spec"
)

// JSON returns a job as `nomad job run -output` prints it, final newline included.
func JSON(job *spec.Job) ([]byte, error) {
	data, err := json.MarshalIndent(struct{ Job *spec.Job }{job}, "", "    ")
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}
