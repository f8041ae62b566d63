package capability_test

import (
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
)

func checkConfig(t *testing.T, s sample) (diags spec.Diagnostics) {
	t.Helper()
	for g := range s.parse(t).Groups() {
		for task := range g.AllTasks() {
			diags = append(diags, capability.Builtin().CheckConfig(task)...)
		}
	}
	return diags
}

func docker(body string) sample { return config("docker", `image = "i";`+body) }

func TestConfigsThatADriverTakes(t *testing.T) {
	for _, job := range []sample{
		docker(`privileged = "true";shm_size = "64";hostname = 7;args = [1, true, "a"];command = null`),
		docker(`tty = "${NOMAD_META_tty}";shm_size = "${NOMAD_META_size}";port_map { http = "${NOMAD_PORT_http}" }`),
		docker(`labels { a = 1 };labels { b = "2" };sysctl = { "net.core.somaxconn" = 9 };ulimit = []`),
		docker(`logging = { type = "syslog", config = [{ tag = "t" }] };auth { username = "u" }`),
		docker(`mount { target = "/a" };mount {;target = "/b";volume_options {;driver_config {;options { a = "b" };};};}`),
		docker(`mount = [{ target = "/a", tmpfs_options = { size = 9 } }];devices = []`),
		config("podman", `image = "i";entrypoint = "a"`),
		config("podman", `image = "i";entrypoint = ["a"]`),
		config("java", ""),
		config("unheard-of", "anything { at = [1] }"),
		inGroup("service connect", "sidecar_service {};"+nest("sidecar_task config", "force_pull = true")),
	} {
		if diags := checkConfig(t, job); len(diags) > 0 {
			t.Errorf("%v: %v", job, diags)
		}
	}
}

func TestConfigsThatADriverRefuses(t *testing.T) {
	sidecar := func(body string) sample {
		return inGroup("service", `name = "api";`+nest("connect", "sidecar_service {};"+nest("sidecar_task", body)))
	}
	for _, c := range []struct {
		job        sample
		path, want string
	}{
		{docker("privleged = true"), "Tasks[0].Config.privleged", `"privleged", which the driver does not have. Did you mean "privileged"?`},
		{docker("Ports = []"), "Config.Ports", `Did you mean "ports"?`},
		{docker(`auth { user = "u" }`), "Config.auth[0].user", `sets "auth.user"`},
		{docker(`mount = [{ target = "/a" }, { target = "/b", bind_options = { propagation = [] } }]`), "Config.mount[1].bind_options.propagation", "to a list. It must be a string."},
		{config("exec", ""), "Tasks[0].Config", `Task "t" (driver exec) lacks "command"`},
		{config("exec", `command = ""`), "Tasks[0].Config", `lacks "command"`},
		{docker(`args = "a b"`), "Config.args", "to a string. It must be a list of strings."},
		{docker(`args = [["a"]]`), "Config.args", "to a list that holds a list."},
		{docker(`tty = "yes"`), "Config.tty", "It must be true or false."},
		{docker("tty = 1"), "Config.tty", "to a number."},
		{docker(`shm_size = "64m"`), "Config.shm_size", "It must be a whole number."},
		{docker(`shm_size = "${NOMAD_MEMORY_LIMIT}m"`), "Config.shm_size", "It must be a whole number."},
		{docker(`port_map { http = "web" }`), "Config.port_map", "It must be a block of whole numbers"},
		{docker(`labels = ["a"]`), "Config.labels", "It must be a block of strings"},
		{docker(`logging = "syslog"`), "Config.logging", "It must be a block."},
		{docker("auth {};auth {}"), "Config.auth", "to 2 blocks."},
		{config("podman", `image = "i";entrypoint { a = 1 }`), "Config.entrypoint", "a string or a list of strings"},
		{sidecar(nest("config", "retries = 3")), "Services[0].Connect.SidecarTask.Config.retries", `Task "connect-proxy-api" (driver docker)`},
		{docker(`mounts = [for i in range(500) : { typo = i }]`), "Tasks[0].Config", "more than 100"},
		{sidecar(`driver = "exec"`), "SidecarTask.Config", `lacks "command"`},
	} {
		diags := checkConfig(t, c.job)
		if len(diags) != 1 || !strings.HasSuffix(string(diags[0].Path), c.path) || !strings.Contains(diags[0].Detail, c.want) {
			t.Errorf("%v\n\tgot %v, want %q at %s", c.job, diags, c.want, c.path)
		}
	}
}

func TestAFixIsOfferedOnlyWhereTheNewNameIsCertain(t *testing.T) {
	for body, want := range map[string]string{
		"privleged = true":                    "privileged",
		`Ports = ["http"]`:                    "ports",
		`auth { usrname = "u" }`:              "username",
		`mounts = [{ target = "/a" }]`:        "mount",
		`privleged = "very"`:                  "", // the value does not suit it
		"privleged = true;privileged = false": "",
		`ipv5_address = "10.0.0.1"`:           "",
		`mounts = [];mount { target = "/a" }`: "",
	} {
		diags := checkConfig(t, docker(body))
		if len(diags) != 1 || spec.Value(diags[0].Fix).New != want {
			t.Errorf("%s: got %+v, want a fix to %q", body, diags, want)
		}
	}
}

func TestOptionsAreListedWithTypeReleasesAndDeprecation(t *testing.T) {
	byName := make(map[string]capability.Option)
	for _, o := range capability.Builtin().Options("docker") {
		byName[o.Name] = o
	}
	if o := byName["group_add"]; o.Type != "a list of strings" || o.Versions != ">= 1.5.7" {
		t.Errorf("got %+v", o)
	}
	if o := byName["mounts"]; !o.Block || len(o.Options) == 0 || !strings.Contains(o.Deprecated, `"mount"`) || byName["mount"].Deprecated != "" {
		t.Errorf("got %+v", o)
	}
	if got := strings.Join(capability.Builtin().Drivers(), " "); got != "docker exec exec2 java podman qemu raw_exec" {
		t.Errorf("the drivers are %s", got)
	}
}
