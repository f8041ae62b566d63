package templates

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/tacit/tacit/admission/internal/tsv"
)

// digest gives each fault as its code's last word and its line, with "?" if it is uncertain.
func digest(r Report) string {
	var words []string
	for _, f := range r.Faults {
		word := fmt.Sprintf("%s:%d", f.Code[strings.LastIndex(f.Code, "-")+1:], f.Span.Line)
		if !f.Certain {
			word += "?"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestFaultsHaveTheirLineAndCertainty(t *testing.T) {
	for data, want := range map[string]string{
		"a\nb\n{{ env \"A\" }":                                                            "syntax:3",
		"a\n{{ env \"A\"\n\n":                                                             "syntax:2",
		"{{ if true }}\n":                                                                 "syntax:1",
		"{{ one }}\n{{ if false }}{{ two }}{{ end }}":                                     "function:1 function:2",
		"\n{{ env }}":                                                                     "call:2",
		`{{ if key "a" }}{{ env }}{{ end }}`:                                              "call:1?",
		`{{ if key "a" }}{{ else }}{{ env }}{{ end }}`:                                    "call:1?",
		`{{ range service "a" }}{{ env }}{{ end }}`:                                       "call:1?",
		`{{ with secret "a" }}{{ env }}{{ end }}`:                                         "call:1",
		`{{ with secret "a" }}{{ .Data.a | toUpper }}{{ end }}`:                           "",
		`{{ if .Absent }}{{ env }}{{ end }}`:                                              "",
		`{{ if key "a" }}{{ sprig_fail "no" }}{{ end }}`:                                  "",
		`{{ $a := "" }}{{ range $a := loop 2 }}{{ add $a 1 }}{{ end }}`:                   "",
		`{{ $a := 1 }}{{ with $a := "" }}{{ end }}{{ add $a 1 }}`:                         "",
		`{{ range split "," "a" }}{{ toUpper . }}{{ end }}`:                               "",
		`{{ range service "a" }}{{ $.Name | toUpper }}{{ end }}`:                          "call:1?",
		`{{ define "a" }}{{ template "a" . }}{{ end }}{{ template "a" }}`:                 "",
		`{{ define "a" }}{{ .A | toUpper }}{{ env }}{{ end }}{{ executeTemplate "a" 1 }}`: "call:1?",
		`{{ define "a" }}{{ end }}`:                                                       "",
	} {
		if got := digest(Inspect(Text{Data: data}, Options{})); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}

func TestEnvTemplatesTellWhatTheySet(t *testing.T) {
	for _, c := range []struct{ data, faults, sets string }{
		{"A=1\n\n# B=2\nexport C = {{ key \"c\" }}", "", "A C"},
		{"A=1\nB: {{ key \"b\" }}\nC=\"{{ key \"c\" }}", "env:2 env:3?", "A C ..."},
		{"{{ with secret \"a\" }}\nA=1\nB 2\n{{ end }}", "env:3", "A"},
		{"{{ if key \"a\" }}A=1{{ else }}B=2{{ end }}\nC=3", "", "A B C"},
		{"A={{ range service \"a\" }}{{ .Address }} {{ end }}\n", "", "A"},
		{"A=1{{ if key \"a\" }}\nB=2\n{{ end }}: 3", "", "A B"},
		{"A={{ if key \"a\" }}\"{{ end }}a{{ if key \"a\" }}\"{{ end }}", "", "A"},
		{"{{ if key \"a\" }}A{{ else }}B{{ end }}=1", "", "..."},
		{"{{ range ls \"a\" }}{{ .Key }}={{ .Value }}\n{{ end }}", "", "..."},
		{"a-b={{ key \"a\" }}", "env:1", "a-b"},
		{"A={{ key \"a\" | toJSON }}\n{{ key \"b\" | toJSON }}\nC={{ key \"c\" | toJSONPretty }}", "env:2 env:3?", "A C ..."},
		{"export {{ key \"a\" }}", "", "..."},
		{"{{- /* note */ -}}\n{{ $a := 1 }}\nA=1", "", "A"},
	} {
		r := Inspect(Text{Data: c.data}, Options{Env: true})
		sets := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(r.Sets))), func(name string) bool { return name == "" })
		if r.Open {
			sets = append(sets, "...")
		}
		if faults, sets := digest(r), strings.Join(sets, " "); faults != c.faults || sets != c.sets {
			t.Errorf("%q: got %q and %q, want %q and %q", c.data, faults, sets, c.faults, c.sets)
		}
	}
}

func TestAFaultyEnvLineIsNotQuoted(t *testing.T) {
	faults := Inspect(Text{Data: `PASSWORD: hunter2`}, Options{Env: true}).Faults
	if len(faults) != 1 || strings.Contains(fmt.Sprint(faults), "hunter2") {
		t.Errorf("got %v", faults)
	}
}

func FuzzInspect(f *testing.F) {
	f.Add(`{{ range $i, $e := service "a" }}A={{ $e.Port | add 1 }}{{ else }}{{ template "a" }}{{ end }}`, "", "")
	f.Add(`[[ with nomadVar "a" ]][[ (.a).b nil | eq 1 ]][[ end ]][[ define "" ]][[ end ]]`, "[[", "]]")
	f.Fuzz(func(t *testing.T, data, left, right string) {
		text := Text{data, left, right}
		text.Cost(true)
		for _, fault := range Inspect(text, Options{Env: true}).Faults {
			if fault.Span.Line < 1 || fault.Span.Line > strings.Count(data, "\n")+1 {
				t.Errorf("no such line: %v", fault)
			}
		}
	})
}

// BenchmarkLoad is what a command pays once, if its job has a template.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load("functions.tsv")
	}
}

func TestEveryRuleThatAFunctionNamesHasItsReleases(t *testing.T) {
	rules := slices.Concat(Standard().Rules, Sprig().Rules)
	for _, file := range []string{"functions.tsv", "sprig.tsv"} {
		for row := range tsv.Rows(files, file, 3) {
			if bound := slices.ContainsFunc(rules, func(r Rule) bool { return r.Functions[row[0]] }); bound != (row[2] != "") {
				t.Errorf("%s: rules.tsv lacks %q", row[0], row[2])
			}
		}
	}
}

func TestCallsAreFoundWhateverTheDelimiters(t *testing.T) {
	for text, want := range map[Text]bool{
		{Data: `{{ sprig_now.Year }}`}:                                              true,
		{Data: `{{ .sprig_now $sprig_now.sprig_now "sprig_now" }} sprig_now`}:       false,
		{Data: `%% 1 %% it's %% sprig_now %% isn't`, Left: "%%", Right: "%%"}:       true,
		{Data: `%% 1 %% sprig_now %% 2 %%`, Left: "%%", Right: "%%"}:                false,
		{Data: `$$ $a := 1 $$ $$ $a$$ ' $$ sprig_now$$ '`, Left: "$$", Right: "$$"}: true,
		{Data: `<- sprig_now -`, Left: "<", Right: "-"}:                             true,
		{Data: `<- 1 -`, Left: "<", Right: "-"}:                                     false,
	} {
		if got := text.MayCall(func(name string) bool { return name == "sprig_now" }); got != want {
			t.Errorf("%+v: got %t", text, got)
		}
	}
}

// Go's own functions need no client to judge them.
func TestGosFunctionsFailWhereTheyAreSaidTo(t *testing.T) {
	own := template.FuncMap{
		"split":      strings.Split,
		"parseInt":   func(string) int64 { return 1 },
		"sprig_dict": func() map[string]any { return map[string]any{} },
	}
	operands := []string{`"ab"`, "0", "-1", "1.5", "2.0", "true", ".Absent", `(split "a" ",")`, `(parseInt "1")`, "(sprig_dict)"}
	told, failing := 0, 0
	for name := range strings.FieldsSeq("and call eq ge gt index le len lt ne not or printf slice") {
		for _, a := range operands {
			for _, b := range append(operands, "") {
				data := fmt.Sprintf("{{ %s %s %s }}", name, a, b)
				err := template.Must(template.New("").Funcs(own).Parse(data)).Execute(io.Discard, nil)
				faults := Inspect(Text{Data: data}, Options{}).Faults
				if err == nil && len(faults) > 0 {
					t.Errorf("%s runs, but: %s", data, faults[0].Detail)
				} else if err != nil {
					failing, told = failing+1, told+len(faults)
				}
			}
		}
	}
	if 100*told < 90*failing {
		t.Errorf("%d of %d failing calls are told of", told, failing)
	}
}
