package cli

import (
	"context"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/agent"
)

// devNode is the id of the node that -dev adds.
const devNode = "dev"

func devFlag() cli.Flag {
	return &cli.BoolFlag{
		Name: "dev", Category: embeddedFlags,
		Usage: "run one agent too, with raw_exec: jobs then run on this machine, as you",
	}
}

// withDevToken adds the token of the -dev agent to those that a back end issues.
func (s *server) withDevToken(issued func(hash string) *api.Caller) func(hash string) *api.Caller {
	if !s.cmd.Bool("dev") {
		return issued
	}
	s.devToken = api.NewSecret()
	devHash := api.HashSecret(s.devToken)
	return func(hash string) *api.Caller {
		if hash == devHash {
			return &api.Caller{Name: devNode, Role: api.RoleNode, Node: devNode}
		}
		return issued(hash)
	}
}

// runDevAgent runs the agent of -dev, if there is to be one, until ctx ends.
func (s *server) runDevAgent(ctx context.Context) error {
	if !s.cmd.Bool("dev") {
		return nil
	}
	if s.listener.UsesTLS() {
		return usageErrorf(s.cmd, `-dev is for a server without TLS; run "tacit agent -driver raw_exec" beside this one`)
	}
	config := agent.Config{Server: client.Config{Address: s.listener.URL(), Token: s.devToken}, ID: devNode, Drivers: []string{"raw_exec"}}
	if dir := s.cmd.String("data-dir"); dir != "" {
		config.DataDir = filepath.Join(dir, "agent")
	}
	return startAgent(ctx, config, s.log)
}
