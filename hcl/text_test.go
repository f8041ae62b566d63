package hcl_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

func utf16Text(text string, bigEndian bool) string {
	var order binary.AppendByteOrder = binary.LittleEndian
	if bigEndian {
		order = binary.BigEndian
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	for _, clean := range []string{
		inJob("# a note\nmeta {\nowner = \"Zoë 🙂 ${ node.class }\"\n}"),
		"{\n\"job\": {\"j\": {\"meta\": {\"owner\": \"Zoë 🙂\"}}}\n}\n",
		"{\n\"ID\": \"j\", \"Meta\": {\"owner\": \"Zoë 🙂\"}\n}\n",
	} {
		want, _ := mustParse(t, clean, hcl.Options{})
		var utf32 []byte
		for _, r := range "\ufeff" + clean {
			utf32 = binary.LittleEndian.AppendUint32(utf32, uint32(r))
		}
		for name, saved := range map[string]string{
			"BOM":                "\ufeff" + clean,
			"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
			"no final newline":   strings.TrimSpace(clean),
			"DOS end mark":       clean + "\x1a",
			"UTF-16LE":           utf16Text("\ufeff"+clean, false),
			"UTF-16BE":           utf16Text("\ufeff"+clean, true),
			"UTF-16 with no BOM": utf16Text(clean, false),
			"UTF-32":             string(utf32),
		} {
			t.Run(name, func(t *testing.T) {
				if got, _ := mustParse(t, saved, hcl.Options{}); printed(t, got.Job) != printed(t, want.Job) {
					t.Errorf("got %s", printed(t, got.Job))
				}
			})
		}
	}
}

func TestHeredocsKeepCRLFAsNomadDoes(t *testing.T) {
	file, diags := mustParse(t, strings.ReplaceAll(withValue("<<E\na\nE"), "\n", "\r\n"), hcl.Options{})
	wantFinding(t, diags, spec.Warning, "line 5: Heredoc has CRLF line endings")
	if got := field(t, file.Job, task+"Config.v"); got != `"a\r\n"` {
		t.Errorf("got %s", got)
	}
}

func TestVariableFileMayEndInAHeredoc(t *testing.T) {
	file, _ := mustParse(t, withVariable(""), hcl.Options{VarFiles: varFiles("a = <<E\nb\nE")})
	if got := field(t, file.Job, task+"Config.v"); got != `["b\n"]` {
		t.Errorf("got %s", got)
	}
}

func TestForeignFilesAreNamed(t *testing.T) {
	const hcl1, template = "This is HCL1 syntax", "Unrendered template"
	for _, tt := range []struct{ src, want string }{
		{inJob("region = \"Z\xfcrich\""), "line 2: Invalid character encoding"},
		{"{\n\"ID\": \"Z\xfcrich\"}", "line 2: Invalid character encoding"},
		{utf16Text("\ufeff"+inJob(""), false) + "x", "cut short or damaged"},
		{"\x1f\x8b\x08\x00\x00\x00", "Not a text file"},
		{inJob("region =\u00a0\"a\""), "line 2: Invalid character: This line holds U+00A0"},
		{inJob("<<<<<<< HEAD\nregion = \"a\"\n=======\n>>>>>>> main"), "line 2: Unresolved merge conflict"},
		{"```hcl\n" + inJob("") + "```\n", "line 1: Markdown fence"},
		{"\x1b[32m" + inJob(""), "line 1: Terminal escape code"},
		{withValue("<<E \na\nE"), "line 5: Text after a heredoc's marker"},
		{"// exported\n{\n\"ID\": \"j\"\n}", "line 2: JSON after other text"},
		{"{\n// exported\n\"ID\": \"j\"\n}", "JSON has no comments"},
		{"{\"ID\": \"j\",\n}", "Remove the comma"},
		{inTask("env {\n\"A\" = 1\n}"), hcl1},
		{inTask("meta {\na.b = 1\n}"), hcl1},
		{inJob("region = \"a\",\n"), hcl1},
		{inJob("region = \"a\"\nregion = \"b\""), hcl1},
		{inJob("update { canary = 1, stagger = 1 }"), hcl1},
		{inGroup("network { port \"a\" {} }"), hcl1},
		{withValue("[{\nopts {\n}\n}]"), hcl1},
		{"job [[ template \"job_name\" . ]] {\n}", template},
		{"[[ define \"x\" ]]\n" + inJob(""), template},
		{"{{- $a := 1 }}\n" + inJob(""), template},
		{inGroup("count = [[ .count ]]"), template},
		{inGroup("count = [[ count ]]"), template},
		{inGroup("count = {{ count }}"), template},
		{inGroup("count = \"{{ count }}\""), template},
		{inGroup("count = ${count}"), template},
		{inGroup("count = <%= count %>"), template},
		{inGroup("{% if big %}\ncount = 2\n{% endif %}"), template},
		{inGroup("%{ if big }\ncount = 2\n%{ endif }"), template},
		{inGroup("[[ if .big -]]\ncount = 2\n[[- end ]]"), template},
		{inJob("region = \"[[ var \"region\" . ]]\""), template},
		{"job \"web-${name}\" {\n}", template},
		{"{\"ID\": \"j\",\n\"Priority\": {{ priority }}}", template},
	} {
		t.Run(tt.want, func(t *testing.T) {
			_, diags := hcl.Parse([]byte(tt.src), hcl.Options{})
			wantFinding(t, diags, spec.Error, tt.want)
		})
	}
}

func TestOrdinaryMistakesAreNotCalledTemplates(t *testing.T) {
	for _, src := range []string{
		inTask("template {\ndata = \"{{ env \"A\" }}\"\n}"),
		inTask("template {\nenv = \"{{ a }}\" \"b\"\n}"),
		inGroup("count = ${var.count}"),
		inGroup("count = [[1, 2]]"),
		withValue("[[a, b] [c]"),
		"job \"web-${var.name}\" {\n}",
	} {
		if _, diags := hcl.Parse([]byte(src), hcl.Options{}); !diags.HasErrors() || strings.Contains(diags.Err().Error(), "Unrendered") {
			t.Errorf("%s\ngives %v", src, diags)
		}
	}
}
