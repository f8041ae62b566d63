package cli

import (
	"context"
	"errors"
	"fmt"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/work"
	"github.com/tacit/tacit/cmd/tacit/internal/follow"
)

// exitInterrupted is what a shell gives a command that Ctrl-C ended.
const exitInterrupted = 130

// checkWait refuses, before anything is submitted, a wait that could never end.
func checkWait(cmd *cli.Command, job *spec.Job) error {
	switch wait := cmd.Bool("wait"); {
	case !wait && cmd.Bool("stop-on-interrupt"):
		return usageErrorf(cmd, "-stop-on-interrupt goes with -wait")
	case wait && cmd.Bool("detach"):
		return usageErrorf(cmd, "give -wait or -detach, not both")
	case wait && (job.IsPeriodic() || job.IsParameterized()):
		return usageErrorf(cmd, "a periodic or parameterized job runs nothing itself, so there is nothing to wait for; leave out -wait")
	}
	return nil
}

// wait follows a registered job until its work has ended, or ctx has.
func (m *monitor) wait(ctx context.Context, id string, reply *client.Registration) (*work.Result, error) {
	stdout, stderr := follow.NewOutput(m.cmd.Root().Writer), follow.NewOutput(m.cmd.Root().ErrWriter)
	if m.cmd.Bool("json") {
		stdout = stderr
	}
	job := follow.Job{Client: m.client, ID: id, Since: reply.JobModifyIndex, Stdout: stdout, Stderr: stderr, News: m.out}

	var result work.Result
	err := m.follow(ctx, reply.EvalID)
	eval := spec.Value(m.Evaluation)
	if job.Evaluated = eval.CreateIndex; eval.Status != nomad.EvalStatusFailed { // unplaced work and a lost reply are waited out
		result, err = job.Wait(ctx)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return nil, m.interrupted(context.WithoutCancel(ctx), &job)
	case err != nil:
		return nil, err
	case result.ExitCode != 0:
		m.complain("job %q did not succeed: %s", id, result.Reason)
		return &result, outcome(result.ExitCode)
	}
	m.out.Linef("==> Job %q succeeded", id)
	return &result, nil
}

// interrupted stops the job if that was asked for, and shows how its work ends.
func (m *monitor) interrupted(ctx context.Context, job *follow.Job) error {
	if !m.cmd.Bool("stop-on-interrupt") {
		m.complain(`interrupted; job %q goes on, and "tacit job stop" stops it`, job.ID)
		return outcome(exitInterrupted)
	}
	m.out.Linef("==> Stopping job %q; interrupt again to leave at once", job.ID)
	if _, err := m.client.Stop(ctx, job.ID, client.StopOptions{}); err != nil {
		return fmt.Errorf("job %q was not stopped: %w", job.ID, err)
	}
	if _, err := job.Wait(ctx); err != nil {
		return err
	}
	m.complain("interrupted; job %q is stopped", job.ID)
	return outcome(exitInterrupted)
}

// complain tells of a result that is no success, even under -json.
func (m *monitor) complain(format string, args ...any) {
	report(stderr(m.cmd), fmt.Errorf(format, args...))
}
