package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclparse"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

// flight is a job of one group and one task. In each part, ";" ends a line. What a
// client on loopback can show is in cmd/tacit/internal/e2e/fates instead.
type flight struct{ job, group, driver, task, config string }

func (f flight) parse(t testing.TB) *spec.Job {
	t.Helper()
	if f.driver == "" {
		f.driver, f.config = "docker", `image = "web:1";`+f.config
	}
	src := fmt.Sprintf(`job "j" {;%s;group "g" {;%s;task "t" {;driver = %q;%s;config {;%s;};};};}`, f.job, f.group, f.driver, f.task, f.config)
	file, diags := hcl.Parse([]byte(strings.ReplaceAll(src, ";", "\n")), hcl.Options{})
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	return file.Job
}

// foreseen lists the findings' codes, with "?" after a warning's, and then the
// constraints that no server adds, by name and target.
func foreseen(r *spec.Report) string {
	var words []string
	for _, d := range r.Diagnostics {
		if d.Severity == spec.Error {
			words = append(words, d.Code)
		} else if !strings.HasPrefix(d.Code, "deprecated-") && d.Rule != "opt-out" {
			words = append(words, d.Code+"?")
		}
	}
	for _, c := range r.ImplicitConstraints {
		if !c.Native && !strings.HasPrefix(c.Name, "nomad-agent") {
			words = append(words, c.Name+c.LTarget)
		}
	}
	return strings.Join(words, " ")
}

func (f flight) judge(t testing.TB, config admission.Config, nodes *feasible.Index) *spec.Report {
	t.Helper()
	return config.Report(admission.NewChain(config).Admit(f.parse(t)), nodes, false)
}

func rendering(data string) string {
	return fmt.Sprintf(`template {;destination = "local/a";data = %q;};`, data)
}

func reading(name string) string { return fmt.Sprintf(`args = ["$${%s}"]`, name) }

func TestPreflightOfWhatNeedsRootConsulOrVault(t *testing.T) {
	const (
		bridge  = `network {;mode = "bridge";port "web" {};};`
		connect = bridge + `service {;name = "shop";port = "web";connect {;sidecar_service {;proxy {;upstreams {;destination_name = "my-db";local_bind_port = 1;};};};};};`
		check   = `check {;type = "tcp";interval = "5s";timeout = "1s";port = "www";};`
		sibling = `task "u" {;driver = "raw_exec";config { command = "/bin/true" };};`
		version = "${attr.nomad.version}"
	)
	for name, c := range map[string]struct {
		flight
		want string
	}{
		"own DNS in a namespace":         {flight{group: bridge, config: `dns_servers = ["192.0.2.1"];hostname = "a"`}, "network-setting network-setting"},
		"own DNS in its own network":     {flight{group: bridge, config: `dns_servers = ["192.0.2.1"];network_mode = "host"`}, ""},
		"ports in a namespace":           {flight{group: bridge, config: `ports = ["www"]`}, "driver-port?"},
		"alloc address in a namespace":   {flight{group: bridge + `service {;name = "a";port = "80";address_mode = "alloc";}`}, ""},
		"alloc variable":                 {flight{group: bridge, config: reading("NOMAD_ALLOC_IP_web")}, "nomad-runtime-variable" + version},
		"Consul check":                   {flight{group: bridge + `service {;name = "a";port = "web";` + check + `}`}, "service-port"},
		"upstream":                       {flight{group: connect, config: `args = ["${NOMAD_UPSTREAM_ADDR_my_db}", "${NOMAD_UPSTREAM_PORT_my-db}"]`}, ""},
		"other upstream":                 {flight{group: connect, config: reading("NOMAD_UPSTREAM_ADDR_cache")}, "unknown-reference"},
		"proxy's port":                   {flight{group: connect, config: reading("NOMAD_PORT_connect_proxy_shop")}, ""},
		"Vault token":                    {flight{task: "vault {}", config: reading("VAULT_TOKEN")}, ""},
		"device's variable":              {flight{task: `resources {;device "gpu" {};}`, config: reading("VISIBLE_DEVICES")}, ""},
		"dispatch meta":                  {flight{job: `type = "batch";parameterized { meta_required = ["a"] }`, config: reading("NOMAD_META_A}${NOMAD_JOB_PARENT_ID")}, ""},
		"a region's meta":                {flight{job: `multiregion {;region "a" {;meta { a = "b" };};}`, config: reading("NOMAD_META_a")}, "needs-enterprise?"},
		"computed name":                  {flight{task: `env = { "$${meta.a}" = "b" }`, config: reading("A")}, ""},
		"secret":                         {flight{task: `secret "s" {;provider = "nomad";path = "nomad/jobs/j";}`, config: `args = ["${secret.s.a}", "${secret.z.a}"]`}, "unknown-reference"},
		"unknown driver":                 {flight{driver: "other", config: `a { b = ["${HOSTS}", "${var_x}"] }`}, "unknown-reference? unknown-reference"},
		"template from Consul":           {flight{task: rendering(`{{ key "a" }}`)}, "nomad-template-consul${attr.consul.version}"},
		"Consul by a service":            {flight{task: rendering(`{{ key "a" }}`) + `service { name = "a" }`}, ""},
		"own variable":                   {flight{task: rendering(`{{ nomadVar "nomad/jobs/j/g" }}{{ nomadVar "nomad/jobs/j/settings" }}`)}, "nomad-template-nomad-var" + version},
		"another job's variable":         {flight{task: rendering(`{{ nomadVar "nomad/jobs/k" }}`)}, "template-variable? nomad-template-nomad-var" + version},
		"a number in an env template":    {flight{task: `env { N = "auto" };template {;destination = "local/a";env = true;data = "M={{ env \"N\" | parseInt }}";}`}, "template-call"},
		"a number that a dispatch gives": {flight{job: `type = "batch";meta { n = "auto" };parameterized { meta_required = ["n"] }`, task: rendering(`{{ env "NOMAD_META_n" | parseInt }}`)}, ""},
		"missing jar":                    {flight{driver: "java", config: `jar_path = "local/a.jar"`}, "missing-file?"},
		"command in an archive":          {flight{driver: "exec", task: `artifact { source = "https://example.com/a.tar.gz" }`, config: `command = "local/bin/a"`}, ""},
		"command in a repository":        {flight{driver: "exec", task: `artifact { source = "git@github.com:a/b" }`, config: `command = "local/a"`}, ""},
		"command as a payload":           {flight{job: `type = "batch";parameterized {}`, driver: "exec", task: `dispatch_payload { file = "a" }`, config: `command = "local/a"`}, ""},
		"batch file":                     {flight{driver: "raw_exec", task: `template {;destination = "local/a.bat";data = "echo";}`, config: `command = "local/a.bat"`}, ""},
		"checksum in a file":             {flight{task: `artifact { source = "https://example.com/a?checksum=file:https://example.com/SUMS" }`}, ""},
		"first of a Consul service":      {flight{task: rendering(`{{ index (service "a") 0 }}`) + `service { name = "a" }`}, "template-call"},
		"field of a Consul service":      {flight{task: rendering(`{{ range service "a" }}{{ .NodeAddress }}{{ .Host }}{{ end }}`) + `service { name = "a" }`}, "template-call?"},
		"command beside a task":          {flight{group: sibling, driver: "exec", config: `command = "local/a"`}, "missing-file?"},
		"sources that are detected":      {flight{task: `artifact { source = "github.com/a/b" };artifact { source = "a.s3.amazonaws.com/b" };artifact { source = "git::ssh://a/b" }`}, ""},
		"qemu port":                      {flight{driver: "qemu", task: `artifact { source = "https://example.com/a.img" };resources {;network {;port "a" {};};}`, config: `image_path = "local/a.img";port_map { b = 1 }`}, "driver-port"},
	} {
		if got := foreseen(c.judge(t, admission.Config{}, nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPreflightObeysTheOperatorAndTheAuthor(t *testing.T) {
	file, _ := hclparse.NewParser().ParseHCL([]byte(`
		rule "template-sprig-removed" { enabled = false }
		rule "no-proxy" {
		  when = task.env.PROXY != null
		  deny = "No."
		}`), "rules.hcl")
	extended, diags := capability.Builtin().Extend(file.Body)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	var (
		stock  = admission.Config{}
		warn   = admission.Config{WarnPreflight: true, Catalogue: extended}
		broken = rendering("{{")
		host   = rendering(`{{ plugin "a" }}{{ file "/a" }}`)
		skip   = func(names string) string { return `meta { tacit_skip = "` + names + `" };` }
	)
	for name, c := range map[string]struct {
		admission.Config
		flight
		want string
	}{
		"warn":                        {warn, flight{task: broken}, "template-syntax?"},
		"warn of a form":              {warn, flight{config: `volumes = ["a"]`}, "option-form?"},
		"warn of a built-in denial":   {warn, flight{driver: "java"}, "java-nothing-to-run?"},
		"warn of a reference's value": {warn, flight{task: `env { A = "yes" }`, config: `force_pull = "${A}"`}, "option-form?"},
		"warn spares options":         {warn, flight{config: "retries = 1"}, "unknown-option"},
		"warn spares own rules":       {warn, flight{task: `env { PROXY = "a" }`}, "no-proxy"},
		"function rule off":           {warn, flight{task: rendering("{{ sprig_now }}")}, ""},
		"function rule skipped":       {stock, flight{task: skip("template-sprig-removed") + rendering("{{ sprig_now }}")}, ""},
		"skipped by the job":          {stock, flight{job: skip("template-syntax"), task: broken}, ""},
		"skipped by the group":        {stock, flight{group: skip("option-form"), config: `volumes = ["a"]`}, ""},
		"skipped constraint":          {stock, flight{task: skip("nomad-node-reference"), config: reading("meta.a")}, ""},
		"another code skipped":        {stock, flight{task: skip("template-env") + broken}, "template-syntax"},
		"skipped by another task":     {stock, flight{group: `task "u" {;driver = "other";` + skip("template-syntax") + `}`, task: broken}, "template-syntax"},
		"on agents":                   {admission.Config{OnAgents: true}, flight{config: `args = ["${a}", "${meta.a}", "$${A:-b}"]`}, ""},
		"not advertised":              {stock, flight{task: host}, "template-denied-function? template-sandbox?"},
		"advertised": {
			admission.Config{Advertised: true}, flight{task: host},
			"nomad-template-denied-function${meta.taskdriver.client.template_functions} nomad-template-sandbox${meta.taskdriver.client.disable_file_sandbox}",
		},
	} {
		if got := foreseen(c.judge(t, c.Config, nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestANewerClientMayHaveWhatIsUnknown(t *testing.T) {
	for _, c := range []struct {
		flight
		excused bool
	}{
		{flight{task: rendering("{{ novel }}")}, true},
		{flight{config: reading("NOMAD_NOVEL")}, true},
		{flight{config: reading("node.novel")}, true},
		{flight{config: reading("TAG")}, false},
		{flight{config: reading("NOMAD_PORT_http")}, false},
		{flight{task: rendering("{{ env }}")}, false},
	} {
		for release, isNewer := range map[string]bool{"2.0.5": false, "2.1.0": true} {
			node := &spec.Node{ID: "n", Status: "ready", Attributes: map[string]string{"nomad.version": release, "driver.docker": "1"}}
			if report := c.judge(t, admission.Config{}, feasible.NewIndex(node)); report.Valid() != (c.excused && isNewer) {
				t.Errorf("%v on %s: %v", c.flight, release, report.Diagnostics)
			}
		}
	}
}

func TestPreflightOffersOnlyCertainFixes(t *testing.T) {
	const port = `network {;port "my-db" {};}`
	for want, f := range map[string]flight{
		"${NOMAD_ALLOC_DIR}":  {config: reading("NOMAD_ALOC_DIR")},
		"${NOMAD_PORT_my_db}": {group: port, config: reading("NOMAD_PORT_my-db")},
		"${node.unique.name}": {config: reading("node.name")},
		"$${N}":               {config: `args = ["N=1 && echo ${N}"]`},
		"$${N:-1}":            {config: reading("N:-1")},
		"%%{http_code}":       {config: `args = ["%%{http_code}"]`},
		"toUpper":             {task: rendering(`{{ toupper "a" }}`)},
		"my-db":               {group: port, config: `ports = ["MY-DB"]`},
		"":                    {config: reading("TAG")},
	} {
		if diags := f.judge(t, admission.Config{}, nil).Diagnostics; len(diags) != 1 || spec.Value(diags[0].Fix).New != want {
			t.Errorf("%v: got %+v, want a fix to %q", f, diags, want)
		}
	}
}

func TestPreflightStaysWithinItsBudget(t *testing.T) {
	for name, text := range map[string]string{
		"nested blocks":      strings.Repeat("{{if 1}}", 100_000),
		"nested expressions": "${" + strings.Repeat("(", 500_000),
		"many faults":        strings.Repeat("${a}", 100_000),
	} {
		job := flight{task: rendering("a")}.parse(t)
		task := job.TaskGroups[0].Tasks[0]
		task.Templates[0].EmbeddedTmpl, task.Config["args"] = &text, []any{text}
		diags := admission.NewChain(admission.Config{}).Admit(job).Diagnostics
		if len(diags) == 0 || len(diags) > 110 || diags[len(diags)-1].Code != "preflight-incomplete" {
			t.Errorf("%s: got %d findings, and none that says it gave up", name, len(diags))
		}
	}
}
