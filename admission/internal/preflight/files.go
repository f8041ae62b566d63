package preflight

import (
	"iter"
	"path"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// files is what has been put in a task's folder so far, by paths from that folder.
type files struct {
	exact    set
	loose    set // in lower case, as Windows would find them; true if it may be a folder
	anything bool
}

// add takes an empty path for one that the job does not decide.
func (f *files) add(file string, folder bool) {
	if f.exact == nil {
		f.exact, f.loose = set{}, set{}
	}
	f.anything = f.anything || file == "" || folder && (file == "." || file == "..")
	f.exact[file] = !folder
	f.loose[loosely(file)] = f.loose[loosely(file)] || folder
}

// loosely gives one spelling to the paths that may lead to one file.
func loosely(file string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(file, "../")), ".exe")
}

// folders yields the folders above a file, the outermost first.
func folders(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range min(len(file), longestPath) {
			if file[i] == '/' && !yield(file[:i]) {
				return
			}
		}
	}
}

func (f *files) fileAbove(file string) string {
	for folder := range folders(file) {
		if f.exact[folder] && !isStockFolder(folder) {
			return folder
		}
	}
	return ""
}

// named returns the first file with a name, in whatever folder, or "".
func (f *files) named(name string) (first string) {
	for file, isFile := range f.exact {
		if isFile && path.Base(file) == name && (first == "" || file < first) {
			first = file
		}
	}
	return first
}

// hasBelow reports whether something has been put in a folder.
func (f *files) hasBelow(folder string) bool {
	for file := range f.loose {
		if strings.HasPrefix(file, loosely(folder)+"/") {
			return true
		}
	}
	return false
}

func isStockFolder(file string) bool {
	return slices.Contains([]string{".", "local", "secrets", "tmp", "../alloc", "../alloc/data", "../alloc/logs", "../alloc/tmp"}, file)
}

func inOwnFolder(file string) bool {
	return strings.HasPrefix(file, "local/") || strings.HasPrefix(file, "secrets/") || strings.HasPrefix(file, "../alloc/")
}

var folderVariables = [...][2]string{{"${NOMAD_TASK_DIR}", "local"}, {"${NOMAD_SECRETS_DIR}", "secrets"}, {"${NOMAD_ALLOC_DIR}", "../alloc"}}

// locate returns a path as it leads from the task's folder, unless it is absolute.
// Known is false if the job does not decide it.
func (t *task) locate(text string, inConfig bool) (file string, known bool) {
	for _, variable := range folderVariables {
		if rest, found := strings.CutPrefix(text, variable[0]); found {
			text = variable[1] + rest
		}
	}
	text = t.fill(text, inConfig)
	return strings.TrimPrefix(path.Clean(text), "../"+t.Name+"/"), text != "" && !taskenv.HasGap(text) && !strings.ContainsAny(text, `\:`)
}

// destination locates what a client writes, which it keeps in the task's folder.
func (t *task) destination(text string) string {
	if file, known := t.locate(text, false); known {
		return path.Join(".", file)
	}
	return ""
}

// mayHave reports whether anything in the job may put a file in place.
func (t *task) mayHave(file string) bool {
	shared := strings.HasPrefix(file, "../") || strings.HasPrefix(file, "alloc/")
	if _, found := t.files.loose[loosely(file)]; found || t.files.anything || shared && t.hasCompany() {
		return true
	}
	for folder := range folders(loosely(file)) {
		if t.files.loose[folder] {
			return true
		}
	}
	return false
}

// aloneInFolder reports whether only the task's own blocks can fill its folder.
// Another task may write there, and a sticky disk brings an earlier allocation's files.
func (t *task) aloneInFolder() bool {
	disk := spec.Value(t.group.EphemeralDisk)
	return !t.hasCompany() && !spec.Value(disk.Sticky) && !spec.Value(disk.Migrate)
}

// hasCompany reports whether another task may have run by the time that this one starts.
func (t *task) hasCompany() bool {
	return slices.ContainsFunc(t.group.Tasks, func(other *nomad.Task) bool { return other != t.Task.Task && phase(other) <= phase(t.Task.Task) })
}

// phase orders the tasks of a group by when they start.
func phase(t *nomad.Task) int {
	return slices.Index([]string{nomad.TaskLifecycleHookPrestart, "", nomad.TaskLifecycleHookPoststart, nomad.TaskLifecycleHookPoststop}, spec.Value(t.Lifecycle).Hook)
}
