package rawjson_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tacit/tacit/api/internal/rawjson"
)

// known is what some program reads of a document.
type known struct {
	Name  string
	Tasks []struct{ User string }
	Env   map[string]string
}

func read[T any](text string) (value T, ok bool) {
	return value, json.Unmarshal([]byte(text), &value) == nil
}

// repeats reports whether some object has a key twice. The gateway refuses those that matter to it.
func repeats(v rawjson.Value) (found bool) {
	for key, value := range v.ForEach {
		_, repeated := rawjson.Members(v, key.Str)
		found = found || repeated != "" || (v.IsObject() || v.IsArray()) && repeats(value)
	}
	return found
}

// FuzzEdits holds what is found in a text, and each edit of it, to encoding/json.
func FuzzEdits(f *testing.F) {
	f.Add(` {"name": "a", "Future": [1, {}], "tasks": [{"USER": "b", "X": 1}], "Env": {"a": "1"}} `, `{"Name":"c","Tasks":[{},{"User":"d"}],"Env":{"B":"2"}}`)
	f.Add(`{ }`, `{"Env":{"\u0041":"\"}"}}`)
	f.Add("\x00 {}", "0")
	f.Fuzz(func(t *testing.T, text, other string) {
		doc := rawjson.Parse(text)
		found, _ := rawjson.Members(doc.Root, "Extra")
		doc.Set(doc.Root, "Extra", "[1]")
		doc.Set(doc.Root, "More", "2")
		edited := string(doc.Bytes())
		before, ok := read[known](text)
		if !ok || !doc.Root.IsObject() {
			return
		}
		type added struct{ Extra, More json.RawMessage }
		if want, _ := read[added](text); found[0].Raw != string(want.Extra) {
			t.Errorf("found %s, want %s", found[0].Raw, want.Extra)
		}
		rest, _ := read[known](edited)
		if got, _ := read[added](edited); string(got.Extra)+string(got.More) != "[1]2" || !reflect.DeepEqual(rest, before) {
			t.Errorf("the edits give %s", edited)
		}

		after, ok := read[known](other)
		if !ok || repeats(doc.Root) || strings.ToValidUTF8(text, "") != text {
			return
		}
		rebased := rawjson.Rebase(doc.Root, rawjson.Parse(rawjson.Text(before)).Root, rawjson.Parse(rawjson.Text(after)).Root)
		if got, ok := read[known](rebased); !ok || !reflect.DeepEqual(got, after) {
			t.Errorf("rebased on %s, it is %s", rawjson.Text(after), rebased)
		}
	})
}
