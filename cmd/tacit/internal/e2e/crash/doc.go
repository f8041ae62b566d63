// Package crash tests, on the real binary, that the embedded server loses
// nothing that it has acknowledged.
package crash
