package harness

import (
	"fmt"
	"os"
	"testing"

	nomad "github.com/hashicorp/nomad/api"
)

// AddClients starts clients of the server's version by name, each with more agent configuration, and waits
// until they can take work.
func (c *Cluster) AddClients(t testing.TB, settings map[string]string) map[string]*Process {
	t.Helper()
	opts, started := c.server.ClusterOptions, map[string]*Process{}
	opts.Settings = settings
	for name := range settings {
		client := newAgentConfig(t, name, c.server.Version, opts)
		client.Join = c.server.RPC
		started[name] = client.start(t)
	}
	api := c.Client(t)
	t.Cleanup(func() { c.stopTasks(t, api) })
	Eventually(t, func() error {
		nodes, _, err := api.Nodes().List(nil)
		missing := len(settings)
		for _, n := range nodes {
			if started[n.Name] != nil && n.Status == nomad.NodeStatusReady {
				missing--
			}
		}
		if missing > 0 {
			return fmt.Errorf("%d clients are not ready: %w", missing, err)
		}
		return nil
	})
	return started
}

// RunnerSettings returns a pool's settings, in HCL, with which the local provider
// starts clients of this cluster as the harness starts its own.
func (c *Cluster) RunnerSettings(t testing.TB) string {
	t.Helper()
	client := newAgentConfig(t, "runner", NomadVersion, c.server.ClusterOptions)
	client.Join = c.server.RPC
	// The last argument is the runner's own file, in its own folder.
	script := "#!/bin/sh\nfor last; do :; done\nexport HOME=${last%/*}\nexport DOCKER_HOST=unix://" + client.dockerSocket() + "\n"
	as := ""
	if os.Geteuid() == 0 {
		script, as = script+"chown nobody \"$HOME\"\n", "setpriv --reuid=nobody --regid=nogroup --clear-groups "
	}
	script += "exec " + as + NomadBinary(t, NomadVersion) + " \"$@\"\n"
	return fmt.Sprintf("{ nomad = %q, config = %q }", client.write(t, "nomad", script), client.file(t))
}

// StopTasks stops every job and waits for its tasks, which would outlive a client.
func (c *Cluster) StopTasks(t testing.TB) { c.stopTasks(t, c.Client(t)) }
