package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/inventory"
)

func dataDirFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "data-dir", Category: embeddedFlags, TakesFile: true,
		Usage: "keep jobs and nodes in `DIR` (default: a temporary folder, removed at exit)",
	}
}

func seedNodesFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "nodes", Category: embeddedFlags, TakesFile: true,
		Usage: "start with the nodes of `SRC`: a JSON file, a folder of them, or a Nomad or Tacit URL",
	}
}

func strategyFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "placement-strategy", Category: embeddedFlags,
		Usage: "choose among eligible nodes by `NAME`; repeat or use commas to chain: " + strings.Join(placement.Strategies(), ", "),
	}
}

// embeddedBackend is the embedded server as this command runs it.
type embeddedBackend struct {
	*embedded.Server

	log       *slog.Logger
	temporary string // a data directory to remove, or ""
}

func (s *server) openEmbedded(ctx context.Context) (backend, error) {
	b := &embeddedBackend{log: s.log}
	opts := embedded.Options{
		Settings: s.config.Embedded, DataDir: s.cmd.String("data-dir"), Intake: s.intake, Metrics: s.metrics, Logger: s.log,
		URL: s.listener.URL(),
	}
	var err error
	if s.cmd.IsSet("nodes") {
		if opts.Nodes, err = inventory.Load(ctx, s.cmd.String("nodes"), clientConfig(s.cmd)); err != nil {
			return nil, exit(exitUsage, err)
		}
	}
	if opts.DataDir == "" {
		if b.temporary, err = os.MkdirTemp("", "tacit-"); err != nil {
			return nil, err
		}
		opts.DataDir, opts.Ephemeral = b.temporary, true
		s.log.Warn("nothing is kept once this server stops; give -data-dir to keep it")
	}
	if b.Server, err = embedded.Open(opts); err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.temporary))
	}
	s.guard = api.NewGuard(s.config.Tokens, s.withDevToken(b.Issued))
	return b, nil
}

func (b *embeddedBackend) Reload(cfg *config.Config) {
	if err := b.Server.Reload(cfg.Embedded); err != nil {
		b.log.Error("waiting work is not yet decided again", "error", err)
	}
}

func (b *embeddedBackend) Close() error {
	return errors.Join(b.Server.Close(), os.RemoveAll(b.temporary))
}
