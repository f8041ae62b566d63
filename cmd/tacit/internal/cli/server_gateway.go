package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"time"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
)

func nomadFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "nomad", Category: gatewayFlags,
		Usage: "be a gateway to the Nomad at `ADDR`, with NOMAD_TOKEN to read its nodes and Nomad's variables for TLS",
	}
}

func nomadTimeoutFlag() cli.Flag {
	return &cli.DurationFlag{
		Name: "nomad-timeout", Category: gatewayFlags, Value: gateway.DefaultTimeout,
		Usage: "answer 504 when Nomad is silent on a request about jobs for this `DURATION`",
		Validator: func(limit time.Duration) error {
			if limit < time.Second {
				return errors.New("give a second or more, such as 30s")
			}
			return nil
		},
	}
}

func warnOnlyFlag() cli.Flag {
	return &cli.BoolFlag{Name: "warn-only", Category: gatewayFlags, Usage: "report what would be refused or added, and change nothing"}
}

func controllerFlag() cli.Flag {
	return &cli.BoolFlag{
		Name: "controller", Category: gatewayFlags,
		Usage: "bring parallel clusters, strategies and pools to Nomad; NOMAD_TOKEN must then be able to submit jobs",
	}
}

// controllerSettings returns nil for a gateway without a controller.
func (s *server) controllerSettings(cfg *config.Config) *gateway.Controller {
	if !s.cmd.Bool("controller") {
		return nil
	}
	settings := &gateway.Controller{Placement: cfg.Embedded.Placement, Pools: cfg.Embedded.Pools, Dir: filepath.Join(s.cmd.String("data-dir"), "providers")}
	if !s.cmd.IsSet("data-dir") { // the next leader on this machine must find the same folder
		home, _ := os.UserCacheDir()
		settings.Dir = filepath.Join(cmp.Or(home, "."), "tacit", "providers")
	}
	return settings
}

func (s *server) openGateway() (backend, error) {
	env := nomad.DefaultConfig()
	g, err := gateway.New(s.intake, gateway.Options{
		Nomad:      client.Config{Address: s.cmd.String("nomad"), Token: env.SecretID, Region: env.Region, TLS: *env.TLSConfig},
		Timeout:    s.cmd.Duration("nomad-timeout"),
		WarnOnly:   s.cmd.Bool("warn-only"),
		Controller: s.controllerSettings(s.config),
		Metrics:    s.metrics,
		Logger:     s.log,
	})
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	return gatewayBackend{g, s}, nil
}

type gatewayBackend struct {
	*gateway.Gateway

	host *server
}

func (b gatewayBackend) Reload(cfg *config.Config) {
	if settings := b.host.controllerSettings(cfg); settings != nil {
		b.ReloadController(*settings)
	}
	if err := b.Gateway.Reload(); err != nil {
		b.host.log.Error("the TLS files for Nomad are faulty; the old ones stay in force", "error", err)
	}
}
