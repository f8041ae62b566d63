package cli

import (
	"bytes"
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/hcl"
)

func jobParseCommand() *cli.Command {
	return &cli.Command{
		Name:      "parse",
		Usage:     "Print a jobspec as API JSON",
		ArgsUsage: "FILE",
		Description: "Prints what \"nomad job run -output\" does: the job as written, without defaults or\n" +
			"implicit constraints. FILE may be - for standard input.\n\n" +
			examples("tacit job parse web.nomad.hcl", "tacit job parse -var image=web:2 - < web.nomad.hcl"),
		Flags: jobspecFlags(configFlag(), alwaysJSONFlag()),
		Action: func(_ context.Context, cmd *cli.Command) error {
			file, err := readJobspec(cmd)
			if err != nil {
				return err
			}
			data, err := hcl.JSON(file.Job)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.Root().Writer, "%s\n", bytes.TrimSpace(data))
			return err
		},
	}
}
