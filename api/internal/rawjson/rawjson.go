// Package rawjson edits JSON text in place. Whatever an edit does not touch
// keeps its bytes, so fields that Tacit does not know survive.
package rawjson

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Value is a JSON value that knows where in its document it lies.
type Value = gjson.Result

// Document is JSON text and the edits waiting to be made to it. No edit may
// lie within another.
type Document struct {
	// Root is the whole text as it was, whatever has been edited since.
	Root Value

	splices []splice
}

type splice struct {
	start, end int
	text       string
}

// Parse returns the document of text, which it does not validate.
func Parse(text string) *Document {
	// Offsets count from the root, so all that gjson would skip before it must go.
	blank := func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) }
	return &Document{Root: gjson.Parse(strings.TrimFunc(text, blank))}
}

// Members finds keys as Nomad's decoder does: in any case, the last one winning.
// It also returns one of the names that is there more than once, if any is.
func Members(object Value, names ...string) (found []Value, repeated string) {
	found = make([]Value, len(names))
	if !object.IsObject() {
		return found, ""
	}
	for key, value := range object.ForEach {
		for i, name := range names {
			if strings.EqualFold(key.Str, name) {
				if found[i].Exists() {
					repeated = name
				}
				found[i] = value
			}
		}
	}
	return found, repeated
}

// Member is [Members] for one name.
func Member(object Value, name string) Value {
	found, _ := Members(object, name)
	return found[0]
}

// Elements yields the elements of an array, and nothing for any other value.
func Elements(array Value) iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if array.IsArray() {
			array.ForEach(func(index, element Value) bool { return yield(int(index.Num), element) })
		}
	}
}

// Replace puts JSON text in the place of a value.
func (d *Document) Replace(old Value, text string) {
	d.splices = append(d.splices, splice{old.Index, old.Index + len(old.Raw), text})
}

// Set gives an object's member new JSON text, adding the member if need be. It
// does nothing to a value that is no object.
func (d *Document) Set(object Value, name, text string) {
	d.Put(object, name, Member(object, name), text)
}

// Put is Set for a member that has been looked for already.
func (d *Document) Put(object Value, name string, found Value, text string) {
	if found.Exists() {
		d.Replace(found, text)
		return
	}
	if !object.IsObject() || !strings.HasSuffix(object.Raw, "}") {
		return
	}
	at := object.Index + len(object.Raw) - 1
	text = `"` + name + `":` + text
	empty := strings.TrimSpace(object.Raw[1:]) == "}"
	if !empty || slices.ContainsFunc(d.splices, func(s splice) bool { return s.start == at }) {
		text = "," + text
	}
	d.splices = append(d.splices, splice{at, at, text})
}

// Bytes returns the text with every edit made, in one pass.
func (d *Document) Bytes() []byte {
	slices.SortStableFunc(d.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	size := len(d.Root.Raw) + 1 // room for a caller's newline
	for _, s := range d.splices {
		size += len(s.text) - (s.end - s.start)
	}
	out, done := make([]byte, 0, size), 0
	for _, s := range d.splices {
		out = append(append(out, d.Root.Raw[done:s.start]...), s.text...)
		done = s.end
	}
	return append(out, d.Root.Raw[done:]...)
}

// String is Bytes as a string.
func (d *Document) String() string { return string(d.Bytes()) }

// Text returns the JSON of a value whose type can always be encoded.
func Text(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // as Nomad writes ">= 1.9.2"
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Array joins JSON texts into an array. Like Nomad, it writes null for none.
func Array(elements []string) string {
	if len(elements) == 0 {
		return "null"
	}
	return "[" + strings.Join(elements, ",") + "]"
}
