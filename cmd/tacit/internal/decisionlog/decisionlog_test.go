package decisionlog_test

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/decisionlog"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestTheLogSurvivesRotationATornLineAndAFailure(t *testing.T) {
	var complaints strings.Builder
	path, registry := filepath.Join(t.TempDir(), "decisions.jsonl"), prometheus.NewRegistry()
	log, err := decisionlog.New(slog.New(slog.NewTextHandler(&complaints, nil)), registry).To(path)
	harness.Must(t, err)
	wantLast := func(path, job string) {
		t.Helper()
		data, err := os.ReadFile(path)
		lines := strings.Split(strings.TrimSpace(string(data)), "\n")
		var d pipeline.Decision
		if err != nil || json.Unmarshal([]byte(lines[len(lines)-1]), &d) != nil || d.Job != job {
			t.Fatalf("want %s last, got %s: %v", job, data, err)
		}
	}

	harness.Must(t, log(pipeline.Decision{Job: "first"}))
	harness.Must(t, os.Rename(path, path+".1"))
	harness.Must(t, log(pipeline.Decision{Job: "second"}))
	wantLast(path+".1", "first")
	wantLast(path, "second")

	harness.Must(t, os.Truncate(path, 10))
	harness.Must(t, log(pipeline.Decision{Job: "third"}))
	wantLast(path, "third")

	harness.Must(t, os.Remove(path))
	harness.Must(t, os.Mkdir(path, 0o700))
	err = log(pipeline.Decision{Job: "fourth"})
	families, _ := registry.Gather()
	if err == nil || !strings.Contains(complaints.String(), "fourth") || families[0].GetMetric()[0].GetCounter().GetValue() != 1 {
		t.Errorf("a failure gave %v, %q and %v", err, complaints.String(), families)
	}
}
