//go:build e2e && unix

package operations

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// shell runs a script in a folder, with tacit on its path.
func shell(t *testing.T, dir, script string) harness.Output {
	t.Helper()
	env := []string{"PATH=" + filepath.Dir(harness.TacitBinary(t)) + ":" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null"}
	return harness.Run(t, env, "sh", "-ec", `cd "$0"; `+script, dir)
}

func needs(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func exampleJobs(t *testing.T) (good, bad string) {
	good = harness.ReadFile(t, harness.Path(t, "fixtures/jobs/work-dir.nomad.hcl"))
	return good, regexp.MustCompile(`work_dir( *=)`).ReplaceAllString(good, "workdir$1")
}

func TestThePreCommitHookJudgesWhatIsStaged(t *testing.T) {
	needs(t, "git", "bash")
	dir := t.TempDir()
	good, bad := exampleJobs(t)
	shell(t, dir, "git init -q; mkdir -p .git/hooks; git config user.name test; git config user.email test@example.com").Want(t, 0)
	write(t, filepath.Join(dir, ".git/hooks/pre-commit"), harness.ReadFile(t, harness.Path(t, "fixtures/deploy/pre-commit")))

	job := filepath.Join(dir, "my job.nomad.hcl")
	write(t, job, bad)
	shell(t, dir, "git add .")
	write(t, job, good)
	shell(t, dir, "git commit -m bad").Want(t, 1, "workdir")
	shell(t, dir, "git commit -am good").Want(t, 0)

	// A job with its own variables is judged again when only they change.
	write(t, job, "variable \"count\" { type = number }\n"+good)
	write(t, filepath.Join(dir, ".tacit.hcl"), `jobs "*.nomad.hcl" { var_files = ["prod.hcl"] }`)
	shell(t, dir, "echo 'count = 1' >prod.hcl; git add .; git commit -m variables").Want(t, 0)
	shell(t, dir, "echo 'count = []' >prod.hcl; git commit -am list").Want(t, 1, "must be of type number")

	// The project may be in a folder of the repository, beside jobs that have none.
	write(t, filepath.Join(dir, "plain.nomad.hcl"), good)
	shell(t, dir, "mkdir 'my infra'; git mv .tacit.hcl prod.hcl my*.hcl 'my infra'; git add .; git commit -m moved").Want(t, 1, "must be of type number")
	shell(t, dir, "echo 'count = 1' >'my infra/prod.hcl'; git commit -am mended").Want(t, 0)
}

func TestTheCIStepAnnotatesAFaultyJob(t *testing.T) {
	step := regexp.MustCompile(`run: (tacit .*)`).FindStringSubmatch(harness.ReadFile(t, harness.Path(t, "fixtures/deploy/github-workflow.yml")))[1]
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir(), "-nodes", harness.Path(t, "fixtures/nodes"))
	dir := t.TempDir()
	shell(t, dir, "mkdir jobs; tacit node export -address "+server.URL+" >nodes.json").Want(t, 0)

	good, bad := exampleJobs(t)
	write(t, filepath.Join(dir, "jobs/good.nomad.hcl"), good)
	shell(t, dir, step).Want(t, 0)
	write(t, filepath.Join(dir, "jobs/bad.nomad.hcl"), bad)
	shell(t, dir, step).Want(t, 1, "::error file=jobs/bad.nomad.hcl,line=")
}

func TestTheSystemdUnitStartsAServer(t *testing.T) {
	unit := strings.NewReplacer(
		"/usr/local/bin/tacit", harness.TacitBinary(t),
		"/etc/tacit/tacit.hcl", harness.WriteFile(t, "tacit.hcl", ""),
		"/var/lib/tacit", t.TempDir(),
	).Replace(harness.ReadFile(t, harness.Path(t, "fixtures/deploy/tacit.service")))

	flags := strings.Fields(regexp.MustCompile(`ExecStart=\S+ server (.*)`).FindStringSubmatch(unit)[1])
	if _, err := fetch(harness.StartServer(t, nil, flags...).URL + "/v1/tacit/ready"); err != nil {
		t.Error(err)
	}

	needs(t, "systemd-analyze")
	if out := harness.Run(t, nil, "systemd-analyze", "verify", harness.WriteFile(t, "tacit.service", unit)); out.Code != 0 || strings.Contains(out.String(), "tacit.service") {
		t.Errorf("systemd finds fault:\n%s", out)
	}
}

func TestTheNomadJobRunsTwoGateways(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{harness.NomadVersion}})
	binary := filepath.Join(harness.SharedTempDir(t), "tacit")
	write(t, binary, harness.ReadFile(t, harness.TacitBinary(t)))

	cluster.Nomad(t, "job", "run", "-detach",
		"-var", "nomad_addr="+cluster.URL, "-var", "binary="+binary, "-var", "driver=raw_exec",
		harness.Path(t, "fixtures/deploy/gateway.nomad.hcl")).Want(t, 0)

	api := cluster.Client(t)
	harness.Eventually(t, func() error {
		services, _, err := api.Services().Get("tacit", nil)
		if len(services) != 2 {
			return fmt.Errorf("%d replicas: %w", len(services), err)
		}
		for _, s := range services {
			if nodes, err := fetch(fmt.Sprintf("http://%s:%d/v1/tacit/nodes", s.Address, s.Port)); !strings.Contains(nodes, "c1-") {
				return fmt.Errorf("a replica does not mirror the client: %w", err)
			}
		}
		return nil
	})
}
