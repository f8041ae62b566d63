package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// FuzzProject wants a file refused by name, or else free of paths that would wait
// for standard input or lead to another host.
func FuzzProject(f *testing.F) {
	f.Add("config = [\"policy\", \"-\"]\nnodes = \"nodes.json\"", "a.nomad")
	f.Add("jobs \"teams/{a,b}/**/*.hcl\" {\ndir = \"teams\"\nvar_files = [\"v.hcl\"]\nnamespace = \"web\"\n}", "teams/a/b.hcl")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text, job string) {
		if err := os.WriteFile(filepath.Join(folder, FileName), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := Find(folder)
		if err != nil {
			if !strings.Contains(err.Error(), FileName+" line") {
				t.Errorf("the error names no line: %v", err)
			}
			return
		}
		paths := slices.Clone(p.Config)
		if !p.NodesAreRemote() {
			paths = append(paths, p.Nodes)
		}
		for _, jobs := range p.Jobs {
			paths = append(append(paths, jobs.Dir), jobs.VarFiles...)
		}
		for _, path := range paths {
			if path == "-" || strings.HasPrefix(strings.ReplaceAll(path, `\`, "/"), "//") {
				t.Errorf("it names %q", path)
			}
		}
		if len(p.match(job)) == 0 {
			t.Errorf("%q would not be checked", job)
		}
	})
}
