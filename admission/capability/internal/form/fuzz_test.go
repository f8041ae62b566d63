package form

import (
	"strings"
	"testing"

	"github.com/distribution/reference"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// FuzzForms wants an image judged as Docker does, and no value refused for its
// reference if some node's value would make it sound.
func FuzzForms(f *testing.F) {
	f.Add(`[image, podman_image]`, "hub.example:5000/", "team", "/app:1@sha256:"+strings.Repeat("0", 64))
	f.Add(`[command, absolute_path]`, "/usr/bin/", "env", " -i")
	f.Add(`[volume, host_entry, ulimit]`, "/a:", "/b", ":ro,z")
	f.Add(`[one_of("a", "b"), between(1, 9), not_matching("^ |x", "plain")]`, "", "1", "")
	f.Fuzz(func(t *testing.T, written, before, value, after string) {
		text := before + value + after
		if _, err := reference.Parse(text); len(text) <= reference.RepositoryNameTotalLengthMax && isReference(text) != (err == nil) {
			t.Errorf("Docker's parser says %v", err)
		}
		for name, form := range named {
			if !strings.ContainsAny(text, "$%"+hole) && !form.Refuses(text) && form.Refuses(before+"${meta.x}"+after) {
				t.Errorf("%s takes the value, but refuses a reference in its place", name)
			}
		}
		syntax, diags := hclsyntax.ParseExpression([]byte(written), "test", hcl.InitialPos)
		if diags.HasErrors() {
			return
		}
		if forms, diags := Read(syntax, true); !diags.HasErrors() {
			for _, form := range forms {
				if meant := form.Meant(text); form.Refuses(text) && meant != "" && form.Refuses(meant) {
					t.Errorf("%q is suggested, and refused", meant)
				}
			}
		}
	})
}
