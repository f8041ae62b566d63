//go:build e2e && unix

// Package operations tests what an operator relies on, against the real binary:
// TLS, reloads, logs, and the examples in fixtures/deploy.
package operations

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func awaitLog(t *testing.T, p *harness.Process, text string, times int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if strings.Count(p.Log(), text) < times {
			return fmt.Errorf("the log lacks %q", text)
		}
		return nil
	})
}

// fetch returns the body of a 200.
func fetch(url string) (string, error) {
	resp, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, resp.Status, body)
	}
	return string(body), err
}
