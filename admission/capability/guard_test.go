package capability_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
)

func denying(when string) string { return `rule "r" {;when = ` + when + `;deny = "No.";}` }

// The three things that a rule can make of a job.
const (
	passes    = "passes"
	denied    = "Denied by rule (r)"
	undecided = "Rule cannot be applied (r)"
)

func verdict(c *capability.Catalogue, job *spec.Job) (string, spec.Diagnostic) {
	_, diags := c.Derive(job)
	for _, d := range diags {
		if d.Code == "r" {
			return d.Summary, d
		}
	}
	return passes, spec.Diagnostic{}
}

func withMeta(meta string, s sample) sample {
	s.job = nest("meta", meta)
	return s
}

func image(name string) sample { return config("docker", fmt.Sprintf("image = %q", name)) }

const (
	privileged = `task.config.privileged == true`
	latest     = `endswith(task.config.image, ":latest")`
	foreign    = `!startswith(task.config.image, "registry.example/")`
)

func TestAReferenceDoesNotEscapeARule(t *testing.T) {
	sidecar := func(body string) sample {
		return sample{group: `service {;name = "s";connect {;sidecar_service {};` + body + `;};}`, driver: "exec"}
	}
	dynamicEnv := withMeta(`tag = "1"`, image("app:${NOMAD_META_tag}"))
	dynamicEnv.task = nest("template", `env = true;data = "{{ key \"k\" }}"`)
	portInEnv := inTask("env", `PORT = "${NOMAD_PORT_http}";MODE = "live"`)

	for _, c := range []struct {
		name, when string
		job        sample
		want       string
	}{
		{"a bool from meta", privileged, withMeta(`n = "true"`, docker(`privileged = "${NOMAD_META_n}"`)), denied},
		{"a harmless bool from meta", privileged, withMeta(`n = "false"`, docker(`privileged = "${NOMAD_META_n}"`)), passes},
		{"an expression", privileged, docker(`privileged = "$${true}"`), denied},
		{"a computed expression", privileged, docker(`privileged = "$${1 < 2}"`), undecided},
		{"a bool from the node", privileged, docker(`privileged = "${meta.p}"`), undecided},
		{"text for an unknown driver's bool", privileged, config("other", `privileged = "true"`), denied},
		{"a number from meta", `task.config.oom_score_adj == 500`, withMeta(`n = "500"`, config("raw_exec", `oom_score_adj = "${NOMAD_META_n}"`)), denied},
		{"a tag from meta", latest, withMeta(`tag = "latest"`, image("app:${NOMAD_META_tag}")), denied},
		{"a sound tag from meta", latest, withMeta(`tag = "1"`, image("app:${NOMAD_META_tag}")), passes},
		{"a tag that a template may set", latest, dynamicEnv, undecided},
		{"a tag from the node", latest, image("app:${meta.tag}"), undecided},
		{"a tag after the node's registry", latest, image("${meta.registry}/app:1"), passes},
		{"a registry before the node's tag", foreign, image("registry.example/app:${meta.tag}"), passes},
		{"another registry before it", foreign, image("docker.io/app:${meta.tag}"), denied},
		{"a pattern that the certain part matches", `!matches(task.config.image, "^registry")`, image("registry/${meta.a}"), passes},
		{"one that looks to the end", `!matches(task.config.image, "^registry/$")`, image("registry/${meta.a}"), undecided},
		{"another operand that decides", latest + ` && job.type == "batch"`, image("${meta.image}"), passes},
		{"a loop over tasks", `anytrue([for t in group.task : try(t.config.privileged, false) == true])`, docker(`privileged = "$${true}"`), denied},
		{"a loop over undecided tasks", `anytrue([for t in group.task : try(t.config.privileged, false) == true])`, docker(`privileged = "${meta.p}"`), undecided},
		{"a list", `contains(try(task.config.args, []), "--insecure")`, docker(`args = ["--port=${NOMAD_PORT_http}"]`), passes},
		{"an undecided element", `contains(task.config.args, "--insecure")`, docker(`args = ["${meta.flag}"]`), undecided},
		{"a computed list", `length(task.config.cap_add) > 1`, docker(`cap_add = "$${jsondecode(meta.caps)}"`), undecided},
		{"a computed key", `task.config.sysctl.a == "1"`, docker(`sysctl = { "$${meta.k}" = "1" }`), undecided},
		{"a search", `mentions(task.config, "docker.sock")`, withMeta(`s = "sock"`, docker(`volumes = ["/docker.${NOMAD_META_s}:/s"]`)), denied},
		{"a search of an undecided text", `mentions(task.config, "docker.sock")`, docker(`volumes = ["${meta.v}"]`), undecided},
		{"a search as written", `mentions(as_written(task.config), "docker.sock")`, docker(`volumes = ["${meta.v}"]`), passes},
		{"a search for references", `mentions(task.config, "$${NOMAD_META_")`, withMeta(`tag = "1"`, image("a:${NOMAD_META_tag}")), denied},
		{"a path that climbs", `anytrue([for v in task.config.volumes : outside_alloc(v)])`, docker(`volumes = ["/NOMAD_ALLOC_ID/../etc:/e"]`), denied},
		{"a volume's undecided target", `anytrue([for v in task.config.volumes : outside_alloc(v)])`, docker(`volumes = ["local/a:${NOMAD_TASK_DIR}/a"]`), passes},
		{"env", `task.env.MODE == "debug"`, withMeta(`m = "debug"`, inTask("env", `MODE = "${NOMAD_META_m}"`)), denied},
		{"env beside an undecided entry", `lookup(task.env, "MODE", "") == "debug"`, portInEnv, passes},
		{"an undecided entry that is there", `task.env.PORT != null && can(task.env.PORT)`, portInEnv, denied},
		{"a computed name in env", `task.env.LD_PRELOAD != null`, sample{task: `env = { "$${meta.k}" = "x" }`}, undecided},
		{"an artifact", `startswith(artifact.source, "http:")`, withMeta(`s = "http"`, inTask("artifact", `source = "${NOMAD_META_s}://a/b"`)), denied},
		{"a group's service", `service.name == "vault"`, withMeta(`s = "vault"`, inGroup("service", `name = "${NOMAD_META_s}"`)), denied},
		{"Nomad's own proxy image", `task.driver == "docker" && (` + latest + " || " + foreign + ")", sidecar(""), passes},
		{"the author's proxy image", latest, sidecar(nest("sidecar_task config", `image = "${meta.image}"`)), undecided},
		{"an option beside Nomad's image", latest + " || " + privileged, sidecar(nest("sidecar_task config", `privileged = "${meta.p}"`)), undecided},
		{"Nomad's reference in another option", privileged, sidecar(nest("sidecar_task config", `privileged = "${meta.connect.proxy_concurrency}"`)), undecided},
		{"Nomad's own arguments", `contains(task.config.args, "--insecure")`, sidecar(nest("sidecar_task config", `args = ["-l", "${meta.connect.log_level}"]`)), passes},
		{"an argument beside them", `strcontains(join(" ", task.config.args), "-l debug")`, sidecar(nest("sidecar_task config", `args = ["${meta.connect.log_level}", "-l", "debug"]`)), denied},
		{"a host network from the node", `port.host_network == "public"`, inGroup(`network port"p"`, `host_network = "${meta.network}"`), undecided},
		{"a plain host network", `port.host_network == "public"`, inGroup(`network port"p"`, `host_network = "public"`), denied},
		{"that image in an ordinary task", latest, image("${meta.connect.sidecar_image}"), undecided},

		{"an ordinary task has no proxied service", `task.driver == "docker" && proxied == null`, docker(""), denied},
		{"a generated one has", `task.driver == "docker" && proxied == null`, sidecar(""), passes},
		{"an entry of an absent option", `lookup(task.config.labels, "team", "") == ""`, docker(""), denied},
		{"a sum", `sum([for g in job.group : g.count]) > 100`, sample{group: "count = 101"}, denied},
		{"a fault at evaluation", `tonumber(job.meta.n) > 1`, withMeta(`n = "many"`, sample{}), undecided},
		{"that fault for want of meta", `tonumber(job.meta.n) > 1`, sample{}, undecided},
	} {
		if got, d := verdict(extend(t, denying(c.when)), c.job.parse(t)); got != c.want || got != passes && d.Severity != spec.Error {
			t.Errorf("%s: got %s (%s), want %s", c.name, got, d.Detail, c.want)
		}
	}
}

func TestAProxyThatWasReadBackIsStillAProxy(t *testing.T) {
	job := sample{group: `service {;name = "s";connect {;sidecar_service {};};}`, driver: "docker", task: `kind = "connect-proxy:s"`}.parse(t)
	for when, want := range map[string]string{`proxied == null`: passes, `proxied.name == "s"`: denied} {
		if got, _ := verdict(extend(t, denying(when)), job); got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
}

func TestAFindingPointsAtAFieldThatTheJobSets(t *testing.T) {
	for _, c := range []struct {
		when string
		job  sample
		want spec.Path
	}{
		{`max(task.resources.memory, task.resources.memory_max) > 512`, inTask("resources", "memory = 600"), "Resources.MemoryMB"},
		{latest + ` && task.name != ""`, image("${meta.image}"), "Config.image"},
	} {
		job := c.job.parse(t)
		job.TaskGroups[0].Tasks[0].Resources.MemoryMaxMB = new(0) // as Nomad stores it
		if _, d := verdict(extend(t, denying(c.when)), job); d.Path != "TaskGroups[0].Tasks[0]."+c.want {
			t.Errorf("%s points at %q, want %s", c.when, d.Path, c.want)
		}
	}
}

func TestAFaultInAnyOperandStopsTheLoad(t *testing.T) {
	for operand, want := range map[string]string{
		`timestamp() > "2020"`:           "unknown function",
		`try(nosuch("a"), false)`:        "unknown function",
		`try(lower(), false)`:            "number of arguments",
		`tonumber("a") > 0`:              "cannot convert",
		`task.name`:                      "must give a bool",
		`[for g in job.group : no(g)]`:   "unknown function",
		`local.team == "a"`:              `Did you mean "teams"?`,
		`local.teams.wbe == "a"`:         `"wbe"`,
		`file("teams.json") == job.name`: "in a local",
	} {
		_, diags := tryExtend(t, `locals { teams = { web = "a" } };`+denying(`task.driver == "raw_exec" && `+operand))
		if !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: got %v, want %q", operand, diags.Errs(), want)
		}
	}
}

func TestARuleThatCanHardlyFireIsWarnedOf(t *testing.T) {
	for when, want := range map[string]string{
		`task.config.imgae == "a"`:                            `Did you mean "image"?`,
		`task.config.auth[0].usernam == "a"`:                  `Did you mean "username"?`,
		`task.driver == "raw_exec" && task.config.privileged`: `"privileged"`,
		`job.meta.public == true`:                             "job.meta.public is a string, so it never equals a bool",
		`"2" != group.count`:                                  "group.count is a number, so it never equals a string",
		`task.kill_timeout == "5s"`:                           "Compare it with a number",
		`task.driver == "raw-exec"`:                           `Did you mean "raw_exec"?`,
		`job.meta.public == "true" && task.kill_timeout == 5 && task.leader == true && job.meta.a != null`: "",
		`task.config.privileged == "true"`:                   "",
		`anytrue([for job in [{ id = 1 }] : job.id == 1])`:   "",
		`service == null`:                                    "never null",
		`task.driver == "other" && task.config.imgae == "a"`: "",
		`task.config.labels.anything == "a"`:                 "",
	} {
		_, diags := tryExtend(t, denying(when))
		if diags.HasErrors() || (len(diags) == 0) != (want == "") || want != "" && !strings.Contains(diags[0].Detail, want) {
			t.Errorf("%s: got %v, want a warning with %q", when, diags, want)
		}
	}
}

func TestLocalsNameValuesAndConditions(t *testing.T) {
	const locals = `locals {;most = lookup(local.ceilings, job.namespace, 1);ceilings = { default = 2 };large = group.count > local.most;};`
	catalogue := extend(t, locals+denying(`local.large && job.type == "service"`))
	for count, want := range map[string]string{"2": passes, "3": denied} {
		if got, _ := verdict(catalogue, sample{group: "count = " + count}.parse(t)); got != want {
			t.Errorf("count %s: got %s, want %s", count, got, want)
		}
	}
	for faulty, want := range map[string]string{
		`locals {;a = local.b;b = local.a;}`:   "depends on itself",
		`locals { a = 1 };locals { a = 2 }`:    "already defined",
		`locals { a = file("a.json") }`:        "no file can be read",
		`locals { a = nosuch(job.namespace) }`: "unknown function",
	} {
		if _, diags := tryExtend(t, faulty); !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: got %v, want %q", faulty, diags, want)
		}
	}
}

func TestAnAbsentOptionIsEmptyToAFunction(t *testing.T) {
	for when, want := range map[string]string{
		`length(setintersection(task.config.cap_drop, ["all"])) == 0`: denied,
		`contains(task.config.cap_drop, "all") == false`:              denied,
		`join(",", task.config.cap_drop) != "all"`:                    denied,
		`lower(task.config.network_mode) != "bridge"`:                 denied,
		`length([for c in task.config.cap_drop : c]) == 0`:            denied,
		`length(keys(task.config.labels)) == 0`:                       denied,
		`concat(task.config.args, ["-v"])[0] == "-v"`:                 denied,
		`contains(task.config.cap_add, task.name)`:                    passes,
		`startswith(task.config.network_mode, task.name)`:             passes,
		`split(":", task.config.network_mode)[1] == "a"`:              passes,
		`task.config.shm_size > 10`:                                   passes,
	} {
		if got, d := verdict(extend(t, denying(when)), image("app:1").parse(t)); got != want {
			t.Errorf("%s: %s. %s", when, got, d.Detail)
		}
	}
}

func TestAMessageMayQuoteAnOptionThatTheJobLacks(t *testing.T) {
	catalogue := extend(t, `rule "r" {;when = task.config.network_mode != "bridge";reason = "has <${task.config.network_mode}${task.config.logging.type}>";deny = "No.";}`)
	if got, d := verdict(catalogue, image("app:1").parse(t)); got != denied || !strings.Contains(d.Detail, "has <>") {
		t.Errorf("got %+v", d)
	}
}

func TestAWarnOnlyRuleNeitherRefusesNorConstrains(t *testing.T) {
	catalogue := extend(t, `rule "r" {;when = true;warn_only = true;deny = "No.";require {;attribute = "meta.zone";value = "a";};}`)
	constraints, diags := catalogue.Derive(sample{}.parse(t))
	if len(constraints) > 0 || diags.HasErrors() || len(diags) != 2 || diags[0].Waived == "" || !strings.Contains(diags[1].Detail, "${meta.zone} = a") {
		t.Errorf("got %v and %v", constraints, diags)
	}
}

// An operand is true, false, or cannot be evaluated. A job may pass only if the
// rule is false whichever value each of the last kind turns out to have.
func TestARuleThatCannotBeEvaluatedNeverAdmits(t *testing.T) {
	job := withMeta(`n = "many"`, docker(`privileged = "${meta.p}";args = ["${attr.a}"];shm_size = "${NOMAD_ALLOC_INDEX}"`)).parse(t)
	certain := map[string]bool{`task.driver == "docker"`: true, `job.priority > 99`: false, `can(task.config.args)`: true}
	operands := []string{
		`task.driver == "docker"`, `job.priority > 99`, `can(task.config.args)`,
		`task.config.privileged`, privileged, `tonumber(job.meta.n) > 1`, `tonumber(job.meta.absent) > 1`, `task.config.shm_size > 9`,
		`contains(task.config.args, "x")`, `mentions(task.config, "x")`, `matches(task.config.args[0], "x")`, `lower(task.config.args[0]) == "x"`,
		`try(task.config.privileged, false)`, `regex("^\\d+$", job.meta.n) == "1"`, `anytrue([for a in task.config.args : a == "x"])`,
	}
	type formula struct {
		text             string
		mayHold, mayFail bool
	}
	var draw func(t *rapid.T, depth int) formula
	draw = func(t *rapid.T, depth int) formula {
		if depth == 0 {
			text := rapid.SampledFrom(operands).Draw(t, "operand")
			holds, isCertain := certain[text]
			return formula{text, holds || !isCertain, !holds}
		}
		a, b := draw(t, depth-1), draw(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
		and, or := formula{"", a.mayHold && b.mayHold, a.mayFail || b.mayFail}, formula{"", a.mayHold || b.mayHold, a.mayFail && b.mayFail}
		forms := []formula{
			{"(%s) && (%s)", and.mayHold, and.mayFail}, {"alltrue([%s, %s])", and.mayHold, and.mayFail}, {"(%s) ? (%s) : false", and.mayHold, and.mayFail},
			{"(%s) || (%s)", or.mayHold, or.mayFail}, {"anytrue([%s, %s])", or.mayHold, or.mayFail}, {"((%s) || (%s)) == true", or.mayHold, or.mayFail},
			{"!((%s) && (%s))", and.mayFail, and.mayHold}, {"!((%s) || (%s))", or.mayFail, or.mayHold},
		}
		f := rapid.SampledFrom(forms).Draw(t, "form")
		f.text = fmt.Sprintf(f.text, a.text, b.text)
		return f
	}
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		defer seed.Set("0") //nolint:errcheck // it is a number
		_ = seed.Set("1")
	}
	rapid.Check(t, func(r *rapid.T) {
		f := draw(r, rapid.IntRange(0, 3).Draw(r, "depth"))
		if got, _ := verdict(extend(t, denying(f.text)), job); got == passes && f.mayHold || got == denied && !f.mayHold {
			r.Fatalf("%s: %s", f.text, got)
		}
	})
}
