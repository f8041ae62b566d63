//go:build e2e

// Package commands_test runs Tacit's commands against real Nomad, directly and
// through the gateway.
package commands_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// service needs a client from 1.9.2 on, and the kernel that a variable names.
const service = `
variable "id" {}
variable "kernel" { default = "linux" }
variable "seconds" { default = "600" }

job "service" {
  id = var.id
  constraint "my-kernel" {
    attribute = "${attr.kernel.name}"
    value     = var.kernel
  }
  group "g" {
    update { min_healthy_time = "100ms" }
    task "t" {
      driver = "raw_exec"
      config {
        command  = "/bin/sleep"
        args     = [var.seconds]
        work_dir = "/"
      }
    }
  }
}
`

// user runs commands against one server.
type user struct {
	*testing.T
	server harness.Endpoint
}

// run checks a command's exit code, and that its output matches each pattern.
func (u user) run(code int, command string, patterns ...string) string {
	u.Helper()
	out := u.server.Tacit(u.T, strings.Fields(command)...)
	text := out.Stdout + out.Stderr
	if out.Code != code {
		u.Fatalf("tacit %s: exit code %d, want %d\n%s", command, out.Code, code, text)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			u.Fatalf("tacit %s: no match for %s in\n%s", command, pattern, text)
		}
	}
	return text
}

func TestCommands(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{
		Clients: []string{harness.NomadVersion}, ACL: true, TLS: harness.NewCerts(t),
	})
	gateway := harness.StartServer(t, cluster.Env(), "-nomad", cluster.URL)
	gateway.Token = cluster.Token
	file := harness.WriteFile(t, "service.nomad.hcl", service)

	t.Run("a token that may not read nodes", func(t *testing.T) {
		token := cluster.NewToken(t, "submit", `namespace "default" { policy = "write" }`)
		out := user{t, gateway.Endpoint}.run(0, "job validate -remote -var id=x -token "+token.SecretID+" "+file, "a token that may read nodes")
		if strings.Contains(out, "-nodes") {
			t.Errorf("the remedy is a flag that -remote refuses:\n%s", out)
		}
	})

	for name, test := range map[string]struct {
		server    harness.Endpoint
		submitted string // in the output of plan and run
		explained string // in that of alloc status and eval status
	}{
		"nomad":   {cluster.Endpoint, `is plain Nomad`, `^Implicit Constraints\n<none>`},
		"gateway": {gateway.Endpoint, `nomad-raw-exec-work-dir`, `^Implicit Constraints\n.*\nnomad-raw-exec-work-dir .*sets config.work_dir`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := user{t, test.server}
			harness.Eventually(t, func() error {
				if out := test.server.Tacit(t, "job", "validate", "-nodes", test.server.URL, "-var", "id=x", file); out.Code != 0 {
					return fmt.Errorf("the node does not fit: %s", out)
				}
				return nil
			})
			u.run(0, "node status", `^\w{8} +c1-1.11.3 .* ready`)

			id := name + "/web"
			job := "-var id=" + id + " " + file
			u.run(1, "job plan "+job, `^\+ Task Group: "g" \(1 create\)`, test.submitted)
			ran := u.run(0, "job run -check-index 0 "+job, `Deployment "\w+" is successful`, test.submitted)
			ids := regexp.MustCompile(`(?s)evaluation "(\w{7}).*?Allocation "(\w{7})`).FindStringSubmatch(ran)
			u.run(0, "eval status -verbose "+ids[1], test.explained)
			u.run(0, "alloc status -verbose "+ids[2], `kernel.name\} = linux`, test.explained, `^Task "t" is "running"`)
			u.run(0, "node status c1-1.11.3", id)

			u.run(0, "job plan "+job)
			u.run(1, "job run -check-index 0 "+job, "modify index")
			u.run(0, "job run -detach -var seconds=601 "+job, "^Evaluation ID: ")
			u.run(0, "job history -p "+name+"/w", `args\[0\]: "600" => "601"`)
			u.run(0, "job inspect -hcl "+id, `constraint "my-kernel"`, "-var seconds=601")
			if read := u.run(0, "job inspect "+id); strings.Contains(read, "nomad-") {
				t.Errorf("the job does not read back clean:\n%s", read)
			}

			u.run(2, "job run -var kernel=plan9 -var id=stuck-"+name+" "+file, "no match")
			u.run(0, "job status stuck-"+name, `^Placement Failure\n.*no match`, `plan9.* excludes 1 `)
			u.run(1, "job stop -token 00000000-0000-0000-0000-000000000000 "+id, "HTTP 403", "-token")
			u.run(0, "job stop "+id, `finished with status "complete"`)
			u.run(0, "job status", "^"+id+` .*\(stopped\)`)
		})
	}
}
