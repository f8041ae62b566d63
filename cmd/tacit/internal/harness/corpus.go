package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The verdicts of Nomad 1.11.3 on a corpus file.
const (
	Valid      = "valid"
	Invalid    = "invalid"
	Unparsable = "unparsable"
)

// CorpusFile is somebody's real job file. Tests read it and never run it.
type CorpusFile struct {
	Name    string // relative to the corpus
	Path    string
	Source  []byte
	Verdict string
	Cause   string
}

// Corpus returns the files that index.tsv lists: after a header, a path, a
// verdict and a cause on each line.
func Corpus(t testing.TB) []CorpusFile {
	t.Helper()
	dir := os.Getenv("TACIT_TEST_CORPUS")
	if dir == "" {
		t.Skip("TACIT_TEST_CORPUS is not set")
	}
	index, err := os.ReadFile(filepath.Join(dir, "index.tsv"))
	Must(t, err)
	var files []CorpusFile
	for _, line := range strings.Split(strings.TrimSpace(string(index)), "\n")[1:] {
		cells := strings.SplitN(line, "\t", 3)
		if len(cells) != 3 {
			t.Fatalf("index.tsv: want three cells in %q", line)
		}
		file := CorpusFile{Name: cells[0], Path: filepath.Join(dir, cells[0]), Verdict: cells[1], Cause: cells[2]}
		if file.Source, err = os.ReadFile(file.Path); err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}
