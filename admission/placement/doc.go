// Package placement owns choice: which of the eligible nodes gets each
// allocation, and what becomes of the allocations that a job already has.
//
// A [Fleet] is the nodes and what is claimed on them. [Fleet.Plan] decides one
// job against it and changes nothing, so a dry run and the real one are the
// same call; [Fleet.Apply] makes a plan count. Time and chance are arguments.
// Room, strategies, parallel clusters and the sharing of a provider's cap are
// all decided here, and a server only stores the outcome.
//
// Placing n allocations on m nodes costs m + n log m, and more with several spreads
// whose values are widely shared. A small job costs one pass over the eligible nodes
// with a free slot, or only bitset operations if chance decides. A parallel cluster
// costs members times nodes, plus any backtracking.
package placement
