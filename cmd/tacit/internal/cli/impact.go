package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

func impactCommand() *cli.Command {
	return &cli.Command{
		Name:      "impact",
		Usage:     "Show what would break if some nodes went, or ran another version",
		ArgsUsage: "NODE...",
		Description: "A NODE is a name, a pattern of names, or the start of an id. With -version and no NODE, all are meant.\n" +
			"Exits 0 if no job loses its last node and no system allocation stops, else 1; 2 if it cannot tell.\n" + clusterHelp + examples(
			"tacit impact web-1 web-2",
			"tacit impact -version 1.8.4 'gpu-*'",
		),
		Flags: clientFlags(
			&cli.StringFlag{Name: "version", Usage: "the nodes stay, and run Nomad `VERSION`"},
			configFlag(), jsonFlag(),
		),
		Action: runImpact,
	}
}

func runImpact(ctx context.Context, cmd *cli.Command) error {
	change := audit.Change{Nodes: cmd.Args().Slice(), Version: cmd.String("version")}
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
	return conclude(cmd, impact, impact.Harmless(), printImpact)
}

func printImpact(p *console.Printer, impact *audit.Impact) {
	if nodes := strings.Join(impact.Nodes, ", "); impact.Version == "" {
		p.Linef("If these nodes go: %s", nodes)
	} else {
		p.Linef("If these nodes run Nomad %s: %s", impact.Version, nodes)
	}
	rows := make([]console.Row, len(impact.Stranded))
	for i, s := range impact.Stranded {
		why := "no node is left"
		if len(s.Filtered) > 0 {
			why = strings.Join(slices.Sorted(maps.Keys(s.Filtered)), ", ")
		}
		rows[i] = jobRow(s.JobRef, s.Group, s.Feasible, why)
	}
	printJobRows(p, "Jobs that lose their last node", rows, "GROUP", "NODES TODAY", "EXCLUDED AFTERWARDS BY")
	printAffected(p, "System allocations that stop", impact.Stopped)
	printAffected(p, "Other allocations that must move", impact.Displaced)
	if impact.Harmless() {
		p.Blank()
		p.Linef("%s", console.Green("No job loses its last node, and no system allocation stops."))
	}
}
