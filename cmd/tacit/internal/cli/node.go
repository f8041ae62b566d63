package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func nodeCommand() *cli.Command {
	return &cli.Command{
		Name:  "node",
		Usage: "Inspect, export, drain and advertise nodes",
		Commands: []*cli.Command{{
			Name:      "status",
			Usage:     "List nodes with their labels, or show one",
			ArgsUsage: "[NODE]",
			Description: "NODE is a name, an id or the start of an id.\n\n" +
				examples("tacit node status", "tacit node status -verbose runner-1"),
			Flags:  clientFlags(jsonFlag(), templateFlag(), verboseFlag("print whole ids, exact times, all meta and a node's attributes")),
			Action: nodeStatus,
		}, {
			Name:        "export",
			Usage:       "Print every node's document, for use with -nodes",
			Description: examples("tacit node export -address http://127.0.0.1:4646 > nodes.json"),
			Flags:       clientFlags(alwaysJSONFlag()),
			Action:      exportNodes,
		}, nodeDrainCommand(), advertiseCommand()},
	}
}

func nodeStatus(ctx context.Context, cmd *cli.Command) error {
	c, err := clientWithArgs(cmd, 0, 1)
	if err != nil {
		return err
	}
	if cmd.NArg() == 0 {
		nodes, err := c.NodeDocuments(ctx)
		if err != nil {
			return err
		}
		return present(cmd, nodes, func(v view.View) { v.Nodes(nodes) })
	}
	node, err := c.FindNode(ctx, cmd.Args().First())
	if err != nil {
		return err
	}
	allocs, err := c.NodeAllocationsWithoutJobs(ctx, node.ID)
	if err != nil {
		return err
	}
	return present(cmd, node, func(v view.View) { v.Node(node, allocs) })
}

func exportNodes(ctx context.Context, cmd *cli.Command) error {
	c, err := clientWithArgs(cmd, 0, 0)
	if err != nil {
		return err
	}
	nodes, err := c.NodeDocuments(ctx)
	if err != nil {
		return err
	}
	return printJSON(cmd, nodes)
}
