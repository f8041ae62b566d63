package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/follow"
)

func allocLogsCommand() *cli.Command {
	return &cli.Command{
		Name:      "logs",
		Usage:     "Print a task's output",
		ArgsUsage: "ALLOCATION [TASK]",
		Description: "A terminal is shown control characters escaped; a pipe or a file gets the bytes as they are.\n\n" +
			examples("tacit alloc logs 14010a09", "tacit alloc logs -stderr -f 14010a09 test", "tacit alloc logs -job -tail -n 20 build"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "stdout", Usage: "print standard output, which is the default"},
			&cli.BoolFlag{Name: "stderr", Usage: "print standard error"},
			&cli.StringFlag{Name: "task", Usage: "the task's `NAME`, if the group has several"},
			&cli.BoolFlag{Name: "job", Usage: "take a job instead, and use its newest allocation"},
			&cli.BoolFlag{Name: "f", Usage: "keep printing until the task ends"},
			&cli.BoolFlag{Name: "tail", Usage: "print only the end"},
			&cli.UintFlag{Name: "n", Value: 10, Usage: "the end is the last `LINES`"},
			&cli.UintFlag{Name: "c", HideDefault: true, Usage: "the end is the last `BYTES`"},
		),
		Action: allocLogs,
	}
}

func allocLogs(ctx context.Context, cmd *cli.Command) error {
	if err := notBoth(cmd, [][2]string{{"stdout", "stderr"}, {"n", "c"}}); err != nil {
		return err
	}
	c, err := clientWithArgs(cmd, 1, 2)
	if err != nil {
		return err
	}
	alloc, err := findLogged(ctx, c, cmd.Args().First(), cmd.Bool("job"))
	if err != nil {
		return err
	}
	query := client.LogQuery{AllocID: alloc.ID, Stderr: cmd.Bool("stderr"), Follow: cmd.Bool("f")}
	if query.Task, err = chooseTask(cmd, alloc); err != nil {
		return err
	}
	c = c.In(alloc.Namespace)
	if cmd.Bool("tail") || cmd.IsSet("n") || cmd.IsSet("c") {
		if query.Last, err = tailSize(ctx, cmd, c, query); err != nil {
			return err
		}
	}
	logs, err := c.Logs(ctx, query)
	if err != nil {
		return err
	}
	defer logs.Close()
	out := follow.NewOutput(cmd.Root().Writer).Stream("")
	_, err = io.Copy(out, logs)
	if err = errors.Join(err, out.Close()); err == nil && query.Follow {
		err = checkEnded(ctx, c, query)
	}
	if err != nil {
		return fmt.Errorf("the output was cut short: %w", err)
	}
	return nil
}

// checkEnded makes sure that it was the task that ended, and not only the reply.
func checkEnded(ctx context.Context, c *client.Client, query client.LogQuery) error {
	alloc, err := c.Allocation(ctx, query.AllocID)
	switch {
	case client.Status(err) == http.StatusNotFound:
		return nil // it has been collected since
	case err == nil && !alloc.ClientTerminalStatus() && spec.Value(alloc.TaskStates[query.Task]).State != "dead":
		return errors.New("the server ended the stream while the task runs")
	}
	return err
}

func findLogged(ctx context.Context, c *client.Client, id string, isJob bool) (*spec.Allocation, error) {
	if !isJob {
		return c.FindAllocation(ctx, id)
	}
	job, err := c.FindJob(ctx, id)
	if err != nil {
		return nil, err
	}
	c = c.In(spec.Value(job.Namespace))
	allocs, err := c.JobAllocations(ctx, *job.ID)
	if err != nil {
		return nil, err
	}
	if len(allocs) == 0 {
		return nil, fmt.Errorf(`job %q has no allocation; "tacit job status" says why`, *job.ID)
	}
	newest := slices.MaxFunc(allocs, func(a, b *nomad.AllocationListStub) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	return c.Allocation(ctx, newest.ID)
}

func chooseTask(cmd *cli.Command, alloc *spec.Allocation) (string, error) {
	var names []string
	if g, found := (&spec.Job{Job: spec.Value(alloc.Job)}).Group(alloc.TaskGroup); found {
		for t := range g.AllTasks() {
			names = append(names, t.Name)
		}
	}
	name := cmd.String("task")
	if cmd.NArg() == 2 {
		name = cmd.Args().Get(1)
	}
	switch {
	case name == "" && len(names) == 1:
		return names[0], nil
	case name == "":
		return "", usageErrorf(cmd, "name one of the allocation's tasks: %s", strings.Join(names, ", "))
	case !slices.Contains(names, name):
		return "", fmt.Errorf("the allocation has no task %q; it has %s", name, strings.Join(names, ", "))
	}
	return name, nil
}

// tailSize returns how many of the last bytes the flags ask for.
func tailSize(ctx context.Context, cmd *cli.Command, c *client.Client, query client.LogQuery) (*int, error) {
	if cmd.IsSet("c") {
		return new(int(cmd.Uint("c"))), nil
	}
	const searched = 4 << 20
	query.Follow, query.Last = false, new(searched)
	logs, err := c.Logs(ctx, query)
	if err != nil {
		return nil, err
	}
	defer logs.Close()
	end, err := io.ReadAll(logs)
	lines := slices.Collect(bytes.Lines(end))
	wanted := int(min(cmd.Uint("n"), uint(len(lines))))
	return new(len(slices.Concat(lines[len(lines)-wanted:]...))), err
}
