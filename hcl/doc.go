// Package hcl owns the way between a job's text and a [spec.Job].
//
// [Parse] reads Nomad's HCL2 jobspec language, HCL's JSON syntax and the JSON
// of Nomad's API, within [Limits] that make it safe on text from anyone. [JSON]
// writes a job as Nomad's command line would. [File.Locate] ties what admission
// finds in a job back to the lines of its source.
package hcl
