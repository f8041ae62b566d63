package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func evalCommand() *cli.Command {
	return &cli.Command{
		Name:  "eval",
		Usage: "Inspect evaluations",
		Commands: []*cli.Command{{
			Name:      "status",
			Usage:     "Show what an evaluation placed, and why the rest waits",
			ArgsUsage: "EVALUATION",
			Description: "EVALUATION is an id or the start of one.\n\n" +
				examples("tacit eval status b3cdd00d", "tacit eval status -verbose b3cdd00d"),
			Flags: clientFlags(
				&cli.BoolFlag{Name: "monitor", Usage: "follow it as \"job run\" does; exits 2 if some work has to wait"},
				jsonFlag(),
				templateFlag(),
				verboseFlag("add your constraints and the implicit ones, as they were applied"),
			),
			Action: evalStatus,
		}},
	}
}

func evalStatus(ctx context.Context, cmd *cli.Command) error {
	c, prefix, err := clientAndID(cmd)
	if err != nil {
		return err
	}
	eval, err := c.FindEvaluation(ctx, prefix)
	if err != nil {
		return err
	}
	c = c.In(eval.Namespace)
	if cmd.Bool("monitor") {
		m := newMonitor(cmd, c)
		err := m.follow(ctx, eval.ID)
		return m.finish(m.progress, err)
	}
	placed, err := c.EvaluationAllocations(ctx, eval.ID)
	if err != nil {
		return err
	}
	firsts := map[string]*spec.Allocation{} // of each group
	for _, stub := range placed {
		if cmd.Bool("verbose") && firsts[stub.TaskGroup] == nil {
			if firsts[stub.TaskGroup], err = c.Allocation(ctx, stub.ID); err != nil {
				return err
			}
		}
	}
	return present(cmd, eval, func(v view.View) { v.Evaluation(eval, placed, firsts) })
}
