package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
)

// Refusal returns the 400 for a job that is not admitted, or nil.
func Refusal(report *spec.Report) error {
	if report.Valid() {
		return nil
	}
	return &Error{Status: http.StatusBadRequest, Message: "the job is refused:\n" + report.Error, report: report}
}

// faulty returns the 400 for input that cannot be read: a lead, and each error with its code.
func faulty(lead string, diags spec.Diagnostics) error {
	return Errorf(http.StatusBadRequest, "%s%s", lead, strings.Join(diags.Lines(spec.Error), "\n"))
}

// maxFindingsBytes keeps a refusal within what a client reads of an error.
const maxFindingsBytes = 1 << 19

// findings returns a refusal as JSON, if it is of a job and the request asks for that.
func (e *Error) findings(r *http.Request) []byte {
	if asked, _ := strconv.ParseBool(Query(r).Get("tacit_diagnostics")); !asked || e.report == nil {
		return nil
	}
	data, err := json.Marshal(wire.Refusal{Error: e.Message, Diagnostics: e.report.Diagnostics})
	if err != nil || len(data) > maxFindingsBytes {
		return nil
	}
	return data
}

// Verbose reports whether the request asks for every node's verdict.
func Verbose(r *http.Request) bool {
	verbose, _ := strconv.ParseBool(Query(r).Get("verbose"))
	return verbose
}

// AsStored reports whether the request is about a job as it is stored and runs,
// rather than as its author wrote it.
func AsStored(r *http.Request) bool {
	stored, _ := strconv.ParseBool(Query(r).Get("tacit_stored"))
	return stored
}
