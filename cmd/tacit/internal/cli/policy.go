package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/policytest"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

func policyCommand() *cli.Command {
	return &cli.Command{
		Name:  "policy",
		Usage: "Work on the operator's rules",
		Commands: []*cli.Command{{
			Name:  "test",
			Usage: "Run the test blocks of a configuration",
			Description: "Exits 0 if every test passes, 1 if one fails, and 2 if the configuration is faulty or has\n" +
				"no test. The configuration's hooks and image checks run too.\n\n" +
				examples("tacit policy test -config fixtures/policy", "tacit policy test -config policy -run latest"),
			Flags: []cli.Flag{
				configFlag(), &cli.StringFlag{Name: "run", Usage: "run only the tests whose names contain `TEXT`"},
				jsonFlag(), verboseFlag("show the findings of tests that pass too"),
			},
			Action: runPolicyTests,
		}},
	}
}

func runPolicyTests(ctx context.Context, cmd *cli.Command) error {
	if err := wantArgs(cmd, 0, 0); err != nil {
		return err
	}
	if !cmd.IsSet("config") {
		return usageErrorf(cmd, "name the policy with -config")
	}
	loaded, err := loadConfig(cmd, cmd.StringSlice("config"))
	if err != nil {
		return err
	}
	var results []policytest.Result
	p, failed := pipeline.New(loaded.Policy, nil), 0
	for _, test := range loaded.Tests {
		if !strings.Contains(test.Name, cmd.String("run")) {
			continue
		}
		result := policytest.Run(ctx, p, test)
		if results = append(results, result); !result.Passed {
			failed++
		}
	}
	if len(results) == 0 {
		return exit(exitUsage, errors.New(`there is no test to run; add a block such as test "NAME" { job = "FILE" }, or check -run`))
	}
	return conclude(cmd, results, failed == 0, func(out view.View) {
		for _, result := range results {
			printPolicyTest(out, result)
		}
		out.Blank()
		out.Linef("%d passed, %d failed.", len(results)-failed, failed)
	})
}

func printPolicyTest(out view.View, result policytest.Result) {
	verdict := console.Green("PASS")
	if !result.Passed {
		verdict = console.Red("FAIL")
	}
	out.Linef("%s  %s", verdict, result.Name)
	for _, failure := range result.Failures {
		out.Indented().Linef("%s: %s.", result.Job, failure)
	}
	if out.Verbose || !result.Passed {
		out.Indented().Diagnostics(result.Job, result.Diagnostics)
	}
}
