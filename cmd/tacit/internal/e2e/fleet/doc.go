// Package fleet tests agents and pools end to end, on the real binary. Its tests
// find processes through /proc, and so run on Linux.
package fleet
