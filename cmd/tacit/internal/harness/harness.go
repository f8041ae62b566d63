// Package harness gives tests the real parts: the built tacit binary, released
// Nomad binaries, a Nomad cluster on loopback, and a corpus of real jobspecs.
//
// A test that asks for Nomad or the corpus is skipped unless the environment
// says where they are, so that plain "go test" needs nothing but Go:
//
//	TACIT_TEST_NOMAD   a folder for Nomad releases, installed there on demand
//	TACIT_TEST_CORPUS  a folder of job files with an index.tsv of verdicts
//	TACIT_TEST_BINARY  a tacit binary to use instead of building one
//
// A package that uses the tacit binary calls Main from its TestMain.
package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is long because a loaded machine is no fault.
const patience = 2 * time.Minute

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil, or fails with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := await(check); err != nil {
		t.Fatalf("still failing after %s: %v", patience, err)
	}
}

// AwaitText waits until what get returns holds each text.
func AwaitText(t testing.TB, get func() string, wants ...string) {
	t.Helper()
	Eventually(t, func() error {
		got := get()
		if i := slices.IndexFunc(wants, func(want string) bool { return !strings.Contains(got, want) }); i >= 0 {
			return fmt.Errorf("%q is not in:\n%s", wants[i], got)
		}
		return nil
	})
}

func await(check func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// Path returns the absolute path of a file in the project, such as
// "fixtures/nodes".
func Path(t testing.TB, name string) string {
	t.Helper()
	root, err := moduleRoot()
	Must(t, err)
	return filepath.Join(root, filepath.FromSlash(name))
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod above %s", start)
})

// WriteFile writes a file in a new temporary folder and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return string(data)
}

// InFolder makes a new folder with these files the working one.
func InFolder(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		Must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o600)))
	}
}
