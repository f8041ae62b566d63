package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	hcl2 "github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/hcl"
)

const maxFileBytes = 16 << 20

// expand lists the files that the paths name, in order and each once.
func expand(paths []string) (files []string, err error) {
	var seen []os.FileInfo
	for _, path := range paths {
		if path == "" { // an unset shell variable must not switch the policy off
			return nil, errors.New("-config is empty; give it a file or a folder")
		}
		names := []string{path}
		if input.IsFolder(path) {
			if names, err = filesIn(path); err != nil {
				return nil, err
			}
		}
		for _, name := range names {
			info, err := os.Stat(name)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				seen, files = append(seen, info), append(files, name)
			}
		}
	}
	return files, nil
}

// filesIn lists a folder's own configuration files. Jobspecs and folders may lie
// among them, for the policy's tests.
func filesIn(folder string) (files []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name, isHCL := strings.CutSuffix(strings.ToLower(entry.Name()), ".hcl")
		path := filepath.Join(folder, entry.Name())
		switch kind := filepath.Ext(name); {
		case !isHCL || kind == ".nomad" || kind == ".vars" || entry.Name()[0] == '.' || input.IsFolder(path):
		case !input.IsPlain(path):
			return nil, fmt.Errorf("%s is not a plain file", path)
		default:
			files = append(files, path)
		}
	}
	if len(files) == 0 { // a wrong folder must not switch the policy off
		return nil, fmt.Errorf("the folder %s holds no configuration file (NAME.hcl)", folder)
	}
	return files, nil
}

// parsed is the configuration's files.
type parsed struct {
	bodies  []hcl2.Body
	sources []hcl.Source
	faults  spec.Diagnostics
}

func parse(paths []string) (p parsed, err error) {
	names, err := expand(paths)
	if err != nil {
		return p, err
	}
	for _, name := range names {
		data, err := input.Read(name, maxFileBytes)
		if err != nil {
			return p, err
		}
		body, text, faults := hcl.ParseBody(name, data)
		p.bodies, p.sources, p.faults = append(p.bodies, body), append(p.sources, hcl.Source{Name: name, Data: text}), append(p.faults, faults...)
	}
	return p, nil
}
