// Package project reads .tacit.hcl, which says how the jobs of a repository are
// read and what they are checked against.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/hcl"
)

// FileName is the name of a project's file.
const FileName = ".tacit.hcl"

const maxFileBytes = 1 << 20

// Project is a .tacit.hcl. Its paths lead from the working folder. The zero
// Project stands for none.
type Project struct {
	Config []string `hcl:"config,optional"`
	Nodes  string   `hcl:"nodes,optional"` // a file, a folder or a URL
	Jobs   []Jobs   `hcl:"jobs,block"`

	Path string // of the file itself
	root string // its folder, without links
}

// Jobs says how the job files that match a pattern are read.
type Jobs struct {
	Pattern   string   `hcl:"pattern,label"`
	Dir       string   `hcl:"dir,optional"`
	VarFiles  []string `hcl:"var_files,optional"`
	Namespace string   `hcl:"namespace,optional"`
	Workspace string   `hcl:"workspace,optional"`

	Header hcl2.Range `hcl:",def_range"`
}

// Find reads the project of a folder: the nearest .tacit.hcl in it or above it.
func Find(folder string) (*Project, error) {
	file, err := nearest(folder)
	if file == "" || err != nil {
		return &Project{}, err
	}
	return load(file)
}

// nearest returns the path of a folder's project, if it has one.
func nearest(folder string) (string, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	for {
		file := filepath.Join(absolute, FileName)
		if _, err := os.Lstat(file); err == nil {
			return nearby(file, folder), nil
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return "", err
		}
		if absolute == filepath.Dir(absolute) {
			return "", nil
		}
		absolute = filepath.Dir(absolute)
	}
}

// nearby spells a path as briefly as the folder was given.
func nearby(file, folder string) string {
	if working, err := os.Getwd(); err == nil && !filepath.IsAbs(folder) {
		if relative, err := filepath.Rel(working, file); err == nil && sameFile(relative, file) { // ".." may not undo a link
			return relative
		}
	}
	return file
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // nil is the same as nothing
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func load(file string) (*Project, error) {
	if !input.IsPlain(file) {
		return nil, fmt.Errorf("%s is not a plain file", file)
	}
	data, err := input.Read(file, maxFileBytes)
	if err != nil {
		return nil, err
	}
	p := &Project{Path: file, root: input.Resolve(filepath.Dir(file))}
	body, text, faults := hcl.ParseBody(file, data)
	if !faults.HasErrors() {
		diags := gohcl.DecodeBody(body, nil, p)
		faults = hcl.Diagnostics(append(diags, p.settle(body)...), hcl.Source{Name: file, Data: text})
	}
	if err := faults.Err(); err != nil {
		return nil, fmt.Errorf("%s is faulty:\n%w", file, err)
	}
	return p, nil
}

// settle checks the settings, and makes their paths lead from the working folder.
func (p *Project) settle(body *hclsyntax.Body) (diags hcl2.Diagnostics) {
	fail := func(where hcl2.Range, detail string, args ...any) {
		diags = diags.Append(&hcl2.Diagnostic{Severity: hcl2.DiagError, Summary: "Invalid setting", Detail: fmt.Sprintf(detail, args...), Subject: &where})
	}
	place := func(where hcl2.Range, setting string, path *string) {
		switch {
		case *path == "":
			fail(where, "%s holds an empty path. Remove it.", setting)
		case strings.HasPrefix(strings.ReplaceAll(*path, `\`, "/"), "//"):
			fail(where, "%s names %s, which is on another host. Keep a copy in the repository.", setting, *path)
		case !filepath.IsAbs(*path):
			*path = filepath.Join(p.Folder(), *path)
		}
		if *path == input.Stdin {
			*path = "./" + *path
		}
		if !diags.HasErrors() && !input.IsPlain(*path) {
			fail(where, "%s names %s, which is neither a file nor a folder.", setting, *path)
		}
	}
	for i := range p.Config {
		place(body.Attributes["config"].SrcRange, "config", &p.Config[i])
	}
	if p.Nodes != "" && !p.NodesAreRemote() {
		place(body.Attributes["nodes"].SrcRange, "nodes", &p.Nodes)
	}
	for i := range p.Jobs {
		jobs := &p.Jobs[i]
		if jobs.Pattern = path.Clean(jobs.Pattern); !doublestar.ValidatePattern(jobs.Pattern) || path.IsAbs(jobs.Pattern) {
			fail(jobs.Header, `%q is not a pattern of files below this folder, such as "teams/*/**/*.nomad.hcl".`, jobs.Pattern)
		}
		if jobs.Dir != "" {
			place(jobs.Header, "dir", &jobs.Dir)
		}
		for k := range jobs.VarFiles {
			place(jobs.Header, "var_files", &jobs.VarFiles[k])
		}
	}
	return diags
}

// Folder returns the folder of the project's file.
func (p *Project) Folder() string { return filepath.Dir(p.Path) }

// NodesAreRemote reports whether reading the nodes would contact a host.
func (p *Project) NodesAreRemote() bool { return strings.Contains(p.Nodes, "://") }

// match returns the blocks for a job file, or one empty block if there are none.
// A pattern that names a folder matches all below it.
func (p *Project) match(file string) []Jobs {
	if len(p.Jobs) == 0 || file == input.Stdin {
		return []Jobs{{}}
	}
	name, _ := filepath.Rel(p.root, filepath.Join(input.Resolve(filepath.Dir(file)), filepath.Base(file))) // empty on another drive
	name = filepath.ToSlash(name)
	matches := slices.DeleteFunc(slices.Clone(p.Jobs), func(jobs Jobs) bool {
		outside := strings.HasPrefix(name, "../") && !strings.HasPrefix(jobs.Pattern, "../")
		return outside || !doublestar.MatchUnvalidated(path.Join(jobs.Pattern, "**"), name) && !doublestar.MatchUnvalidated(jobs.Pattern, name)
	})
	if len(matches) == 0 {
		return []Jobs{{}}
	}
	return matches
}
