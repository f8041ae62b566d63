package cli

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func jobValidateCommand() *cli.Command {
	return &cli.Command{
		Name:      "validate",
		Usage:     "Check jobspecs, and say what they need and which nodes fit",
		ArgsUsage: "FILE...",
		Description: "FILE is a jobspec in HCL or JSON, a folder of them, or - for standard input.\n" +
			"A .tacit.hcl in this folder or above it gives jobs their variable files, policy\n" +
			"and nodes. No host is contacted unless a flag asks for it.\n\n" +
			"Exits 0 if all is well, 1 for an invalid job, 2 for a wrong command line or\n" +
			"unreadable input, and 3 for a valid job that the nodes could not hold.\n\n" +
			examples(
				"tacit job validate web.nomad.hcl",
				"tacit job validate -nodes http://127.0.0.1:4646 -var image=web:2 web.nomad.hcl",
				"tacit job validate -nodes nodes.json -format github jobs/",
				"tacit job validate -fix -dry-run jobs/",
				"tacit job validate -remote -address https://gateway.example:4650 web.nomad.hcl",
			),
		Flags: append(jobspecFlags(
			nodesFlag(),
			configFlag(),
			targetFlag(),
			&cli.BoolFlag{Name: "remote", Usage: "be judged by the server at -address, with its policy and nodes"},
			&cli.BoolFlag{Name: "fix", Usage: "apply the fixes that are certain to the files"},
			&cli.BoolFlag{Name: "dry-run", Usage: "with -fix, print the diff and change nothing"},
			&cli.StringFlag{Name: "fail-on", Value: "error", Usage: "exit 1 for any finding of `LEVEL` or worse: error or warning"},
			verboseFlag("list every constraint, every failure of every node, and every file that is skipped"),
			&cli.BoolFlag{Name: "json", Usage: "print one JSON report a line; short for -format json"},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "print in `FORMAT`: text, json, github or sarif"},
			defaultNamespaceFlag(),
			&cli.StringFlag{Name: "address", Category: connectionFlags, Usage: "with -remote, the server's `URL` (default: $TACIT_ADDR, $NOMAD_ADDR or " + client.DefaultAddress + ")"},
		), credentialFlags()...),
		Action: validate,
	}
}

func validate(ctx context.Context, cmd *cli.Command) error {
	delayFirstCollection()
	if err := wantArgs(cmd, 1, math.MaxInt); err != nil {
		return err
	}
	if err := checkValidateFlags(cmd); err != nil {
		return err
	}
	out, err := newReporter(cmd)
	if err != nil {
		return err
	}
	linter, notices, err := validationLinter(ctx, cmd)
	if err != nil {
		return err
	}
	linter.Verdicts = out.verdicts

	run := validation{cmd: cmd, told: map[string]bool{}}
	run.warn(notices)
	for result := range linter.Run(ctx, cmd.Args().Slice()) {
		if run.count(result); result.Report == nil {
			if cmd.Bool("verbose") {
				stderr(cmd).Linef("%s: skipped, since it holds no job", result.File)
			}
			continue
		}
		run.warn(linter.Project.Overlooked(result.File))
		report := view.Validation{Report: result.Report, File: result.File, Job: result.Job, Reading: result.Reading}
		run.warnings += len(report.Findings().Lines(spec.Warning))
		if err := errors.Join(tellMend(cmd, result), out.each(report, result)); err != nil {
			return exit(exitUsage, err)
		}
	}
	if err := out.done(run.Tally); err != nil {
		return exit(exitUsage, err)
	}
	if run.withoutNodes && linter.Remote != nil {
		stderr(cmd).Linef("%s", console.Faint("The server did not say which nodes fit. It tells that only to a token that may read nodes."))
	}
	return run.verdict()
}

// validation is what one run of job validate has found so far.
type validation struct {
	view.Tally

	cmd          *cli.Command
	warnings     int
	told         map[string]bool // the notices that have been printed
	withoutNodes bool            // some valid job was set against no nodes, and no finding says why
}

// warn prints each notice the first time that it comes up.
func (v *validation) warn(notices []string) {
	for _, notice := range notices {
		if !v.told[notice] {
			v.warnings, v.told[notice] = v.warnings+1, true
			warnf(v.cmd, "%s", notice)
		}
	}
}

func (v *validation) count(result lint.Result) {
	if result.Repeat {
		v.Repeats++
	}
	switch {
	case result.Report == nil:
		v.Skipped++
	case result.Unreadable:
		v.Unreadable++
	case !result.Report.Valid():
		v.Invalid++
	case !result.Report.Placeable():
		v.Unplaceable++
	default:
		v.Valid++
		v.withoutNodes = v.withoutNodes || len(result.Report.Feasibility) == 0 && !slices.ContainsFunc(result.Report.Diagnostics, leavesNodesOut)
	}
}

// leavesNodesOut reports whether a gateway's finding is its reason to consult no node.
func leavesNodesOut(d spec.Diagnostic) bool {
	return d.Code == "stale-nodes" || d.Waived == "warn-only"
}

func (v *validation) verdict() error {
	switch {
	case v.Unreadable > 0:
		return exit(exitUsage, nil)
	case v.Invalid > 0:
		return exit(exitFailure, nil)
	case v.warnings > 0 && v.cmd.String("fail-on") == string(spec.Warning):
		return errors.New("there are warnings, and -fail-on warning is set")
	case v.Unplaceable > 0:
		return exit(exitUnplaceable, nil)
	}
	return nil
}

// checkValidateFlags refuses flags that would have no effect together.
func checkValidateFlags(cmd *cli.Command) error {
	for _, local := range []string{"config", "nodes", "target"} {
		if cmd.Bool("remote") && cmd.IsSet(local) {
			return usageErrorf(cmd, "with -remote the server's own policy and nodes judge the job; leave out -%s", local)
		}
	}
	switch level := cmd.String("fail-on"); {
	case level != string(spec.Error) && level != string(spec.Warning):
		return usageErrorf(cmd, "-fail-on takes error or warning, not %q", level)
	case cmd.Bool("dry-run") && !cmd.Bool("fix"):
		return usageErrorf(cmd, "-dry-run goes with -fix")
	case cmd.Bool("dry-run") && (cmd.Bool("json") || cmd.String("format") != "text"):
		return usageErrorf(cmd, "-dry-run prints a diff; leave out -json and -format")
	case cmd.Bool("fix") && !cmd.Bool("dry-run") && slices.Contains(cmd.Args().Slice(), input.Stdin):
		return usageErrorf(cmd, "-fix cannot write to standard input; name a file, or add -dry-run")
	}
	if cmd.IsSet("address") && !cmd.Bool("remote") {
		warnf(cmd, "validation is local, so -address is not contacted; add -remote to be judged by that server, or give the URL to -nodes to check against its nodes")
	}
	return nil
}

// validationLinter returns the linter that the flags and the project call for.
func validationLinter(ctx context.Context, cmd *cli.Command) (linter *lint.Linter, notices []string, err error) {
	p, err := findProject()
	if err != nil {
		return nil, nil, err
	}
	if linter, notices, err = newLinter(ctx, cmd, p, onRequest); err != nil {
		return nil, nil, err
	}
	switch {
	case cmd.Bool("dry-run"):
		linter.Fixing = lint.Preview
	case cmd.Bool("fix"):
		linter.Fixing = lint.Apply
	}
	return linter, notices, nil
}

// tellMend prints the diff of a dry run, or what was fixed.
func tellMend(cmd *cli.Command, result lint.Result) error {
	if result.Mend.Diff != nil {
		return printVerbatim(cmd, string(result.Mend.Diff))
	}
	for _, title := range result.Mend.Titles {
		stderr(cmd).Linef("%s %s: %s", console.Green("Fixed"), result.File, title)
	}
	return nil
}
