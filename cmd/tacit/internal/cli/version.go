package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

// version is stamped into a release by the linker's -X flag.
var version string

// Version returns the release's version or, without one, the module version
// that the Go toolchain recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "v0.0.0-dev"
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:        "version",
		Usage:       "Print the version",
		Description: examples("tacit version -json"),
		Flags:       []cli.Flag{jsonFlag()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if err := wantArgs(cmd, 0, 0); err != nil {
				return err
			}
			return present(cmd, struct{ Version, Go, Platform string }{Version(), runtime.Version(), platform}, func(view.View) { printVersion(cmd) })
		},
	}
}

const platform = runtime.GOOS + "/" + runtime.GOARCH

func printVersion(cmd *cli.Command) {
	stdout(cmd).Linef("tacit %s (%s, %s)", Version(), runtime.Version(), platform)
}
