package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func allocCommand() *cli.Command {
	return &cli.Command{
		Name:  "alloc",
		Usage: "Inspect allocations",
		Commands: []*cli.Command{
			allocStatusCommand(),
			allocLogsCommand(),
		},
	}
}

func allocStatusCommand() *cli.Command {
	return &cli.Command{
		Name:      "status",
		Usage:     "Show an allocation, and why it is on its node",
		ArgsUsage: "ALLOCATION",
		Description: "ALLOCATION is an id or the start of one.\n\n" +
			examples("tacit alloc status 14010a09", "tacit alloc status -verbose 14010a09"),
		Flags: clientFlags(jsonFlag(), templateFlag(), verboseFlag("add your constraints, the implicit ones, and what chose the node")),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			c, prefix, err := clientAndID(cmd)
			if err != nil {
				return err
			}
			alloc, err := c.FindAllocation(ctx, prefix)
			if err != nil {
				return err
			}
			return present(cmd, alloc, func(v view.View) { v.Allocation(alloc) })
		},
	}
}
