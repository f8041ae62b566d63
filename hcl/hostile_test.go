//go:build e2e

package hcl_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tacit/tacit/hcl"
)

type hostile struct {
	name string
	src  string
	opts hcl.Options
}

// chain defines local.l0 as first, and each of n more from the one before, at @.
func chain(first, next string, n int) string {
	var src strings.Builder
	fmt.Fprintf(&src, "locals {\nl0 = %s\n", first)
	for i := range n {
		fmt.Fprintf(&src, "l%d = %s\n", i+1, strings.ReplaceAll(next, "@", fmt.Sprintf("local.l%d", i)))
	}
	return src.String() + "}\n"
}

// often evaluates expr a million times, with local.x set to x.
func often(x, expr string) string {
	return "locals {\nx = " + x + "\n}\n" + withValue(millionTimes+"can("+expr+")]]")
}

const millionTimes = "[for i in range(1000) : [for j in range(1000) : "

func letters(n int) string { return fmt.Sprintf(`replace(format("%%%ds", ""), " ", "a")`, n) }

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func hostileSyntax() []hostile {
	variable := "variable \"a\" {\ntype = list(number)\n}\n" + inJob("")
	varFile := func(text string) hcl.Options {
		return hcl.Options{VarFiles: []hcl.Source{{Name: "vars", Data: []byte(text)}}}
	}
	r := strings.Repeat
	return []hostile{
		{name: "brackets", src: withValue(nested("[", "", "]", 100_000))},
		{name: "unclosed parentheses", src: withValue(r("(", 1_000_000))},
		{name: "objects", src: withValue(nested("{a=", "1", "}", 100_000))},
		{name: "blocks", src: inTask(nested("config {\n", "", "}\n", 100_000))},
		{name: "blocks that recovery leaves open", src: r("a {\nb }\n", 100_000)},
		{name: "blocks that an operator leaves open", src: r("a {\nb =\n}\n", 100_000)},
		{name: "labels", src: inTask("config {\na " + r("l ", 100_000) + "{}\n}")},
		{name: "negations", src: withValue(r("!", 1_000_000) + "true")},
		{name: "negations on many lines", src: withValue("{for a in [] : a => " + r("!\n", 1_000_000) + "true}")},
		{name: "minus signs", src: withValue(r("- ", 1_000_000) + "1")},
		{name: "ternaries", src: withValue(r("true ? 1 : ", 100_000) + "1")},
		{name: "ternaries on many lines", src: withValue("{for a in [] : a => " + r("true\n? 1 :\n", 100_000) + "1}")},
		{name: "sums", src: withValue(r("1+", 50_000) + "1")},
		{name: "indexes", src: withValue("[]" + r("[a]", 50_000))},
		{name: "splats", src: withValue("[]" + r("[*]", 100_000))},
		{name: "attribute splats", src: withValue("[]" + r(".*.a[a]", 50_000))},
		{name: "interpolations", src: withValue(nested(`"${`, "1", `}"`, 100_000))},
		{name: "heredocs", src: withValue(r("<<E\n${", 100_000))},
		{name: "directives", src: withValue(`"` + nested("%{if true}", "", "%{endif}", 50_000) + `"`)},
		{name: "brackets after a decoy comment", src: withValue("/* \" */ " + r("[", 100_000))},
		{name: "long list", src: withValue("[" + r("1,", 2_000_000) + "]")},
		{name: "blank lines", src: r("\n", 4_000_000)},
		{name: "dollar signs", src: withValue(`"` + r("$", 1_000_000) + `"`)},
		{name: "heredoc lines", src: withValue("<<E\n" + r("line\n", 300_000) + "E")},
		{name: "long number", src: withValue(r("9", 2_000_000))},
		{name: "stray characters", src: r("a\n", 150_000) + r("@ ", 1_000_000)},
		{name: "unknown arguments", src: inJob(numbered("a%d = 1\n", 50_000))},
		{name: "empty blocks", src: inJob(r("group a {}\n", 100_000))},
		{name: "source size", src: "#" + r("a", 17<<20)},
		{name: "variable file", src: variable, opts: varFile("a = " + r("[", 100_000))},
		{name: "variable file in JSON", src: variable, opts: varFile(`{"a":` + r("[", 100_000))},
		{name: "variable file with a vast number", src: variable, opts: varFile(`a = ["1e99999999"]`)},
		{name: "variable file with loops", src: variable, opts: varFile("a = " + nested("[for a in [1,2,3,4] : ", "1", "]", 30))},
		{name: "variable flag", src: variable, opts: hcl.Options{Vars: []string{"a=" + r("!", 1_000_000)}}},
		{name: "JSON syntax", src: `{"job":{"j":{"meta":` + nested("[", "", "]", 100_000) + "}}}"},
		{name: "JSON syntax template", src: `{"job":{"j":{"region":"${` + r(`\u005b`, 100_000) + `}"}}}`},
		{name: "JSON syntax list", src: `{"job":{"j":{"datacenters":[` + r("1,", 1_000_000) + "1]}}}"},
		{name: "API JSON", src: `{"Job":{"ID":"j","Meta":` + nested("[", "", "]", 1_000_000) + "}}"},
		{name: "API JSON objects", src: `{"ID":"j","TaskGroups":[` + r("{},", 1_000_000) + "{}]}"},
		{name: "API JSON nulls", src: `{"ID":"j","TaskGroups":[` + r("null,", 1_000_000) + "null]}"},
	}
}

func hostileValues() []hostile {
	r := strings.Repeat
	decoded := func(function, text string) string { return withValue(fmt.Sprintf("%s(%q)", function, text)) }
	laughs := "a: &a [x]\n" + r("b: &b [*a, *a]\na: &a [*b, *b]\n", 30)
	const thousands = "flatten([for a in range(30) : [for b in range(1000) : \"${a}-${b}\"]])"
	return []hostile{
		{name: "doubling string", src: chain(`"ab"`, `"${@}${@}"`, 64) + inJob("")},
		{name: "doubling list", src: chain("[1]", "[@, @]", 64) + inJob("")},
		{name: "doubling concat", src: chain("[1]", "concat(@, @)", 64) + inJob("")},
		{name: "doubling type", src: chain("[1]", "false ? [@, @] : null", 64) + inJob("")},
		{name: "doubling escapes", src: chain(`"\""`, "jsonencode(@)", 64) + inJob("")},
		{name: "squaring number", src: chain("1e9", "@ * @", 64) + inJob("")},
		{name: "deepening value", src: chain("1", "[@]", 5000) + inJob("")},
		{name: "nested for", src: withValue(nested("[for a in range(1000) : ", "1", "]", 5))},
		{name: "nested for that keeps nothing", src: often("range(1000)", "[for a in local.x : a if false]")},
		{name: "nested directives", src: withValue(`"` + nested("%{for a in [1,2,3,4]}", "", "%{endfor}", 30) + `"`)},
		{name: "nested dynamic", src: inJob(`dynamic "group" {
			for_each = range(1000)
			labels   = ["g"]
			content {
			dynamic "task" {
			for_each = range(1000)
			labels   = ["t"]
			content {}
			}
			}
			}`)},
		{name: "handing down", src: inJob(r("secret s {}\n", 5000) + r("task t {}\n", 5000))},
		{name: "swallowed by try", src: withValue(`try(format("%999999999s", ""), "")`)},
		{name: "in the branch not taken", src: withValue(`true ? "" : format("%999999999s", "")`)},
		{name: "swallowed errors", src: often("1", "nosuchfunction()")},
		{name: "swallowed panics", src: often("1", `indent(-1, "a")`)},
		{name: "vast operand", src: withValue(`"x${"1e99999999"+0}"`)},
		{name: "vast literal", src: withValue(`"x${1e99999999}"`)},
		{name: "tiny literal", src: withValue(`"x${1e-9999999}"`)},
		{name: "vast count", src: inGroup(`count = "1e99999999"`)},
		{name: "vast key", src: withValue(`{a = 1}[1e99999999]`)},
		{name: "vast index", src: withValue(`[1]["1e99999999"]`)},
		{name: "vast argument", src: withValue(`floor("1p999999999")`)},
		{name: "vast set member", src: withValue(`convert(["1e99999999"], set(number))`)},
		{name: "vast verb argument", src: withValue(`format("%d", "1e99999999")`)},
		{name: "long numeral", src: withValue(`replace(` + letters(3_000_000) + `, "a", "9") + 1`)},
		{name: "fractions", src: often("1/3", `local.x == local.x`)},
		{name: "parseint", src: withValue("parseint(" + letters(3_000_000) + ", 36)")},
		{name: "setproduct", src: withValue("setproduct(range(1000), range(1000), range(1000))")},
		{name: "setproduct of many", src: withValue("setproduct([for a in range(64) : [1, 2]]...)")},
		{name: "setproduct of sets", src: often("convert(range(60), set(number))", "setproduct(local.x, local.x)")},
		{name: "colliding set members", src: withValue("convert(flatten([for a in range(5) : [for b in range(1000) : 1e15 + a + b/1000]]), set(number))")},
		{name: "few colliding set members", src: withValue("convert([for a in range(1000) : 1e15 + a/1001], set(number))")},
		{name: "colliding products", src: often("convert([for a in range(30) : 1e15 + a/31], set(number))", "setproduct(local.x, local.x)")},
		{name: "comparing sets", src: often("convert([for a in range(200) : 1e15 + a], set(number))", "local.x == local.x")},
		{name: "sorting sets of objects", src: often("convert([for a in range(100) : {b = [a]}], set(any))", "length(local.x)")},
		{name: "nested sets", src: often("1", "convert("+nested("[[],", "[]", "]", 12)+", "+nested("set(", "string", ")", 13)+")")},
		{name: "passing deep lists", src: often(nested("[", "range(100)", "]", 200), "length(local.x)")},
		{name: "encoding deep lists", src: often(nested("[", "1", "]", 200), `format("%v", local.x)`)},
		{name: "chunklist", src: often("range(1000)", "chunklist(local.x, 1)")},
		{name: "sort", src: often("range(1000)", "sort(local.x)")},
		{name: "zipmap", src: often(`formatlist("%d", range(1000))`, "zipmap(local.x, local.x)")},
		{name: "arithmetic", src: often("1e300", "local.x % 7")},
		{name: "uuids", src: often("1", "uuidv4()")},
		{name: "long names", src: often("{}", "local.x."+r("a", 1_000_000))},
		{name: "long references", src: often("1", r("a", 1_000_000))},
		{name: "long function names", src: often("1", r("a", 1_000_000)+"()")},
		{name: "long iterator names", src: often("range(1000)", "[for "+r("a", 1_000_000)+" in local.x : 1]")},
		{name: "missing attributes", src: often("{for a in range(1000) : \"k${a}\" => a}", "[for a in range(100) : local.x.k]")},
		{name: "describing types", src: often("{for a in range(1000) : a => a}", "[for a in range(100) : local.x[null]]")},
		{name: "splatting to nothing", src: often("[]", "local.x[*]"+r(".a", 10_000))},
		{name: "long validation", src: "variable a {\ndefault = 1\nvalidation {\nerror_message = \"A.\"\ncondition = [for b in [] : var.a" + r("+a", 150_000) + "]\n}\n}\n" + often("1", "1")},
		{name: "setunion", src: often("convert(range(500), set(string))", "setunion(local.x, local.x)")},
		{name: "indent", src: withValue(`indent(999999999, "a\nb")`)},
		{name: "format width", src: withValue(`format("%999999999s", "")`)},
		{name: "format precision", src: withValue(`format("%.999999999f", 1)`)},
		{name: "format repeats", src: withValue(`format(replace(` + letters(10_000) + `, "a", "%[1]s"), ` + letters(1_000_000) + `)`)},
		{name: "formatlist", src: withValue(`formatlist("%9999999s", range(1000))`)},
		{name: "formatdate", src: often(`replace(`+letters(50_000)+`, "a", "M ")`, `formatdate(local.x, "2020-01-01T00:00:00Z")`)},
		{name: "join", src: withValue("join(" + letters(1_000_000) + ", range(1000))")},
		{name: "replace", src: withValue("replace(" + letters(100_000) + `, "", ` + letters(100_000) + ")")},
		{name: "split", src: withValue(`split("", ` + letters(5_000_000) + ")")},
		{name: "trim", src: withValue(`trim(replace(` + letters(500_000) + `, "a", "é"), "${` + letters(500_000) + `}é")`)},
		{name: "chomp", src: often(`"${replace(`+letters(100_000)+`, "a", "\n")}a"`, "chomp(local.x)")},
		{name: "normalising", src: often(`replace(`+letters(100_000)+`, "a", "\u0301\u0316")`, "upper(local.x)")},
		{name: "strrev", src: often(letters(100_000), "strrev(local.x)")},
		{name: "hashing", src: often(letters(100_000), "sha512(local.x)")},
		{name: "regex output", src: withValue("regex_replace(" + letters(100_000) + `, "", ` + letters(100_000) + ")")},
		{name: "regex rescans", src: withValue("regex_replace(" + letters(100_000) + `, "a*b|a", "")`)},
		{name: "regex states", src: withValue("regex_replace(" + letters(1_000_000) + `, "(a?){1000}b", "")`)},
		{name: "regex classes", src: often(`"(?i)`+r(`[b-\\x{1e942}]`, 50)+`"`, `regex_replace("a", local.x, "")`)},
		{name: "bcrypt", src: withValue(`bcrypt("a", 31)`)},
		{name: "bcrypt in a loop", src: often("1", `bcrypt("a")`)},
		{name: "rsadecrypt", src: withValue(`rsadecrypt("", ` + letters(100_000) + ")")},
		{name: "distinct", src: withValue("distinct(" + thousands + ")")},
		{name: "distinct in a loop", src: often("range(300)", "distinct(local.x)")},
		{name: "contains", src: often("range(1000)", "contains(local.x, -1)")},
		{name: "range", src: often("1", "range(0, 1, 0.001)")},
		{name: "unifying a long list", src: withValue("true ? " + thousands + " : [1]")},
		{name: "unifying in a loop", src: often(`[for a in range(1000) : a]`, "true ? local.x : []")},
		{name: "unifying deep lists", src: often(nested("[", "1", "]", 40), "true ? local.x : convert("+nested("[", `"a"`, "]", 40)+", "+nested("list(", "string", ")", 40)+")")},
		{name: "unifying ragged lists", src: often(nested("[[],", "[1]", "]", 24), "true ? local.x : [local.x[1]]")},
		{name: "comparing deep lists", src: often(nested("[", "range(100)", "]", 100), "local.x == local.x")},
		{name: "splatting", src: often("[for a in range(1000) : {b = a}]", "local.x[*].b")},
		{name: "merging", src: often("{for a in range(1000) : a => a}", "merge(local.x, local.x)")},
		{name: "cidrsubnets", src: often("[for a in range(1000) : 20]", `cidrsubnets("fd00::/8", local.x...)`)},
		{name: "csvdecode", src: withValue(`csvdecode("${` + letters(1_000_000) + `}${replace(` + letters(100_000) + `, "a", "\n1")}")`)},
		{name: "jsondecode depth", src: decoded("jsondecode", nested("[", "", "]", 100_000))},
		{name: "jsondecode rereading", src: often(fmt.Sprintf("%q", nested("[", r("1,", 500)+"1", "]", 200)), "jsondecode(local.x)")},
		{name: "jsondecode number", src: decoded("jsondecode", "1e99999999")},
		{name: "jsonencode", src: often("[for a in range(1000) : {b = a}]", "jsonencode(local.x)")},
		{name: "yamldecode depth", src: decoded("yamldecode", r("[", 100_000))},
		{name: "yamldecode hidden depth", src: decoded("yamldecode", r(`["]",`, 30_000))},
		{name: "yamldecode block depth", src: decoded("yamldecode", r("- ", 100_000))},
		{name: "yamldecode aliases", src: decoded("yamldecode", laughs)},
		{name: "yamldecode merges", src: decoded("yamldecode", "a: &a\n"+numbered(" k%d: 1\n", 10_000)+numbered("b%d:\n <<: *a\n", 10_000))},
		{name: "yamldecode key", src: decoded("yamldecode", "1e99999999: a")},
		{name: "yamldecode in a loop", src: often(fmt.Sprintf("%q", numbered("k%d: 1\n", 1000)), "yamldecode(local.x)")},
		{name: "yamlencode", src: often("[for a in range(1000) : {b = a}]", "yamlencode(local.x)")},
	}
}

func TestHostileInputIsRefusedByALimit(t *testing.T) {
	for _, tt := range append(hostileSyntax(), hostileValues()...) {
		t.Run(tt.name, func(t *testing.T) {
			mostAllocated := uint64(384 << 20)          // in all, and most of it is garbage at once
			if strings.Contains(tt.src, millionTimes) { // it spends any budget, so a tenth will do
				tt.opts.Limits = hcl.Limits{MaxSteps: 200_000, MaxBytes: 4 << 20}
				mostAllocated /= 4
			}
			src := []byte(tt.src)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			file, diags := hcl.Parse(src, tt.opts)
			runtime.ReadMemStats(&after)
			if file != nil || len(diags) != 1 || diags[0].Rule != "limit" || !strings.Contains(diags[0].Detail, "raise max_") {
				t.Errorf("want one finding that names a limit, got %.300v", fmt.Sprint(diags))
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > mostAllocated {
				t.Errorf("allocated %d MB", allocated>>20)
			}
		})
	}
}

func TestLargeHonestJobsPass(t *testing.T) {
	const services = `{for a in range(300) : "s${a}" => {image = "i", port = a, tags = ["a", "b"]}}`
	for name, src := range map[string]string{
		"twenty times the large job": scaledJob(t, 20),
		"a long template":            withValue("<<-E\n" + strings.Repeat("    \"key\": \"a value of an ordinary length\",\n", 25_000) + "E"),
		"a long string":              withValue(`"` + strings.Repeat("a", 4<<20) + `"`),
		"brackets in text":           withValue(`"` + strings.Repeat("[(", 5000) + `" # ` + strings.Repeat("{", 5000)),
		"many negative numbers":      inTask("config {\n" + numbered("a%d = -1\n", 2000) + "v = [" + strings.Repeat("-1,", 2000) + "]\nw = {\n" + numbered("a%d = !true\n", 2000) + "}\n}"),
		"many products":              withValue("[" + strings.Repeat("2 * 3, [{a = 1}][*].a,", 1000) + "]"),
		"many directives":            withValue(`"` + strings.Repeat("%{ if true }a%{ else }b%{ endif }", 1000) + `"`),
		"a hundred branches":         withValue(strings.Repeat("false ? 1 : ", 100) + "2"),
		"a thousand locals":          chain("1", "@ + 1", 1000) + inJob(""),
		"lookups in a large map":     "locals {\nm = " + services + "\n}\n" + withValue("[for k in keys(local.m) : local.m[k].port]"),
		"a large conditional":        "locals {\nm = " + services + "\n}\n" + withValue("true ? local.m : {}"),
		"a product of lists":         withValue("setproduct(range(100), range(100))"),
		"a long join":                withValue(`join(",", flatten([for a in range(10) : [for b in range(1000) : "${a}-${b}"]]))`),
		"a few passwords":            withValue(`[for a in range(3) : bcrypt("a")]`),
		"a commit that looks vast":   withValue(`upper("1e99999999")`),
		"stripping comments":         withValue(fmt.Sprintf(`regex_replace(%q, "(?m)^\\s*#.*$", "")`, strings.Repeat("# comment\nkey = value\n", 2000))),
		"a long YAML document":       withValue(fmt.Sprintf("yamldecode(%q)", numbered("k%d:\n  a: [\"x\", \"y\"]\n", 1000))),
	} {
		t.Run(name, func(t *testing.T) { mustParse(t, src, hcl.Options{}) })
	}
}

func TestCostIsLinearInGroups(t *testing.T) {
	allocations := func(times int) float64 {
		src := scaledJob(t, times)
		return testing.AllocsPerRun(1, func() { mustParse(t, src, hcl.Options{}) })
	}
	if ratio := allocations(10) / allocations(1); ratio > 10.5 {
		t.Errorf("ten times the groups take %.1f times the allocations", ratio)
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, tt := range append(hostileSyntax(), hostileValues()...) {
		b.Run(tt.name, func(b *testing.B) {
			src := []byte(tt.src)
			b.ReportAllocs()
			for b.Loop() {
				hcl.Parse(src, tt.opts)
			}
		})
	}
}
