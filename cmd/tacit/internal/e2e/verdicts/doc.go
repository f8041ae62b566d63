// Package verdicts compares Tacit's verdicts and defaults with those of a real
// Nomad server, on real jobs and on mutants of them.
package verdicts
