package taskenv_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	nomad "github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// fits reports whether a text has the certain parts of another, in their places.
func fits(text, filled string) bool {
	certain, _ := taskenv.Split(filled)
	rest, found := strings.CutPrefix(text, certain[0])
	if len(certain) == 1 {
		return found && rest == ""
	}
	for _, part := range certain[1 : len(certain)-1] {
		_, after, inside := strings.Cut(rest, part)
		rest, found = after, found && inside
	}
	return found && strings.HasSuffix(rest, certain[len(certain)-1])
}

// FuzzTemplate holds whatever is called certain to what HCL, which a client runs,
// makes of the same text.
func FuzzTemplate(f *testing.F) {
	f.Add(`a ${V} ${env["V"]} ${ upper(lower(V)) } $${V} %%{x} ${meta.x}!`, "Value")
	f.Add(`${"a"}${-12}${true}%{ if true }b%{ endif }`, "")
	f.Add("${V}\r\n${V}\r${0} $${V}", "0")
	f.Fuzz(func(t *testing.T, text, value string) {
		if !utf8.ValidString(text+"."+value) || strings.Contains(value, "$") {
			return
		}
		task := &nomad.Task{Name: "t", Env: map[string]string{"V": value}}
		env := taskenv.Of(&spec.Job{}).Group(&nomad.TaskGroup{}).Task(task)
		if plain := env.Plain(text); !taskenv.HasGap(plain) && !strings.Contains(text, "NOMAD_") && plain != strings.ReplaceAll(text, "${V}", value) {
			t.Errorf("as plain text it gives %q", plain)
		}
		filled := env.Template(text)
		syntax, diags := hclsyntax.ParseTemplate([]byte(text), "test", hcl2.InitialPos)
		if diags.HasErrors() {
			return
		}
		v := cty.StringVal(value)
		result, diags := syntax.Value(&hcl2.EvalContext{
			Variables: map[string]cty.Value{"V": v, "env": cty.ObjectVal(map[string]cty.Value{"V": v}), "meta": cty.ObjectVal(map[string]cty.Value{"x": cty.StringVal("node")})},
			Functions: map[string]function.Function{"upper": stdlib.UpperFunc, "lower": stdlib.LowerFunc},
		})
		result, err := convert.Convert(result, cty.String)
		isASCII := !strings.ContainsFunc(text+value, func(r rune) bool { return r >= utf8.RuneSelf }) // HCL normalises the rest
		if !diags.HasErrors() && err == nil && !result.IsNull() && isASCII && !fits(result.AsString(), filled) {
			t.Errorf("it gives %q, and HCL %q", filled, result.AsString())
		}
	})
}
