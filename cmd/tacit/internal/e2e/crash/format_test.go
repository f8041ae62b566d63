//go:build e2e

package crash

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// startOn starts a server on a data file that a release wrote. Such a fixture is
// never made again: a release that cannot read it cannot read its users' files either.
func startOn(t *testing.T, fixture string, flags ...string) *nomad.Client {
	packed, err := os.ReadFile(harness.Path(t, "fixtures/compat/"+fixture))
	harness.Must(t, err)
	unzip, err := gzip.NewReader(bytes.NewReader(packed))
	harness.Must(t, err)
	data, err := io.ReadAll(unzip)
	harness.Must(t, err)
	dir := t.TempDir()
	harness.Must(t, os.WriteFile(dataFile(dir), data, 0o600))
	return harness.StartServer(t, nil, append(flags, "-data-dir", dir)...).Client(t)
}

func TestFormat1IsStillRead(t *testing.T) {
	t.Parallel()
	client := startOn(t, "format-1.db.gz")

	wantJobs(t, client, "ci/waiting", "report")
	versions, _, _, err := client.Jobs().Versions("report", true, nil)
	harness.Must(t, err)
	source, _, err := client.Jobs().Submission("report", 0, nil)
	harness.Must(t, err)
	if len(versions) != 2 || !strings.Contains(source.Source, `work_dir = "/tmp"`) {
		t.Errorf("got %d versions, and the source %q", len(versions), source.Source)
	}
	live, err := liveAllocations(client)
	harness.Must(t, err)
	var alloc spec.Allocation
	_, err = client.Raw().Query("/v1/allocation/"+live[0].ID, &alloc, nil)
	harness.Must(t, err)
	if check := alloc.Decision.Checks[0]; check.Name != "nomad-raw-exec-work-dir" || check.Excluded != 2 {
		t.Errorf("the allocation's first check is %+v", check)
	}

	// Work that waited goes on, and work that was placed stays.
	_, _, err = client.Jobs().Register(versions[0], nil)
	harness.Must(t, err)
	if again, _, err := client.Jobs().Info("report", nil); err != nil || *again.Version != *versions[0].Version {
		t.Errorf("registering what was read made a version: %v", err)
	}
	_, err = client.Nodes().Meta().Apply(&nomad.NodeMetaApplyRequest{NodeID: alloc.NodeID, Meta: map[string]*string{"env": new("prod")}}, nil)
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		waited, _, err := client.Jobs().Allocations("ci/waiting", false, &nomad.QueryOptions{Namespace: "team"})
		if err == nil && len(waited) != 1 {
			return fmt.Errorf("the waiting job has %d allocations", len(waited))
		}
		return err
	})
	if after, err := liveAllocations(client); err != nil || len(after) != 1 || after[0].ID != alloc.ID {
		t.Errorf("the placed allocation did not stay: %v, %v", after, err)
	}
}

// The second release set a variable, gave a default and pinned an image in this
// file's job. It had also asked a provider for a runner, which never came.
func TestAmendmentsAndRunnersAreStillRead(t *testing.T) {
	t.Parallel()
	deleted := filepath.Join(t.TempDir(), "deleted")
	client := startOn(t, "format-1-amended.db.gz", "-config", harness.WriteFile(t, "tacit.hcl", fmt.Sprintf(`provider "cloud" {
  command = ["/bin/sh", "-c", "case $1 in list) echo [];; delete) cat > $0;; esac", %q]
}`, deleted)))

	live, err := liveAllocations(client)
	harness.Must(t, err)
	var alloc spec.Allocation
	_, err = client.Raw().Query("/v1/allocation/"+live[0].ID, &alloc, nil)
	harness.Must(t, err)
	read, _, err := client.Jobs().Info("web", nil)
	harness.Must(t, err)
	if task := read.TaskGroups[0].Tasks[0]; site(read) != "mine" || task.Config["image"] != "127.0.0.1:28655/web:1" || *task.LogConfig.MaxFiles != 10 {
		t.Errorf("the author gets %v, %v and %d log files", task.Env, task.Config, *task.LogConfig.MaxFiles)
	}
	for _, want := range []string{`Env.SITE "eu"`, "LogConfig.MaxFiles 3", "/web:1@sha256:"} {
		if changes := fmt.Sprintf("%s", alloc.ImplicitChanges); !strings.Contains(changes, want) {
			t.Errorf("the changes %s lack %s", changes, want)
		}
	}
	harness.Eventually(t, func() error {
		if request, _ := os.ReadFile(deleted); !bytes.Contains(request, []byte("6eb7a212-024c-4952-a097-1aa5d068fe78")) {
			return fmt.Errorf("the provider is asked to delete %q", request)
		}
		return nil
	})
}
