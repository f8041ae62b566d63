package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/embedded"
	"github.com/tacit/tacit/api/gateway"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
)

// findProject reads the .tacit.hcl of the working folder, if it has one.
func findProject() (*project.Project, error) {
	p, err := project.Find(".")
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	return p, nil
}

// An occasion is when jobs are checked.
type occasion int

const (
	onRequest   occasion = iota
	whileTyping          // too often to ask the outside world
)

// newLinter puts together what the flags say and, where they are silent, the
// project. That may be a stranger's, so whatever of it would run a command or
// contact a host is left out, and the notices say so.
func newLinter(ctx context.Context, cmd *cli.Command, p *project.Project, when occasion) (l *lint.Linter, notices []string, err error) {
	l = &lint.Linter{Project: p}
	if l.Flags, err = readingFlags(cmd); err != nil {
		return nil, nil, err
	}
	notices = p.Idle()
	if cmd.Bool("remote") {
		l.Pipeline = pipeline.New(api.Policy{}, nil)
		server := clientConfig(cmd)
		if !cmd.IsSet("address") {
			server.Address, _ = new(environment("ADDR")).Lookup()
		}
		l.Remote, err = client.New(server)
		return l, notices, err
	}
	policy, omitted, err := projectPolicy(cmd, p, when)
	if err != nil {
		return nil, nil, err
	}
	if len(omitted) > 0 && when == whileTyping {
		notices = append(notices, fmt.Sprintf("These steps of the policy run a command or contact a host, so they are left out while you type: %s. To have them, run tacit job validate with -config.",
			strings.Join(omitted, ", ")))
	} else if len(omitted) > 0 {
		notices = append(notices, fmt.Sprintf("%s by itself runs no command and contacts no host, so these steps of its policy are left out: %s. To allow them, pass -config %s",
			p.Path, strings.Join(omitted, ", "), strings.Join(p.Config, " -config ")))
	}
	switch {
	case cmd.IsSet("nodes") || p.Nodes == "":
		l.Nodes, err = loadIndex(ctx, cmd)
	case p.NodesAreRemote():
		notices = append(notices, fmt.Sprintf("%s by itself contacts no host, so its nodes are left out. To allow that, pass -nodes %s", p.Path, p.Nodes))
	default:
		var nodes []*spec.Node
		if nodes, err = loadNodes(ctx, cmd, p.Nodes); err != nil {
			err = exit(exitUsage, fmt.Errorf("the nodes of %s: %w", p.Path, err))
		}
		l.Nodes = indexFor(cmd, nodes)
	}
	if err != nil {
		return nil, nil, err
	}
	l.Pipeline = pipeline.New(policy, nil)
	l.Target, err = chooseTarget(cmd, l.Nodes)
	return l, notices, err
}

// projectPolicy reads the policy of -config or else, sealed, that of the project.
func projectPolicy(cmd *cli.Command, p *project.Project, when occasion) (policy api.Policy, omitted []string, err error) {
	paths, chosen := p.Config, cmd.IsSet("config")
	if chosen {
		paths = cmd.StringSlice("config")
	}
	loaded, err := loadConfig(cmd, paths)
	if err != nil {
		return policy, nil, err
	}
	if chosen && when == onRequest {
		return loaded.Policy, nil, nil
	}
	policy, omitted = loaded.Sealed()
	return policy, omitted, nil
}

func targetFlag() cli.Flag {
	return &cli.StringFlag{Name: "target", Usage: "judge for `SERVER`: nomad, gateway, controller or embedded (default: embedded if all nodes are agents, else nomad)"}
}

func chooseTarget(cmd *cli.Command, nodes *feasible.Index) (pipeline.Target, error) {
	isAgent := spec.Constraint{LTarget: "${attr." + spec.AttrAgent + "}", Operand: "is_set"}
	switch name := cmd.String("target"); {
	case name == "embedded" || !cmd.IsSet("target") && nodes != nil && nodes.Len() > 0 && nodes.Count(isAgent) == nodes.Len():
		return embedded.Target(), nil
	case name == "gateway":
		return gateway.Target(), nil
	case name == "controller":
		return gateway.ControllerTarget(), nil
	case name == "nomad" || !cmd.IsSet("target"):
		return pipeline.Target{}, nil
	default:
		return pipeline.Target{}, usageErrorf(cmd, "unknown target %q; use nomad, gateway, controller or embedded", name)
	}
}
