package cli

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
)

func jobStopCommand() *cli.Command {
	return &cli.Command{
		Name:      "stop",
		Usage:     "Stop jobs",
		ArgsUsage: "JOB...",
		Description: "JOB is an id or the start of one; for the start of one, it asks first.\n\n" +
			examples("tacit job stop web worker", "tacit job stop -purge -yes we"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "purge", Usage: "also forget the job and its history"},
			&cli.BoolFlag{Name: "yes", Usage: "do not ask"},
			&cli.BoolFlag{Name: "no-shutdown-delay", Usage: "do not wait for any shutdown_delay"},
			evalPriorityFlag(),
			detachFlag(),
			jsonFlag(),
			verboseFlag("print whole ids"),
		),
		Action: stopJobs,
	}
}

// stopJobs stops none until it has found them all, so a slip of the hand does
// not leave the work half done.
func stopJobs(ctx context.Context, cmd *cli.Command) error {
	c, err := clientWithArgs(cmd, 1, math.MaxInt)
	if err != nil {
		return err
	}
	type key struct{ namespace, id string }
	var jobs []key
	answers := bufio.NewReader(os.Stdin)
	for _, prefix := range cmd.Args().Slice() {
		job, err := c.FindJob(ctx, prefix)
		if err != nil {
			return err
		}
		found := key{spec.Value(job.Namespace), spec.Value(job.ID)}
		if found.id != prefix && !cmd.Bool("yes") && !confirm(cmd, answers, fmt.Sprintf("Stop job %q?", found.id)) {
			return fmt.Errorf("job %q was not stopped; give its whole id or -yes", found.id)
		}
		if !slices.Contains(jobs, found) {
			jobs = append(jobs, found)
		}
	}
	for _, job := range jobs {
		if err := stopJob(ctx, cmd, c.In(job.namespace), job.id); err != nil {
			return err
		}
	}
	return nil
}

func stopJob(ctx context.Context, cmd *cli.Command, c *client.Client, id string) error {
	evalID, err := c.Stop(ctx, id, client.StopOptions{
		Purge: cmd.Bool("purge"), NoShutdownDelay: cmd.Bool("no-shutdown-delay"), EvalPriority: cmd.Int("eval-priority"),
	})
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

func confirm(cmd *cli.Command, answers *bufio.Reader, question string) bool {
	stderr(cmd).Linef("%s [y/N]", question)
	answer, _ := answers.ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
