package cli

import (
	"cmp"
	"context"
	"slices"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func jobStatusCommand() *cli.Command {
	return &cli.Command{
		Name:      "status",
		Usage:     "List jobs, or show one with its allocations and why any wait",
		ArgsUsage: "[JOB]",
		Description: "JOB is an id or the start of one.\n\n" +
			examples("tacit job status", "tacit job status -verbose web", "tacit job status -namespace '*' -json"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "short", Usage: "show the job alone, without its work"},
			&cli.BoolFlag{Name: "evals", Usage: "also list its evaluations"},
			jsonFlag(),
			templateFlag(),
			verboseFlag("print whole ids, exact times and the evaluations"),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.NArg() == 0 {
				return listJobs(ctx, cmd)
			}
			c, job, err := findJob(ctx, cmd)
			if err != nil {
				return err
			}
			status, err := readJobStatus(ctx, c, job)
			if err != nil {
				return err
			}
			// Nomad's JSON is a list, also of one job.
			return present(cmd, []view.JobStatus{status}, func(v view.View) {
				v.Job(job)
				if !cmd.Bool("short") {
					v.JobWork(status, v.Verbose || cmd.Bool("evals"))
				}
			})
		},
	}
}

func listJobs(ctx context.Context, cmd *cli.Command) error {
	c, err := newClient(cmd)
	if err != nil {
		return err
	}
	jobs, err := c.Jobs(ctx, "")
	if err != nil {
		return err
	}
	return present(cmd, jobs, func(v view.View) { v.Jobs(jobs, c.Namespace() == nomad.AllNamespacesNamespace) })
}

func readJobStatus(ctx context.Context, c *client.Client, job *spec.Job) (view.JobStatus, error) {
	id, s := spec.Value(job.ID), view.JobStatus{Job: job}
	var group errgroup.Group
	group.Go(func() (err error) { s.Summary, err = c.JobSummary(ctx, id); return err })
	group.Go(func() (err error) { s.Allocations, err = c.JobAllocations(ctx, id); return err })
	group.Go(func() (err error) { s.Evaluations, err = c.JobEvaluations(ctx, id); return err })
	group.Go(func() (err error) { s.LatestDeployment, err = c.JobDeployment(ctx, id); return err })
	err := group.Wait()
	if err != nil {
		return s, err
	}
	slices.SortStableFunc(s.Evaluations, func(a, b *spec.Evaluation) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	if !spec.Value(job.Stop) {
		s.Waiting, err = whyWaiting(ctx, c, s.Evaluations)
	}
	return s, err
}

// whyWaiting reads the evaluation that explains a job's unplaced work, if it
// has any. Only the read of a single evaluation carries its decisions.
func whyWaiting(ctx context.Context, c *client.Client, newestFirst []*spec.Evaluation) (*spec.Evaluation, error) {
	blocked := func(e *spec.Evaluation) bool { return e.Status == nomad.EvalStatusBlocked }
	i := slices.IndexFunc(newestFirst, blocked)
	switch {
	case i >= 0 && !view.Waits(newestFirst[i]):
		// Nomad may leave the reasons with the evaluation that blocked.
		if parent := slices.IndexFunc(newestFirst, view.Waits); parent >= 0 {
			i = parent
		}
	case i < 0 && len(newestFirst) > 0 && view.Waits(newestFirst[0]) && newestFirst[0].BlockedEval == "":
		i = 0 // a system job fails to place without blocking
	case i < 0:
		return nil, nil
	}
	return c.Evaluation(ctx, newestFirst[i].ID)
}
