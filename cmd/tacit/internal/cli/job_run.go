package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/work"
)

func jobRunCommand() *cli.Command {
	return failsWith(exitFailure, &cli.Command{
		Name:      "run",
		Usage:     "Submit a job and follow its placement",
		ArgsUsage: "FILE",
		Description: "Exits 0 once all is placed and any deployment has succeeded, 2 if some work\n" +
			"has to wait, and 1 on any error. Interrupting it leaves the job running.\n" +
			"With -wait it prints the tasks' output, and exits with the result of the work.\n\n" +
			examples("tacit job run web.nomad.hcl", "tacit job run -wait -stop-on-interrupt build.nomad.hcl",
				"tacit job run -detach -check-index 42 -var image=web:2 web.nomad.hcl"),
		Flags: clientFlags(jobspecFlags(
			detachFlag(),
			&cli.BoolFlag{Name: "wait", Usage: "print the tasks' output until the work has ended, and exit with its result"},
			&cli.BoolFlag{Name: "stop-on-interrupt", Usage: "with -wait, stop the job on Ctrl-C or SIGTERM"},
			&cli.Uint64Flag{Name: "check-index", HideDefault: true, Config: decimal, Usage: "run only if the job's modify index is `N`; 0 for a new job"},
			&cli.BoolFlag{Name: "preserve-counts", Usage: "keep the stored job's group counts"},
			&cli.BoolFlag{Name: "preserve-resources", Usage: "keep the stored job's task resources"},
			&cli.BoolFlag{Name: "policy-override", Usage: "pass the rules that are overridable, if the operator lets this token"},
			evalPriorityFlag(),
			&cli.BoolFlag{Name: "output", Usage: "print the job as \"job parse\" does, and submit nothing"},
			jsonFlag(),
			verboseFlag("print whole ids"),
		)...),
		Action: runJob,
	})
}

func runJob(ctx context.Context, cmd *cli.Command) error {
	file, err := readJobspec(cmd)
	if err != nil {
		return err
	}
	if cmd.Bool("output") {
		return file.print(cmd)
	}
	if err := checkWait(cmd, file.Job); err != nil {
		return err
	}
	c, err := file.client(cmd)
	if err != nil {
		return err
	}
	opts := client.RegisterOptions{
		Submission:        file.submission(),
		PreserveCounts:    cmd.Bool("preserve-counts"),
		PreserveResources: cmd.Bool("preserve-resources"),
		PolicyOverride:    cmd.Bool("policy-override"),
		EvalPriority:      cmd.Int("eval-priority"),
	}
	if cmd.IsSet("check-index") {
		opts.CheckIndex = new(cmd.Uint64("check-index"))
	}
	if cmd.Bool("wait") {
		var stop func()
		ctx, stop = interrupts(ctx)
		defer stop()
	}
	// An interrupt must not leave it open whether there is a job to stop.
	reply, err := c.Register(context.WithoutCancel(ctx), file.Job, opts)
	if err != nil {
		return file.explainRefusal(cmd, c, err)
	}
	complain(cmd).Warnings(reply.Warnings)
	warnOfPlainNomad(cmd, c, reply.ImplicitConstraints)

	m := newMonitor(cmd, c)
	m.out.Linef("Job %q is registered", spec.Value(file.Job.ID))
	if len(reply.ImplicitConstraints)+len(reply.ImplicitChanges) > 0 {
		m.out.Implicit(reply.ImplicitConstraints)
		m.out.Changes(reply.ImplicitChanges)
		m.out.Blank()
	}
	var result *work.Result
	if cmd.Bool("wait") {
		result, err = m.wait(ctx, spec.Value(file.Job.ID), reply)
	} else if err = m.follow(ctx, reply.EvalID); err == nil {
		err = m.followDeployment(ctx)
	}
	return m.finish(struct {
		*client.Registration
		progress
		Result *work.Result `json:",omitempty"`
	}{reply, m.progress, result}, err)
}

// explainRefusal shows a refused job's faults at their lines, which the server
// does not know. Any other error is returned as it is.
func (j *jobspec) explainRefusal(cmd *cli.Command, c *client.Client, refusal error) error {
	diags := client.Diagnostics(refusal)
	if len(diags) == 0 {
		return refusal
	}
	j.Locate(diags)
	complain(cmd).Diagnostics(j.opts.Filename, diags)
	return fmt.Errorf("%s refused job %q", c.Address(), spec.Value(j.Job.ID))
}

func warnOfPlainNomad(cmd *cli.Command, c *client.Client, implicit []spec.Constraint) {
	if implicit == nil {
		warnf(cmd, "%s is plain Nomad, which applies no implicit constraint or runner block of Tacit's; a gateway (tacit server -nomad) does", c.Address())
	}
}
