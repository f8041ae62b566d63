package cli

import (
	"context"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/console"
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
			return file.print(cmd)
		},
	}
}

func (j *jobspec) print(cmd *cli.Command) error {
	data, err := hcl.JSON(j.Job)
	if err == nil {
		_, err = io.WriteString(cmd.Root().Writer, console.EscapeJSON(string(data)))
	}
	return err
}
