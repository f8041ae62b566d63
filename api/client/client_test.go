package client_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tacit/tacit/api/client"
)

func serve(t *testing.T, config client.Config, handler http.HandlerFunc) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.Address = server.URL + config.Address
	c, err := client.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRequestCarriesTheConfiguration(t *testing.T) {
	var got string
	config := client.Config{Address: "/behind/proxy/", Token: "secret", Namespace: "a", Region: "eu"}
	c := serve(t, config, func(w http.ResponseWriter, r *http.Request) {
		got = r.RequestURI + " " + r.Header.Get("X-Nomad-Token")
		fmt.Fprint(w, "{}")
	})
	if _, err := c.In("b").Submission(t.Context(), "ci/web?", 3); err != nil {
		t.Fatal(err)
	}
	if want := "/behind/proxy/v1/job/ci%2Fweb%3F/submission?namespace=b&region=eu&version=3 secret"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	c := serve(t, client.Config{Token: "secret"}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("the token went where the redirect said")
			return
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})
	if _, err := c.Jobs(t.Context(), ""); client.Status(err) != http.StatusFound {
		t.Errorf("got %v", err)
	}
}

func TestBadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{"ftp://me:hunter2@localhost", "http://", "http://me:hunter2@local host", "http://localhost?x=1"} {
		if _, err := client.New(client.Config{Address: address}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestPrefixOfOddLength(t *testing.T) {
	c := serve(t, client.Config{}, func(w http.ResponseWriter, r *http.Request) {
		switch id, one := strings.CutPrefix(r.URL.Path, "/v1/allocation/"); {
		case one:
			fmt.Fprintf(w, `{"ID": %q, "Namespace": %q}`, id, r.FormValue("namespace"))
		case len(r.FormValue("prefix"))%2 == 1:
			http.Error(w, "a prefix is whole bytes", http.StatusInternalServerError)
		default:
			fmt.Fprint(w, `[{"ID": "ab10", "Namespace": "x"}, null, {"ID": "ab20", "Namespace": "y"}]`)
		}
	})
	if alloc, err := c.FindAllocation(t.Context(), "AB2"); err != nil || alloc.ID != "ab20" || alloc.Namespace != "y" {
		t.Errorf("got %+v, %v", alloc, err)
	}
	for prefix, want := range map[string]string{"a": "more than one", "ab3": "no allocation", "": "no allocation"} {
		if _, err := c.FindAllocation(t.Context(), prefix); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", prefix, err, want)
		}
	}
}
