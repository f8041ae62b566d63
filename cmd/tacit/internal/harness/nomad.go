package harness

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	nomad "github.com/hashicorp/nomad/api"
)

// NomadVersion is the release that Tacit is compared with.
const NomadVersion = "1.11.3"

// NomadBinary returns a Nomad release's binary, which micromamba installs from
// conda-forge if it is missing.
func NomadBinary(t testing.TB, version string) string {
	t.Helper()
	releases := os.Getenv("TACIT_TEST_NOMAD")
	if releases == "" {
		t.Skip("TACIT_TEST_NOMAD is not set")
	}
	prefix := filepath.Join(releases, version)
	binary := filepath.Join(prefix, "bin", "nomad")
	if _, err := os.Stat(binary); err != nil {
		install := exec.Command("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "--always-copy", "nomad="+version)
		if out, err := install.CombinedOutput(); err != nil {
			t.Fatalf("installing Nomad %s: %v\n%s", version, err, out)
		}
	}
	return binary
}

// ClusterOptions shape a cluster. The zero value is a lone server.
type ClusterOptions struct {
	Server  string   // its version; NomadVersion if empty
	Clients []string // a version each; client i (from 1) is named c<i>-<version>
	ACL     bool     // the cluster's Token is then a management token
	TLS     *Certs   // turns on mutual TLS

	// Docker gives each client Nomad's docker driver, against a stand-in daemon
	// whose containers exit 0 after a second. 1.7.7 offers docker only to root, so
	// its clients go without.
	Docker bool

	// Settings are more agent configuration, such as a plugin block or a client
	// block with a template block in it, by the client's name or "server".
	Settings map[string]string
}

// Cluster is a real Nomad server and its clients, on loopback. It ends with the
// test that started it, so share one by way of subtests.
type Cluster struct {
	Endpoint
	Server *Process

	// Clients are the clients' own HTTP APIs, by name.
	Clients map[string]Endpoint

	owner  testing.TB
	server agentConfig
}

// StartCluster starts a cluster and waits until every client can take work.
func StartCluster(t testing.TB, opts ClusterOptions) *Cluster {
	t.Helper()
	NomadBinary(t, NomadVersion)
	c := &Cluster{owner: t, server: newAgentConfig(t, "server", cmp.Or(opts.Server, NomadVersion), opts)}
	c.Endpoint, c.Clients = c.server.endpoint(""), make(map[string]Endpoint)
	c.RestartServer(t)

	api := c.Client(t)
	if opts.ACL {
		Eventually(t, func() error {
			token, _, err := api.ACLTokens().Bootstrap(nil)
			if err == nil {
				c.Token = token.SecretID
				api.SetSecretID(c.Token)
			}
			return err
		})
	}
	for i, version := range opts.Clients {
		client := newAgentConfig(t, fmt.Sprintf("c%d-%s", i+1, version), version, opts)
		client.Join = c.server.RPC
		if opts.Docker {
			serveDocker(t, client.dockerSocket())
		}
		client.start(t)
		c.Clients[client.Name] = client.endpoint(c.Token)
	}
	if len(opts.Clients) > 0 {
		t.Cleanup(func() { c.stopTasks(t, api) })
		Eventually(t, func() error { return clientsReady(api, opts) })
	}
	return c
}

// RestartServer kills the server if it still runs, and starts it again on the
// same ports with the same data.
func (c *Cluster) RestartServer(t testing.TB) {
	t.Helper()
	if c.Server != nil {
		c.Server.Kill()
	}
	c.Server = c.server.start(c.owner)
	api := c.Client(t)
	Eventually(t, func() error {
		if c.Server.Exited() {
			t.Fatalf("Nomad ended:\n%s", c.Server.Log())
		}
		leader, err := api.Status().Leader()
		if err == nil && leader == "" {
			return errors.New("no leader")
		}
		return err
	})
}

func clientsReady(api *nomad.Client, opts ClusterOptions) error {
	nodes, _, err := api.Nodes().List(nil)
	ready := 0
	for _, n := range nodes {
		runs := func(driver string) bool { return n.Drivers[driver] != nil && n.Drivers[driver].Healthy }
		wantsDocker := opts.Docker && !strings.HasPrefix(n.Version, "1.7.")
		if n.Status == nomad.NodeStatusReady && runs("raw_exec") && (runs("docker") || !wantsDocker) {
			ready++
		}
	}
	if want := len(opts.Clients); ready != want {
		return errors.Join(err, fmt.Errorf("%d of %d clients are ready", ready, want))
	}
	return nil
}

// stopTasks stops every job, because a task would outlive its client.
func (c *Cluster) stopTasks(t testing.TB, api *nomad.Client) {
	if c.Server.Exited() {
		c.RestartServer(t)
	}
	everywhere := &nomad.QueryOptions{Namespace: "*"}
	err := await(func() error {
		allocs, _, err := api.Allocations().List(everywhere)
		for _, a := range allocs {
			if a.ClientStatus == nomad.AllocClientStatusPending || a.ClientStatus == nomad.AllocClientStatusRunning {
				err = fmt.Errorf("%s is still %s", a.Name, a.ClientStatus)
				if a.DesiredStatus == nomad.AllocDesiredStatusRun {
					_, _, _ = api.Jobs().Deregister(a.JobID, false, &nomad.WriteOptions{Namespace: a.Namespace})
				}
			}
		}
		return err
	})
	if err != nil {
		t.Errorf("stopping the cluster's tasks: %v", err)
	}
}

//go:embed agent.hcl.tmpl
var agentTemplate string

type agentConfig struct {
	ClusterOptions

	Name, Version, Home     string
	HTTP, RPC, Serf, Consul int
	Join                    int // the server's RPC port; 0 in the server itself
}

func newAgentConfig(t testing.TB, name, version string, opts ClusterOptions) agentConfig {
	return agentConfig{
		ClusterOptions: opts, Name: name, Version: version, Home: SharedTempDir(t),
		HTTP: FreePort(t), RPC: FreePort(t), Serf: FreePort(t), Consul: FreePort(t),
	}
}

func (a agentConfig) endpoint(token string) Endpoint {
	scheme := "http://"
	if a.TLS != nil {
		scheme = "https://"
	}
	return Endpoint{URL: scheme + loopback(a.HTTP), Token: token, TLS: a.TLS}
}

func (a agentConfig) dockerSocket() string { return filepath.Join(a.Home, "docker.sock") }

// write puts a file in the agent's folder, and returns its path.
func (a agentConfig) write(t testing.TB, name, text string) string {
	path := filepath.Join(a.Home, name)
	Must(t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

// file writes the agent's configuration.
func (a agentConfig) file(t testing.TB) string {
	var config strings.Builder
	Must(t, template.Must(template.New("").Parse(agentTemplate)).Execute(&config, a))
	return a.write(t, "agent.hcl", config.String())
}

func (a agentConfig) start(t testing.TB) *Process {
	argv := []string{NomadBinary(t, a.Version), "agent", "-config", a.file(t)}
	if settings := a.Settings[a.Name]; settings != "" {
		argv = append(argv, "-config", a.write(t, "settings.hcl", settings))
	}
	if os.Geteuid() == 0 { // unprivileged, an agent leaves the machine's cgroups and mounts alone
		argv = append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "--pdeathsig=KILL"}, argv...)
	}
	// Some releases dial Docker at start whatever the allowlist says.
	p := Start(t, []string{"HOME=" + a.Home, "DOCKER_HOST=unix://" + a.dockerSocket()}, argv[0], argv[1:]...)
	t.Cleanup(p.Kill) // a graceful exit takes seconds and saves nothing of use
	return p
}

// NewToken returns a token of the cluster, with a policy of the same name and these rules.
func (c *Cluster) NewToken(t testing.TB, name, rules string) *nomad.ACLToken {
	t.Helper()
	admin := c.Client(t)
	_, err := admin.ACLPolicies().Upsert(&nomad.ACLPolicy{Name: name, Rules: rules}, nil)
	Must(t, err)
	token, _, err := admin.ACLTokens().Create(&nomad.ACLToken{Name: name, Type: "client", Policies: []string{name}}, nil)
	Must(t, err)
	return token
}
