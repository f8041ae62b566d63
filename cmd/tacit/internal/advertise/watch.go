package advertise

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tacit/tacit/admission/capability"
)

// Timeout bounds one round of reading and publishing.
const Timeout = 30 * time.Second

// Watch publishes again at every interval, until the context ends. It waits out
// a client that is down. It gives up only if the client or the token has been
// wrong from the start.
func (a Advertiser) Watch(ctx context.Context, interval time.Duration, log *slog.Logger) error {
	var (
		worked bool
		said   []string // the last round's warnings, which are not repeated
	)
	for {
		warnings, err := a.round(ctx, log, !worked)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			worked = true
		case !worked && (errors.Is(err, errNoClient) || errors.Is(err, errTooOld) || isRefusal(err)):
			return err
		default:
			warnings = []string{fmt.Sprintf("Trying again every %s: %v", interval, err)}
		}
		for _, warning := range warnings {
			if !slices.Contains(said, warning) {
				log.Warn(warning)
			}
		}
		said = warnings

		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}

func (a Advertiser) round(ctx context.Context, log *slog.Logger, first bool) (warnings []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	survey, err := a.Survey(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := a.Publish(ctx, survey)
	if err != nil {
		return nil, err
	}
	if first || len(changes) > 0 {
		log.Info("The node advertises", "node", survey.Node, "keys", len(survey.Meta), "changed", slices.Sorted(maps.Keys(changes)))
	}
	for _, advert := range survey.Unknown {
		warnings = append(warnings, Doubt(advert))
	}
	return warnings, nil
}

// Doubt says why a key is left out, and how to give it.
func Doubt(advert capability.Advert) string {
	return fmt.Sprintf("%s cannot be told: %v. Give it with -set %s=VALUE.", advert.Key, advert.Unknown, advert.Key)
}
