package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"
)

// logFlags are those of a command that runs until it is stopped.
func logFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log from `LEVEL` up: debug, info, warn or error"},
		&cli.BoolFlag{Name: "log-json", Usage: "log in JSON"},
	}
}

// newLogger returns the logger that logFlags describe, on standard error.
func newLogger(cmd *cli.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmd.String("log-level"))); err != nil {
		return nil, usageErrorf(cmd, "-log-level takes debug, info, warn or error, not %q", cmd.String("log-level"))
	}
	options := &slog.HandlerOptions{Level: level}
	if cmd.Bool("log-json") {
		return slog.New(slog.NewJSONHandler(cmd.Root().ErrWriter, options)), nil
	}
	return slog.New(slog.NewTextHandler(cmd.Root().ErrWriter, options)), nil
}

// interrupts returns a context that Ctrl-C or SIGTERM ends. A second one ends the process.
func interrupts(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
