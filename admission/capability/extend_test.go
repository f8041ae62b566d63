package capability_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
)

func tryExtend(t *testing.T, src string) (*capability.Catalogue, hcl.Diagnostics) {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(strings.ReplaceAll(src, ";", "\n")), "tacit.hcl", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return capability.Builtin().Extend(file.Body)
}

func extend(t *testing.T, src string) *capability.Catalogue {
	t.Helper()
	catalogue, diags := tryExtend(t, src)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return catalogue
}

// judge returns all that a catalogue makes of a job, a line each.
func judge(c *capability.Catalogue, job *spec.Job) (lines []string) {
	constraints, diags := c.Derive(job)
	for _, c := range constraints {
		lines = append(lines, strings.TrimSpace(c.Name+" "+c.Group+"/"+c.Task+" "+c.Expression()+" "+c.Fingerprint))
	}
	for g := range job.Groups() {
		for task := range g.AllTasks() {
			diags = append(diags, c.CheckConfig(task)...)
		}
	}
	for _, d := range diags {
		lines = append(lines, string(d.Severity)+": "+d.Summary)
	}
	return lines
}

const snapshots = `rule "firecracker-snapshots" {
  when = task.driver == "firecracker" && try(task.config.snapshot, false)
  require {
    capability = "firecracker.snapshots"
    version    = ">= 1.2"
  }
}`

const (
	bigShm    = `rule "shm" {;when = task.config.shm_size > 10;deny = "Too much.";}`
	rootLogin = `rule "root" {;when = task.config.auth.username == "root";deny = "Not as root.";}`
)

var workDir = config("raw_exec", `command = "c";args = [];work_dir = "/w"`)

func skipping(s sample, rules string) sample {
	s.job = nest("meta", "tacit_skip = "+rules)
	return s
}

func TestOperatorsExtendTheCatalogue(t *testing.T) {
	const gated = "nomad-raw-exec-work-dir g/t ${attr.taskdriver.raw_exec.work_dir} semver "
	for _, c := range []struct {
		name, config string
		job          sample
		want         []string
	}{
		{
			"a rule for an unknown driver", snapshots, config("firecracker", "snapshot = true"),
			[]string{"nomad-firecracker-snapshots g/t ${attr.taskdriver.firecracker.snapshots} semver >= 1.2"},
		},
		{"that rule without the option", snapshots, config("firecracker", ""), nil},
		{"that rule on another driver", snapshots, config("other", "snapshot = true"), nil},
		{"that rule on a value of another type", snapshots, config("firecracker", `snapshot = "often"`), []string{"error: Rule cannot be applied (firecracker-snapshots)"}},
		{
			"a new driver",
			`driver "fc" {;fingerprint = "attr.driver.fc.version";options = { kernel = { type = string, required = true }, vsock = { type = bool, versions = ">= 2" } };}`,
			config("fc", "vsock = true;typo = 1"),
			[]string{"nomad-fc-vsock g/t ${attr.taskdriver.fc.vsock} semver >= 2 ${attr.driver.fc.version}", "error: Unknown driver option", "error: Missing driver option"},
		},
		{
			"an option laid over a built-in driver", `driver "raw_exec" {;options = { work_dir = { type = string, versions = ">= 1.8.9" } };}`,
			workDir, []string{gated + ">= 1.8.9 ${attr.nomad.version}"},
		},
		{
			"an option's versions alone", `driver "raw_exec" {;options = { work_dir = { versions = ">= 1.8.9" } };}`,
			config("raw_exec", `command = "c";work_dir = []`), []string{gated + ">= 1.8.9 ${attr.nomad.version}", "error: Wrong type of driver option"},
		},
		{
			"an option made required keeps its versions", `driver "raw_exec" {;options = { work_dir = { required = true } };}`,
			workDir, []string{gated + ">= 1.9.2 ${attr.nomad.version}"},
		},
		{
			"a block indexed as in a job's JSON", `rule "root" {;when = task.config.auth[0].username == "root";deny = "Not as root.";}`,
			config("docker", `image = "i";auth { username = "root" }`), []string{"error: Denied by rule (root)"},
		},
		{"an option that loses its versions", `driver "raw_exec" {;options = { work_dir = string };}`, workDir, nil},
		{"a driver switched off", `driver "raw_exec" { enabled = false }`, config("raw_exec", "work_dir = 1;typo = 1"), nil},
		{"a rule switched off", `rule "nomad-raw-exec-work-dir" { enabled = false }`, workDir, nil},
		{"an advertised built-in driver", `driver "raw_exec" { advertised = true }`, workDir, []string{gated + ">= 1.9.2"}},
		{"a plugin as it comes", "", config("podman", `image = "i";os = "linux"`), []string{"warning: Need not checked (podman-os)"}},
		{
			"a plugin with a fingerprint", `driver "podman" { fingerprint = "${meta.podman}" }`, config("podman", `image = "i";os = "linux"`),
			[]string{"nomad-podman-os g/t ${attr.taskdriver.podman.os} semver >= 0.6.5 ${meta.podman}"},
		},
		{
			"a backport", `rule "template-once" { client = ">= 1.9.10, < 1.10.0 || >= 1.10.2" }`, inTask("template", "once = true"),
			[]string{"nomad-template-once g/t ${attr.nomad.version} semver >= 1.9.10, != 1.10.0, != 1.10.1"},
		},
		{
			"a plain constraint on the whole job", `rule "pci" {;when = job.meta.pci == "yes";require {;attribute = "${meta.zone}";value = "pci-${job.name}";};}`,
			sample{job: `meta { pci = "yes" }`}, []string{"nomad-pci / ${meta.zone} = pci-j"},
		},
		{"a denial", `rule "owner" {;when = job.meta.owner == null;deny = "Set an owner.";}`, sample{}, []string{"error: Denied by rule (owner)"}},
		{
			"a denial however the value is spelled", `rule "docker-privileged" { deny = "No." }`,
			config("docker", `image = "i";privileged = "1"`), []string{"error: Denied by rule (docker-privileged)"},
		},
		{
			"a denial that a runtime reference does not escape", `rule "docker-privileged" { deny = "No." }`,
			config("docker", `image = "i";privileged = "${NOMAD_META_p}"`), []string{"error: Rule cannot be applied (docker-privileged)"},
		},
		{
			"one warning for like blocks", `rule "perms" {;when = template.perms == "0644";warn = "Anyone can read it.";}`,
			sample{task: "template {};template {}"}, []string{"warning: Flagged by rule (perms)"},
		},
		{"a comparison with an absent option", bigShm, docker(""), nil},
		{"that comparison with the option", bigShm, docker(`shm_size = "11"`), []string{"error: Denied by rule (shm)"}},
		{"a field of an absent block", rootLogin, docker(""), nil},
		{"a field of a block", rootLogin, docker(`auth { username = "root" }`), []string{"error: Denied by rule (root)"}},
		{"a field of an unknown driver's block", rootLogin, config("fc", `auth { username = "root" }`), []string{"error: Denied by rule (root)"}},

		{"opting out", "", skipping(workDir, `"raw-exec-work-dir"`), []string{"warning: Built-in rule skipped"}},
		{"opting out by a list", "", skipping(workDir, `jsonencode(["nomad-raw-exec-work-dir"])`), []string{"warning: Built-in rule skipped"}},
		{"opting out in a task", "", sample{task: `vault {};meta { tacit_skip = "vault" }`}, []string{"warning: Built-in rule skipped"}},
		{"opting out of nothing", "", skipping(sample{}, `"valt"`), []string{"error: Unknown rule"}},
		{
			"opting out of an operator's rule", `rule "vault" { deny = "No Vault here." }`, skipping(sample{task: "vault {}"}, `"vault"`),
			[]string{"error: Rule cannot be skipped", "error: Denied by rule (vault)"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			job := c.job.parse(t)
			before := judge(capability.Builtin(), job)
			if diff := cmp.Diff(c.want, judge(extend(t, c.config), job)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if !slices.Equal(before, judge(capability.Builtin(), job)) {
				t.Error("the built-in catalogue changed")
			}
		})
	}
}

func TestABadConfigurationNamesItsLine(t *testing.T) {
	const rule, requiring = `rule "r" {;`, `rule "r" {;when = true;require {;`
	for _, c := range []struct {
		config string
		line   int
		want   string
	}{
		{rule + `when = task.drivr == "a";deny = "x";}`, 2, `Did you mean "driver"?`},
		{rule + `when = tsk.driver == "a";deny = "x";}`, 2, `Did you mean "task"?`},
		{rule + `when = attr.kernel.name == "a";deny = "x";}`, 2, "cannot read a node"},
		{rule + `when = file(task.name) == "a";deny = "x";}`, 2, "unknown function"},
		{rule + `when = task.driver;deny = "x";}`, 2, "must give a bool"},
		{rule + `when = "often";deny = "x";}`, 2, "must give a bool"},
		{rule + `when = matches(task.name, "(");deny = "x";}`, 2, "missing closing )"},
		{rule + `when = true;deny = ["x"];}`, 3, "string"},
		{rule + `when = true;}`, 1, "without an effect"},
		{rule + `deny = "x";}`, 1, `needs a "when"`},
		{rule + `when = template.once && artifact.chown;deny = "x";}`, 1, "neither lies inside"},
		{rule + `when = true;deny = "x";scope = "node";}`, 4, "group, every-group"},
		{rule + `when = true;denny = "x";}`, 3, `Did you mean "deny"?`},
		{rule + `when = true;client = "newest";}`, 3, "Invalid versions"},
		{rule + `when = true;client = ">= 1.2.0 || >= 1.1.0";}`, 3, "Invalid versions"},
		{requiring + `capability = "snapshots";version = ">= 1";};}`, 4, "Invalid capability"},
		{requiring + `capability = "a.b";};}`, 3, "Invalid require block"},
		{requiring + `attribute = "kernel.name";value = "linux";};}`, 3, "attr.kernel.name"},
		{requiring + `attribute = "meta.a";operator = "~";value = "b";};}`, 3, "Invalid constraint"},
		{`rule "vault" { enabled = false };rule "nomad-vault" { enabled = true }`, 2, "Duplicate rule"},
		{rule + `when = true;constraint {};}`, 3, "require {...}"},
		{`rule "valut" { enabled = false }`, 1, `Did you mean "vault"?`},
		{`rule "a b" { enabled = false }`, 1, "Invalid name"},
		{`driver "d" {;options = {;a = "string";};}`, 3, "Invalid type"},
		{`driver "d" {;options = {;a = { required = true };};}`, 3, "Missing type"},
		{`driver "d" {;options = {;a = { type = bool, version = "1" };};}`, 3, "Unsupported key"},
		{`driver "d" {;options = {;a = block;};}`, 3, "Missing options"},
		{`driver "d" {;options = ["a"];}`, 2, "Invalid options"},
		{`driver "d" {;fingerprint = "nomad.version";}`, 2, "Invalid constraint"},
		{`driver "d" {;latest = "new";}`, 2, "Invalid version"},
	} {
		catalogue, diags := tryExtend(t, c.config)
		if catalogue != nil || len(diags) != 1 || diags[0].Subject.Start.Line != c.line || !strings.Contains(diags.Error(), c.want) {
			t.Errorf("%s\n\tgot %v, want only %q on line %d", c.config, diags.Errs(), c.want, c.line)
		}
	}
}

func TestTheExampleRules(t *testing.T) {
	src, err := os.ReadFile("../../fixtures/config/rules.hcl")
	if err != nil {
		t.Fatal(err)
	}
	catalogue := extend(t, string(src))
	for rule, job := range map[string]sample{
		"nomad-firecracker-snapshots": config("firecracker", `kernel = "k";snapshot = true`),
		"nomad-firecracker-vsock":     config("firecracker", `kernel = "k";vsock = true`),
		"nomad-pci-zone":              {job: `meta { pci = "true" }`},
		"(no-privileged)":             config("other", "privileged = true"),
		"(pinned-images)":             config("docker", `image = "redis:latest"`),
		"nomad-podman-tty":            config("podman", `image = "i";tty = true`),
		"nomad-docker-allow-caps":     docker(extraCap),
	} {
		if got := judge(catalogue, job.parse(t)); len(got) != 1 || !strings.Contains(got[0], rule) {
			t.Errorf("got %q, want only %s", got, rule)
		}
	}
	if got := judge(catalogue, sample{driver: "raw_exec", task: `user = "u"`, config: `command = "c"`}.parse(t)); got != nil {
		t.Errorf("a plain job got %q", got)
	}
}
