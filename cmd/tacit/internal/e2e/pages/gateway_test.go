//go:build e2e

package pages

import (
	"net/http"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestThePagesOfTheGatewayFollowNomadsACLs(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{"1.7.7"}, ACL: true})
	gateway := harness.StartServer(t, cluster.Env(), "-nomad", cluster.URL, "-controller", "-data-dir", t.TempDir(),
		"-config", harness.WriteFile(t, "tacit.hcl", policy+`
provider "none" {
  command     = ["/bin/sh", "-c", "echo []"]
  max_runners = 2
}
pool "ci" {
  provider   = "none"
  namespaces = ["builds"]
  max        = 2
}`))
	gateway.Token = cluster.Token
	pages, admin := gateway.URL+"/tacit/", cluster.Client(t)
	if _, err := admin.Namespaces().Register(&nomad.Namespace{Name: "red"}, nil); err != nil {
		t.Fatal(err)
	}
	newToken := func(name, rules string) *nomad.ACLToken {
		return cluster.NewToken(t, name, `namespace "red" { policy = "write" }`+"\n"+rules)
	}
	signIn := func(b browser, secret string) {
		b.open(pages + "sign-in")
		b.submit(map[string]string{"token": secret})
	}
	run(t, gateway.Endpoint, jobspec("report", "true", ""))
	run(t, gateway.Endpoint, service("serve", prestart, "resources { memory = 200 }"))
	run(t, gateway.Endpoint, service("held", `runner { strategy = ["random"] }`, "resources { memory = 9000000 }"))
	run(t, gateway.Endpoint, `job "caps" {
  task "t" {
    driver = "docker"
    config {
      image   = "app:1"
      cap_add = ["net_admin"]
    }
  }
}`)
	run(t, cluster.Endpoint, jobspec("direct", "true", `constraint {
    attribute = "${meta.absent}"
    value     = "1"
  }`))
	refuse(t, gateway.Endpoint, "hurry")

	b.step("without a token nothing shows", func(b browser) {
		for _, page := range []string{"", "capabilities", "jobs", "job?id=report", "policy"} {
			if b.open(pages + page); strings.Contains(b.text("main"), "1.7.7") {
				b.Errorf("/tacit/%s shows a node", page)
			}
			b.misses("main", "report", "hurry", "launch")
		}
		if status, _ := get(b.T, pages, cluster.Token); status != http.StatusOK {
			b.Errorf("the token as a password gets %d", status)
		}
		signIn(b, "00000000-0000-4000-8000-000000000000")
		b.sees("#problem", "unknown to Nomad")
	})

	b.step("a manager sees everything", func(b browser) {
		signIn(b, cluster.Token)
		b.sees("#session", "Bootstrap Token")
		b.sees("#nodes", "c1-1.7.7", "serve.g[0] running", "Memory 300 /")
		b.sees("#waiting", "held", "memory", "report")
		b.sees("#pools", "none 0 of 2")
		b.inspect("gateway-fleet")
		b.open(pages + "job?id=report")
		b.sees("#implicit", "nomad-raw-exec-work-dir", "${attr.nomad.version} semver >= 1.9.2")
		b.sees("#waiting", "no match", "nomad-raw-exec-work-dir")
		b.sees("#changes", "SITE")
		b.sees(".verdicts", "c1-1.7.7 no")
		b.misses("main", "lacks")
		b.inspect("gateway-job")
		for _, id := range []string{"serve", "held"} {
			b.open(pages + "job?id=" + id)
			b.sees("#changes", "SITE")
			b.misses("main", "Nomad warns", "refused", "lacks")
		}
		b.open(pages + "job?id=direct")
		b.sees("#lacking", "nomad-raw-exec-work-dir")
		b.open(pages + "capabilities")
		b.sees("#advertising", "c1-1.7.7", "caps default", "nomad-docker-allow-caps")
		b.inspect("gateway-capabilities")
		b.open(pages + "policy")
		b.sees("#refusals", "hurry", "Bootstrap Token")
	})

	b.step("a dispatched job shows its own work", func(b browser) {
		run(b.T, gateway.Endpoint, jobspec("parent", "true", "parameterized {}"))
		child, _, err := admin.Jobs().Dispatch("parent", nil, nil, "", nil)
		if err != nil {
			b.Fatal(err)
		}
		b.open(pages + "job?id=" + child.DispatchedJobID)
		b.sees("#summary", "main")
		b.misses("main", "launched", "refused")
	})

	b.step("a token of one namespace is answered in the page", func(b browser) {
		signIn(b, newToken("red-team", "").SecretID)
		b.sees("main", "may read nodes")
		b.sees("#session", "red-team")
		b.inspect("gateway-refused")
		for _, page := range []string{"jobs", "policy", "job?id=report"} {
			b.open(pages + page)
			b.misses("tbody", "serve", "hurry", "SITE")
		}
		b.open(pages + "check")
		b.submit(map[string]string{"jobspec": jobspec("new", "true", "") + strings.Repeat("# long\n", 3000)})
		b.sees("main", "would be admitted", "in the namespace red", "fits any node was not checked")
		b.misses("#report", "c1-")
	})

	b.step("a revoked token is told as that", func(b browser) {
		token := newToken("watcher", `node { policy = "read" }`)
		signIn(b, token.SecretID)
		b.sees("#nodes", "Memory ≥ 0 /")
		b.misses("main", "serve", "held")
		if _, err := admin.ACLTokens().Delete(token.AccessorID, nil); err != nil {
			b.Fatal(err)
		}
		b.sees("#stale", "no longer accepted", "Sign in again")
	})

	b.step("check keeps its text when Nomad fails", func(b browser) {
		signIn(b, cluster.Token)
		b.open(pages + "check")
		cluster.Server.Kill()
		source := jobspec("new", "true", "")
		b.submit(map[string]string{"jobspec": source})
		b.sees("#problem", "Nomad")
		if kept := b.evaluate("jobspec.value"); kept != source {
			b.Errorf("the form now has %q", kept)
		}
	})
}
