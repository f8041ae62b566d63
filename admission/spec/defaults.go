package spec

// WithDefaults returns a copy of the job with the defaults that a Nomad server
// fills in. Applying it twice changes nothing more.
func (j *Job) WithDefaults() *Job {
	job := j.Clone()
	job.Canonicalize()
	if *job.Priority == 0 {
		job.Priority = new(50)
	}
	if *job.NodePool == "" {
		job.NodePool = new("default")
	}
	if len(job.Datacenters) == 0 {
		job.Datacenters = []string{"*"}
	}
	return job
}
