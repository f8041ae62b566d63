package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/hcl"
)

// readData reads the file of a call to file(). It must lie in or below the calling
// file's folder, so that a stranger's policy cannot print this machine's secrets.
func readData(from, path string) (string, error) {
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("%s is not in or below the folder of %s; move it there", path, from)
	}
	folder, err := os.OpenRoot(filepath.Dir(from))
	if err != nil {
		return "", err
	}
	defer folder.Close()
	if info, err := folder.Stat(path); err != nil {
		return "", fmt.Errorf("cannot read %s beside %s: %w", path, from, errors.Unwrap(err))
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	path = filepath.Join(folder.Name(), path)
	if path == input.Stdin {
		path = "./" + path
	}
	data, err := input.Read(path, maxFileBytes)
	if err != nil {
		return "", err
	}
	text, faults := hcl.Text(path, data)
	return string(text), faults.Err()
}
