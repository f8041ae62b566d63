package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"

	"github.com/tacit/tacit/cmd/tacit/internal/config"
)

func TestEveryFileAndFolderApplies(t *testing.T) {
	harness.InFolder(t, map[string]string{
		"a.hcl":                "admission { max_count = 7 }",
		"site/b.hcl":           "admission { max_priority = 170 }",
		"site/tls.hcl":         "tls {\ncert_file = \"a.pem\"\nkey_file = \"a.key\"\n}",
		"site/web.nomad.hcl":   `job "web" {}`,
		"site/prod.vars.hcl":   `size = 1`,
		"site/.tacit.hcl":      `config = ["."]`,
		"site/jobs/latest.hcl": `job "latest" {}`,
	})
	c, err := config.Load("a.hcl", "site", "site/b.hcl")
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Policy.Admission; got.MaxCount != 7 || got.MaxPriority != 170 {
		t.Errorf("read %+v", got)
	}
	if want := filepath.Join("site", "a.pem"); c.TLS.CertFile != want {
		t.Errorf("cert_file is %s, want %s", c.TLS.CertFile, want)
	}
}

func TestNoFileOverridesAnother(t *testing.T) {
	for _, text := range []string{
		"admission { max_count = 7 }",
		`profile "p" { target_labels = { a = 1 } }`,
		"rule \"r\" {\nwhen = job.priority > 1\ndeny = \"No.\"\n}",
	} {
		harness.InFolder(t, map[string]string{"a.hcl": text, "b.hcl": text})
		if _, err := config.Load("."); err == nil || !strings.Contains(err.Error(), "a.hcl") || !strings.Contains(err.Error(), "b.hcl") {
			t.Errorf("%s: got %v, want both files named", text, err)
		}
	}
}

func TestAFolderWithoutConfigurationIsRefused(t *testing.T) {
	if _, err := config.Load(t.TempDir()); err == nil || !strings.Contains(err.Error(), "no configuration file") {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyPathIsRefused(t *testing.T) {
	if _, err := config.Load(""); err == nil || !strings.Contains(err.Error(), "-config is empty") {
		t.Errorf("got %v", err)
	}
}

func TestAFileMayTakeMoreStepsThanAJob(t *testing.T) {
	harness.InFolder(t, map[string]string{"long.hcl": "locals {\nimages = [\n" + strings.Repeat("\"example/application:1\",\n", 80_000) + "]\n}"})
	if _, err := config.Load("long.hcl"); err != nil {
		t.Error(err)
	}
}

func TestAStrangersFolderCannotStallOrCrashTheReader(t *testing.T) {
	harness.InFolder(t, map[string]string{"deep.hcl": "a = " + strings.Repeat("(", 1<<20)})
	if _, err := config.Load("."); err == nil || !strings.Contains(err.Error(), "deep.hcl line 1") || strings.Contains(err.Error(), "limits block") {
		t.Errorf("got %.200v", err)
	}
	harness.InFolder(t, nil)
	if err := os.Symlink(os.DevNull, "device.hcl"); err != nil {
		t.Skip(err)
	}
	if _, err := config.Load("."); err == nil || !strings.Contains(err.Error(), "not a plain file") {
		t.Errorf("got %v", err)
	}
}
