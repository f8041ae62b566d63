package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/advertise"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

// localClient is where a stock Nomad client listens.
const localClient = "http://127.0.0.1:4646"

func advertiseCommand() *cli.Command {
	return &cli.Command{
		Name:  "advertise",
		Usage: "Publish a Nomad client's settings and plugin versions as node meta",
		Description: "Run it on the client's own host. With ACLs, the token needs agent read and node write.\n" +
			"It touches only its own keys, and writes nothing when nothing has changed.\n\n" + examples(
			"tacit node advertise -dry-run",
			"tacit node advertise -watch -set taskdriver.podman.version=0.6.5",
		),
		Flags: slices.Concat([]cli.Flag{
			&cli.BoolFlag{Name: "dry-run", Usage: "print the keys as a meta block for the client's configuration, and publish nothing"},
			&cli.BoolFlag{Name: "watch", Usage: "keep running, and publish again when the client's settings change"},
			&cli.DurationFlag{Name: "interval", Value: 5 * time.Second, Usage: "with -watch, look again every `DURATION`"},
			&cli.StringSliceFlag{Name: "set", Usage: "publish `KEY=VALUE` instead of what is found; repeatable"},
			&cli.StringFlag{Name: "plugin-dir", TakesFile: true, Usage: "read the plugins in `FOLDER` instead of the client's plugin_dir"},
			configFlag(), jsonFlag(),
			connectionFlag("address", "ADDR", "the client's own `URL` (default: "+localClient+")"),
		}, logFlags(), credentialFlags()),
		Action: runAdvertise,
	}
}

func runAdvertise(ctx context.Context, cmd *cli.Command) error {
	advertiser, err := newAdvertiser(cmd)
	if err != nil {
		return err
	}
	if cmd.Bool("watch") {
		log, err := newLogger(cmd)
		if err != nil {
			return err
		}
		ctx, stop := interrupts(ctx)
		defer stop()
		return advertiser.Watch(ctx, cmd.Duration("interval"), log)
	}

	ctx, cancel := context.WithTimeout(ctx, advertise.Timeout)
	defer cancel()
	survey, err := advertiser.Survey(ctx)
	if err != nil {
		return err
	}
	for _, advert := range survey.Unknown {
		warnf(cmd, "%s", advertise.Doubt(advert))
	}
	if cmd.Bool("dry-run") {
		return present(cmd, survey.Meta, func(v view.View) { printMetaBlock(v.Printer, survey) })
	}
	changes, err := advertiser.Publish(ctx, survey)
	if err != nil {
		return err
	}
	return present(cmd, survey.Meta, func(v view.View) { printMetaChanges(v.Printer, survey, changes) })
}

func newAdvertiser(cmd *cli.Command) (*advertise.Advertiser, error) {
	switch err := wantArgs(cmd, 0, 0); {
	case err != nil:
		return nil, err
	case cmd.Bool("watch") && (cmd.Bool("dry-run") || cmd.Bool("json")):
		return nil, usageErrorf(cmd, "-watch goes with neither -dry-run nor -json")
	case cmd.Duration("interval") <= 0:
		return nil, usageErrorf(cmd, "-interval must be above zero")
	}
	catalogue, err := loadCatalogue(cmd)
	if err != nil {
		return nil, err
	}
	a := &advertise.Advertiser{Catalogue: catalogue, PluginDir: cmd.String("plugin-dir"), Given: make(map[string]string)}
	if _, err := os.ReadDir(a.PluginDir); cmd.IsSet("plugin-dir") && err != nil {
		return nil, usageErrorf(cmd, "-plugin-dir: %v", err)
	}
	for _, setting := range cmd.StringSlice("set") {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, usageErrorf(cmd, "-set takes KEY=VALUE, and %q has no \"=\"", setting)
		}
		if err := a.Catalogue.CheckAdvert(key, value); err != nil {
			return nil, usageErrorf(cmd, "-set: %v", err)
		}
		a.Given[key] = value
	}
	config := clientConfig(cmd)
	config.Address = cmp.Or(config.Address, localClient)
	a.Client, err = client.New(config)
	return a, err
}

func printMetaBlock(p *console.Printer, survey *advertise.Survey) {
	p.Linef("# For the client block of %s (Nomad %s).", survey.Node, survey.Version)
	p.Linef("meta {")
	for _, key := range slices.Sorted(maps.Keys(survey.Meta)) {
		p.Linef("  %s", fmt.Sprintf("%q = %q", key, survey.Meta[key]))
	}
	p.Linef("}")
}

func printMetaChanges(p *console.Printer, survey *advertise.Survey, changes advertise.Changes) {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if value := changes[key]; value == nil {
			p.Linef("Removed %s", key)
		} else {
			p.Linef("Set %s = %q", key, *value)
		}
	}
	if len(changes) == 0 {
		p.Linef("Nothing has changed.")
	}
	p.Linef("Node %s advertises %d keys.", survey.Node, len(survey.Meta))
}
