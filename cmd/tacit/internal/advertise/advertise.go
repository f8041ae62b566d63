// Package advertise owns "tacit node advertise": it reads a Nomad client's
// settings and plugins, and publishes what the catalogue asks for as node meta.
package advertise

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/api/client"
)

// The errors that trying again cannot mend.
var (
	errNoClient = errors.New("no Nomad client")
	errTooOld   = errors.New("too old to take node meta while it runs")
)

// prefix starts every key that is published.
const prefix = "taskdriver."

// Advertiser speaks for one Nomad client.
type Advertiser struct {
	Client    *client.Client // of the Nomad client's own API
	Catalogue *capability.Catalogue

	PluginDir string            // if set, it is read instead of the folder that the client names
	Given     map[string]string // values by key, which win over those that are found
}

// Survey is what a client has to advertise.
type Survey struct {
	Node    string // its name
	Version string

	Meta    map[string]string
	Unknown []capability.Advert // the keys whose values cannot be told
}

// Survey reads the client, and changes nothing.
func (a Advertiser) Survey(ctx context.Context) (*Survey, error) {
	self, err := readSelf(ctx, a.Client)
	if err != nil {
		return nil, err
	}
	s := &Survey{Node: self.NodeName, Version: self.Version.Version, Meta: make(map[string]string)}
	maps.Copy(s.Meta, a.Given)
	for _, advert := range a.Catalogue.Advertise(a.describe(ctx, self)) {
		switch _, given := a.Given[advert.Key]; {
		case given:
		case advert.Unknown != nil:
			s.Unknown = append(s.Unknown, advert)
		default:
			s.Meta[advert.Key] = advert.Value
		}
	}
	var own []string
	for _, key := range slices.Sorted(maps.Keys(s.Meta)) {
		own = append(own, strings.TrimPrefix(key, prefix))
	}
	s.Meta[capability.MetaAdvertised] = strings.Join(own, ",")
	return s, nil
}

// Changes are new values by key. Nil removes a key.
type Changes map[string]*string

const metaPath = "/v1/client/metadata"

// Publish makes the client's meta agree with a survey. It writes nothing if it does already.
func (a Advertiser) Publish(ctx context.Context, s *Survey) (Changes, error) {
	if v, err := version.NewVersion(s.Version); err == nil && v.Core().LessThan(version.Must(version.NewVersion("1.5.0"))) {
		return nil, fmt.Errorf("the client runs Nomad %s, which is %w; that needs 1.5.0.\n"+
			"Run with -dry-run, and paste the block that it prints into the client's configuration", s.Version, errTooOld)
	}
	var node struct{ Meta map[string]string }
	if err := a.Client.Get(ctx, metaPath, &node); err != nil {
		return nil, failed("reading the node's meta", `node { policy = "write" }`, err)
	}
	changes := changesFrom(node.Meta, s.Meta)
	if len(changes) == 0 {
		return nil, nil
	}
	if err := a.write(ctx, changes); err != nil {
		return nil, failed("writing the node's meta", `node { policy = "write" }`, err)
	}
	return changes, nil
}

func (a Advertiser) write(ctx context.Context, changes Changes) error {
	body, err := json.Marshal(struct{ Meta Changes }{changes})
	if err != nil {
		return err
	}
	resp, err := a.Client.Do(ctx, http.MethodPost, metaPath, bytes.NewReader(body)) // this route takes no PUT
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// changesFrom removes only keys that an earlier run listed as its own.
func changesFrom(have, want map[string]string) Changes {
	changes := make(Changes)
	for name := range strings.SplitSeq(have[capability.MetaAdvertised], ",") {
		_, had := have[prefix+name]
		if _, kept := want[prefix+name]; had && !kept {
			changes[prefix+name] = nil
		}
	}
	for key, value := range want {
		if old, had := have[key]; !had || old != value {
			changes[key] = &value
		}
	}
	return changes
}

// failed names the right that a refused call needs.
func failed(doing, right string, err error) error {
	if isRefusal(err) {
		return fmt.Errorf("%s needs a token whose ACL policy has %s: %w", doing, right, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func isRefusal(err error) bool {
	return client.Status(err) == http.StatusForbidden || client.Status(err) == http.StatusUnauthorized
}
