package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
)

func jobCommand() *cli.Command {
	return &cli.Command{
		Name:  "job",
		Usage: "Validate, run and inspect jobs",
		Commands: []*cli.Command{
			jobValidateCommand(),
			jobParseCommand(),
			jobPlanCommand(),
			jobRunCommand(),
			jobStatusCommand(),
			jobInspectCommand(),
			jobHistoryCommand(),
			jobStopCommand(),
		},
	}
}

// findJob reads the job that a command's argument names, and returns a client
// in its namespace.
func findJob(ctx context.Context, cmd *cli.Command) (*client.Client, *spec.Job, error) {
	c, prefix, err := clientAndID(cmd)
	if err != nil {
		return nil, nil, err
	}
	job, err := c.FindJob(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	return c.In(spec.Value(job.Namespace)), job, nil
}
