// Package spec owns the words that every other part of Tacit shares: jobs,
// nodes, constraints, diagnostics, reports, evaluations and allocations.
//
// Nomad's own fields come from its api package. The types here add what Nomad
// has no place for, such as a constraint's name and the reason behind it.
package spec
