// Package placement owns choice: which of the eligible nodes gets each
// allocation, and what becomes of the allocations that a job already has.
//
// A [Fleet] is the nodes and what is claimed on them. [Fleet.Plan] decides one
// job against it and changes nothing, so a dry run and the real one are the
// same call; [Fleet.Apply] makes a plan count. Time and chance are arguments.
// Room, strategies, parallel clusters and the sharing of a provider's cap are
// all decided here, and a server only stores the outcome.
package placement
