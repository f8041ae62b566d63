//go:build e2e

package localprovider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tacit/tacit/api/wire"
)

func TestAClientThatCannotStartSaysWhy(t *testing.T) {
	program := filepath.Join(t.TempDir(), "nomad")
	if err := os.WriteFile(program, []byte("#!/bin/sh\nsleep 0.1\necho 'Error loading client.hcl' >&2\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	runner := &wire.RunnerRequest{NomadConfig: `name = "r"`, Settings: map[string]string{"nomad": program, "config": "client.hcl"}}
	if err := create(t.Context(), t.TempDir(), runner, time.Minute); err == nil || !strings.Contains(err.Error(), "Error loading client.hcl") {
		t.Errorf("got %v", err)
	}
}
