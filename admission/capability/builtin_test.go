package capability_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

// sample is a job of one group and one task. In each part, ";" ends a line.
type sample struct{ job, group, driver, task, config string }

func (s sample) parse(t testing.TB) *spec.Job {
	t.Helper()
	src := fmt.Sprintf(`job "j" {;%s;group "g" {;%s;task "t" {;driver = %q;%s;config {;%s;};};};}`,
		s.job, s.group, cmp.Or(s.driver, "other"), s.task, s.config)
	file, diags := hcl.Parse([]byte(strings.ReplaceAll(src, ";", "\n")), hcl.Options{Filename: "job.hcl"})
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	return file.Job.WithDefaults()
}

// nest puts a body inside blocks, as in nest("a b", "x = 1").
func nest(blocks, body string) string {
	for _, block := range slices.Backward(strings.Fields(blocks)) {
		body = block + " {;" + body + ";};"
	}
	return body
}

// patches excludes the first n releases of a minor version.
func patches(minor string, n int) (terms string) {
	for patch := range n {
		terms += fmt.Sprintf(", != %s.%d", minor, patch)
	}
	return terms
}

func inTask(blocks, body string) sample  { return sample{task: nest(blocks, body)} }
func inGroup(blocks, body string) sample { return sample{group: nest(blocks, body)} }
func config(driver, body string) sample  { return sample{driver: driver, config: body} }

func (s sample) on(driver string) sample {
	s.driver = driver
	return s
}

func template(text string) sample { return inTask("template", fmt.Sprintf("data = %q", text)) }

const (
	upstream = "service connect sidecar_service proxy upstreams"
	since    = "${attr.nomad.version} semver >= "
	warning  = "a warning"
	refusal  = "an error"
)

var (
	mount    = inTask("volume_mount", `volume = "v"`)
	hostname = inGroup("network", `hostname = "h"`)
	bridge   = inGroup("network", `mode = "bridge"`)
	numa     = inTask("resources numa", `affinity = "require"`)
	tproxy   = inGroup("service connect sidecar_service proxy transparent_proxy", "")
	schedule = inTask("schedule cron", `start = "0 0 * * * *"`)
	action   = inTask(`action"a"`, `command = "c"`)
	signal   = inTask("template", `change_mode = "signal";change_signal = "sighup"`)
	noLimit  = inTask("resources", "memory_max = -1")
	extraCap = `cap_add = ["chown", "NET_ADMIN"]`
)

// triggers has, for each built-in rule, a job that sets it off and what follows.
var triggers = []struct {
	rule string
	job  sample
	want string
}{
	{"identity-env", inTask("identity", "env = true"), since + "1.5.0"},
	{"identity-file", inTask("identity", "file = true"), since + "1.5.0"},
	{"identity-ttl", inTask("identity", `ttl = "1h"`), since + "1.7.0"},
	{"identity-change", inTask("identity", `change_mode = "restart"`), since + "1.7.0"},
	{"identity-filepath", inTask("identity", `name = "x";filepath = "local/t"`), since + "1.9.0"},
	{"task-action", action, since + "1.7.0"},
	{"task-schedule", schedule, since + "1.8.0"},
	{"task-consul", inTask("consul", ""), since + "1.7.0"},
	{"artifact-insecure", inTask("artifact", "insecure = true"), since + "1.8.0"},
	{"artifact-chown", inTask("artifact", "chown = true"), since + "1.9.2"},
	{"restart-render-templates", inTask("restart", "render_templates = true"), since + "1.6.2"},
	{"restart-render-templates", inGroup("restart", "render_templates = true"), since + "1.6.2"},
	{"logs-disabled", inTask("logs", "disabled = true"), "${attr.taskdriver.client.logs_disabled} semver >= 1.5.5"},
	{"resources-memory-max", inTask("resources", "memory_max = 900"), "${attr.taskdriver.client.memory_max} semver >= 1.1.0"},
	{"resources-numa", numa, since + "1.7.0"},
	{"resources-secrets", inTask("resources", "secrets = 5"), since + "1.8.3"},
	{"template-wait", inTask("template wait", `min = "1s";max = "2s"`), since + "1.2.4"},
	{"template-uid", inTask("template", "uid = 0"), since + "1.3.3"},
	{"template-gid", inTask("template", "gid = 5"), since + "1.3.3"},
	{"template-change-script", inTask("template change_script", `command = "c";fail_on_error = true`), since + "1.3.4"},
	{"template-run-on-first-render", inTask("template change_script", `command = "c";fail_on_error = true;run_on_first_render = true`), since + "2.0.5"},
	{"template-error-on-missing-key", inTask("template", "error_on_missing_key = true"), since + "1.4.3"},
	{"template-unused-signal", inTask("template", `change_signal = "sighup"`), "${attr.os.signals} set_contains SIGHUP"},
	{"template-once", inTask("template", "once = true"), since + "1.10.2"},
	{"template-nomad-var", template(`{{ range nomadVarList }}{{ end }}`), since + "1.4.0"},
	{"template-nomad-var", inTask("template", `data = "[[with nomadVar 1]]";left_delimiter = "[[";right_delimiter = "]]"`), since + "1.4.0"},
	{"template-nomad-service", template(`{{ nomadService "a" }}`), since + "1.3.0"},
	{"template-functions-1-3", template(`{{ md5sum "a" }}`), since + "1.3.0"},
	{"template-functions-1-8", template(`{{ service "a" | byPort }}`), since + "1.8.2"},
	{"template-hmac", template(`{{ hmacSHA256Hex "a" "b" }}`), since + "1.5.11" + patches("1.6", 4)},
	{"template-imported-services", template(`{{ importedServices "a" }}`), since + "1.11.2"},
	{"template-must-env", template(`{{ mustEnv "A" }}`), since + "1.4.2"},
	{"template-peerings", template(`{{ peerings }}`), since + "1.5.16" + patches("1.6", 9) + patches("1.7", 6)},
	{"template-split-to-map", template(`{{ splitToMap "," ":" "a:b" }}`), since + "1.4.13" + patches("1.5", 9)},
	{"template-else-with", template(`{{ with 0 }}{{ else with 1 }}{{ end }}`), since + "1.9.0"},
	{"template-sprig-1-5", template(`{{ sprig_seq 3 }}`), since + "1.4.13" + patches("1.5", 9)},
	{"template-sprig-sha512", template(`{{ sprig_sha512sum "a" }}`), since + "1.10.4"},
	{"template-sprig", template(`{{ "}}" | sprig_upper }}`), since + "1.3.0"},
	{"template-sprig-removed", template(`{{ sprig_env "A" }}`), since + "1.3.0, < 1.10.2"},
	{"template-sprig-removed", template(`{{(sprig_now)}}`), since + "1.3.0, < 1.10.2"},
	{"short-alloc-id", config("", `args = ["${NOMAD_SHORT_ALLOC_ID}"]`), since + "1.3.0"},
	{"short-alloc-id", inGroup("service", `tags = ["${NOMAD_SHORT_ALLOC_ID}"]`), since + "1.3.0"},
	{"task-api", inTask("env", `A = "${NOMAD_SECRETS_DIR}/api.sock"`), since + "1.5.0"},
	{"task-api", template(`{{ env "NOMAD_SECRETS_DIR" }}/api.sock`), since + "1.5.0"},
	{"unix-addr", template(`{{ env "NOMAD_UNIX_ADDR" }}`), since + "1.10.3"},
	{"stop-on-client-after", inGroup("disconnect", `stop_on_client_after = "1m"`), since + "1.8.0"},
	{"max-run-duration", inGroup("", `max_run_duration = "1m"`), "${attr.taskdriver.client.max_run_duration} semver >= 2.0.3"},
	{"network-hostname", hostname, since + "1.1.5"},
	{"network-cni-args", inGroup("network cni", `args = { a = "b" }`), since + "1.8.2"},
	{"network-dns-interpolation", inGroup("network dns", `servers = ["${attr.unique.network.ip-address}"]`), since + "1.3.2"},
	{"csi-per-alloc", inGroup(`volume"v"`, `type = "csi";per_alloc = true`), since + "1.1.0"},
	{"host-volume-per-alloc", inGroup(`volume"v"`, `type = "host";per_alloc = true`), since + "1.5.0"},
	{"csi-modes", inGroup(`volume"v"`, `type = "csi";access_mode = "single-node-writer"`), since + "1.1.0"},
	{"volume-mount-selinux-label", inTask("volume_mount", `volume = "v";selinux_label = "Z"`), since + "1.8.0"},
	{
		"csi-plugin-health-timeout", inTask("csi_plugin", `health_timeout = "1m"`),
		since + "1.1.15, != 1.2.0, != 1.2.1, != 1.2.2, != 1.2.3, != 1.2.4, != 1.2.5, != 1.2.6, != 1.2.7, != 1.2.8, != 1.3.0, != 1.3.1",
	},
	{"csi-plugin-stage-dir", inTask("csi_plugin", `stage_publish_base_dir = "/a"`), since + "1.3.3"},
	{"service-address", inGroup("service", `address = "a"`), since + "1.3.0"},
	{"service-alloc-ipv6", inTask("service", `address_mode = "alloc_ipv6"`), since + "1.10.4"},
	{"service-tagged-addresses", inGroup("service tagged_addresses", `a = "b"`), since + "1.4.0"},
	{"service-weights", inGroup("service weights", "passing = 2"), since + "1.9.2"},
	{"service-kind", inGroup("service", `kind = "api-gateway"`), since + "1.10.3"},
	{"service-on-update", inGroup("service", `on_update = "ignore"`), since + "1.1.0"},
	{"check-on-update", inGroup("service check", `on_update = "ignore"`), since + "1.1.0"},
	{"check-tls-skip-verify", inGroup("service", `provider = "nomad";check { tls_skip_verify = true }`), since + "1.9.6"},
	{"check-body", inTask("service check", `body = "b"`), since + "1.1.0"},
	{"check-tls-server-name", inGroup("service check", `tls_server_name = "n"`), since + "1.6.0"},
	{"check-failures-before-warning", inGroup("service check", "failures_before_warning = 1"), since + "1.7.3"},
	{"check-notes", inGroup("service check", `notes = "n"`), since + "1.8.1"},
	{"consul-namespace", inGroup("consul", `namespace = "n"`), since + "1.1.0"},
	{"consul-cluster", inGroup("consul", `cluster = "c"`), since + "1.7.0"},
	{"sidecar-disable-tcp-check", inGroup("service connect sidecar_service", "disable_default_tcp_check = true"), since + "1.1.0"},
	{"sidecar-meta", inGroup("service connect sidecar_service meta", `a = "b"`), since + "1.5.4"},
	{"transparent-proxy", tproxy, since + "1.8.0"},
	{"upstream-local-bind-address", inGroup(upstream, `local_bind_address = "a"`), since + "1.1.0"},
	{"upstream-mesh-gateway", inGroup(upstream+" mesh_gateway", `mode = "local"`), since + "1.1.1"},
	{"upstream-destination-namespace", inGroup(upstream, `destination_namespace = "a"`), since + "1.2.9, != 1.3.0, != 1.3.1"},
	{"upstream-config", inGroup(upstream+" config", `a = "b"`), since + "1.5.0"},
	{"upstream-destination-peer", inGroup(upstream, `destination_peer = "a"`), since + "1.6.2"},
	{"upstream-destination-type", inGroup(upstream, `destination_type = "a"`), since + "1.6.2"},
	{"upstream-local-bind-socket-path", inGroup(upstream, `local_bind_socket_path = "a"`), since + "1.6.2"},
	{"upstream-local-bind-socket-mode", inGroup(upstream, `local_bind_socket_mode = "a"`), since + "1.6.2"},
	{"upstream-destination-partition", inGroup(upstream, `destination_partition = "a"`), since + "1.7.7"},
	{"terminating-gateway", inGroup("service connect gateway terminating", ""), since + "1.0.4"},
	{"mesh-gateway", inGroup("service connect gateway mesh", ""), since + "1.1.1"},
	{"gateway-dns-discovery", inGroup("service connect gateway proxy", `envoy_dns_discovery_type = "STRICT_DNS"`), since + "1.0.4"},
	{"vault-disable-file", inTask("vault", "disable_file = true"), since + "1.6.0"},
	{"vault-role", inTask("vault", `role = "r"`), since + "1.7.0"},
	{"vault-allow-token-expiration", inTask("vault", "allow_token_expiration = true"), since + "1.7.3"},

	{"connect", tproxy, "${attr.consul.version} semver >= 1.8.0"},
	{"connect-grpc", inGroup("service", `cluster = "c";`+nest("connect sidecar_service", "")), "${attr.consul.c.grpc} > 0"},
	{"gateway-tls", inGroup("service connect gateway ingress tls", `cipher_suites = ["a"]`), "${attr.consul.version} semver >= 1.11.2"},
	{"vault", inTask("vault", ""), "${attr.vault.version} semver >= 0.6.1"},
	{"vault-cluster", inTask("vault", `cluster = "c"`), "${attr.vault.c.version} semver >= 1.11.0"},
	{
		"os-signals", sample{task: `kill_signal = "SIGQUIT";` + signal.task + nest("vault", `change_mode = "signal";change_signal = "SIGINT"`)},
		"${attr.os.signals} set_contains SIGHUP,SIGINT,SIGQUIT",
	},
	{"numa", numa, "${attr.kernel.name} = linux"},
	{"service-discovery", inTask("service", `provider = "nomad"`), "${attr.nomad.service_discovery} = true"},
	{"service-checks", inTask("service", `provider = "nomad";check {}`), since + "1.4.0"},
	{"consul-service", inTask("service", ""), "${attr.consul.version} semver >= 1.8.0"},
	{"consul-cluster-service", inTask("service", `cluster = "c"`), "${attr.consul.c.version} semver >= 1.8.0"},
	{"consul-partition", inTask("consul", `cluster = "c";partition = "p"`), "${attr.consul.c.partition} = p"},
	{"cni-bridge", bridge, "${attr.plugins.cni.version.bridge} semver >= 0.4.0"},
	{"cni-firewall", bridge, "${attr.plugins.cni.version.firewall} semver >= 0.4.0"},
	{"cni-host-local", bridge, "${attr.plugins.cni.version.host-local} semver >= 0.4.0"},
	{"cni-loopback", bridge, "${attr.plugins.cni.version.loopback} semver >= 0.4.0"},
	{"cni-portmap", bridge, "${attr.plugins.cni.version.portmap} semver >= 0.4.0"},
	{"cni-consul", tproxy, "${attr.plugins.cni.version.consul-cni} semver >= 1.4.2"},
	{"transparent-proxy-version", tproxy, since + "1.8.0-dev"},
	{"schedule-version", schedule, since + "1.8.0-dev"},
	{"secret-in-service", sample{task: `secret "s" {};service { tags = ["${secret.s.k}"] }`}, since + "2.0.5"},
	{"secret-in-service", sample{task: `secret "s" {};` + nest("service check", `args = ["${secret.s.k}"]`)}, since + "2.0.5"},
	{"secret-in-service", sample{task: `secret "s" {};` + nest("service check header", `Token = ["${secret.s.k}"]`)}, since + "2.0.5"},
	{"secret-provider", inTask(`secret"s"`, `provider = "vault"`), "${attr.plugins.secrets.vault.version} is_set"},
	{"identity", inTask("identity", `name = "x"`), since + "1.7.0-a"},

	{"raw-exec-work-dir", config("raw_exec", `work_dir = ""`), "${attr.taskdriver.raw_exec.work_dir} semver >= 1.9.2"},
	{"docker-healthchecks", config("docker", "healthchecks {}"), "${attr.taskdriver.docker.healthchecks} semver >= 1.3.4"},
	{"podman-auth-tls-verify", config("podman", "auth { tls_verify = false }"), warning},
	{"docker-privileged", config("docker", `privileged = "true"`), "${attr.driver.docker.privileged.enabled} = true"},
	{"docker-volumes", config("docker", `volumes = ["local:/a", "/etc:/b"]`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-volumes", config("docker", `volumes = ["../../x:/b"]`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-volumes", config("docker", `volumes = ["C:\\x:C:\\y"]`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-volumes", config("docker", `volume_driver = "d"`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-volumes", config("docker", `mount { source = "name" }`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-volumes", config("docker", `mounts = [{ type = "tmpfs" }, { type = "bind", source = "/a" }]`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-runtime", config("docker", `runtime = "runc"`), "${attr.driver.docker.runtimes} set_contains runc"},
	{"docker-windows", config("docker", `isolation = "process"`), "${attr.kernel.name} = windows"},
	{"docker-cpuset", inTask("resources", "cores = 1").on("docker"), "${attr.driver.docker.cpuset_management.disabled} is_not_set"},
	{"docker-unlimited-memory", noLimit.on("docker"), "${attr.taskdriver.docker.unlimited_memory} semver >= 1.11.2"},
	{"exec-unlimited-memory", noLimit.on("exec"), "${attr.taskdriver.exec.unlimited_memory} semver >= 1.11.2"},
	{"raw-exec-unlimited-memory", noLimit.on("raw_exec"), "${attr.taskdriver.raw_exec.unlimited_memory} semver >= 1.7.3"},
	{"docker-pids-limit", config("docker", "pids_limit = 9"), warning},
	{"docker-allow-runtimes", config("docker", `runtime = "runsc"`), warning},
	{"docker-allowed-modes", config("docker", `pid_mode = "host"`), warning},
	{"docker-nvidia-runtime", inTask(`resources device"nvidia/gpu"`, "").on("docker"), warning},
	{"docker-allow-caps", config("docker", extraCap), warning},
	{"exec-allow-caps", config("exec", extraCap), warning},
	{"java-allow-caps", config("java", extraCap), warning},
	{"exec-user", inTask("", `user = "u"`).on("exec"), warning},
	{"raw-exec-user", inTask("", `user = "u"`).on("raw_exec"), warning},
	{"java-volume-mounts", mount.on("java"), "${attr.kernel.name} = linux"},
	{"raw-exec-volume-mounts", mount.on("raw_exec"), "${meta.taskdriver.raw_exec.volume_mounts} = true"},
	{"qemu-volume-mounts", mount.on("qemu"), "${meta.taskdriver.qemu.volume_mounts} = true"},
	{"exec2-volume-mounts", mount.on("exec2"), "${meta.taskdriver.exec2.volume_mounts} = true"},
	{"exec-network-hostname", hostname.on("exec"), "${meta.taskdriver.exec.network_hostname} = true"},
	{"raw-exec-network-hostname", hostname.on("raw_exec"), "${meta.taskdriver.raw_exec.network_hostname} = true"},
	{"java-network-hostname", hostname.on("java"), "${meta.taskdriver.java.network_hostname} = true"},
	{"qemu-network-hostname", hostname.on("qemu"), "${meta.taskdriver.qemu.network_hostname} = true"},
	{"podman-network-hostname", hostname.on("podman"), "${meta.taskdriver.podman.network_hostname} = true"},
	{"exec2-network-hostname", hostname.on("exec2"), "${meta.taskdriver.exec2.network_hostname} = true"},
	{"qemu-emulators", config("qemu", `emulator = "aarch64"`), "${attr.driver.qemu.emulators} set_contains aarch64"},
	{"qemu-emulator-binary", config("qemu", `emulator = "qemu-system-aarch64"`), warning},
	{"qemu-kvm", config("qemu", `accelerator = "kvm"`), "${attr.kernel.name} != windows"},
	{"qemu-group-network", bridge.on("qemu"), "${attr.taskdriver.qemu.group_network} semver >= 1.0.4"},
	{"qemu-image-paths", config("qemu", `image_path = "/srv/a.img"`), warning},
	{"qemu-args-allowlist", config("qemu", `args = ["-nodefaults"]`), warning},
	{"qemu-signals", signal.on("qemu"), warning},
	{"qemu-exec", inTask("service check", `type = "script"`).on("qemu"), warning},
	{"exec2-exec", inGroup("service", `task = "t";check { type = "script" }`).on("exec2"), warning},
	{"exec2-unveil", config("exec2", `unveil = ["r:/a"]`), "${attr.driver.exec2.unveil.tasks} = true"},
	{"podman-entrypoint-list", config("podman", `entrypoint = ["a"]`), warning},
	{"podman-selinux-label", inTask("volume_mount", `volume = "v";selinux_label = "Z"`).on("podman"), warning},
	{"podman-group-network", bridge.on("podman"), warning},
	{"podman-signals", signal.on("podman"), warning},
	{"podman-exec", action.on("podman"), warning},
	{"podman-named-socket", config("podman", `socket = "app-1"`), "${attr.driver.podman.app_1.health} = healthy"},
	{"podman-static-ips-engine", config("podman", `static_ips = ["a"]`), "${attr.driver.podman.version} semver >= 4.0.0"},
	{"podman-cgroups-v1", config("podman", "memory_swappiness = 0"), warning},
	{"podman-unlimited-memory", noLimit.on("podman"), warning},
	{"java-work-dir", config("java", `work_dir = "/a"`), "${attr.taskdriver.java.work_dir} semver >= 2.0.5"},
	{"connect-cni", sample{group: nest("network", `mode = "cni/mesh"`) + nest("service connect sidecar_service", "")}, since + "1.11.0"},
	{"java-user", inTask("", `user = "root"`).on("java"), warning},
	{"qemu-user", inTask("", `user = "root"`).on("qemu"), warning},
	{"exec-user", inTask("", `user = "root"`).on("exec"), warning},

	{"raw-exec-two-cgroups", config("raw_exec", `cgroup_v2_override = "a";cgroup_v1_override { pids = "/a" }`), refusal},
	{"java-nothing-to-run", config("java", `class_path = "local"`), refusal},
	{"qemu-memory", inTask("resources", "memory = 127").on("qemu"), refusal},
	{"docker-cpu-period", docker("cpu_hard_limit = true;cpu_cfs_period = 2000000"), refusal},
	{"docker-memory-hard-limit", docker("memory_hard_limit = 100"), refusal},
	{"docker-tmpfs-source", docker(`mount {;type = "tmpfs";source = "a";}`), refusal},
	{"docker-container-path-as-source", docker(`volumes = ["${NOMAD_TASK_DIR}/a:/a"]`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-container-path-as-source", docker(`mount {;type = "bind";source = "${NOMAD_SECRETS_DIR}";target = "/a";}`), "${attr.driver.docker.volumes.enabled} = true"},
	{"docker-seccomp-profile", docker(`security_opt = ["seccomp=local/a.json"]`), warning},
	{"docker-command-line", docker(`command = "python app.py"`), warning},
	{"docker-host-uts-hostname", docker(`uts_mode = "host";hostname = "h"`), refusal},
	{"docker-pull-timeout", docker(`image_pull_timeout = "5"`), refusal},
	{"docker-pull-timeout", config("docker", `image = "a:5000/b:7";image_pull_timeout = "5"`), warning},
	{"podman-volumes", config("podman", `volumes = ["/a:/a"]`), warning},
}

// outcomes returns what one rule makes of a job.
func outcomes(c *capability.Catalogue, job *spec.Job, rule string) (found []string) {
	constraints, diags := c.Derive(job)
	for _, constraint := range constraints {
		if constraint.Name == spec.ImplicitPrefix+rule {
			found = append(found, constraint.Expression())
		}
	}
	if i := slices.IndexFunc(diags, func(d spec.Diagnostic) bool { return d.Rule == rule }); found == nil && i >= 0 {
		return []string{map[spec.Severity]string{spec.Warning: warning, spec.Error: refusal}[diags[i].Severity]}
	}
	return found
}

func TestEachBuiltinRuleFires(t *testing.T) {
	covered := make(map[string]bool)
	eager := extend(t, `driver "unused" {}`) // extending reads every file, whatever the index says
	for _, c := range triggers {
		covered[spec.ImplicitPrefix+c.rule] = true
		t.Run(c.rule, func(t *testing.T) {
			job := c.job.parse(t)
			if got := outcomes(capability.Builtin(), job, c.rule); !slices.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if got, want := judge(capability.Builtin(), job), judge(eager, job); !slices.Equal(got, want) {
				t.Errorf("loaded on demand: %q\nloaded whole: %q", got, want)
			}
		})
	}
	for _, entry := range capability.Builtin().Entries() {
		option := strings.NewReplacer("task.config.", "nomad-"+entry.Driver+"-").Replace(entry.Trigger)
		if isOption := strings.NewReplacer("_", "-", ".", "-").Replace(option) == entry.Name; !isOption && !covered[entry.Name] {
			t.Errorf("%s has no case", entry.Name)
		}
	}
}

func TestAdvertisingTurnsAWarningIntoAConstraint(t *testing.T) {
	listed := capability.Builtin().Entries()
	for _, c := range triggers {
		warnsOnly := slices.Contains([]string{"qemu-signals", "qemu-exec", "exec2-exec", "podman-cgroups-v1", "docker-pull-timeout", "docker-seccomp-profile", "docker-command-line"}, c.rule)
		if c.want != warning || warnsOnly {
			continue
		}
		if i := slices.IndexFunc(listed, func(e capability.Entry) bool { return e.Name == spec.ImplicitPrefix+c.rule }); listed[i].Effect != "warn" {
			t.Errorf("%s is listed as %q", c.rule, listed[i].Effect)
		}
		catalogue := extend(t, fmt.Sprintf(`rule %q { advertised = true }`, c.rule))
		if got := outcomes(catalogue, c.job.parse(t), c.rule); len(got) != 1 || got[0] == warning {
			t.Errorf("%s: got %q, want one constraint", c.rule, got)
		}
		if got := outcomes(capability.Builtin().Advertised(), c.job.parse(t), c.rule); len(got) != 1 || got[0] == warning {
			t.Errorf("%s, where every node advertises: got %q, want one constraint", c.rule, got)
		}
	}
}

func TestDefaultsAndHarmlessValuesTriggerNothing(t *testing.T) {
	for name, job := range map[string]sample{
		"plain":            {driver: "raw_exec", config: `command = "c";args = ["/var/run/api.sock"]`},
		"default identity": inTask("identity", `name = "default";aud = ["nomadproject.io"];env = false`),
		"empty blocks":     {task: "template {};artifact {};logs {};restart {};resources {};volume_mount {}", group: "network {};disconnect {};consul {}"},
		"false and zero":   inTask("template", "once = false;error_on_missing_key = false"),
		"CSI defaults":     inTask("csi_plugin", `health_timeout = "30s";stage_publish_base_dir = "/local/csi"`),
		"no NUMA affinity": inTask("resources numa", `affinity = "none"`).on("docker"),
		"words, not calls": template(`nomadVar {{ "sprig_env" }} {{/* nomadVar */}} {{ .sprig_env }} {{ $nomadVar }}`),
		"docker inside the allocation": config("docker", `privileged = false;cap_add = ["CAP_CHOWN"];pids_limit = 0;`+
			`volumes = ["local/a:/a", "../alloc/b:/b:ro", "${meta.dir}:/c"];mounts = [{ type = "tmpfs" }, { type = "bind", source = "local" }]`),
		"a CPU period without a limit": docker("cpu_cfs_period = 2000000"),
		"sound pairs of options":       docker(`cpu_hard_limit = true;cpu_cfs_period = 0;memory_hard_limit = 300;image_pull_timeout = "1h30m"`),
		"a main class":                 config("java", `class = "Main"`),
		"what only a client knows":     config("docker", `privileged = "${NOMAD_META_p}"`),
		"another task's script check":  inGroup("", nest("service", `provider = "none";task = "u";check { type = "script" }`)).on("exec2"),
	} {
		if constraints, diags := capability.Builtin().Derive(job.parse(t)); len(constraints)+len(diags) > 0 {
			t.Errorf("%s: got %v and %v", name, constraints, diags)
		}
	}
}

func TestAUsersConstraintOverridesNomadsOwn(t *testing.T) {
	own := nest("constraint", `attribute = "${attr.vault.version}";operator = "is_set"`)
	for _, c := range []struct {
		name string
		job  sample
		kept bool
	}{
		{"on the group", sample{group: own, task: "vault {}"}, false},
		{"on the task", sample{task: own + "vault {}"}, true},
		{"on the job", sample{job: own, task: "vault {}"}, true},
	} {
		if got := outcomes(capability.Builtin(), c.job.parse(t), "vault"); (len(got) > 0) != c.kept {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}
