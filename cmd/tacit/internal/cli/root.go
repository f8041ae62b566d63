// Package cli owns the tacit command line: its commands, flags and exit codes.
// A command reads its input, calls admission or a server, and prints.
package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/urfave/cli/v3"
)

// Main runs the command line of this process and returns its exit code.
func Main() int {
	out := &stream{file: os.Stdout}
	useOwnHelp()
	root := rootCommand()
	root.Writer = out
	narrow(root, os.Args[1:])
	err := root.Run(context.Background(), os.Args)
	return report(stderr(root), cmp.Or(out.failure(), err))
}

func rootCommand() *cli.Command {
	root := &cli.Command{
		Name:  "tacit",
		Usage: "Find what a Nomad job needs from a node, and which nodes have it",
		Description: examples(
			"tacit job validate -nodes nodes.json web.nomad.hcl",
			"tacit server -nomad http://127.0.0.1:4646",
		),
		Commands: []*cli.Command{
			jobCommand(),
			allocCommand(),
			evalCommand(),
			nodeCommand(),
			capabilityCommand(),
			explainCommand(),
			policyCommand(),
			auditCommand(),
			impactCommand(),
			serverCommand(),
			agentCommand(),
			superviseCommand(),
			poolCommand(),
			providerCommand(),
			operatorCommand(),
			tokenCommand(),
			lspCommand(),
			versionCommand(),
		},
		Flags:                 []cli.Flag{&cli.BoolFlag{Name: "no-color", Usage: "print without colour, as NO_COLOR does"}},
		Version:               Version(),
		EnableShellCompletion: true,
		ConfigureShellCompletionCommand: func(cmd *cli.Command) {
			cmd.Hidden, cmd.Usage = false, "Print a script that makes a shell complete commands and flags"
			cmd.Description = examples("source <(tacit completion bash)", "tacit completion fish > ~/.config/fish/completions/tacit.fish")
			prepare(cmd)
		},
		ExitErrHandler: func(context.Context, *cli.Command, error) {}, // Main reports
	}
	prepare(root)
	return root
}

// narrow drops the commands that the leading words rule out. The library would
// set up every flag of each before it runs one.
func narrow(cmd *cli.Command, words []string) {
	for _, word := range words {
		sub := cmd.Command(word)
		if sub == nil {
			return
		}
		cmd.Commands, cmd = []*cli.Command{sub}, sub
	}
}

// prepare gives a command and those below it the behaviour that all share.
func prepare(cmd *cli.Command) {
	cmd.DisableSliceFlagSeparator = true // -var a=b,c is one value
	if cmd.OnUsageError == nil {
		cmd.OnUsageError = flagError
	}
	if len(cmd.Commands) == 0 {
		cmd.HideHelpCommand = true // a job may be called "help"
	} else if cmd.Action == nil {
		cmd.Action = chooseCommand
	}
	if action := cmd.Action; action != nil {
		cmd.Action = func(ctx context.Context, cmd *cli.Command) error { return withCode(action(ctx, cmd)) }
	}
	for _, sub := range cmd.Commands {
		prepare(sub)
	}
}
