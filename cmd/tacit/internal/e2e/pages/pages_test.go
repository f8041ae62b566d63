package pages

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

const markup = `<img src=x onerror=alert(1)>`

// jobspec is a job that sets work_dir, with more in its job block.
func jobspec(id, command, more string) string {
	return fmt.Sprintf(`job %q {
  type = "batch"
  %s
  task "main" {
    driver = "raw_exec"
    config {
      command  = "/bin/sh"
      args     = ["-c", %q]
      work_dir = "/tmp"
    }
  }
}
`, id, more, command)
}

func run(t *testing.T, server harness.Endpoint, source string) {
	t.Helper()
	if out := server.Tacit(t, "job", "run", "-detach", harness.WriteFile(t, "job.nomad.hcl", source)); out.Code != 0 {
		t.Fatal(out)
	}
}

func TestJobCapabilitiesAndCheck(t *testing.T) {
	b := startBrowser(t)
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir(), "-nodes", harness.Path(t, "fixtures/nodes"))
	run(t, server.Endpoint, jobspec("team/report", "true", `constraint "linux-only" {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }`))

	b.open(server.URL + "/tacit/capabilities")
	b.sees("details[open] thead", "1.6.3 1.7.7 1.9.7 1.11.3")
	b.sees("details[open] tbody", "nomad-raw-exec-work-dir >= 1.9.2 – – ✓ ✓ 2")
	b.inspect("capabilities")

	b.follow(`nav a[href="/tacit/jobs"]`)
	b.follow("tbody a")
	b.sees("#own", "linux-only whole job ${attr.kernel.name} = linux")
	b.sees("#implicit", "nomad-raw-exec-work-dir", "sets config.work_dir")
	b.sees(".verdicts", "1.7.7 no nomad-raw-exec-work-dir wants >= 1.9.2; the node has 1.7.7", "1.9.7 yes")
	b.sees("#fits", "2 by nomad-raw-exec-work-dir")
	b.inspect("job")

	check := func(source string) {
		b.do(chromedp.SetValue(chromedp.CSS("[name=jobspec]"), source))
		b.follow("form button")
	}
	b.follow(`nav a[href="/tacit/check"]`)
	check(jobspec("new", "true", ""))
	b.sees("#report", "would be admitted", "nomad-raw-exec-work-dir", "2 of 4")
	b.inspect("check")
	check(jobspec("new", "true", `prioritty = "</textarea>`+markup+`"`))
	b.sees("#report", "would be refused", "line 3", markup)
	b.inspect("check-invalid")
}

func TestTheFleetRefreshesItself(t *testing.T) {
	b := startBrowser(t)
	config := harness.WriteFile(t, "tacit.hcl", `
provider "local" {
  max_runners = 3
}
pool "ci" {
  provider = "local"
  owner    = "platform"
  labels   = { env = "ci" }
  min      = 1
  max      = 3
  settings = { give-up-after = "3s" } # so that the runner ends with the test
}`)
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir(), "-config", config)
	harness.Start(t, server.Env(), harness.TacitBinary(t), "agent", "-driver", "raw_exec", "-ip", "127.0.0.1",
		"-name", "builder-1", "-slots", "4", "-label", "env=test", "-label", "note="+markup)

	b.open(server.URL + "/tacit/")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "env=test"))
	const target = `runner { target_labels = { env = "test" } }`
	run(t, server.Endpoint, jobspec("serve", "sleep 300", target))
	run(t, server.Endpoint, jobspec("lint", "true", target))
	b.sees(".running-work", "serve.main[0] running")
	b.sees(".finished-work", "lint.main[0] complete")
	b.sees("#nodes", "note="+markup, "Slots 1 / 4", "env=ci")
	b.sees("#pools", "local 1 of 3", "ci platform")
	b.inspect("fleet")

	b.follow("form button") // with what was typed before the refreshes
	if nodes := b.text("#nodes"); !strings.Contains(nodes, "builder-1") || strings.Contains(nodes, "env=ci") {
		t.Errorf("env=test finds: %s", nodes)
	}

	server.Stop()
	b.sees("#stale:not([hidden])", "does not answer")
}

func TestThePagesOfTheGatewayFollowNomadsACLs(t *testing.T) {
	b := startBrowser(t)
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{"1.7.7"}, ACL: true})
	gateway := harness.StartServer(t, cluster.Env(), "-nomad", cluster.URL)
	gateway.Token = cluster.Token
	run(t, gateway.Endpoint, jobspec("report", "true", ""))

	for _, page := range []string{"", "capabilities", "jobs", "job?id=report"} {
		if status, html := get(t, gateway.URL+"/tacit/"+page, ""); strings.Contains(html, "1.7.7") || strings.Contains(html, "report") {
			t.Errorf("without a token, /tacit/%s answers %d:\n%s", page, status, html)
		}
	}
	harness.Eventually(t, func() error {
		if _, html := get(t, gateway.URL+"/tacit/", cluster.Token); !strings.Contains(html, "c1-1.7.7") {
			return fmt.Errorf("the fleet is:\n%s", html)
		}
		return nil
	})
	b.open(strings.Replace(gateway.URL, "://", "://me:"+cluster.Token+"@", 1) + "/tacit/job?id=report")
	b.sees("#implicit", "nomad-raw-exec-work-dir", "${attr.nomad.version} semver >= 1.9.2")
	b.sees(".verdicts", "c1-1.7.7 no")
}

func TestPagesShowOnlyTheCallersNamespaces(t *testing.T) {
	token := func(namespace string) string {
		return fmt.Sprintf("token %q {\nsha256 = %q\nrole = \"submit\"\nnamespaces = [%[1]q]\n}\n", namespace, api.HashSecret(namespace))
	}
	config := token("red") + token("blue")
	server := harness.StartServer(t, nil,
		"-data-dir", t.TempDir(), "-nodes", harness.Path(t, "fixtures/nodes"), "-config", harness.WriteFile(t, "tacit.hcl", config))
	run(t, harness.Endpoint{URL: server.URL, Token: "red"}, jobspec("secret-plan", "true", `namespace = "red"`))

	for _, page := range []string{"", "jobs", "job?namespace=red&id=secret-plan"} {
		harness.Eventually(t, func() error {
			if _, html := get(t, server.URL+"/tacit/"+page, "red"); !strings.Contains(html, "secret-plan") {
				return fmt.Errorf("its owner does not see the job on /tacit/%s:\n%s", page, html)
			}
			return nil
		})
		for _, token := range []string{"blue", ""} {
			if _, html := get(t, server.URL+"/tacit/"+page, token); strings.Contains(html, "secret-plan") {
				t.Errorf("the token %q sees the job on /tacit/%s", token, page)
			}
		}
	}
}

func TestPagesStaySmallAt10000Nodes(t *testing.T) {
	nodes := make([]spec.Node, 10_000)
	for i := range nodes {
		nodes[i] = spec.Node{
			ID: fmt.Sprintf("00000000-0000-4000-8000-%012d", i), Name: fmt.Sprintf("n%05d", i), Datacenter: "dc1", Status: "ready",
			Attributes: map[string]string{"nomad.version": fmt.Sprintf("1.%d.0", i%20), "driver.raw_exec": "1"},
		}
	}
	document, err := json.Marshal(nodes)
	if err != nil {
		t.Fatal(err)
	}
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir(), "-nodes", harness.WriteFile(t, "nodes.json", string(document)))
	run(t, server.Endpoint, jobspec("report", "true", ""))

	for page, want := range map[string]string{
		"":                       "1–25 of 10000",
		"?page=400":              "n09999",
		"?q=n0777":               "n07779",
		"capabilities":           "≤ 1.10.0",
		"job?id=report&page=400": "n09999",
	} {
		if _, html := get(t, server.URL+"/tacit/"+page, ""); !strings.Contains(html, want) || len(html) > 150_000 {
			t.Errorf("/tacit/%s has %d bytes; want it small, and with %q", page, len(html), want)
		}
	}
}

// get reads a page as a browser does that has been given a token.
func get(t *testing.T, url, token string) (status int, html string) {
	t.Helper()
	req, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		req.SetBasicAuth("", token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(body)
}
