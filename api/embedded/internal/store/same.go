package store

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tacit/tacit/admission/spec"
)

// Unchanged reports whether next, whose document has the digest, is the job's
// current version.
//
// Equal digests are only the quick answer. The same job has another document when
// a client sends an empty list for none, or a later release knows more fields.
func (tx *Tx) Unchanged(job *Job, next *spec.Job, digest []byte) bool {
	if job.CreateIndex == 0 {
		return false
	}
	if bytes.Equal(digest, job.Current.Digest) {
		return true
	}
	current := tx.Spec(job, &job.Current)
	return sameFields(reflect.ValueOf(current.Job), reflect.ValueOf(next.Job), serverFields) &&
		slices.Equal(labels(current), labels(next))
}

func labels(job *spec.Job) (all []string) {
	for _, c := range job.AllConstraints() {
		all = append(all, job.Label(c))
	}
	return all
}

func sameFields(a, b reflect.Value, except []string) bool {
	for i := range a.NumField() {
		if !same(a.Field(i), b.Field(i)) && !slices.Contains(except, a.Type().Field(i).Name) {
			return false
		}
	}
	return true
}

// same compares two values of one type. An empty list or map is the same as none.
func same(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Struct:
		return sameFields(a, b, nil)
	case reflect.Pointer:
		return a.IsNil() == b.IsNil() && (a.IsNil() || same(a.Elem(), b.Elem()))
	case reflect.Slice, reflect.Map:
		return a.Len() == b.Len() && sameElements(a, b)
	case reflect.Interface: // free-form, where a jobspec has 1 and JSON gives back 1.0
		x, errX := json.Marshal(a.Interface(), freeForm)
		y, errY := json.Marshal(b.Interface(), freeForm)
		return errX == nil && errY == nil && bytes.Equal(x, y)
	}
	return a.Equal(b)
}

var freeForm = json.JoinOptions(encoding, json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true))

func sameElements(a, b reflect.Value) bool {
	for at, element := range a.Seq2() {
		var other reflect.Value
		if b.Kind() == reflect.Map {
			other = b.MapIndex(at)
		} else {
			other = b.Index(int(at.Int()))
		}
		if !other.IsValid() || !same(element, other) {
			return false
		}
	}
	return true
}

// NodeDigest identifies a node's document. It leaves out fields that are not set,
// so that a release which knows more of them arrives at the same digest.
func NodeDigest(doc *spec.Node) ([]byte, error) {
	data, err := json.Marshal(doc, encoding)
	return digestOf(data), err
}
