package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"text/template"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

// stdout returns the printer for a command's result.
func stdout(cmd *cli.Command) *console.Printer { return printer(cmd, cmd.Root().Writer) }

// stderr returns the printer for errors and warnings.
func stderr(cmd *cli.Command) *console.Printer { return printer(cmd, cmd.Root().ErrWriter) }

func printer(cmd *cli.Command, w io.Writer) *console.Printer {
	p := console.New(w)
	if cmd.Bool("no-color") {
		return p.Plain()
	}
	return p
}

// show returns the view of a command's result.
func show(cmd *cli.Command) view.View {
	return view.View{Printer: stdout(cmd), Verbose: cmd.Bool("verbose")}
}

// complain returns the view of its errors and warnings.
func complain(cmd *cli.Command) view.View { return view.View{Printer: stderr(cmd)} }

func warnf(cmd *cli.Command, format string, args ...any) {
	stderr(cmd).Linef("%s %s", console.Yellow("Warning:"), fmt.Sprintf(format, args...))
}

// present prints a result as -json or -t asks, and otherwise by layout.
func present(cmd *cli.Command, result any, layout func(view.View)) error {
	switch {
	case cmd.Bool("json") && cmd.IsSet("t"):
		return usageErrorf(cmd, "give -json or -t, not both")
	case cmd.Bool("json"):
		return printJSON(cmd, result)
	case cmd.IsSet("t"):
		return printTemplate(cmd, result)
	}
	layout(show(cmd))
	return nil
}

// conclude presents the answer of a check, and fails if all is not well.
func conclude(cmd *cli.Command, answer any, well bool, layout func(view.View)) error {
	if err := present(cmd, answer, layout); err != nil {
		return exit(exitUsage, err)
	}
	if !well {
		return exit(exitFailure, nil)
	}
	return nil
}

func printTemplate(cmd *cli.Command, result any) error {
	var text strings.Builder
	t, err := template.New("-t").Parse(cmd.String("t"))
	if err == nil {
		err = t.Execute(&text, result)
	}
	if err != nil {
		return usageErrorf(cmd, "%v", err)
	}
	return printVerbatim(cmd, text.String()+"\n")
}

// printVerbatim gives a file or a pipe the very bytes of a text. A terminal
// gets it escaped.
func printVerbatim(cmd *cli.Command, text string) error {
	if out := stdout(cmd); out.Terminal() {
		out.Paragraph(text)
		return nil
	}
	_, err := io.WriteString(cmd.Root().Writer, text)
	return err
}

// printJSON writes a command's result as indented JSON.
func printJSON(cmd *cli.Command, value any) error { return writeJSON(cmd, value, "    ") }

// writeJSON writes a value on one line, or with an indent on several.
func writeJSON(cmd *cli.Command, value any, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(cmd.Root().Writer, console.EscapeJSON(text.String()))
	return err
}

// stream is standard output. It remembers a failed write, so that a command
// whose output was lost does not end in success.
type stream struct {
	file *os.File
	err  atomic.Pointer[error]
}

func (s *stream) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	if err != nil {
		s.err.Store(&err)
	}
	return n, err
}

// Fd lets a printer see whether the stream is a terminal.
func (s *stream) Fd() uintptr { return s.file.Fd() }

func (s *stream) failure() error {
	if err := s.err.Load(); err != nil {
		return exit(exitUsage, fmt.Errorf("the output was lost: %w", *err))
	}
	return nil
}
