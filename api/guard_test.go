package api_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/tacit/tacit/api"
)

func guarded(guard *api.Guard) *api.Handler {
	return api.NewHandler(table{routes: []api.Route{echo("GET", "/v1/jobs"), echo("PUT", "/v1/jobs"), echo("GET", "/tacit/")}}, api.Options{Guard: guard})
}

func TestAnOpenServerRefusesWebPages(t *testing.T) {
	h := guarded(api.NewGuard(nil, nil))
	for _, c := range []struct {
		method  string
		headers []string
		status  int
	}{
		{"PUT", nil, 200},
		{"PUT", []string{"Host", "localhost:4650"}, 200},
		{"PUT", []string{"Host", "[::1]:4650"}, 200},
		{"PUT", []string{"X-Nomad-Token", "meant-for-nomad"}, 200},
		{"POST", []string{"Origin", "http://127.0.0.1:4650", "Sec-Fetch-Site", "same-origin"}, 200},
		{"GET", []string{"Sec-Fetch-Site", "cross-site"}, 200}, // a link, whose reply the other page cannot read
		{"GET", []string{"Host", "rebound.example:4650"}, 403},
		{"GET", []string{"Host", "127.0.0.1.example"}, 403},
		{"GET", []string{"Origin", "https://other.example"}, 403},
		{"POST", []string{"Origin", "http://127.0.0.1:8080"}, 403},
		{"POST", []string{"Origin", "null"}, 403},
		{"POST", []string{"Sec-Fetch-Site", "cross-site"}, 403},
	} {
		if w := call(h, c.method, "/v1/jobs", "", c.headers...); w.Code != c.status {
			t.Errorf("%s with %q: got %d %q, want %d", c.method, c.headers, w.Code, w.Body, c.status)
		}
	}
}

func TestWhereATokenIsTakenFrom(t *testing.T) {
	issued := func(hash string) *api.Caller {
		if hash == api.HashSecret("issued") {
			return &api.Caller{Role: api.RoleOperator}
		}
		return nil
	}
	guard := api.NewGuard([]api.Token{{SHA256: api.HashSecret("s3"), Role: api.RoleOperator}}, issued)
	h := guarded(guard)
	password := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:s3"))

	want(t, call(h, "GET", "/v1/jobs", "", "X-Nomad-Token", "s3"), 200, "")
	want(t, call(h, "GET", "/v1/jobs", "", "Authorization", "bearer s3"), 200, "")
	want(t, call(h, "GET", "/v1/jobs", "", "X-Nomad-Token", "issued"), 200, "")
	want(t, call(h, "GET", "/v1/jobs", ""), 403, "send a token")
	want(t, call(h, "GET", "/v1/jobs", "", "X-Nomad-Token", api.HashSecret("s3")), 403, "not one of this server's")

	want(t, call(h, "GET", "/tacit/", ""), 401, "as the password")
	want(t, call(h, "GET", "/tacit/", "", "Authorization", password), 200, "")
	want(t, call(h, "PUT", "/v1/jobs", "", "Authorization", password), 403, "send a token")

	guard.Reload([]api.Token{{SHA256: api.HashSecret("next"), Role: api.RoleOperator}})
	want(t, call(h, "GET", "/v1/jobs", "", "X-Nomad-Token", "s3"), 403, "")
}

func TestANodeClaimsOnlyItsTokensLabels(t *testing.T) {
	caller := &api.Caller{Name: "r1", Role: api.RoleNode, Labels: map[string]string{"env": "test", "rack": "*"}}
	for label, allowed := range map[string]bool{
		"env=test": true, "rack=7": true, "tacit.slots=4": true,
		"env=prod": false, "gpu=1": false, "class.kvm=true": false,
	} {
		key, value, _ := strings.Cut(label, "=")
		if err := caller.CheckLabels(map[string]string{key: value}); (err == nil) != allowed {
			t.Errorf("claiming %s: %v", label, err)
		}
	}
}
