package hcl_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

func TestExpressions(t *testing.T) {
	for expr, want := range map[string]string{
		`"${attr.kernel.name}"`:                 `"${attr.kernel.name}"`,
		`"${meta["a.b"]}-${ a[0].b }"`:          `"${meta[\"a.b\"]}-${ a[0].b }"`,
		`[foo.bar, "${(a)}", "${~ a ~}"]`:       `["${foo.bar}","${a}","${a}"]`,
		`[upper(attr.a), a == "x", can(foo)]`:   `["${ATTR.A}",false,true]`,
		`"{${a}} ${b} }"`:                       `"{${a}} ${b} }"`,
		`"$${x} %%{y} $$ $z"`:                   `"${x} %{y} $$ $z"`,
		"<<-E\n  a ${1 + 1}\n    ${b}\n  E":     `"a 2\n  ${b}\n"`,
		`"%{for n in [1, 2]}${n},%{endfor}"`:    `"1,2,"`,
		`[for k, v in {b = 1, a = 2} : k]`:      `["a","b"]`,
		`[{a = 1}, {a = 2}][*].a`:               `[1,2]`,
		`{a = 1}`:                               `[{"a":1}]`,
		`({a = {b = null}})`:                    `{"a":{"b":null}}`,
		`[1.10, 9007199254740993, -0, 7 % 4]`:   `[1.1,9007199254740993,0,3]`,
		`true ? 1 : "a"`:                        `"1"`,
		`try(var.nope, [][0], "fallback")`:      `"fallback"`,
		`max([1, 3, 2]...)`:                     `3`,
		`convert([2, "1", 1], set(number))`:     `[1,2]`,
		`regex_replace("a1b22", "\\d+", "<$0")`: `"a\u003c1b\u003c22"`,
		`yamldecode("a: &x [1]\nb: *x").b`:      `[1]`,
		`[workspace.name, workspace.other]`:     `["default","${workspace.other}"]`,
	} {
		t.Run(expr, func(t *testing.T) {
			file, _ := mustParse(t, withValue(expr), hcl.Options{})
			if got := field(t, file.Job, task+"Config.v"); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestBlocks(t *testing.T) {
	for _, tt := range []struct{ name, src, path, want string }{
		{"id overrides the label", inJob(`id = "x"`), "[ID,Name]", `["x","j"]`},
		{"durations", inGroup("update {\nstagger = \"2s\"\nhealthy_deadline = 5\n}"), group + "Update.[Stagger,HealthyDeadline]", `[2000000000,5]`},
		{"numbers become strings", inTask("template { perms = 0644 }"), task + "Templates.0.Perms", `"644"`},
		{"null is unset", inGroup("count = null"), group + "Count", `null`},
		{"env as an argument", inTask(`env = { "a.b" = 1 }`), task + "Env", `{"a.b":"1"}`},
		{"free-form blocks", inTask("config {\nn = null\na \"l\" { x = 1 }\na {}\n}"), task + "Config", `{"a":[{"l":[{"x":1}]},{}]}`},
		{"ports", inGroup("network {\nport a {}\nport b { static = 80 }\n}"), group + "Networks.0.[ReservedPorts.#.Label,DynamicPorts.#.Label]", `[["b"],["a"]]`},
		{"identities", inTask("identity { name = \"a\" }\nidentity { env = true }"), task + "[Identity.Env,Identities.#.Name]", `[true,["a"]]`},
		{"lone tasks come first", inJob("group g {}\ntask t {}"), "TaskGroups.#.Name", `["t","g"]`},
		{"the nearest vault wins", inJob("vault { role = \"j\" }\ngroup g {\ntask a {}\ntask b {\nvault {}\n}\n}"), group + "Tasks.#.Vault.Role", `["j",""]`},
		{"secrets add up", inGroup("secret g {}\ntask t {\nsecret t {}\n}"), task + "Secrets.#.Name", `["t","g"]`},
		{"constraint shorthand", inJob(`constraint { semver = ">= 1" }`), "Constraints.0", `{"LTarget":"","RTarget":"\u003e= 1","Operand":"semver"}`},
		{"constraint label", inTask(`constraint "mine" { distinct_hosts = true }`), task + "Constraints.0.[Name,Operand,RTarget]", `["mine","distinct_hosts","true"]`},
		{"task scaling", inTask(`scaling "mem" {}`), task + "ScalingPolicies.0.Type", `"vertical_mem"`},
		{"a newer field that is set", inGroup(`max_run_duration = "1s"`), group + "MaxRunDuration", `1000000000`},
		{"a newer field that is unset", inGroup(""), group + "MaxRunDuration", ``},
		{"locals refer forward", "locals { a = local.b }\nlocals { b = 7 }\n" + inJob("priority = local.a"), "Priority", `7`},
		{"dynamic", inJob(`dynamic "group" {
			for_each = { b = 2, a = 1 }
			iterator = each
			labels   = [each.key]
			content { count = each.value }
		}`), "TaskGroups.#.[Name,Count]", `[["a",1],["b",2]]`},
		{"runner", inGroup("runner {\nclasses = [\"-tap\"]\ntarget_labels = { n = 1 }\n}"), group + "Meta.tacit_runner", `"{\"classes\":[\"-tap\"],\"target_labels\":{\"n\":\"1\"}}"`},
		{"parallel", inJob("meta { a = 1 }\nparallel {}"), "Meta", `{"a":"1","tacit_parallel":"{}"}`},
		{"JSON syntax", `{"locals": {"n": 2}, "job": {"j": {"group": {"g": {"count": "${local.n}", "task": {"t": {"config": {"a": {"b": "${x[\"y\"]}"}}}}}}}}}`, group + "[Count,Tasks.0.Config]", `[2,{"a":{"b":"${x[\"y\"]}"}}]`},
		{"JSON syntax after a blank line", "\n" + `{"job": {"j": {"constraint": [{"attribute": "${attr.a}"}]}}}`, "Constraints.0.LTarget", `"${attr.a}"`},
		{"API JSON", `{"ID": "j", "Constraints": [{"Name": "mine"}]}`, "[ID,Constraints.0.Name]", `["j","mine"]`},
		{"API JSON in a wrapper, in any case", `{"job": {"id": "j", "meta": {"a": "b"}}}`, "[ID,Meta.a]", `["j","b"]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			file, diags := mustParse(t, tt.src, hcl.Options{})
			if got := field(t, file.Job, tt.path); got != tt.want || len(diags) > 0 {
				t.Errorf("got %s, want %s; findings: %v", got, tt.want, diags)
			}
		})
	}
}

func TestRunnerBlockEqualsItsMetaForm(t *testing.T) {
	const settings = "\nstrategy = []\nprofile = \"a<b\"\ntarget_labels = { env = { default = \"test\", prod = \"live\" }[workspace.name] }\n"
	opts := hcl.Options{Workspace: "prod"}
	block, _ := mustParse(t, inJob("runner {"+settings+"}\ngroup g {}"), opts)
	meta, _ := mustParse(t, inJob("meta {\ntacit_runner = jsonencode({"+settings+"})\n}\ngroup g {}"), opts)
	if got, want := printed(t, block.Job), printed(t, meta.Job); got != want || !strings.Contains(got, "live") {
		t.Errorf("the block gives\n%s\nand meta gives\n%s", got, want)
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct{ src, want string }{
		{"", "line 1: Missing job block"},
		{inJob("") + inJob(""), "line 4: Duplicate job block"},
		{inJob("regoin = 1"), `line 2: Unsupported argument: The job block takes no argument named "regoin". Did you mean "region"?`},
		{inJob("group {}"), "line 2: Missing label"},
		{inJob("region {}"), `"region" is an argument`},
		{inTask("config = {}"), `"config" is a block`},
		{inTask("env {}\nenv {}"), "line 5: Duplicate env block"},
		{inTask("env = {}\nenv {}"), "line 5: Duplicate env block"},
		{inTask("lifecycle {}"), `The lifecycle block needs "hook"`},
		{inTask("user = null"), `"user" must be a string, not null`},
		{inTask(`kill_timeout = "1d"`), `must be a duration such as`},
		{inTask("leader = 1"), `"leader" must be true or false, not 1`},
		{inTask("resources {\ndevice d {\nconstraint c {}\n}\n}"), "line 6: Extraneous label"},
		{inGroup("count = 1.5"), "must be a whole number, not 1.5"},
		{inGroup("scaling {}"), `needs "max"`},
		{inJob("spread { weight = 200 }"), "between -128 and 127"},
		{inJob(`datacenters = ["a", []]`), "element 1 must be a string, not a list"},
		{inJob("dynamic group {\nfor_each = []\ncontent {}\n}"), `needs "labels"`},
		{inJob("dynamic constraint {\nfor_each = 1\ncontent {}\n}"), `"for_each" must be a list or a map`},
		{inJob("runner {}\nmeta { tacit_runner = \"{}\" }"), "line 2: Duplicate runner settings"},
		{inGroup("parallel {}"), `no block named "parallel"`},
		{withValue(`{ prod = 1 }[workspace.name]`), `line 5: No value for this workspace: The map has no key "default"`},
		{withValue("var.nope"), "line 5: Undefined variable"},
		{withValue("uper(1)"), `Did you mean "upper"?`},
		{withValue("upper()"), "upper takes 1 argument"},
		{withValue("upper([])"), "Argument 1 of upper is unsuitable"},
		{withValue(`indent(-1, "")`), "Error in function call"},
		{withValue(`"${a + 1}"`), "Invalid operand"},
		{withValue(`"a${[]}"`), "cannot include a list"},
		{withValue("1 / 0"), "too large for JSON"},
		{"locals {\na = local.b\nb = try(local.a, 1)\n}\n" + inJob(""), "line 2: Local value refers to itself"},
		{inJob("/* open"), "line 2: Unterminated comment"},
		{"{\n\"job\": {\"j\": {\n\"region\": \"\\n\\n${nope()}\"}}}", "line 3: Call to unknown function"},
		{"{\n\"ID\": \"j\",\n}", "line 3: Invalid JSON"},
		{"{\"Job\": {\n\"Update\": {\n\"Stagger\": \"5s\"}}}", "line 3: Unsuitable value: Update.Stagger must be a whole number of nanoseconds"},
		{`{"Job": null}`, "Missing job"},
		{`[{"ID": "j"}]`, "Missing job"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			file, diags := hcl.Parse([]byte(tt.src), hcl.Options{})
			if file != nil {
				t.Error("the job is accepted")
			}
			wantFinding(t, diags, spec.Error, tt.want)
		})
	}
}

func TestWhatNomadSilentlyDropsIsAWarning(t *testing.T) {
	for _, tt := range []struct{ src, want string }{
		{inJob(`constraint { set_contains_any = "a" }`), `Write operator = "set_contains_any"`},
		{inJob("constraint {\nvalue = \"a\"\nregexp = \"b\"\n}"), "line 4: Condition is overridden"},
		{inJob("affinity { weight = 200 }"), "Nomad reads 200 as -56"},
		{inGroup("volume a {}\nvolume a {}"), "line 4: Block is repeated"},
		{inGroup("vault {}\nvault {}"), "line 4: Block is repeated"},
		{inGroup("vault { rol = 1 }"), `Did you mean "role"? In this block Nomad silently drops it.`},
		{inTask("config {\na = 1\na {}\n}"), "line 6: Block replaces an argument"},
		{inTask("config {\ndynamic a {}\n}"), "Dynamic block is not expanded"},
		{"\n{\"ID\": \"a\"}\n{\"ID\": \"b\"}", "line 3: Text follows the job"},
		{"locals { a = 1 }\nlocals { a = 2 }\n" + inJob(""), "line 2: Local value defined twice"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			_, diags := mustParse(t, tt.src, hcl.Options{})
			wantFinding(t, diags, spec.Warning, tt.want)
		})
	}
}

func TestAllErrorsComeAtOnceInOrder(t *testing.T) {
	src := "locals { a = var.nope }\n" + inJob("b = 1\nregion = local.a\ndynamic constraint {\nfor_each = [1, 2]\ncontent { c = 1 }\n}\n  priority = []\r")
	_, diags := hcl.Parse([]byte(src), hcl.Options{Filename: "web.hcl"})
	var lines []int
	for _, d := range diags {
		lines = append(lines, d.Range.Line)
	}
	if !slices.Equal(lines, []int{1, 3, 7, 9}) {
		t.Fatalf("want one error on each of lines 1, 3, 7 and 9, got %v", diags)
	}
	want := spec.Range{File: "web.hcl", Line: 9, Column: 14, EndLine: 9, EndColumn: 16, Source: "  priority = []"}
	if got := *diags[3].Range; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAStrayBlockInAVariableIsOneError(t *testing.T) {
	_, diags := hcl.Parse([]byte("variable v {\ndefault = 1\nstray { a = 1 }\n}\n"+inJob("")), hcl.Options{})
	if len(diags) != 1 || diags[0].Code != "unknown-block" {
		t.Errorf("got %v", diags)
	}
}

func TestFileSystemNeedsPermission(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("note", []byte("${text}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, call := range []string{`file("note")`, `filebase64("note")`, `fileexists("note")`, `fileset(".", "*")`, `abspath(".")`, `pathexpand("~")`} {
		_, diags := hcl.Parse([]byte(inGroup("vault { role = "+call+" }")), hcl.Options{})
		wantFinding(t, diags, spec.Error, "File access is disabled")
	}
	file, _ := mustParse(t, withValue(`file("note")`), hcl.Options{Files: true})
	if got := field(t, file.Job, task+"Config.v"); got != `"${text}"` {
		t.Errorf("got %s", got)
	}
	_, diags := hcl.Parse([]byte(withValue(`file("note")`)), hcl.Options{Files: true, Limits: hcl.Limits{MaxBytes: 20}})
	wantFinding(t, diags, spec.Error, "Memory limit exceeded")
}

func BenchmarkParse(b *testing.B) {
	typical, _ := mustParse(b, benchJob(b, "typical"), hcl.Options{})
	for _, job := range []struct{ name, src string }{
		{"small", benchJob(b, "small")},
		{"typical", benchJob(b, "typical")},
		{"large", benchJob(b, "large")},
		{"large x10", scaledJob(b, 10)},
		{"typical as API JSON", printed(b, typical.Job)},
	} {
		b.Run(job.name, func(b *testing.B) {
			src := []byte(job.src)
			b.ReportAllocs()
			for b.Loop() {
				if file, diags := hcl.Parse(src, hcl.Options{}); file == nil {
					b.Fatal(diags.Err())
				}
			}
		})
	}
	b.Run("typical, by the upstream parser alone", func(b *testing.B) {
		src := []byte(benchJob(b, "typical"))
		b.ReportAllocs()
		for b.Loop() {
			if _, diags := hclsyntax.ParseConfig(src, "typical", hcl2.InitialPos); diags.HasErrors() {
				b.Fatal(diags)
			}
		}
	})
}
