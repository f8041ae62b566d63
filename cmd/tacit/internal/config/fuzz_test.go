package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/hcl"
)

const judged = `job "web" {
  task "t" {
    driver = "vm"
    config {
      image = "web:${meta.tag}"
      disk { size = 2 }
    }
  }
}`

// FuzzLoad wants a configuration refused at a line, or else able to judge a job.
func FuzzLoad(f *testing.F) {
	path := filepath.Join(f.TempDir(), "tacit.hcl")
	load := func(text string) (*config.Config, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			panic(err)
		}
		return config.Load(path)
	}
	for _, text := range []string{
		`driver "vm" {;options = {;image = { type = string, required = true, form = [image, not_matching("x", "plain")] };disk = { type = list(block), versions = ">= 1.1, < 2 || >= 3", options = { size = int } };};advertise "a" { value = try(plugin.a, null) };}`,
		`locals { hubs = yamldecode("[a, b]") };rule "hub" {;when = !contains(local.hubs, task.config.image);deny = "Not ${task.name}.";}`,
		`rule "needs" {;when = task.driver == "vm";require {;capability = "vm.disks";version = ">= 1.2";};}`,
		`change "site" {;when = task.name != "";set = { "task.env.SITE" = job.id };default = { "task.logs.max_files" = 3 };}`,
		`exemption "e" {;rules = ["template-once"];jobs = ["w*"];expires = "2027-01-31";reason = "r";}`,
		`provider "local" { max_runners = 8 };pool "ci" {;provider = "local";max = 8;};profile "gpu" { target_labels = { gpu = 1 } }`,
		`admission { preflight = "warn" };limits { max_depth = 9 };hook "h" { command = ["h"] };images { registries = ["hub.example"] }`,
	} {
		text = strings.ReplaceAll(text, ";", "\n")
		if _, err := load(text); err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := load(text)
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Errorf("the error names no place: %v", err)
			}
			return
		}
		policy, _ := c.Sealed()
		p := pipeline.New(policy, nil)
		for _, d := range p.Submit(t.Context(), p.Parse([]byte(judged), hcl.Options{}), pipeline.Request{Operation: pipeline.Validate}).Report.Diagnostics {
			if d.Code == "" || d.Summary == "" {
				t.Errorf("a finding does not explain itself: %+v", d)
			}
		}
	})
}
