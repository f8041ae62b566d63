package hcl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

func TestLocate(t *testing.T) {
	const native = `job "j" {
  constraint "mine" {
    value = "a"
  }
  runner {
    classes = [
      "x",
      "y",
    ]
  }
  vault { role = "r" }
  group "g" {
    volume "a.b" {
      type = "host"
    }
    network {
      port "dynamic" {}
      port "fixed" { static = 1 }
    }
    task "t" {
      env = {
        "A.B" = 1
      }
      identity {}
      identity { name = "n" }
      config {
        mount { type = "bind" }
        mount { type = "tmpfs" }
        labels = {
          k = "v"
        }
      }
    }
  }
  task "lone" {}
}`
	const api = ` {"Job": {
  "ID": "j",
  "taskgroups": [
    null,
    { "Name": "g",
      "Count": null,
      "Meta": {
        "A": "a",
        "A.B": "c",
        "a.b": "d"
}}]}}`
	const g, task = "TaskGroups[1].", "TaskGroups[1].Tasks[0]."
	for src, lines := range map[string]map[spec.Path]string{
		native: {
			"":                                     `job "j"`,
			"Priority":                             `job "j"`,
			"Constraints[0]":                       `constraint "mine"`,
			"Constraints[0].Name":                  `constraint "mine"`,
			"Constraints[0].RTarget":               `value = "a"`,
			"Meta.tacit_runner":                    `runner {`,
			"Meta.tacit_runner.classes[1]":         `"y"`,
			"TaskGroups[0].Count":                  `task "lone"`,
			"TaskGroups[0].Tasks[0].Vault.Role":    `vault {`,
			g + "Volumes.a.b.Type":                 `type = "host"`,
			g + "Networks[0].ReservedPorts[0].To":  `port "fixed"`,
			g + "Networks[0].DynamicPorts[0]":      `port "dynamic"`,
			g + "Networks[0].DynamicPorts[1]":      `network {`,
			g + "Services[3].Connect":              `group "g"`,
			task + "Env.A.B":                       `"A.B"`,
			task + "Identity":                      `identity {}`,
			task + "Identities[0].Name":            `name = "n"`,
			task + "Config.mount[1].type":          `"tmpfs"`,
			task + "Config.labels[0].k":            `k = "v"`,
			task + "Config.image":                  `config {`,
			task + "Resources.Devices[-1].Count[x": `task "t"`,
		},
		api: {
			"":              `"Job"`,
			"ID":            `"ID"`,
			"TaskGroups[0]": `null,`,
			g + "Count":     `"Name": "g"`,
			g + "Tasks[0]":  `"Name": "g"`,
			g + "Meta.A.B":  `"A.B"`,
			g + "Meta.a.b":  `"a.b"`,
			g + "Meta.A":    `"A"`,
		},
		"{\"job\": {\"j\": {\"group\": {\n\"g\": {\n\"count\": 1}}}}}": {
			"TaskGroups[0].Count": `"count"`,
			"TaskGroups[0].Meta":  `"g"`,
		},
	} {
		file, _ := mustParse(t, src, hcl.Options{})
		for path, want := range lines {
			diags := spec.Diagnostics{{Path: path}}
			file.Locate(diags)
			r := diags[0].Range
			if line := strings.Split(src, "\n")[r.Line-1]; !strings.Contains(line, want) || r.Source != line {
				t.Errorf("%s: got %+v, want the line with %s", path, *r, want)
			}
		}
	}
}

// Trying each part of such a key against each of the others would take minutes.
func TestLocateAKeyOfManyDots(t *testing.T) {
	key := strings.Repeat("a.", 1<<20) + "b"
	var others strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&others, `"k%d": 1, `, i)
	}
	object := "{" + others.String() + "\n\"" + key + `": 1}`
	for _, src := range []string{`{"TaskGroups": [{"Tasks": [{"Config": {"v": ` + object + "}}]}]}", withValue(object)} {
		file, _ := mustParse(t, src, hcl.Options{})
		diags := spec.Diagnostics{{Path: configPath + ".v." + spec.Path(key)}}
		file.Locate(diags)
		before, _, _ := strings.Cut(src, key)
		if want := strings.Count(before, "\n") + 1; diags[0].Range.Line != want {
			t.Errorf("got line %d, want %d", diags[0].Range.Line, want)
		}
	}
}
