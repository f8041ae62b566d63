package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// The exit codes. A command that Nomad has too may use Nomad's instead.
const (
	exitFailure     = 1 // an invalid job, or any error without a code of its own
	exitUsage       = 2 // a wrong command line or unreadable input
	exitUnplaceable = 3 // a valid job with a group that the nodes could not hold
)

// exitError ends the process with a code.
type exitError struct {
	code int
	err  error // nil when the command has said all there is to say
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// exit returns an error that ends the process with code, after printing err if
// it is not nil.
func exit(code int, err error) error {
	if code == 0 && err == nil {
		return nil
	}
	return &exitError{code, err}
}

// outcome is an exit code that tells a result, not a failure.
type outcome int

func (o outcome) Error() string { return fmt.Sprintf("outcome %d", int(o)) }

// withCode gives an action's error an exit code, if it has none.
func withCode(err error) error {
	_, coded := errors.AsType[*exitError](err)
	if _, isOutcome := errors.AsType[outcome](err); err == nil || coded || isOutcome {
		return err
	}
	return exit(exitFailure, err)
}

// failsWith gives every failure of a command one exit code, for commands whose
// other codes are outcomes.
func failsWith(code int, cmd *cli.Command) *cli.Command {
	recode := func(err error) error {
		if e, ok := errors.AsType[*exitError](err); ok {
			return exit(code, e.err)
		}
		return err
	}
	action := cmd.Action
	cmd.Action = func(ctx context.Context, cmd *cli.Command) error { return recode(withCode(action(ctx, cmd))) }
	cmd.OnUsageError = func(ctx context.Context, cmd *cli.Command, err error, below bool) error {
		return recode(flagError(ctx, cmd, err, below))
	}
	return cmd
}

// report prints a command's error and returns the exit code.
func report(p *console.Printer, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[outcome](err); ok {
		return int(code)
	}
	code := exitUsage // an error without a code came before any action
	if e, ok := errors.AsType[*exitError](err); ok {
		if code = e.code; e.err == nil {
			return code
		}
	}
	first, rest, _ := strings.Cut(err.Error(), "\n")
	p.Linef("%s %s", console.Red("Error:"), first)
	p.Indented().Paragraph(rest)
	if status := client.Status(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		p.Indented().Linef("Give a token that allows this, with -token or TACIT_TOKEN.")
	}
	return code
}

// usageErrorf reports a wrong command line.
func usageErrorf(cmd *cli.Command, format string, args ...any) error {
	return exit(exitUsage, fmt.Errorf("%s\nRun \"%s -help\" for usage and examples.", //nolint:revive,staticcheck // a sentence for people
		fmt.Sprintf(format, args...), cmd.FullName()))
}

// wantArgs checks that the command has from least to most arguments.
func wantArgs(cmd *cli.Command, least, most int) error {
	switch n := cmd.NArg(); {
	case n < least:
		return usageErrorf(cmd, "%q needs %s", cmd.FullName(), cmd.ArgsUsage)
	case n > most:
		return usageErrorf(cmd, "unexpected argument %q", cmd.Args().Get(most))
	}
	return nil
}

// notBoth refuses a command line that sets both flags of a pair.
func notBoth(cmd *cli.Command, pairs [][2]string) error {
	for _, pair := range pairs {
		if cmd.IsSet(pair[0]) && cmd.IsSet(pair[1]) {
			return usageErrorf(cmd, "give -%s or -%s, not both", pair[0], pair[1])
		}
	}
	return nil
}

func flagError(_ context.Context, cmd *cli.Command, err error, _ bool) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return usageErrorf(cmd, "%v", err)
	}
	var known []string
	for _, flag := range cmd.VisibleFlags() {
		known = append(known, "-"+flag.Names()[0])
	}
	return usageErrorf(cmd, "unknown flag -%s%s", name, suggestion("-"+name, known))
}

// chooseCommand is the action of a command that only holds others.
func chooseCommand(_ context.Context, cmd *cli.Command) error {
	if cmd.Args().Present() {
		return unknownCommand(cmd, cmd.Args().First())
	}
	printHelp(stderr(cmd), cmd)
	return exit(exitUsage, nil)
}

func unknownCommand(cmd *cli.Command, name string) error {
	var known []string
	for _, sub := range cmd.VisibleCommands() {
		known = append(known, sub.Name)
	}
	hint := suggestion(name, known)
	if job := cmd.Command("job"); job != nil && job.Command(name) != nil { // Nomad has "nomad run" and the like
		hint = fmt.Sprintf("; did you mean \"job %s\"?", name)
	}
	return usageErrorf(cmd, "unknown command %q%s", name, hint)
}
