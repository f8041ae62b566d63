package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/ui"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/decisionlog"
	"github.com/tacit/tacit/cmd/tacit/internal/listener"
)

const (
	embeddedFlags = "Embedded server"
	gatewayFlags  = "Gateway"
)

func serverCommand() *cli.Command {
	return &cli.Command{
		Name:  "server",
		Usage: "Run the admission service, with its own store or in front of Nomad",
		Description: "SIGHUP reloads the configuration and certificates, and keeps the old ones on error.\n\n" + examples(
			"tacit server -nodes fixtures/nodes",
			"tacit server -dev",
			"tacit server -nomad http://127.0.0.1:4646",
			"tacit server -nomad http://127.0.0.1:4646 -controller",
		),
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "http", Value: "127.0.0.1:4650", Usage: "listen on `ADDR`"},
			configFlag(),
			// Each back end's flags have its Category.
			dataDirFlag(), seedNodesFlag(), strategyFlag(), devFlag(),
			nomadFlag(), nomadTimeoutFlag(), warnOnlyFlag(), controllerFlag(),
		}, logFlags()...),
		Action: runServer,
	}
}

// backend is an api.Backend with a life of its own.
type backend interface {
	api.Backend

	// Run does the back end's own work until ctx ends, which is after the last
	// request has been answered.
	Run(ctx context.Context) error

	// Reload takes up a new configuration. The intake has it already.
	Reload(*config.Config)

	Close() error
}

// server is what every back end is built from.
type server struct {
	cmd      *cli.Command
	log      *slog.Logger
	config   *config.Config
	listener *listener.Listener
	metrics  *prometheus.Registry
	intake   *api.Intake

	decisions *decisionlog.Log // once some configuration has asked for one

	// guard is set by a back end that checks tokens itself.
	guard *api.Guard

	devToken string
}

func runServer(ctx context.Context, cmd *cli.Command) error {
	ctx, stop := interrupts(ctx)
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	defer runtime.KeepAlive(heapBallast())

	s, err := newServer(cmd)
	if err != nil {
		return err
	}
	defer s.listener.Close()
	b, err := s.openBackend(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.serve(ctx, b, hangups), b.Close())
}

func newServer(cmd *cli.Command) (*server, error) {
	if err := errors.Join(wantArgs(cmd, 0, 0), checkServerFlags(cmd)); err != nil {
		return nil, err
	}
	s := &server{cmd: cmd, metrics: prometheus.NewRegistry()}
	var err error
	if s.log, err = newLogger(cmd); err != nil {
		return nil, err
	}
	if s.config, err = s.loadConfig(); err != nil {
		return nil, exit(exitUsage, err)
	}
	certificates, err := s.config.TLS.Load()
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	if err := checkExposure(cmd, s.config); err != nil {
		return nil, exit(exitUsage, err)
	}
	if s.listener, err = listener.Listen(cmd.String("http"), certificates, s.config.Bounds.MaxConnections); err != nil {
		return nil, fmt.Errorf("%w; choose another address with -http", err)
	}
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.intake = api.NewIntake(s.config.Policy, s.metrics)
	return s, nil
}

func (s *server) openBackend(ctx context.Context) (backend, error) {
	if isGateway(s.cmd) {
		return s.openGateway()
	}
	return s.openEmbedded(ctx)
}

func (s *server) serve(ctx context.Context, b backend, hangups <-chan os.Signal) error {
	handler := api.NewHandler(b, api.Options{
		Guard: s.guard, Routes: append(ui.Routes(b, s.intake), s.intake.PolicyRoute()), Metrics: s.metrics, Logger: s.log, Bounds: s.config.Bounds,
	})

	// The parts stop in turn, each after those that call on it.
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.Background())
	working, stopWorking := context.WithCancel(context.Background())
	group.Go(func() error { return b.Run(working) })
	group.Go(func() error {
		defer stopWorking()
		return s.listener.Serve(serving, handler, s.log)
	})
	group.Go(func() error {
		s.reloadOn(ctx, hangups, b)
		return nil
	})
	group.Go(func() error {
		defer stopServing()
		err := s.runDevAgent(ctx)
		if err == nil {
			<-ctx.Done()
		}
		return err
	})

	s.log.Info("listening", "url", s.listener.URL(), "version", Version())
	s.greet()
	err := group.Wait()
	s.log.Info("stopped")
	return err
}

// greet prints a request to try.
func (s *server) greet() {
	url := s.listener.URL()
	out := stdout(s.cmd)
	if s.cmd.Bool("warn-only") {
		out.Linef("This gateway is in warn-only mode: it refuses no job, and changes none.")
	}
	out.Linef("Tacit is listening on %s and has pages at %s/tacit/. Try:", url, url)
	out.Linef("")
	out.Linef("  curl %s/v1/validate/job -H 'Content-Type: application/hcl' --data-binary @%s", url, exampleJob())
	out.Linef("")
}

// exampleJob names a job file that exists if this is the project's own folder.
func exampleJob() string {
	const example = "fixtures/jobs/work-dir.nomad.hcl"
	if _, err := os.Stat(example); err != nil {
		return "your-job.nomad.hcl"
	}
	return example
}
