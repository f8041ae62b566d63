package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/console"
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

// printJSON writes a command's result as indented JSON.
func printJSON(cmd *cli.Command, value any) error {
	encoder := json.NewEncoder(cmd.Root().Writer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "    ")
	return encoder.Encode(value)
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
