package cli

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/decisionlog"
)

// loadConfig reads -config, lets -placement-strategy win over it, and logs its warnings.
func (s *server) loadConfig() (*config.Config, error) {
	loaded, err := config.Load(optionalConfig(s.cmd, func(text string) { s.log.Warn(text) })...)
	if err != nil {
		return nil, err
	}
	if s.cmd.IsSet("placement-strategy") {
		if loaded.Embedded.Placement.Strategy, err = strategies(s.cmd); err != nil {
			return nil, err
		}
	}
	for _, warning := range loaded.Warnings {
		s.log.Warn("doubtful configuration", "warning", warning.String())
	}
	for _, warning := range unusedSettings(s.cmd, loaded) {
		s.log.Warn("unused configuration", "warning", warning)
	}
	return loaded, s.readyPolicy(loaded)
}

// strategies returns the chain of -placement-strategy.
func strategies(cmd *cli.Command) (chain []string, _ error) {
	for name := range strings.SplitSeq(strings.Join(cmd.StringSlice("placement-strategy"), ","), ",") {
		chain = append(chain, strings.TrimSpace(name))
	}
	if err := placement.ValidateChain(chain); err != nil {
		return nil, usageErrorf(cmd, "-placement-strategy: %v", err)
	}
	return chain, nil
}

// readyPolicy checks that this machine can carry out a policy, and gives it its log.
func (s *server) readyPolicy(loaded *config.Config) error {
	err := loaded.CheckOutside()
	if err != nil || loaded.DecisionLog == "" {
		return err
	}
	if s.decisions == nil {
		s.decisions = decisionlog.New(s.log, s.metrics)
	}
	loaded.Policy.Log, err = s.decisions.To(loaded.DecisionLog)
	return err
}

// unusedSettings says which parts of a configuration have no effect on this server.
func unusedSettings(cmd *cli.Command, cfg *config.Config) (warnings []string) {
	settings := cfg.Embedded
	if !isGateway(cmd) {
		return idleLimits(settings.Placement)
	}
	ignored := func(block string, set bool, why string) {
		if set {
			warnings = append(warnings, fmt.Sprintf("the %s block has no effect: %s", block, why))
		}
	}
	ignored("embedded", settings.HeartbeatTTL != 0 || settings.Retention != 0 || settings.MaxEnded != 0, "it is for the embedded server")
	if cmd.Bool("controller") {
		return append(warnings, idleLimits(settings.Placement)...)
	}
	const nomadPlaces = "behind this gateway, Nomad's scheduler places the work"
	ignored("placement", !reflect.ValueOf(settings.Placement).IsZero(), nomadPlaces)
	ignored("pools", settings.Pools.Balancer != "", nomadPlaces)
	return warnings
}

// idleLimits names each limit whose strategy is not in the server's chain.
func idleLimits(settings placement.Settings) (warnings []string) {
	check := func(what string, limit int) {
		if strategy := "limit-active-" + what; limit > 0 && !slices.Contains(settings.Strategy, strategy) {
			warnings = append(warnings, fmt.Sprintf(
				"max_active_%s binds only the jobs that ask for the strategy %s; add that to the placement block's strategy", what, strategy))
		}
	}
	check("tasks", settings.MaxActiveTasks)
	check("containers", settings.MaxActiveContainers)
	check("volumes", settings.MaxActiveVolumes)
	return warnings
}
