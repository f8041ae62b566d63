package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func capabilityCommand() *cli.Command {
	return &cli.Command{
		Name:  "capability",
		Usage: "Show what Tacit knows of drivers and client features",
		Commands: []*cli.Command{{
			Name:      "list",
			Usage:     "List the catalogue and, with -nodes, how many nodes have each entry",
			ArgsUsage: "[WORD]",
			Description: "WORD keeps the entries that have it in their name, driver or trigger.\n\n" +
				examples("tacit capability list docker", "tacit capability list -nodes nodes.json -config tacit.hcl"),
			Flags: append([]cli.Flag{
				nodesFlag(), configFlag(), jsonFlag(), verboseFlag("add what in a job triggers each entry"),
			}, credentialFlags()...),
			Action: listCapabilities,
		}},
	}
}

func listCapabilities(ctx context.Context, cmd *cli.Command) error {
	if err := wantArgs(cmd, 0, 1); err != nil {
		return err
	}
	catalogue, err := loadCatalogue(cmd)
	if err != nil {
		return err
	}
	nodes, err := loadIndex(ctx, cmd)
	if err != nil {
		return err
	}
	list := []view.Capability{}
	for _, entry := range catalogue.Entries() {
		if !entry.Mentions(cmd.Args().First()) {
			continue
		}
		item := view.Capability{Entry: entry}
		if nodes != nil && entry.Constraint != nil {
			fleet := nodes.View()
			item.Nodes, item.Have = new(fleet.Len()), new(int(entry.OfferedBy(fleet).Count()))
			fleet.Close()
		}
		list = append(list, item)
	}
	return present(cmd, list, func(v view.View) { v.Capabilities(list, nodes != nil) })
}
