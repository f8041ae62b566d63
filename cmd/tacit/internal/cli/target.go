package cli

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded"
	"github.com/tacit/tacit/api/gateway"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/inventory"
)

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

// loadIndex indexes the nodes of -nodes; without it, the index is nil.
func loadIndex(ctx context.Context, cmd *cli.Command) (*feasible.Index, error) {
	if !cmd.IsSet("nodes") {
		return nil, nil
	}
	if cmd.String("nodes") == "" { // an unset shell variable must not switch the check off
		return nil, usageErrorf(cmd, "-nodes is empty; give it a file, a folder or a URL")
	}
	nodes, err := indexOf(ctx, cmd, cmd.String("nodes"))
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	return nodes, nil
}

// indexOf indexes the nodes of a source as the server that places work on them reads them.
func indexOf(ctx context.Context, cmd *cli.Command, source string) (*feasible.Index, error) {
	nodes, err := inventory.Load(ctx, source, clientConfig(cmd))
	if err != nil {
		return nil, err
	}
	hasAgent := slices.ContainsFunc(nodes, func(n *spec.Node) bool { return n.Attributes[spec.AttrAgent] != "" })
	if target := cmd.String("target"); target == "embedded" || target == "" && hasAgent {
		return feasible.NewIndex(nodes...), nil
	}
	return feasible.NewNomadIndex(nodes...), nil
}
