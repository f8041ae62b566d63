package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
)

func jobStopCommand() *cli.Command {
	return &cli.Command{
		Name:      "stop",
		Usage:     "Stop a job",
		ArgsUsage: "JOB",
		Description: "JOB is an id or the start of one; for the start of one, it asks first.\n\n" +
			examples("tacit job stop web", "tacit job stop -purge -yes we"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "purge", Usage: "also forget the job and its history"},
			&cli.BoolFlag{Name: "yes", Usage: "do not ask"},
			detachFlag(),
			jsonFlag(),
			verboseFlag("print whole ids"),
		),
		Action: stopJob,
	}
}

func stopJob(ctx context.Context, cmd *cli.Command) error {
	c, job, err := findJob(ctx, cmd)
	if err != nil {
		return err
	}
	id := spec.Value(job.ID)
	if id != cmd.Args().First() && !cmd.Bool("yes") && !confirm(cmd, fmt.Sprintf("Stop job %q?", id)) {
		return fmt.Errorf("job %q was not stopped; give its whole id or -yes", id)
	}
	evalID, err := c.Stop(ctx, id, cmd.Bool("purge"))
	if err != nil {
		return err
	}
	m := newMonitor(cmd, c)
	m.out.Linef("Job %q is stopped", id)
	err = m.follow(ctx, evalID)
	return m.finish(struct {
		EvalID string
		progress
	}{evalID, m.progress}, err)
}

func confirm(cmd *cli.Command, question string) bool {
	stderr(cmd).Linef("%s [y/N]", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
