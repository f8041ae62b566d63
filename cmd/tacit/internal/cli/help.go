package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// useOwnHelp replaces the library's help, which spells flags with two dashes
// where Nomad's users write one.
func useOwnHelp() {
	cli.HelpPrinter = func(_ io.Writer, _ string, data any) { printHelp(stdout(data.(*cli.Command)), data.(*cli.Command)) }
	cli.ShowCommandHelp = func(_ context.Context, cmd *cli.Command, name string) error {
		sub := cmd.Command(name)
		if sub == nil && len(cmd.VisibleCommands()) > 0 {
			return unknownCommand(cmd, name)
		}
		cmd = cmp.Or(sub, cmd) // "job stop web -help" asks about stop, not web
		printHelp(stdout(cmd), cmd)
		return nil
	}
	cli.VersionPrinter = printVersion
}

func printHelp(p *console.Printer, cmd *cli.Command) {
	var commands []console.Row
	for _, sub := range cmd.VisibleCommands() {
		commands = append(commands, console.Row{sub.Name, sub.Usage})
	}
	if len(commands) > 0 {
		p.Linef("%s %s COMMAND", console.Bold("Usage:"), cmd.FullName())
	} else {
		p.Linef("%s %s [flags] %s", console.Bold("Usage:"), cmd.FullName(), cmd.ArgsUsage)
	}
	p.Blank()
	p.Linef("%s.", cmd.Usage)
	if cmd.Description != "" {
		p.Blank()
		p.Paragraph(cmd.Description)
	}
	if len(commands) > 0 {
		p.Heading("Commands:")
		p.Indented().Table(nil, commands)
	}
	printFlags(p, cmd.VisibleFlags())
}

// printFlags lists flags by category, in the order in which they are declared.
func printFlags(p *console.Printer, flags []cli.Flag) {
	titles, rows := []string{"Flags"}, map[string][]console.Row{}
	for _, flag := range flags {
		title := "Flags"
		if f, ok := flag.(cli.CategorizableFlag); ok {
			title = cmp.Or(f.GetCategory(), title)
		}
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
		if f, ok := flag.(cli.DocGenerationFlag); ok && flag.Names()[0] != "help" {
			rows[title] = append(rows[title], flagRow(flag.Names()[0], f))
		}
	}
	for _, title := range titles {
		if len(rows[title]) > 0 {
			p.Heading("%s:", title)
			p.Indented().Table(nil, rows[title])
		}
	}
}

// flagRow describes a flag. A word in backquotes in its usage names its value.
func flagRow(name string, flag cli.DocGenerationFlag) console.Row {
	usage := strings.ReplaceAll(flag.GetUsage(), "`", "")
	if flag.TakesValue() {
		_, quoted, _ := strings.Cut(flag.GetUsage(), "`")
		value, _, _ := strings.Cut(quoted, "`")
		name += " " + cmp.Or(value, "VALUE")
		preset := cmp.Or(flag.GetDefaultText(), strings.Trim(flag.GetValue(), `"`))
		if flag.IsDefaultVisible() && preset != "" && preset != "0" {
			usage += " (default: " + preset + ")"
		}
	}
	if variables := flag.GetEnvVars(); len(variables) > 0 {
		usage += " [" + strings.Join(variables, ", ") + "]"
	}
	return console.Row{"-" + name, usage}
}

// examples formats command lines for the end of a command's Description.
func examples(lines ...string) string {
	return "Examples:\n  " + strings.Join(lines, "\n  ")
}

// suggestion offers the known word that a mistyped one most resembles.
func suggestion(typed string, known []string) string {
	best := spec.Closest(typed, slices.Values(known))
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
