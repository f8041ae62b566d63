package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/explain"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "Say what a finding's code means, and what to do about it",
		ArgsUsage: "[CODE]",
		Description: "CODE stands in brackets after each error and warning. The name of a rule or of an\n" +
			"implicit constraint works too. Without CODE, all codes are listed.\n\n" +
			examples("tacit explain no-room", "tacit explain nomad-raw-exec-work-dir", "tacit explain -config tacit.hcl no-latest"),
		Flags:  []cli.Flag{configFlag(), jsonFlag()},
		Action: explainCode,
	}
}

func explainCode(_ context.Context, cmd *cli.Command) error {
	if err := wantArgs(cmd, 0, 1); err != nil {
		return err
	}
	catalogue, err := loadCatalogue(cmd)
	if err != nil {
		return err
	}
	if !cmd.Args().Present() {
		all, err := explain.All()
		if err != nil {
			return err
		}
		return present(cmd, all, func(v view.View) { v.Codes(all) })
	}
	found, err := explain.Find(cmd.Args().First(), catalogue)
	if _, unknown := errors.AsType[*explain.UnknownError](err); unknown {
		return fmt.Errorf("%w\n\"tacit explain\" lists the codes. An operator's rule is known only with -config", err)
	} else if err != nil {
		return err
	}
	return present(cmd, found, func(v view.View) { v.Explanation(found) })
}
