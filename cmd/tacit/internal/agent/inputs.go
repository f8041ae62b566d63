package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// inputsKept bounds the inputs that no running work uses.
const inputsKept = 100

// inputs keeps a folder for each runner input that work has named, where tasks
// leave a checkout or a cache for the next. Beside each folder is a file that
// holds the input's name, and whose time is that of its last use.
type inputs struct {
	dir string

	mu   sync.Mutex
	held map[string]*input
}

type input struct {
	users    int
	lastUsed time.Time
}

func openInputs(dir string) (*inputs, error) {
	in := &inputs{dir: dir, held: map[string]*input{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		if info, err := entry.Info(); err == nil && readErr == nil {
			in.held[string(name)] = &input{lastUsed: info.ModTime()}
		}
	}
	return in, err
}

func (in *inputs) folder(name string) string {
	digest := sha256.Sum256([]byte(name))
	return filepath.Join(in.dir, fmt.Sprintf("%x", digest[:16]))
}

// acquire makes a folder for each input, which stays at least until it is
// released. It returns the variables that lead a task there.
func (in *inputs) acquire(names []string) (variables map[string]string, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	variables = map[string]string{}
	for _, name := range names {
		if in.held[name] == nil {
			in.held[name] = new(input)
		}
		in.held[name].users++
		folder := in.folder(name)
		variables["TACIT_INPUT_"+strings.ReplaceAll(variable(name), ".", "_")] = folder
		err = errors.Join(err, os.MkdirAll(folder, 0o700), os.WriteFile(folder+".name", []byte(name), 0o600))
	}
	return variables, err
}

// release ends a use, and removes the inputs that were used longest ago.
func (in *inputs) release(names []string) (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, name := range names {
		in.held[name].users--
		in.held[name].lastUsed = time.Now()
	}
	unused := slices.DeleteFunc(slices.Collect(maps.Keys(in.held)), func(name string) bool { return in.held[name].users > 0 })
	slices.SortFunc(unused, func(a, b string) int { return in.held[a].lastUsed.Compare(in.held[b].lastUsed) })
	for _, name := range unused[:max(0, len(unused)-inputsKept)] {
		delete(in.held, name)
		err = errors.Join(err, RemoveTree(in.folder(name)), os.Remove(in.folder(name)+".name"))
	}
	return err
}

func (in *inputs) names() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Collect(maps.Keys(in.held))
}

// RemoveTree removes a folder even if work has left read-only ones in it, as
// Go's module cache does.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what still stands
		}
		return nil
	})
	return os.RemoveAll(dir)
}
