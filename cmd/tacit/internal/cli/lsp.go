package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"runtime"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
)

func lspCommand() *cli.Command {
	return &cli.Command{
		Name:  "lsp",
		Usage: "Serve an editor, as a language server on standard input and output",
		Description: "An editor starts this itself. It checks jobs as job validate does, while you type,\n" +
			"with the .tacit.hcl of each file's folder or above it. Flags win over that file.\n" +
			"Hooks and image checks never run here.\n\n" +
			examples("tacit lsp", "tacit lsp -nodes http://127.0.0.1:4646 -target gateway"),
		Flags: append(jobspecFlags(
			nodesFlag(),
			configFlag(),
			targetFlag(),
			defaultNamespaceFlag(),
			&cli.BoolFlag{Name: "stdio", Hidden: true}, // some editors add it
		), credentialFlags()...),
		Action: serveEditor,
	}
}

func serveEditor(ctx context.Context, cmd *cli.Command) error {
	if err := wantArgs(cmd, 0, 0); err != nil {
		return err
	}
	named := slices.Concat(cmd.StringSlice("config"), cmd.StringSlice("var-file"), []string{cmd.String("nodes")})
	if slices.Contains(named, input.Stdin) {
		return usageErrorf(cmd, "standard input (-) is the editor's; name a file")
	}
	if _, err := chooseTarget(cmd, nil); err != nil {
		return err
	}
	defer runtime.KeepAlive(heapBallast())
	return lsp.Serve(ctx, struct {
		io.ReadCloser
		io.Writer
	}{os.Stdin, cmd.Root().Writer}, lsp.Options{
		Version: Version(),
		Log:     slog.New(slog.NewTextHandler(cmd.Root().ErrWriter, nil)),
		Load: func(p *project.Project) (lsp.Workspace, error) {
			linter, notices, err := newLinter(ctx, cmd, p, whileTyping)
			return lsp.Workspace{Linter: linter, Notices: notices, Files: slices.Concat(named, p.Config, []string{p.Nodes})}, err
		},
	})
}
