//go:build e2e

package image_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/outside"
	"github.com/tacit/tacit/cmd/tacit/internal/outside/image"
	"github.com/tacit/tacit/hcl"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T, handler http.Handler) (host string) {
	t.Setenv("DOCKER_CONFIG", t.TempDir()) // not the developer's credentials
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

// stocked starts a registry with app:amd64 and app:both, and counts reads of blobs.
func stocked(t *testing.T) (host, digest string, blobs *atomic.Int32) {
	blobs = new(atomic.Int32)
	store := registry.New(registry.Logger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)))
	host = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/blobs/") {
			blobs.Add(1)
		}
		store.ServeHTTP(w, r)
	}))
	var index v1.ImageIndex = empty.Index
	for _, p := range []v1.Platform{{OS: "unknown", Architecture: "unknown"}, {OS: "linux", Architecture: "arm64"}, {OS: "linux", Architecture: "amd64"}} {
		img := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: p.OS, Architecture: p.Architecture}))
		index, digest = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: &p}}), must(img.Digest()).String()
		must(0, remote.Write(must(name.ParseReference(host+"/app:"+p.Architecture)), img))
	}
	must(0, remote.WriteIndex(must(name.ParseReference(host+"/app:both")), index))
	return host, digest, blobs
}

func checker(registries ...string) *image.Checker {
	return &image.Checker{Terms: outside.Terms{Timeout: time.Minute}, Registries: registries}
}

func submit(t *testing.T, c *image.Checker, reference string) *spec.Report {
	p := pipeline.New(pipeline.Policy{Amenders: []pipeline.Amender{{Name: image.Name, Run: c.Amend}}}, nil)
	job := fmt.Sprintf("job \"j\" {\nmeta { tag = \"amd64\" }\ntask \"t\" {\ndriver = \"docker\"\nconfig { image = %q }\n}\n}", reference)
	return p.Submit(t.Context(), p.Parse([]byte(job), hcl.Options{}), pipeline.Request{}).Report
}

func codes(r *spec.Report) (all string) {
	for _, d := range r.Diagnostics {
		if d.Rule == image.Name {
			all += string(d.Severity) + " " + d.Code
		}
	}
	return all
}

func TestAnImagesPlatformsBecomeConstraints(t *testing.T) {
	host, _, _ := stocked(t)
	for tag, want := range map[string]string{"amd64": "= amd64", "${NOMAD_META_tag}": "= amd64", "both": "set_contains_any amd64,arm64"} {
		var got []string
		for _, c := range submit(t, checker(host), host+"/app:"+tag).ImplicitConstraints {
			got = append(got, c.Name+" "+c.Expression())
		}
		if diff := cmp.Diff([]string{"nomad-image-platform ${attr.cpu.arch} " + want, "nomad-image-platform ${attr.driver.docker.os_type} != windows"}, got); diff != "" {
			t.Errorf("%s: %s", tag, diff)
		}
	}
}

func TestAMissingImageIsRefused(t *testing.T) {
	host, _, _ := stocked(t)
	for _, path := range []string{"/app:none", "/none:1", "/app@sha256:" + strings.Repeat("0", 64), "/App:1"} {
		if r := submit(t, checker(host), host+path); codes(r) != "error image-missing" {
			t.Errorf("%s gave %+v", path, r.Diagnostics)
		}
	}
}

func TestAnInvalidNameIsRefusedOnTheDefaultRegistryToo(t *testing.T) {
	c := checker("docker.io")
	c.CAFile = "missing.pem" // so that no lookup could leave this machine
	for _, written := range []string{"Redis:7", "library/redis:a b", "redis@sha256:short"} {
		if r := submit(t, c, written); codes(r) != "error image-missing" {
			t.Errorf("%s gave %+v", written, r.Diagnostics)
		}
	}
}

func TestATagIsPinnedAndADigestIsLookedUpOnce(t *testing.T) {
	host, digest, blobs := stocked(t)
	c := checker(host)
	c.Pin = true
	pinned := host + "/app:amd64@" + digest
	if changes := submit(t, c, host+"/app:amd64").ImplicitChanges; len(changes) != 1 || string(changes[0].Value) != `"`+pinned+`"` {
		t.Errorf("got %v", changes)
	}
	if r := submit(t, c, pinned); !r.Valid() || len(r.ImplicitChanges) > 0 || blobs.Load() != 1 {
		t.Errorf("got %q and %v after %d reads", r.Error, r.ImplicitChanges, blobs.Load())
	}
}

func TestOnlyAVerifiedImagePasses(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is a shell script")
	}
	host, digest, _ := stocked(t)
	c := checker(host)
	c.Dir, c.Lenient = t.TempDir(), true
	c.Verify = []string{"sh", "-c", `echo "$1" >> calls; test "$1" = "$0"`, host + "/app@" + digest}
	for _, step := range [][2]string{
		{host + "/app:amd64", ""}, {host + "/app:amd64", ""},
		{host + "/app:arm64", "error image-unverified"},
		{host + "/app:${meta.tag}", "error image-undecided"},
		{"${meta.registry}/app:amd64", "error image-undecided"},
	} {
		if got := codes(submit(t, c, step[0])); got != step[1] {
			t.Errorf("%s gave %q, want %q", step[0], got, step[1])
		}
	}
	if calls := must(os.ReadFile(filepath.Join(c.Dir, "calls"))); strings.Count(string(calls), "\n") != 2 {
		t.Errorf("the command ran for:\n%s", calls)
	}
}

func TestNoUnlistedHostIsContacted(t *testing.T) {
	var contacted atomic.Int32
	unlisted := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { contacted.Add(1) }))
	redirecting := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v2/" {
			http.Redirect(w, r, "http://"+unlisted+r.URL.Path, http.StatusTemporaryRedirect)
		}
	}))
	challenging := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+unlisted+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	for host, want := range map[string]string{unlisted: "", redirecting: "error image-unchecked", challenging: "error image-unchecked"} {
		if r := submit(t, checker(redirecting, challenging), host+"/app:1"); codes(r) != want || contacted.Load() > 0 {
			t.Errorf("got %+v after %d requests, want %q", r.Diagnostics, contacted.Load(), want)
		}
	}
}

func TestDockersCredentialsAreUsed(t *testing.T) {
	host := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
		if _, password, _ := r.BasicAuth(); password != "p" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	if r := submit(t, checker(host), host+"/app:1"); !strings.Contains(r.Error, "status 401") {
		t.Errorf("without credentials: %q", r.Error)
	}
	must(0, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), fmt.Appendf(nil, `{"auths": {%q: {"auth": "dTpw"}}}`, host), 0o600))
	if r := submit(t, checker(host), host+"/app:1"); codes(r) != "error image-missing" {
		t.Errorf("with them: %q", r.Error)
	}
}
