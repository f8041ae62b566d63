package cli

import (
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

// reporter prints reports in one format.
type reporter struct {
	verdicts bool // whether it needs each node's verdict
	each     func(view.Validation, lint.Result) error
	done     func(view.Tally) error
}

func newReporter(cmd *cli.Command) (reporter, error) {
	format := cmd.String("format")
	if cmd.Bool("json") {
		if cmd.IsSet("format") && format != "json" {
			return reporter{}, usageErrorf(cmd, "give -json or -format %s, not both", format)
		}
		format = "json"
	}
	switch format {
	case "text":
		return textReporter(cmd), nil
	case "json":
		return reporter{
			verdicts: cmd.Bool("verbose"),
			each:     func(r view.Validation, _ lint.Result) error { return writeJSON(cmd, r, "") },
			done:     func(view.Tally) error { return nil },
		}, nil
	case "github":
		repository := view.FindRepository()
		return reporter{
			each: func(r view.Validation, _ lint.Result) error { return view.GitHub(cmd.Root().Writer, r, repository) },
			done: func(t view.Tally) error { complain(cmd).Tally(t); return nil },
		}, nil
	case "sarif":
		log := view.NewSARIF(Version(), view.FindRepository())
		return reporter{
			each: func(r view.Validation, _ lint.Result) error { log.Add(r); return nil },
			done: func(view.Tally) error { return printJSON(cmd, log) },
		}, nil
	}
	return reporter{}, usageErrorf(cmd, "unknown format %q; use text, json, github or sarif", format)
}

// textReporter prints the whole report on a file that was named, a line on one
// that was found in a folder, and a summary if there were several.
func textReporter(cmd *cli.Command) reporter {
	out, errs := show(cmd), complain(cmd)
	if cmd.Bool("dry-run") { // standard output is the patch
		out.Printer = errs.Printer
	}
	several, afterWhole := cmd.NArg() > 1, false
	return reporter{
		verdicts: true,
		each: func(r view.Validation, result lint.Result) error {
			if afterWhole {
				out.Blank()
			}
			several = several || result.InFolder || r.Reading != ""
			errs.Diagnostics(r.File, r.Findings())
			switch afterWhole = !result.InFolder || out.Verbose; {
			case result.Unreadable:
				afterWhole = false
			case afterWhole:
				out.Validation(r)
				if r.Valid() && len(r.Feasibility) == 0 && !cmd.Bool("remote") {
					out.Blank()
					out.Linef("%s", console.Faint("Add -nodes to see which nodes fit."))
				}
			default:
				out.BriefValidation(r)
			}
			return nil
		},
		done: func(t view.Tally) error {
			if several {
				out.Blank()
				out.Tally(t)
			}
			return nil
		},
	}
}
