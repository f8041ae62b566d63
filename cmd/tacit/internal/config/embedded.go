package config

import (
	"errors"
	"fmt"
	"time"

	"github.com/tacit/tacit/admission/placement"
)

type embeddedBlock struct {
	HeartbeatTTL string `hcl:"heartbeat_ttl,optional"`
	Retention    string `hcl:"retention,optional"`
	MaxEnded     int    `hcl:"max_ended,optional"`
}

func (c *Config) setEmbedded(block embeddedBlock) error {
	if c.Embedded.MaxEnded = block.MaxEnded; block.MaxEnded < 0 {
		return errors.New("max_ended cannot be negative; leave it out for the default")
	}
	return errors.Join(
		setDuration(&c.Embedded.HeartbeatTTL, "heartbeat_ttl", block.HeartbeatTTL),
		setDuration(&c.Embedded.Retention, "retention", block.Retention),
	)
}

func setDuration(d *time.Duration, name, text string) (err error) {
	if text == "" {
		return nil
	}
	if *d, err = time.ParseDuration(text); err != nil || *d < time.Second {
		return fmt.Errorf(`%s is %q; it takes a duration of a second or more, such as "30s" or "4h"`, name, text)
	}
	return nil
}

func (c *Config) setPlacement(settings placement.Settings) error {
	c.Embedded.Placement = settings
	return settings.Validate()
}
