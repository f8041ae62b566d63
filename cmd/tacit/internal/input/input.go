// Package input finds and reads the files that a command line names.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Stdin is the file name that stands for standard input.
const Stdin = "-"

// MaxJobspec stops the read of a jobspec that would never end. The parser has
// a lower limit of its own, which the operator may raise.
const MaxJobspec = 64 << 20

// Name returns what messages call the file.
func Name(path string) string {
	if path == Stdin {
		return "<stdin>"
	}
	return path
}

// Read returns a file's bytes, or standard input's. It gives up after limit
// bytes, so that a wrong path cannot exhaust memory.
func Read(path string, limit int64) ([]byte, error) {
	if path == "" {
		return nil, errors.New("cannot read a file whose name is empty; check that each flag and argument has a value")
	}
	file := os.Stdin
	if path != Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, unreadable(path, err)
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("cannot read %s: it is over the size limit of %d MiB", Name(path), limit>>20)
	}
	return data, nil
}

// IsFolder reports whether path names a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Stdin && err == nil && info.IsDir()
}

// IsPlain is false for a pipe or a device, from which a read may never return.
func IsPlain(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular() || info.IsDir()
}

// Find lists, in order, the files below a folder whose lower-case name want
// accepts. It leaves out hidden files and folders, links to folders, pipes and devices.
func Find(folder string, want func(name string) bool) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, unreadable(folder, err)
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, err := Find(path, want)
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		case want(strings.ToLower(entry.Name())) && IsPlain(path) && !IsFolder(path):
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", Name(path), err)
}
