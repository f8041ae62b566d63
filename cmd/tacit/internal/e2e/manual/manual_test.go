//go:build e2e && unix

// Package manual holds the README and the docs to what the binary does.
package manual

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func read(t *testing.T, name string) string {
	t.Helper()
	return harness.ReadFile(t, harness.Path(t, name))
}

// pages lists the README and the docs.
func pages(t *testing.T) []string {
	all := []string{"README.md"}
	docs, _ := filepath.Glob(harness.Path(t, "docs/*.md"))
	for _, doc := range docs {
		all = append(all, "docs/"+filepath.Base(doc))
	}
	return all
}

// blocks returns the texts of a page's fenced blocks in one language.
func blocks(t *testing.T, page, language string) (texts []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		texts = append(texts, match[1])
	}
	return texts
}

// block returns the text of a page's first fenced block that contains a word.
func block(t *testing.T, page, language, word string) string {
	t.Helper()
	for _, text := range blocks(t, page, language) {
		if strings.Contains(text, word) {
			return text
		}
	}
	t.Fatalf("%s has no %s block with %q", page, language, word)
	return ""
}

// transcript splits a console block into a command line and all that it prints.
func transcript(text string) (line, output string) {
	line, output, _ = strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
	return line + " 2>&1", output
}

// shell runs a command line in the project's folder, with tacit on the path.
func shell(t *testing.T, env []string, line string) harness.Output {
	t.Helper()
	path := "PATH=" + filepath.Dir(harness.TacitBinary(t)) + ":" + os.Getenv("PATH")
	return harness.Run(t, append(env, path), "sh", "-c", `cd "$0" && `+line, harness.Path(t, "."))
}

// Any example that needs only the binary and the fixtures is run, on whatever page.
// Its output may start with a line of three dots, to show only a part.
func TestShownOutputIsReal(t *testing.T) {
	offline := regexp.MustCompile(`^tacit (explain |(job validate|job parse|policy test|capability list) .*fixtures/)`)
	var checked int
	for _, page := range pages(t) {
		for _, text := range blocks(t, page, "console") {
			line, want := transcript(text)
			if !offline.MatchString(line) {
				continue
			}
			checked++
			got := shell(t, nil, line).String()
			if part, shortened := strings.CutPrefix(want, "...\n"); shortened && strings.Contains(got, part) {
				continue
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s: %s (-shown +real):\n%s", page, line, diff)
			}
		}
	}
	if checked == 0 {
		t.Error("found no example to run")
	}
}

// startShown starts the server of a command line, on a free port.
func startShown(t *testing.T, line string) *harness.Server {
	t.Chdir(harness.Path(t, "."))
	line, _, _ = strings.Cut(line, "#")
	_, flags, _ := strings.Cut(line, "tacit server")
	return harness.StartServer(t, nil, strings.Fields(flags)...)
}

func TestTheFirstServerPrintsARequestThatWorks(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	server := startShown(t, block(t, "README.md", "sh", "go run"))
	var request string
	harness.Eventually(t, func() error {
		if request = regexp.MustCompile(`curl .*\n`).FindString(server.Log()); request == "" {
			return fmt.Errorf("no request in:\n%s", server.Log())
		}
		return nil
	})

	var shown, got any
	out := shell(t, nil, request)
	if json.Unmarshal([]byte(block(t, "docs/api.md", "json", "Feasibility")), &shown) != nil || json.Unmarshal([]byte(out.Stdout), &got) != nil {
		t.Fatalf("%s gave:\n%s", request, out)
	}
	if diff := cmp.Diff(shown, got); diff != "" {
		t.Errorf("the report (-shown in docs/api.md +real):\n%s", diff)
	}
}

func TestTheDevServerRunsTheExample(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(block(t, "README.md", "sh", "server -dev")), "\n")
	server := startShown(t, lines[0])
	harness.Eventually(t, func() error { // a person takes a moment to type the next line
		if out := server.Tacit(t, "node", "status"); !strings.Contains(out.Stdout, "ready") {
			return fmt.Errorf("no node yet:\n%s", out)
		}
		return nil
	})
	if out := shell(t, server.Env(), lines[1]); out.Code != 0 {
		t.Fatalf("%s gave:\n%s", lines[1], out)
	}
	harness.Eventually(t, func() error {
		if out := shell(t, server.Env(), lines[2]); !strings.Contains(strings.ToLower(out.Stdout), "hello") {
			return fmt.Errorf("%s gave:\n%s", lines[2], out)
		}
		return nil
	})
}

func TestShownConfigurationLoads(t *testing.T) {
	for _, c := range [][2]string{
		{"docs/configuration.md", "admission {"},
		{"docs/operations.md", "tls {"},
		{"docs/capabilities.md", `driver "firecracker"`},
		{"docs/capabilities.md", `rule "firecracker-snapshots"`},
		{"docs/policy.md", `rule "no-latest"`},
		{"docs/policy.md", `hook "cmdb"`},
		{"docs/policy.md", "images {"},
		{"docs/rules.md", `rule "known-team"`},
		{"docs/changes.md", `change "site"`},
		{"docs/placement.md", "placement {"},
		{"docs/pools.md", `provider "cloud"`},
		{"docs/controller.md", `provider "local"`},
		{"docs/embedded.md", "embedded {"},
	} {
		if _, err := config.Load(harness.WriteFile(t, "tacit.hcl", block(t, c[0], "hcl", c[1]))); err != nil {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(harness.Path(t, target)); err != nil || anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s%s leads nowhere", page, link[1], anchor)
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return all
}
