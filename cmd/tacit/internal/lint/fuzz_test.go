package lint

import (
	"slices"
	"strings"
	"testing"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
	"github.com/tacit/tacit/hcl"
)

// FuzzFix wants the fixes of any job to come to an end, and to leave a job that parses.
func FuzzFix(f *testing.F) {
	for _, body := range []string{
		`config {;image = "a";arg = ["${image}"];dns_server = "b" # c;}`,
		`config {;image = "a";port_map { a = 1 };};template {;destination = "a";data = <<E;{{ keyOrDefualt "a" "b" }};E;}`,
		`config { image = "a" };kill_timout = "1s";logs {;enabled = true;};env { A = "${NOMAD_ALOC_DIR}" }`,
	} {
		f.Add(strings.ReplaceAll(`variable "image" { default = "a" };job "j" {;task "t" {;driver = "docker";`+body+";};}", ";", "\n"))
	}
	f.Add(`{"job": {"j": {"task": {"t": {"driver": "docker", "config": {"image": "a", "arg": ["b"]}}}}}}`)
	f.Add(`{"ID": "j", "TaskGroups": [{"Name": "g", "Tasks": [{"Name": "t", "Driver": "docker", "Config": {"imag": "a"}}]}]}`)
	l := &Linter{Project: &project.Project{}, Pipeline: pipeline.New(pipeline.Policy{Limits: hcl.Limits{MaxSteps: 100_000, MaxBytes: 1 << 20}}, nil)}
	l.Flags.Dir = f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		source, seen := []byte(text), []string{}
		for results := l.Check(t.Context(), "j.nomad", source); ; {
			edits, titles := certain(results)
			if len(edits) == 0 {
				return
			}
			seen, source = append(seen, string(source)), hcl.Apply(source, edits)
			if len(seen) == mostPasses || slices.Contains(seen, string(source)) {
				t.Fatalf("%q goes round in circles:\n%s", titles, source)
			}
			parsed := results[0].Draft.Job != nil
			if results = l.Check(t.Context(), "j.nomad", source); parsed && results[0].Draft.Job == nil {
				t.Fatalf("after %q:\n%s\n%v", titles, source, results[0].Report.Diagnostics.Err())
			}
		}
	})
}
