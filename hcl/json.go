package hcl

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
)

// JSON returns a job as Nomad 1.11.3's `job run -output` prints it, final
// newline included. Constraint labels, and fields of later releases, appear only
// where the job sets them.
func JSON(job *spec.Job) ([]byte, error) {
	data, err := job.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(`{"Job":`+dropUnsetNewer(string(data))+"}\n"), "", "    "); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// newerFields are those that nomad/api has and 1.11.3 lacks, each after the key
// that holds its struct. None is the first of its struct.
var newerFields = map[string]string{
	"TaskGroups":   "MaxRunDuration",
	"ChangeScript": "RunOnFirstRender",
	"Identity":     "ExtraClaims",
	"Identities":   "ExtraClaims",
}

func dropUnsetNewer(job string) string {
	var out strings.Builder
	copied := 0
	var visit func(holder string, value gjson.Result)
	visit = func(holder string, value gjson.Result) {
		if value.Type != gjson.JSON {
			return
		}
		for key, member := range value.ForEach {
			switch {
			case value.IsArray():
				visit(holder, member)
			case member.Type == gjson.Null && key.Str != "" && newerFields[holder] == key.Str:
				out.WriteString(job[copied : key.Index-len(",")])
				copied = member.Index + len(member.Raw)
			case key.Str != "Config" && key.Str != "Policy": // free-form
				visit(key.Str, member)
			}
		}
	}
	visit("", gjson.Parse(job))
	return out.String() + job[copied:]
}
