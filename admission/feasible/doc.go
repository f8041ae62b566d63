// Package feasible owns eligibility: which nodes can run a task group, and why
// the others cannot.
//
// [NeedsOf] lists a group's conditions once: the user's constraints, the
// implicit ones, and standing checks such as the datacenter and driver health.
// An [Index] holds what nodes offer, a column for each attribute. It judges a
// condition once for each distinct value and keeps the answer as a bitset.
//
// Whether an eligible node has room is a question for package placement.
package feasible
