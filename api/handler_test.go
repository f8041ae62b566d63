package api_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/api"
)

// table is a back end made of the routes that a test needs.
type table struct {
	routes   []api.Route
	notReady error
}

func (b table) Routes() []api.Route                        { return b.routes }
func (b table) Ready() error                               { return b.notReady }
func (table) Nodes(*http.Request) (*feasible.Index, error) { return feasible.NewIndex(), nil }
func (table) Fallback(_ http.ResponseWriter, r *http.Request) error {
	return api.Unsupported(r, "use another")
}

// call makes a request of a handler. Headers come as name and value in turn.
func call(h http.Handler, method, target, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://127.0.0.1:4650"+target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func want(t *testing.T, w *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), text) {
		t.Errorf("got %d %q, want %d with %q", w.Code, w.Body, status, text)
	}
}

func echo(method, pattern string) api.Route {
	return api.Route{Method: method, Pattern: pattern, Handle: func(w http.ResponseWriter, r *http.Request) error {
		return api.WriteJSON(w, pattern+" "+api.Param(r, "job"))
	}}
}

func TestJobRoutesAreFoundHoweverTheyAreSpelled(t *testing.T) {
	h := api.NewHandler(table{routes: []api.Route{
		echo("PUT", "/v1/jobs"), echo("PUT", "/v1/job/{job}"), echo("GET", "/v1/job/{job}"), echo("PUT", "/v1/job/{job}/plan"),
	}}, api.Options{})

	for _, c := range []struct{ method, target, route string }{
		{"POST", "/v1/jobs", "/v1/jobs "},
		{"PUT", "/v1/%6Aobs", "/v1/jobs "},
		{"GET", "/v1/job/a/b", "/v1/job/{job} a/b"},
		{"GET", "/v1/job/a%2Fb%20c%25", "/v1/job/{job} a/b c%"},
		{"GET", "/v1/job/plan", "/v1/job/{job} plan"},
		{"PUT", "/v1/job/a/b/plan", "/v1/job/{job}/plan a/b"},
		{"POST", "/v1/job/a%2Fplan", "/v1/job/{job}/plan a"},
	} {
		want(t, call(h, c.method, c.target, ""), 200, `"`+c.route+`"`)
	}
	want(t, call(h, "PUT", "/v1/job/a/scale", ""), 501, "PUT /v1/job/a/scale is not supported")
	want(t, call(h, "PATCH", "/v1/jobs", ""), 501, "not supported")
}

func TestOnlyAMissingJobsErrorSays404(t *testing.T) {
	fail := func(_ http.ResponseWriter, r *http.Request) error {
		return api.Errorf(http.StatusBadGateway, "127.0.0.1:40404 does not answer for %s", api.Param(r, "job"))
	}
	h := api.NewHandler(table{routes: []api.Route{{Method: "GET", Pattern: "/v1/job/{job}", Handle: fail}}}, api.Options{})
	w := call(h, "GET", "/v1/job/page-404", "")
	if want(t, w, 502, "does not answer"); strings.Contains(w.Body.String(), "404") {
		t.Errorf("Terraform would forget the job on %q", w.Body)
	}
}

func TestBodiesAreCapped(t *testing.T) {
	h := api.NewHandler(table{routes: []api.Route{echo("PUT", "/v1/jobs")}}, api.Options{Bounds: api.Bounds{MaxBodyBytes: 10}})
	want(t, call(h, "PUT", "/v1/jobs", "0123456789"), 200, "")
	want(t, call(h, "PUT", "/v1/jobs", "0123456789a"), 413, "max_body_bytes")

	chunked := httptest.NewRequest(http.MethodPut, "/v1/jobs", io.MultiReader(strings.NewReader("0123456789a")))
	w := httptest.NewRecorder()
	h.ServeHTTP(w, chunked)
	want(t, w, 413, "max_body_bytes")
}

func TestAdmissionsOverTheBoundGet429(t *testing.T) {
	entered, release := make(chan struct{}, 2), make(chan struct{})
	slow := api.Route{Method: "PUT", Pattern: "/v1/jobs", Body: api.JobBody, Handle: func(http.ResponseWriter, *http.Request) error {
		entered <- struct{}{}
		<-release
		return nil
	}}
	h := api.NewHandler(table{routes: []api.Route{slow}}, api.Options{Bounds: api.Bounds{MaxAdmissions: 1}})
	first := make(chan *httptest.ResponseRecorder)
	go func() { first <- call(h, "PUT", "/v1/jobs", "") }()
	<-entered

	want(t, call(h, "PUT", "/v1/jobs", ""), 429, "max_concurrent_admissions")
	want(t, call(h, "GET", "/v1/tacit/health", ""), 200, "ok")
	close(release)
	want(t, <-first, 200, "")
	want(t, call(h, "PUT", "/v1/jobs", ""), 200, "")
}

func TestASlowUploadHoldsNoAdmission(t *testing.T) {
	route := echo("PUT", "/v1/jobs")
	route.Body = api.JobBody
	h := api.NewHandler(table{routes: []api.Route{route}}, api.Options{Bounds: api.Bounds{MaxAdmissions: 1}})
	body, upload := io.Pipe()
	defer upload.Close()
	go h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPut, "/v1/jobs", body))
	if _, err := upload.Write([]byte("{")); err != nil {
		t.Fatal(err)
	}
	want(t, call(h, "PUT", "/v1/jobs", "{}"), 200, "")
}

func TestReadinessFollowsTheBackEnd(t *testing.T) {
	h := api.NewHandler(table{notReady: errors.New("the disk is full")}, api.Options{})
	want(t, call(h, "GET", "/v1/tacit/ready", ""), 503, "the disk is full")
	want(t, call(h, "GET", "/v1/tacit/health", ""), 200, "ok")
}

func TestAPanicIsA500UnderItsRequestID(t *testing.T) {
	var log bytes.Buffer
	broken := api.Route{Method: "GET", Pattern: "/v1/jobs", Handle: func(http.ResponseWriter, *http.Request) error { panic("oops") }}
	h := api.NewHandler(table{routes: []api.Route{broken}}, api.Options{Logger: slog.New(slog.NewJSONHandler(&log, nil))})

	w := call(h, "GET", "/v1/jobs", "")
	want(t, w, 500, "internal error")
	var entry struct{ Request, Cause string }
	if err := json.NewDecoder(&log).Decode(&entry); err != nil || entry.Cause != "oops" || entry.Request != w.Header().Get("X-Request-Id") {
		t.Errorf("logged %+v (%v) for request %s", entry, err, w.Header().Get("X-Request-Id"))
	}
}
