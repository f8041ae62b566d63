package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func poolCommand() *cli.Command {
	return &cli.Command{
		Name:  "pool",
		Usage: "Inspect the pools of runners",
		Commands: []*cli.Command{{
			Name:        "status",
			Usage:       "Show each pool against its provider's cap, and why it waits",
			ArgsUsage:   "[POOL]",
			Description: "With a pool's name, its runners are listed too.\n\n" + examples("tacit pool status", "tacit pool status org-a"),
			Flags:       clientFlags(jsonFlag()),
			Action:      poolStatus,
		}},
	}
}

func poolStatus(ctx context.Context, cmd *cli.Command) error {
	c, err := clientWithArgs(cmd, 0, 1)
	if err != nil {
		return err
	}
	status, err := c.Pools(ctx)
	if err != nil {
		return err
	}
	name := cmd.Args().First()
	if name != "" {
		if err := narrowToPool(status, name); err != nil {
			return err
		}
	}
	return present(cmd, status, func(v view.View) { v.Pools(status, name != "") })
}

func narrowToPool(status *wire.Pools, name string) error {
	var names []string
	for _, pool := range status.Pools {
		if names = append(names, pool.Name); pool.Name == name {
			status.Pools = []wire.PoolStatus{pool}
			status.Providers = slices.DeleteFunc(status.Providers, func(p wire.ProviderStatus) bool { return p.Name != pool.Provider })
			return nil
		}
	}
	return fmt.Errorf("there is no pool %q%s", name, suggestion(name, names))
}
