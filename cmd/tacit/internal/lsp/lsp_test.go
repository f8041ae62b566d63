package lsp_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
)

const job = `variable "image" { default = "web:1" }
locals { greeting = "hello" }

job "web" {
  meta { owner = "Zoë" }
  group "g" {
    network {
      port "http" {}
    }
    # group
    task "t" {
      driver = "raw_exec"
      config {
        command = "/bin/echo"
        # config
      }
      template {
        destination = "local/a"
        data        = <<-EOT
          first line
          # data
        EOT
      }
      # task
    }
  }
}
`

func with(place, text string) string { return strings.Replace(job, "# "+place, text, 1) }

func TestAFindingMarksItsOwnWordsAndOffersItsFix(t *testing.T) {
	e := newEditor(t, t.TempDir())
	if found := e.show(job); len(found) > 0 {
		t.Fatalf("a sound job has %v", found)
	}
	const wide = `/* é 🙂 é 👨‍👩‍👧 */ `
	for _, tt := range []struct{ place, text, code, marked, mended string }{
		{"group", wide + "cuont = 1", "unknown-argument", "cuont", wide + "count = 1"},
		{"config", wide + "arg = []", "unknown-option", "arg = []", wide + "args = []"},
		{"config", `args = ["🙂 ${image}"]`, "unknown-reference", "${image}", `args = ["🙂 ${var.image}"]`},
		{"data", `🙂 {{ keyOrDefualt "a" "b" }}`, "template-unknown-function", "keyOrDefualt", `🙂 {{ keyOrDefault "a" "b" }}`},
	} {
		for _, saved := range []func(string) string{strings.Clone, func(s string) string { return "\ufeff" + s }, strings.NewReplacer("}\n", "}\r\n").Replace} {
			found := e.show(saved(with(tt.place, tt.text)))
			if len(found) != 1 || found[0].Code != tt.code {
				t.Fatalf("%s gives %v", tt.text, found)
			}
			if _, marked, _ := e.split(found[0].Range); marked != tt.marked {
				t.Errorf("in %s, %q is marked", tt.text, marked)
			}
			if edits := e.fixes(found[0].Range); len(edits) != 1 || e.edited(edits[0]) != saved(with(tt.place, tt.mended)) {
				t.Errorf("%s is mended by %v", tt.text, edits)
			}
		}
	}
}

func TestCompletionKnowsWhatMayStandThere(t *testing.T) {
	e := newEditor(t, t.TempDir())
	for _, tt := range []struct{ place, typed, label, want, never string }{
		{"group", "rest‸", "restart", "restart", "driver"},
		{"group", "cou‸", "count", "count = ", "priority"},
		{"task", "‸", "user", "user = ", "driver"},
		{"task", "resources { mem‸ }", "memory", "resources { memory =  }", "user"},
		{"task", "dynamic \"service\" {\n        content {\n          ta‸\n        }\n      }", "tags", "", "for_each"},
		{"config", "work‸", "work_dir", "work_dir = ", "image"},
		{"group", "service {\n      port = \"‸\n    }", "http", "service {\n      port = \"http\n    }", "upper"},
		{"group", "service { port = \"h‸\" }", "http", `service { port = "http" }`, "upper"},
		{"task", "user = var.‸", "image", "user = var.image", "greeting"},
		{"task", `user = "🙂 ${local.g‸}"`, "greeting", `user = "🙂 ${local.greeting}"`, "image"},
		{"task", "user = ‸", "upper", "user = upper", "NOMAD_DC"},
		{"config", `args = ["${NOMAD_‸"]`, "NOMAD_PORT_http", `args = ["${NOMAD_PORT_http"]`, "keyOrDefault"},
		{"config", `args = ["${‸}"]`, "NOMAD_META_owner", `args = ["${NOMAD_META_owner}"]`, "http"},
		{"data", "{{ keyOr‸", "keyOrDefault", "{{ keyOrDefault", "NOMAD_DC"},
		{"data", `{{ env "‸" }}`, "NOMAD_ADDR_http", `{{ env "NOMAD_ADDR_http" }}`, "key"},
		{"data", "${var.‸}", "image", "${var.image}", "key"},
	} {
		e.show(with(tt.place, tt.typed))
		offered := e.completions()
		edit, ok := offered[tt.label]
		if _, wrong := offered[tt.never]; !ok || wrong || tt.want != "" && e.edited(edit) != with(tt.place, tt.want) {
			t.Errorf("at %s, want %s and not %s; got %v among %d", tt.typed, tt.label, tt.never, edit, len(offered))
		}
	}
	for place, typed := range map[string]string{"data": "{{ key \"a\" }} plain ‸", "task": "# a comm‸"} {
		if e.show(with(place, typed)); len(e.completions()) > 0 {
			t.Errorf("at %s, something is offered", typed)
		}
	}
}

func TestHoverSaysWhoHasIt(t *testing.T) {
	e := newEditor(t, t.TempDir())
	for _, tt := range []struct{ place, text, want string }{
		{"config", `work‸_dir = "/tmp"`, "`>= 1.9.2`.\n\n2 of 4 nodes have it"},
		{"config", `ar‸gs = []`, "All releases of the driver have it.\n\n4 of 4 nodes have it"},
		{"task", `act‸ion "a" { command = "/bin/a" }`, "3 of 4 nodes have that"},
		{"task", `kill_‸timeout = "5s"`, "takes a duration"},
		{"task", `user = var.im‸age`, `default = "web:1"`},
		{"config", `args = ["${node.po‸ol}"]`, ">= 1.9.0"},
	} {
		if e.show(with(tt.place, tt.text)); !strings.Contains(e.hover(), tt.want) {
			t.Errorf("at %s, got %q", tt.text, e.hover())
		}
	}
}

func TestDefinitionLeadsToTheDeclaration(t *testing.T) {
	e := newEditor(t, t.TempDir())
	for text, want := range map[string]string{"${var.im‸age}": `"image"`, "${lo‸cal.greeting.x}": "greeting", "${local.grö‸ße}": "größe"} {
		e.show(`locals { größe = 1 }` + "\n" + with("data", text))
		places := ask[[]protocol.Location](e, "textDocument/definition", e.cursor)
		if _, name, _ := e.split(places[0].Range); name != want || places[0].Range.Start.Line > 2 {
			t.Errorf("%s leads to %v", text, places)
		}
	}
}

func TestFormattingTouchesOnlyWhatParses(t *testing.T) {
	e := newEditor(t, t.TempDir())
	e.show(strings.Replace(job, `      driver = `, `driver=`, 1))
	if edits := e.formatting(); len(edits) != 1 || e.edited(edits[0]) != job {
		t.Errorf("got %v", edits)
	}
	if e.show(with("task", `user="a`)); len(e.formatting()) > 0 {
		t.Error("a file with a syntax error is formatted")
	}
}

func TestTheProjectIsReadAgainAfterASave(t *testing.T) {
	folder := t.TempDir()
	e := newEditor(t, folder)
	save := func(name, text string) []protocol.Diagnostic {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))(t)
		return e.tell("textDocument/didSave", protocol.DocumentParams{TextDocument: e.file})
	}
	e.show("variable \"size\" {}\n" + with("group", "count = var.size"))
	for _, step := range []struct{ name, text, want string }{
		{"vars.hcl", "size = 1", "Unset variable"},
		{".tacit.hcl", `jobs "*.hcl" { var_files = ["vars.hcl"] }`, ""},
		{"vars.hcl", "size = ", "vars.hcl line 1"},
		{".tacit.hcl", `job "*.hcl" {}`, ".tacit.hcl line 1"},
	} {
		if got := save(step.name, step.text); !strings.Contains(fmt.Sprint(got), step.want) || step.want == "" && len(got) > 0 {
			t.Errorf("with %s in %s, got %v", step.text, step.name, got)
		}
	}
}

// askEverything shows the start of a text, or the text without a part of it.
func (e *editor) askEverything(text string, random *rand.Rand) {
	runes := []rune(text)
	from := random.IntN(len(runes))
	to := []int{len(runes), min(from+random.IntN(20), len(runes))}[random.IntN(2)]
	for _, d := range e.show(string(runes[:from]) + "‸" + string(runes[to:])) {
		if e.split(d.Range); d.Code == "internal-error" {
			e.t.Errorf("%v, in\n%s", d.Message, e.text)
		}
		e.fixes(d.Range)
	}
	e.completions()
	e.hover()
	e.formatting()
}

func TestAnyPartOfAJobGetsAnAnswer(t *testing.T) {
	e, random := newEditor(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	for range 150 {
		e.askEverything(with("config", `args = ["é ${var.image}", local.greeting]`), random)
	}
}

func TestAnyPartOfARealJobGetsAnAnswer(t *testing.T) {
	files := harness.Corpus(t)
	e, random := newEditor(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	for _, file := range files {
		for range 6 {
			e.askEverything(string(file.Source), random)
		}
	}
}

// BenchmarkChange is the time from a change to its findings, through the protocol.
func BenchmarkChange(b *testing.B) {
	for _, size := range []string{"typical", "large"} {
		sound := string(must(os.ReadFile(harness.Path(b, "fixtures/bench/"+size+".nomad.hcl")))(b))
		for name, text := range map[string]string{"sound": sound, "half typed": strings.Replace(sound, "    task ", "    cou\n    task ", 1)} {
			b.Run(size+" "+name, func(b *testing.B) {
				e := newEditor(b, b.TempDir())
				b.ReportAllocs()
				for b.Loop() {
					e.show(text)
				}
			})
		}
	}
}
