// Package api owns Tacit's HTTP surface: the router, the wire types, access
// control, and the intake through which every submitted job is admitted.
//
// It imports neither back end. The embedded server and the gateway each give
// [NewHandler] a table of routes, and share one [Intake], so that both reach
// the same verdict on the same job.
package api
