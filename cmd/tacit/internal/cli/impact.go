package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func impactCommand() *cli.Command {
	return &cli.Command{
		Name:      "impact",
		Usage:     "Show what would break if some nodes went, or ran another version",
		ArgsUsage: "NODE...",
		Description: "A NODE is a name, a pattern of names, or the start of an id. With -version and no NODE, all are meant.\n" +
			"Exits 0 if all work keeps a place, 1 if some would or might not, and 2 if it cannot read the cluster.\n" + clusterHelp + examples(
			"tacit impact web-1 web-2",
			"tacit impact -ignore-system web-1 && nomad node drain -enable 4f2a",
			"tacit impact -version 1.8.4 'gpu-*'",
		),
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "version", Usage: "the nodes stay, and run Nomad `VERSION`"},
			&cli.BoolFlag{Name: "ignore-system", Usage: "take it as no harm that system jobs stop on these nodes"},
			configFlag(), jsonFlag(), addressFlag(),
			// A node carries the work of every namespace, so a shell's NOMAD_NAMESPACE must not hide any.
			&cli.StringFlag{Name: "namespace", Category: connectionFlags, Usage: "judge only the work of the namespace `NAME`"},
		}, credentialFlags()...),
		Action: runImpact,
	}
}

func runImpact(ctx context.Context, cmd *cli.Command) error {
	change := audit.Change{Nodes: cmd.Args().Slice(), Version: cmd.String("version"), IgnoreSystem: cmd.Bool("ignore-system")}
	if len(change.Nodes) == 0 && change.Version != "" {
		change.Nodes = []string{"*"}
	}
	if err := change.Validate(); err != nil {
		return usageErrorf(cmd, "%v", err)
	}
	cluster, err := readCluster(ctx, cmd)
	if err != nil {
		return exit(exitUsage, err)
	}
	impact, err := cluster.Impact(change)
	if err != nil {
		return exit(exitUsage, err)
	}
	return conclude(cmd, impact, impact.Harmless(), func(v view.View) { v.Impact(impact) })
}
