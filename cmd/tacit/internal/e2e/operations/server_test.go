//go:build e2e && unix

package operations

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// newToken returns a secret and its configuration block.
func newToken(t *testing.T, args ...string) (secret, block string) {
	t.Helper()
	out := harness.Run(t, nil, harness.TacitBinary(t), append([]string{"token", "create"}, args...)...)
	secret, found := strings.CutPrefix(strings.TrimSpace(out.Stderr), "Secret: ")
	if !found || strings.Contains(out.Stdout, secret) {
		t.Fatalf("token create printed:\n%s", out)
	}
	return secret, out.Stdout
}

func TestTheServerRefusesToStartUnguarded(t *testing.T) {
	server := func(flags ...string) harness.Output {
		return harness.Run(t, nil, harness.TacitBinary(t), append([]string{"server"}, flags...)...)
	}
	_, block := newToken(t, "reader")
	server("-data-dir", t.TempDir(), "-http", "0.0.0.0:0").Want(t, 2, "listens only on loopback")
	server("-data-dir", t.TempDir(), "-http", ":0").Want(t, 2, "listens only on loopback")
	server("-config", harness.WriteFile(t, "c.hcl", "\nlimit {}")).Want(t, 2, "c.hcl line 2")

	nowhere := fmt.Sprintf("http://127.0.0.1:%d", harness.FreePort(t))
	server("-nomad", nowhere, "-config", harness.WriteFile(t, "c.hcl", block)).Want(t, 2, "Nomad's ACLs")
	server("-nomad", nowhere, "-data-dir", t.TempDir()).Want(t, 2, "-data-dir is for the embedded server")
}

func TestTheServerNamesWhatItWillNotUse(t *testing.T) {
	config := harness.WriteFile(t, "tacit.hcl", `
placement { max_active_tasks = 2 }
embedded { max_ended = 9 }
pools { balancer = "pack" }`)
	nowhere := fmt.Sprintf("http://127.0.0.1:%d", harness.FreePort(t))
	for _, test := range []struct{ flags, want []string }{
		{[]string{"-nomad", nowhere}, []string{"the placement block", "the embedded block", "the pools block"}},
		{[]string{"-data-dir", t.TempDir()}, []string{"max_active_tasks"}},
		{[]string{"-data-dir", t.TempDir(), "-placement-strategy", "limit-active-tasks"}, nil},
	} {
		log := harness.StartServer(t, nil, append(test.flags, "-config", config)...).Log()
		missing := slices.ContainsFunc(test.want, func(name string) bool { return !strings.Contains(log, name) })
		if missing || strings.Count(log, "unused configuration") != len(test.want) {
			t.Errorf("with %q, want warnings of %q:\n%s", test.flags, test.want, log)
		}
	}
}

func TestAReloadTakesAllOfAConfigurationOrNone(t *testing.T) {
	first, firstBlock := newToken(t, "-role", "operator", "first")
	second, secondBlock := newToken(t, "-role", "submit", "-namespace", "default", "second")
	const deny = `rule "no-raw-exec" {
  when = task.driver == "raw_exec"
  deny = "raw_exec is not allowed here"
}
`
	config := harness.WriteFile(t, "tacit.hcl", firstBlock)
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir(), "-config", config)
	run := func(token string) harness.Output {
		return harness.Endpoint{URL: server.URL, Token: token}.Tacit(t, "job", "run", "-detach", harness.Path(t, "fixtures/jobs/work-dir.nomad.hcl"))
	}
	run(first).Want(t, 0)
	wantMetric := func(token, line string) {
		t.Helper()
		body, err := harness.Endpoint{URL: server.URL, Token: token}.Client(t).Raw().Response("/v1/tacit/metrics", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer body.Close()
		if text, _ := io.ReadAll(body); !strings.Contains(string(text), line+"\n") {
			t.Errorf("the metrics lack %q", line)
		}
	}

	for i, faulty := range []string{secondBlock + deny + "limits {", deny /* no token is left */} {
		write(t, config, faulty)
		server.Signal(syscall.SIGHUP)
		awaitLog(t, server.Process, "reload failed", i+1)
		run(first).Want(t, 0)
		run(second).Want(t, 1, "Permission denied")
		wantMetric(first, "tacit_reload_failed 1")
	}

	write(t, config, secondBlock+deny)
	server.Signal(syscall.SIGHUP)
	awaitLog(t, server.Process, "configuration reloaded", 1)
	run(first).Want(t, 1, "Permission denied")
	run(second).Want(t, 1, "raw_exec is not allowed here")
	wantMetric(second, "tacit_reload_failed 0")
}

func TestMutualTLSAndItsRenewal(t *testing.T) {
	for _, mode := range []string{"embedded", "gateway"} {
		t.Run(mode, func(t *testing.T) {
			flags := []string{"-data-dir", t.TempDir()}
			if mode == "gateway" {
				flags = []string{"-nomad", harness.StartCluster(t, harness.ClusterOptions{}).URL}
			}
			old, renewed, served := harness.NewCerts(t), harness.NewCerts(t), harness.NewCerts(t)
			install := func(c *harness.Certs) {
				write(t, served.CA, harness.ReadFile(t, c.CA))
				write(t, served.Cert, harness.ReadFile(t, c.Cert))
				write(t, served.Key, harness.ReadFile(t, c.Key))
			}
			install(old)
			config := fmt.Sprintf("tls {\ncert_file = %q\nkey_file = %q\nclient_ca_file = %q\n}\n", served.Cert, served.Key, served.CA)
			server := harness.StartServer(t, nil, append(flags, "-config", harness.WriteFile(t, "tacit.hcl", config))...)
			reaches := func(c *harness.Certs) bool {
				_, _, err := harness.Endpoint{URL: strings.Replace(server.URL, "http", "https", 1), TLS: c}.Client(t).Jobs().List(nil)
				return err == nil
			}
			if !reaches(old) || reaches(&harness.Certs{CA: old.CA}) || reaches(&harness.Certs{CA: old.CA, Cert: renewed.Cert, Key: renewed.Key}) {
				t.Fatal("want only the authority's own client to get in")
			}

			write(t, served.Cert, harness.ReadFile(t, renewed.Cert)) // without its key
			server.Signal(syscall.SIGHUP)
			if awaitLog(t, server.Process, "reload failed", 1); !reaches(old) {
				t.Error("half a renewal replaced the old certificate")
			}

			install(renewed)
			server.Signal(syscall.SIGHUP)
			if awaitLog(t, server.Process, "configuration reloaded", 1); !reaches(renewed) || reaches(old) {
				t.Error("want only the renewed certificate to work")
			}
		})
	}
}

func TestLogsHaveRequestIDsAndNoSecrets(t *testing.T) {
	secret, block := newToken(t, "-role", "operator", "admin")
	server := harness.StartServer(t, nil,
		"-data-dir", t.TempDir(), "-config", harness.WriteFile(t, "tacit.hcl", block), "-log-level", "debug", "-log-json")
	server.Token = secret

	job := strings.Replace(harness.ReadFile(t, harness.Path(t, "fixtures/jobs/work-dir.nomad.hcl")), "config {", "config {\n#NEW\n", 1)
	server.Tacit(t, "job", "run", "-detach", harness.WriteFile(t, "a.hcl", strings.Replace(job, "#NEW", "# hunter2", 1))).Want(t, 0)
	server.Tacit(t, "job", "run", "-detach", harness.WriteFile(t, "b.hcl", strings.Replace(job, "#NEW", "hunter2 = 1", 1))).Want(t, 1, "hunter2")
	if _, err := fetch(server.URL + "/v1/jobs?X-Nomad-Token=" + secret); err == nil {
		t.Error("a token in the query was accepted")
	}
	if code := server.Stop(); code != 0 {
		t.Errorf("the server ended with %d", code)
	}

	log := server.Log()
	if strings.Contains(log, secret) || strings.Contains(log, "hunter2") {
		t.Errorf("the log has a secret or a job's text:\n%s", log)
	}
	for line := range strings.Lines(log) {
		var entry struct{ Request, Path, Caller string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Path == "/v1/jobs" && entry.Caller == "admin" && entry.Request != "" {
			return
		}
	}
	t.Errorf("no line has the registration with its caller and request id:\n%s", log)
}
