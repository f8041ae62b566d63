package cli

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func jobInspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "Print a stored job, as it was written",
		ArgsUsage: "JOB",
		Description: "JOB is an id or the start of one. The output holds no implicit constraint, and\n" +
			"running it again changes nothing.\n\n" +
			examples("tacit job inspect web", "tacit job inspect -hcl -version 3 web"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "hcl", Usage: "print the submitted source, and its variables on standard error"},
			&cli.BoolFlag{Name: "json", Usage: `print the job alone, not inside {"Job": ...}; with -hcl, the whole submission`},
			jobVersionFlag(),
			templateFlag(),
		),
		Action: inspectJob,
	}
}

func jobHistoryCommand() *cli.Command {
	return &cli.Command{
		Name:      "history",
		Usage:     "List a job's versions",
		ArgsUsage: "JOB",
		Description: "JOB is an id or the start of one.\n\n" +
			examples("tacit job history -p web", "tacit job history -version 3 -json web"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "p", Usage: "show what each version changed"},
			jobVersionFlag(),
			templateFlag(),
			jsonFlag(),
			verboseFlag("also list the fields of what is wholly new or gone"),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			c, job, err := findJob(ctx, cmd)
			if err != nil {
				return err
			}
			history, err := readHistory(ctx, cmd, c, spec.Value(job.ID))
			if err != nil {
				return err
			}
			var result any = history.Versions
			if cmd.Bool("p") {
				result = history
			}
			return present(cmd, result, func(v view.View) { v.History(history) })
		},
	}
}

func jobVersionFlag() cli.Flag {
	return &cli.Uint64Flag{Name: "version", HideDefault: true, Config: decimal, Usage: "show version `N`"}
}

// readHistory reads a job's versions, or the one that -version names.
func readHistory(ctx context.Context, cmd *cli.Command, c *client.Client, id string) (*client.History, error) {
	history, err := c.History(ctx, id, cmd.Bool("p"))
	if err != nil || !cmd.IsSet("version") {
		return history, err
	}
	var kept []uint64
	for i, job := range history.Versions {
		if kept = append(kept, spec.Value(job.Version)); kept[i] == cmd.Uint64("version") {
			diffs := history.Diffs[min(i, len(history.Diffs)):min(i+1, len(history.Diffs))]
			return &client.History{Versions: []*spec.Job{job}, Diffs: diffs}, nil
		}
	}
	return nil, fmt.Errorf("job %q has no version %d; the server keeps %v", id, cmd.Uint64("version"), kept)
}

func inspectJob(ctx context.Context, cmd *cli.Command) error {
	c, job, err := findJob(ctx, cmd)
	if err != nil {
		return err
	}
	if cmd.IsSet("version") {
		history, err := readHistory(ctx, cmd, c, spec.Value(job.ID))
		if err != nil {
			return err
		}
		job = history.Versions[0]
	}
	switch {
	case cmd.Bool("hcl"):
		return printSubmission(ctx, cmd, c, spec.Value(job.ID), spec.Value(job.Version))
	case cmd.Bool("json") || cmd.IsSet("t"):
		return present(cmd, job, nil)
	}
	return printJSON(cmd, struct{ Job *spec.Job }{job})
}

func printSubmission(ctx context.Context, cmd *cli.Command, c *client.Client, id string, version uint64) error {
	submission, err := c.Submission(ctx, id, version)
	switch {
	case client.Status(err) == http.StatusNotFound:
		return fmt.Errorf("version %d of job %q was submitted without its source; leave out -hcl to get its JSON", version, id)
	case err != nil:
		return err
	case cmd.Bool("json") || cmd.IsSet("t"):
		return present(cmd, submission, nil)
	}
	notes := stderr(cmd)
	for _, name := range slices.Sorted(maps.Keys(submission.VariableFlags)) {
		notes.Linef("Submitted with -var %s", shellWord(name+"="+submission.VariableFlags[name]))
	}
	if submission.Variables != "" {
		notes.Linef("Submitted with this -var-file:")
		notes.Indented().Paragraph(submission.Variables)
	}
	return printVerbatim(cmd, submission.Source)
}
