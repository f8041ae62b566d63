package lint

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/hcl"
)

// In a folder, a file with one of the first endings is a job whatever it holds.
// One with the others is a job if it looks like one: variables, volumes and
// configuration are kept in such files too.
var (
	jobEndings   = []string{".nomad", ".nomad.hcl", ".nomad.json"}
	otherEndings = []string{".hcl", ".json", ".job"}
)

// file is one input, or the error that stands in its place.
type file struct {
	path   string
	folder string // in which it was found, unless it was named
	err    error
}

func (f file) read() ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	return input.Read(f.path, input.MaxJobspec)
}

// expand replaces each folder by the files under it that may hold a job.
func expand(paths []string) []file {
	var files []file
	for _, path := range paths {
		if !input.IsFolder(path) {
			files = append(files, file{path: path})
			continue
		}
		found, err := input.Find(path, func(name string) bool { return endsIn(name, jobEndings) || endsIn(name, otherEndings) })
		if err == nil && !slices.ContainsFunc(found, mayHoldJob) {
			err = fmt.Errorf("folder %s holds no job file (*.nomad, or *.hcl or *.json with a job in it)", path)
		}
		if err != nil {
			files = append(files, file{path: path, err: err})
			continue
		}
		for _, below := range found {
			files = append(files, file{path: below, folder: path})
		}
	}
	return files
}

func endsIn(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func mayHoldJob(path string) bool {
	source, err := file{path: path}.read()
	return err != nil || HoldsJob(path, source)
}

var (
	jobBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(^|\*/)\s*((?i:"job"|job) +"|job(\s*["{]|[ \t]+[\w\[]))`)
	})
	// jobBody finds a job whose first word is misspelt: a block, with a group and a driver in it.
	jobBody = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ms)^\w+ +"[^"]*" *\{.*^[ \t]+group +".*\bdriver *=`)
	})
	jobKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)"(job|taskgroups)"\s*:`) })
)

// HoldsJob tells a jobspec from other HCL and JSON. It errs towards yes: a broken job must be reported, not skipped.
func HoldsJob(path string, source []byte) bool {
	name := strings.ToLower(filepath.Base(path))
	text, diags := hcl.Text(path, source)
	switch {
	case endsIn(name, jobEndings) || diags.HasErrors():
		return true
	case !strings.HasSuffix(name, ".json"):
		return jobBlock().Match(text) || jobBody().Match(text) || strings.HasPrefix(strings.TrimSpace(string(text)), "{") && jobKey().Match(text)
	case !jobKey().Match(text):
		return false
	case !gjson.ValidBytes(text):
		return true
	}
	for key, value := range gjson.ParseBytes(text).ForEach {
		if strings.EqualFold(key.Str, "TaskGroups") || strings.EqualFold(key.Str, "Job") && value.Type == gjson.JSON {
			return true
		}
	}
	return false
}
