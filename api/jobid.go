package api

// Addressable reports whether /v1/job/ followed by the id reaches that job. It
// does not when the id ends like one of a job's own routes, as "deploy/plan" does.
func Addressable(jobID string) bool {
	_, reached := splitJobPath("/v1/job/" + jobID)
	return reached == jobID
}
