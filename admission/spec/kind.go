package spec

import nomad "github.com/hashicorp/nomad/api"

// Everywhere reports whether a type of job runs on each node, under the same names.
func Everywhere(jobType string) bool {
	return jobType == nomad.JobTypeSystem || jobType == nomad.JobTypeSysbatch
}

// Finishes reports whether the work of a type of job is meant to end by itself.
func Finishes(jobType string) bool {
	return jobType == nomad.JobTypeBatch || jobType == nomad.JobTypeSysbatch
}

// Ended reports whether an allocation with this client status has left its node.
func Ended(clientStatus string) bool {
	return clientStatus == nomad.AllocClientStatusComplete || clientStatus == nomad.AllocClientStatusFailed || clientStatus == nomad.AllocClientStatusLost
}
