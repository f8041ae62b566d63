package hcl_test

import (
	"maps"
	"testing"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

func withVariable(body string) string {
	return "variable \"a\" {\n" + body + "\n}\n" + withValue("[var.a]")
}

func varFiles(texts ...string) (files []hcl.Source) {
	for _, text := range texts {
		files = append(files, hcl.Source{Name: "vars", Data: []byte(text)})
	}
	return files
}

func TestVariables(t *testing.T) {
	t.Setenv("NOMAD_VAR_a", "from the process")
	env := []string{"NOMAD_VAR_a=env", "NOMAD_VAR_other=1"}
	for _, tt := range []struct {
		name, body string
		opts       hcl.Options
		want       string
	}{
		{"default", `default = "d"`, hcl.Options{}, `["d"]`},
		{"null is a value", `default = null`, hcl.Options{}, `[null]`},
		{"environment", `default = "d"`, hcl.Options{Env: env}, `["env"]`},
		{"the last file", "", hcl.Options{Env: env, VarFiles: varFiles(`a = 1`, `{"a": "${json}"}`)}, `["${json}"]`},
		{"the last flag", "", hcl.Options{VarFiles: varFiles(`a = 1`), Vars: []string{"a=x", "a=[y=z]"}}, `["[y=z]"]`},
		{"the default's type binds", "default = 1", hcl.Options{Vars: []string{"a=2"}}, `[2]`},
		{"a flag as an expression", "type = list(string)", hcl.Options{Vars: []string{`a=["x", 1]`}}, `[["x","1"]]`},
		{"a file in UTF-16", "", hcl.Options{VarFiles: varFiles(utf16Text("\ufeffa = \"é\"\r\n", false))}, `["é"]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			file, _ := mustParse(t, withVariable(tt.body), tt.opts)
			if got := field(t, file.Job, task+"Config.v"); got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
}

func TestLenientVariablesOnlyWarn(t *testing.T) {
	for _, src := range []string{withValue("1"), `{"ID": "j"}`} {
		file, diags := hcl.Parse([]byte(src), hcl.Options{Vars: []string{"other=1"}, Lenient: true})
		if file == nil || len(diags) != 1 || diags[0].Severity != spec.Warning {
			t.Errorf("%s: got %v, want one warning", src, diags)
		}
	}
}

func TestVariableErrors(t *testing.T) {
	validated := func(condition, message string) string {
		return withVariable("default = 1\nvalidation {\ncondition = " + condition + "\nerror_message = \"" + message + "\"\n}")
	}
	for _, tt := range []struct {
		src  string
		opts hcl.Options
		want string
	}{
		{src: withVariable(""), want: "line 1: Unset variable"},
		{src: withVariable("default = b"), want: "Variables not allowed"},
		{src: withVariable(`default = upper("a")`), want: "Function calls not allowed"},
		{src: withVariable(`type = "string"`), want: "Invalid type specification"},
		{src: withVariable("sensitive = true"), want: `no argument named "sensitive"`},
		{src: "variables { a = 1 }\n" + withVariable("default = 1"), want: "line 2: Duplicate variable"},
		{src: validated("var.a > 1", "Too small."), want: `line 4: Invalid value for variable: "a" fails its validation. Too small.`},
		{src: validated("var.a > 0", "too small"), want: "Invalid validation message"},
		{src: validated("true", "Never."), want: "must test var.a"},
		{withVariable("type = number"), hcl.Options{Vars: []string{"a=x"}}, `"a" must be of type number`},
		{withVariable("default = 1"), hcl.Options{Vars: []string{"b=1"}}, `declares no such variable. Did you mean "a"?`},
		{withVariable("default = 1"), hcl.Options{VarFiles: varFiles("\nother = 1")}, "vars line 2: Undefined variable"},
		{withVariable("default = 1"), hcl.Options{VarFiles: varFiles("variable a {}")}, "vars line 1: Unsupported block type"},
		{`{"ID": "j"}`, hcl.Options{Vars: []string{"a=1"}}, "Variables need HCL"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			_, diags := hcl.Parse([]byte(tt.src), tt.opts)
			wantFinding(t, diags, spec.Error, tt.want)
		})
	}
}

func TestEnvVarsAreThoseThatTookEffect(t *testing.T) {
	file, _ := mustParse(t, "variables {\na = 1\nb = 1\n}\n"+inJob(""), hcl.Options{
		Env:  []string{"NOMAD_VAR_a=2", "NOMAD_VAR_b=2", "NOMAD_VAR_secret=x", "PATH=/bin"},
		Vars: []string{"b=3"},
	})
	if want := map[string]string{"a": "2"}; !maps.Equal(file.EnvVars, want) {
		t.Errorf("got %v, want %v", file.EnvVars, want)
	}
}
