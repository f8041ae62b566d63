package cli

import (
	"context"
	"errors"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tacit/tacit/cmd/tacit/internal/config"
)

// reloadOn reloads the configuration at each signal, until ctx ends.
func (s *server) reloadOn(ctx context.Context, signals <-chan os.Signal, b backend) {
	failed := promauto.With(s.metrics).NewGauge(prometheus.GaugeOpts{
		Name: "tacit_reload_failed", Help: "Whether the last reload failed, so that an older configuration is in force.",
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := s.reload(b); err != nil {
			failed.Set(1)
			s.log.Error("reload failed; the old configuration stays in force", "error", err)
		} else {
			failed.Set(0)
			s.log.Info("configuration reloaded")
		}
	}
}

// reload checks everything before it changes anything.
func (s *server) reload(b backend) error {
	next, err := s.loadConfig()
	if err != nil {
		return err
	}
	certificates, err := next.TLS.Load()
	if err != nil {
		return err
	}
	if err := errors.Join(checkExposure(s.cmd, next), needsRestart(s.config, next)); err != nil {
		return err
	}

	s.listener.SetTLS(certificates)
	if s.guard != nil {
		s.guard.Reload(next.Tokens)
	}
	s.intake.Reload(next.Policy)
	b.Reload(next)
	s.config = next
	return nil
}

func needsRestart(old, next *config.Config) error {
	switch {
	case (old.TLS == nil) != (next.TLS == nil):
		return errors.New("turning TLS on or off takes a restart")
	case len(old.Tokens) > 0 && len(next.Tokens) == 0:
		return errors.New("removing the last token would open the server to all, so it takes a restart")
	case old.Bounds != next.Bounds:
		return errors.New("changing the server block takes a restart")
	}
	return nil
}
