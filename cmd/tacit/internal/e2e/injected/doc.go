// Package injected holds the tests that set the catalogue beside a real Nomad:
// the constraints that a server adds, and the configs that a driver accepts.
package injected
