package console

import (
	"errors"
	"strings"
	"testing"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		`plain "ünïcode" 日本 \n`:  `plain "ünïcode" 日本 \n`,
		"a\nb\r\tc":              `a\nb\r\tc`,
		"\x1b]0;title\a":         `\x1b]0;title\a`,
		"csi\u009b del\x7f":      `csi\u009b del\x7f`,
		"flip\u202e line\u2028":  `flip\u202e line\u2028`,
		"stray\xff":              `stray\xff`,
		"## x ##[error] ##vso[y": `## x \x23#[error] \x23#vso[y`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryValueIsEscaped(t *testing.T) {
	const hostile = "::x\x1b\n"
	var out strings.Builder
	p := New(&out)
	p.Linef("%s %v %v %3d", hostile, errors.New(hostile), Red(hostile), 7)
	p.Heading("%s", hostile)
	p.Indented().Paragraph("one\n" + hostile)
	p.Fields(Row{"key", []string{hostile}})
	want := `\x3a:x\x1b\n ::x\x1b\n ::x\x1b\n   7

\x3a:x\x1b\n
  one
  \x3a:x\x1b
key = [::x\x1b\n]
`
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &out, want)
	}
}

func TestColumnsAlignByWidthNotBytes(t *testing.T) {
	var out strings.Builder
	p := &Printer{w: &out, colour: true}
	p.Table(nil, []Row{{"日本", 1}, {Red("é"), 2}, {"abcde", ""}})
	if want := "日本   1\n\x1b[31mé\x1b[0m      2\nabcde\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestEscapeJSON(t *testing.T) {
	got := EscapeJSON("{\n\t\"é\": \"\u009b\u202e ##[error]\\n\"}")
	if want := "{\n\t\"é\": " + `"\u009b\u202e \u0023#[error]\n"}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
