package capability

import (
	"io/fs"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Loading skips the deeper checks that an operator's file gets, so they run here.
func TestBuiltinFilesPassAsAnOperators(t *testing.T) {
	err := fs.WalkDir(builtinFiles, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		src, err := builtinFiles.ReadFile(name)
		if err != nil {
			return err
		}
		file, diags := hclsyntax.ParseConfig(src, name, hcl.InitialPos)
		_, unread := file.Body.Content(Schema)
		_, faults := Builtin().Extend(file.Body)
		for _, d := range diags.Extend(unread).Extend(faults) {
			t.Error(d)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, files := range [][]string{{"builtin/nomad.hcl", "builtin/client.hcl"}, {"builtin/drivers/docker.hcl"}} {
		b.Run(files[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				load(files...)
			}
		})
	}
}
