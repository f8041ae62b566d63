package admission_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
)

func constraint(attribute, value string) string {
	return `constraint {;attribute = "` + attribute + `";value = "` + value + `";};`
}

func TestAnOptionKeepsWorkOffOldClients(t *testing.T) {
	r := report(admission.Config{}, job(t, group("g", "", "", `work_dir = "/w"`)),
		node(t, "old", "attr.nomad.version=1.7.7"),
		node(t, "backport", "attr.nomad.version=1.7.7", "taskdriver.raw_exec.work_dir=1.9.2"),
		node(t, "dev", "attr.nomad.version=1.10.0-dev"))
	wantFitting(t, r, "g: backport dev")
	want := []spec.Constraint{{
		Name: "nomad-raw-exec-work-dir", Group: "g", Task: "t",
		LTarget: "${attr.taskdriver.raw_exec.work_dir}", Operand: "semver", RTarget: ">= 1.9.2",
		Reason: `task "t" sets config.work_dir`, Fingerprint: "${attr.nomad.version}",
	}}
	if diff := cmp.Diff(want, r.ImplicitConstraints); diff != "" {
		t.Error(diff)
	}
}

func TestEveryUnmetConstraintIsReported(t *testing.T) {
	r := report(admission.Config{}, job(t, constraint("${meta.tier}", "gold")+constraint("${meta.disk}", "ssd")+group("g", "", "", "")),
		node(t, "n1", "tier=iron", "disk=hdd"), node(t, "n2", "tier=gold", "disk=hdd"))
	wantFitting(t, r, "g:")
	tier := spec.Failure{Name: "${meta.tier} = gold", Want: "= gold", Have: "iron"}
	disk := spec.Failure{Name: "${meta.disk} = ssd", Want: "= ssd", Have: "hdd"}
	for i, want := range [][]spec.Failure{{tier, disk}, {disk}} {
		sameCheck := cmp.Comparer(func(a, b spec.Failure) bool { return a.Name == b.Name && a.Have == b.Have })
		if diff := cmp.Diff(want, r.Feasibility[0].Verdicts[i].Failed, sameCheck); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAServiceInATaskNeedsConsulToo(t *testing.T) {
	const service = `service { name = "db" }`
	for _, g := range []string{group("g", "", service, ""), group("g", service, "", "")} {
		r := report(admission.Config{}, job(t, g), node(t, "n1", "attr.consul.version=1.17.0"), node(t, "n2"))
		wantFitting(t, r, "g: n1")
		wantText(t, r.Feasibility[0].Verdicts[1].Failed[0].Name, "consul", "service")
		wantText(t, r.ImplicitConstraints[0].Reason, "Consul", `service "db"`)
	}
}

func TestAnOptionThatTheDriverLacks(t *testing.T) {
	unknown := job(t, group("g", "", "", "retries = 3"))
	r := report(admission.Config{}, unknown, node(t, "n", "attr.nomad.version=2.0.5"))
	wantText(t, r.Error, `Task "t"`, "raw_exec", `"retries"`)
	if r.Diagnostics[0].Rule != "driver-config" || len(r.Feasibility) > 0 {
		t.Errorf("got %+v", r)
	}

	elsewhere := node(t, "other", "attr.nomad.version=2.1.0")
	elsewhere.Drivers = nil
	delete(elsewhere.Attributes, "driver.raw_exec")
	reported := node(t, "n", "attr.nomad.version=2.1.0")
	delete(reported.Attributes, "driver.raw_exec")
	for name, c := range map[string]struct {
		report *spec.Report
		valid  bool
	}{
		"the operator asks":            {report(admission.Config{WarnUnknownOptions: true}, unknown, node(t, "n")), true},
		"a newer Nomad":                {report(admission.Config{}, unknown, node(t, "n", "attr.nomad.version=2.1.0")), true},
		"a newer driver":               {report(admission.Config{}, unknown, node(t, "n", "taskdriver.raw_exec.version=3.0.0")), true},
		"one only listed in Drivers":   {report(admission.Config{}, unknown, reported), true},
		"a newer Nomad without it":     {report(admission.Config{}, unknown, node(t, "n"), elsewhere), false},
		"a newer Nomad, a wrong shape": {report(admission.Config{}, job(t, group("g", "", "", `args = "a"`)), node(t, "n", "attr.nomad.version=2.1.0")), false},
	} {
		if c.report.Valid() != c.valid || len(c.report.Diagnostics) != 1 {
			t.Errorf("%s: got %v", name, c.report.Diagnostics)
		}
	}
}

func TestAMisspeltRequiredOptionIsOneError(t *testing.T) {
	misspelt := job(t, `group "g" {;task "t" {;driver = "raw_exec";config {;comand = "x";};};}`)
	for name, c := range map[string]struct {
		report *spec.Report
		code   string
	}{
		"by default":        {report(admission.Config{}, misspelt, node(t, "n")), "unknown-option"},
		"the operator asks": {report(admission.Config{WarnUnknownOptions: true}, misspelt, node(t, "n")), "missing-option"},
		"a newer Nomad":     {report(admission.Config{}, misspelt, node(t, "n", "attr.nomad.version=2.1.0")), "missing-option"},
	} {
		if errs := c.report.ValidationErrors; len(errs) != 1 || !strings.HasSuffix(errs[0], " ["+c.code+"]") {
			t.Errorf("%s: got %q, want only %s", name, errs, c.code)
		}
	}
}

func TestAMisspeltDriverIsWarnedOf(t *testing.T) {
	for driver, meant := range map[string]string{
		"raw_exce": "raw_exec", "raw-exec": "raw_exec", "rawexec": "raw_exec", "Docker": "docker", "dokcer": "docker",
		"jail": "", "exec3": "", "virt": "", "lxc": "", "ecs": "", "pot": "", "containerd-driver": "", "clients": "",
	} {
		r := admission.Config{}.Report(admission.NewChain(admission.Config{}).Admit(job(t, `group "g" {;task "t" {;driver = "`+driver+`";};}`)), nil, false)
		if !r.Valid() || meant == "" && r.Warnings != "" || meant != "" && !strings.HasSuffix(r.Warnings, `Did you mean "`+meant+`"? [unknown-driver]`) {
			t.Errorf("%s: got %v", driver, r.Diagnostics)
		}
	}
}

func TestATargetThatNoNodeCanHave(t *testing.T) {
	r := report(admission.Config{}, job(t, constraint("${kernel.name}", "linux")+group("g", "", "", "")), node(t, "n"))
	wantText(t, r.Error, "${kernel.name}", "${attr.kernel.name}")

	r = report(admission.Config{}, job(t, constraint("${meta.nobody_has_this}", "1")+group("g", "", "", "")), node(t, "n"))
	wantFitting(t, r, "g:")
	wantText(t, r.Warnings, "${meta.nobody_has_this} = 1")
}

func TestAJobThatFitsNoNode(t *testing.T) {
	misfit := job(t, group("g", "", `vault {}`, ""))
	wantText(t, report(admission.Config{}, misfit).Warnings, "There are no nodes.")
	wantText(t, report(admission.Config{}, misfit, node(t, "n")).Warnings, `Group "g" fits no node`, "nomad-vault excludes 1 of 1")

	strict := admission.Config{RefuseUnplaceable: true}
	wantText(t, report(strict, misfit, node(t, "n")).Error, `Group "g" fits no node`)
	if r := strict.Report(admission.NewChain(strict).Admit(misfit), nil, false); !r.Valid() || len(r.Feasibility) > 0 {
		t.Errorf("with no nodes consulted: %+v", r)
	}
}

func TestWhatNoDriverCanDoIsToldAndNotPlaced(t *testing.T) {
	volume := `volume "v" {;type = "csi";source = "v";access_mode = "single-node-writer";attachment_mode = "file-system";}`
	r := report(admission.Config{}, job(t, group("g", volume, `volume_mount {;volume = "v";destination = "/v";}`, "")), node(t, "n"))
	wantFitting(t, r, "g:")
	wantText(t, r.Warnings, "The raw_exec driver mounts no volumes")
}

func TestAParallelClusterThatCanNeverFit(t *testing.T) {
	pair := job(t, `type = "batch";parallel { pin = ["host"] };`+group("a", "", "", "")+group("b", "", "", ""))
	r := report(admission.Config{}, pair, node(t, "n1", "tacit.slots=1"), node(t, "n2", "tacit.slots=1"))
	if wantText(t, r.Warnings, "parallel cluster cannot fit"); r.Placeable() || !r.Valid() {
		t.Errorf("got %+v", r)
	}
	if r := report(admission.Config{}, pair, node(t, "n", "tacit.slots=2")); !r.Placeable() || r.Warnings != "" {
		t.Errorf("got %+v", r)
	}
}
