package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Idle tells of each block whose pattern matches nothing. If it is mistyped, its
// jobs are read without their namespace, and may pass rules that they break.
func (p *Project) Idle() (notices []string) {
	for _, jobs := range p.Jobs {
		if !p.mayMatch(jobs.Pattern) {
			notices = append(notices, fmt.Sprintf("%s line %d: %q matches no file. Mend the pattern, or remove the block.", p.Path, jobs.Header.Start.Line, jobs.Pattern))
		}
	}
	return notices
}

func (p *Project) mayMatch(pattern string) (found bool) {
	if pattern == "." || strings.HasPrefix(pattern, "..") { // nothing above the project is searched
		return true
	}
	_ = doublestar.GlobWalk(os.DirFS(p.root), pattern, func(string, fs.DirEntry) error { // its only error is this one
		found = true
		return fs.SkipAll
	}, doublestar.WithNoFollow())
	return found
}

// Overlooked tells of a job file's own project, if that is not this one.
func (p *Project) Overlooked(job string) (notices []string) {
	if own, _ := nearest(filepath.Dir(job)); own != "" && !sameFile(own, p.Path) { // a fault there is told with the job
		return []string{own + " is not read, because it is not in the working folder or above it. To use it, run this command in its folder."}
	}
	return nil
}
