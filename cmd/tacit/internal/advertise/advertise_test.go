//go:build e2e

package advertise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/api/client"
)

// agent has the two routes of a Nomad client that advertising uses.
type agent struct {
	sync.Mutex
	version, plugins string // an agent without a version is down
	meta             map[string]string
	writes           int
}

func (a *agent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.Lock()
	defer a.Unlock()
	switch {
	case a.version == "":
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/v1/agent/self":
		_, _ = fmt.Fprintf(w, `{"config": {"Version": {"Version": %q}, "Client": {"Enabled": true}, "Plugins": [%s]}}`, a.version, a.plugins)
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(struct{ Meta map[string]string }{a.meta})
	case r.Method == http.MethodPost:
		var request struct{ Meta Changes }
		_ = json.NewDecoder(r.Body).Decode(&request)
		for key, value := range request.Meta {
			if delete(a.meta, key); value != nil {
				a.meta[key] = *value
			}
		}
		a.writes++
	}
}

func (a *agent) restart(version, plugins string) {
	a.Lock()
	defer a.Unlock()
	a.version, a.plugins = version, plugins
}

func (a *agent) get(key string) string {
	a.Lock()
	defer a.Unlock()
	return a.meta[key]
}

func start(t *testing.T, version, plugins string) (*agent, Advertiser) {
	t.Helper()
	a := &agent{version: version, plugins: plugins, meta: map[string]string{}}
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	c, err := client.New(client.Config{Address: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return a, Advertiser{Client: c, Catalogue: capability.Builtin(), PluginDir: t.TempDir()}
}

func once(t *testing.T, a Advertiser) (*Survey, error) {
	t.Helper()
	survey, err := a.Survey(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, err = a.Publish(t.Context(), survey)
	return survey, err
}

const podman, podmanVersion = `{"Name": "nomad-driver-podman"}`, "taskdriver.podman.version"

func TestOnlyItsOwnKeysAreRemovedAndNothingIsWrittenTwice(t *testing.T) {
	node, advertiser := start(t, "1.11.3", podman)
	node.meta["taskdriver.podman.arch"], node.meta["site"] = "0.6.5", "lab"
	advertiser.Given = map[string]string{podmanVersion: "0.6.4"}
	for range 2 {
		if _, err := once(t, advertiser); err != nil || node.writes != 1 || node.get(podmanVersion) != "0.6.4" {
			t.Fatalf("after %d writes (%v): %v", node.writes, err, node.meta)
		}
	}
	node.restart("1.11.3", "")
	advertiser.Given = nil
	_, err := once(t, advertiser)
	if err != nil || node.get(podmanVersion)+node.get("taskdriver.podman.volumes_enabled") != "" || node.get("taskdriver.podman.arch")+node.get("site") != "0.6.5lab" {
		t.Errorf("without the plugin (%v): %v", err, node.meta)
	}
}

func TestAVersionThatCannotBeToldIsNamedAndLeftAlone(t *testing.T) {
	node, advertiser := start(t, "1.11.3", podman)
	node.meta[podmanVersion] = "0.6.1"
	if err := os.WriteFile(filepath.Join(advertiser.PluginDir, "nomad-driver-podman"), []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	survey, err := once(t, advertiser)
	if err != nil || len(survey.Unknown) != 1 || !strings.Contains(Doubt(survey.Unknown[0]), "-set "+podmanVersion) || node.get(podmanVersion) != "0.6.1" {
		t.Errorf("got %+v (%v), and the meta %v", survey.Unknown, err, node.meta)
	}
}

func TestAnOldClientIsSurveyedButNotWrittenTo(t *testing.T) {
	node, advertiser := start(t, "1.4.9", "")
	if survey, err := once(t, advertiser); !errors.Is(err, errTooOld) || len(survey.Meta) == 0 || node.writes > 0 {
		t.Errorf("got %v after %d writes", err, node.writes)
	}
}

func TestWatchFollowsARestart(t *testing.T) {
	node, advertiser := start(t, "", "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		if err := advertiser.Watch(ctx, time.Millisecond, slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	})
	for _, allowed := range []string{"kill", "net_admin"} {
		node.restart("", "")
		time.Sleep(10 * time.Millisecond)
		node.restart("1.11.3", `{"Name": "docker", "Config": {"allow_caps": ["`+allowed+`"]}}`)
		for ; node.get("taskdriver.docker.allow_caps") != allowed; time.Sleep(time.Millisecond) {
			if ctx.Err() != nil {
				t.Fatalf("%s was never published", allowed)
			}
		}
	}
}

func TestAReleaseIsReadFromWhatTheBuildRecorded(t *testing.T) {
	for _, c := range []struct{ module, flags, want string }{
		{"v0.6.3", "-s -w", "0.6.3"},
		{"v0.6.3+dirty", "", "0.6.3"},
		{"(devel)", "-X 'example.com/p/version.Version=v0.6.4' -X a.GitCommit=1", "0.6.4"},
		{"(devel)", "", ""},
		{"v0.6.4-0.20250102030405-0123456789ab", "", ""},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: []debug.BuildSetting{{Key: "-ldflags", Value: c.flags}}}
		if got := releaseOf(info); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
