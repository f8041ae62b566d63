package advertise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/api/client"
)

// agentConfig is the part of an agent's configuration that bears on its tasks.
type agentConfig struct {
	NodeName  string
	Version   struct{ Version string }
	Client    map[string]any
	PluginDir string
	Plugins   []struct {
		Name   string
		Config map[string]any
	}
}

func readSelf(ctx context.Context, c *client.Client) (*agentConfig, error) {
	var self struct{ Config agentConfig }
	err := c.Get(ctx, "/v1/agent/self", &self)
	if status := client.Status(err); err != nil && status != http.StatusNotFound && status != http.StatusNotImplemented {
		return nil, failed("reading the client's settings", `agent { policy = "read" }`, err)
	}
	if enabled, _ := self.Config.Client["Enabled"].(bool); !enabled {
		return nil, fmt.Errorf("%s is a server, or a gateway to one, and %w.\n"+
			"Run this on each node, with -address naming the client's own HTTP port", c.Address(), errNoClient)
	}
	return &self.Config, nil
}

// describe adds what only the client's host shows. Files on any other host would mislead.
func (a Advertiser) describe(ctx context.Context, self *agentConfig) capability.Client {
	described := capability.Client{Version: self.Version.Version, Settings: self.Client}
	local := isLocal(ctx, a.Client.Address())
	if local {
		described.Accounts = accounts
	}

	folder, notFound := cmp.Or(a.PluginDir, self.PluginDir), errors.New("the client is on another host, so its plugins cannot be read")
	if local || a.PluginDir != "" {
		var err error
		described.Plugins, err = installed(folder)
		notFound = cmp.Or(err, fmt.Errorf("its executable is not in %s", folder))
	}
	for _, block := range self.Plugins {
		i := slices.IndexFunc(described.Plugins, func(p capability.Plugin) bool { return p.Name == block.Name })
		if i < 0 {
			i, described.Plugins = len(described.Plugins), append(described.Plugins, capability.Plugin{Name: block.Name, NoVersion: notFound})
		}
		described.Plugins[i].Config = block.Config
	}
	// A spare copy of an executable must not speak for the one that is configured.
	slices.SortStableFunc(described.Plugins, func(a, b capability.Plugin) int {
		return cmp.Compare(len(b.Config), len(a.Config))
	})
	return described
}

// isLocal reports whether an address is one of this host's.
func isLocal(ctx context.Context, address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "unix" {
		return err == nil
	}
	ips, _ := net.DefaultResolver.LookupIP(ctx, "ip", u.Hostname()) // what cannot be resolved is not local
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(ips, func(ip net.IP) bool {
		return ip.IsLoopback() || ip.IsUnspecified() || slices.ContainsFunc(own, func(addr net.Addr) bool {
			network, ok := addr.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	})
}
