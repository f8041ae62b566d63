// Package ui owns the read-only pages under /tacit/: the fleet, the capability
// matrix, a job's constraints, and a form that checks a jobspec.
//
// Pages are rendered on the server from embedded templates. They read jobs and
// work through the API, as their caller, so they show nobody more than the API
// would and are the same for both back ends.
package ui

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"sync"

	"github.com/tacit/tacit/api"
)

//go:embed templates static
var files embed.FS

// templates are parsed on first use, so that other commands start sooner.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

type pages struct {
	backend api.Backend
	intake  *api.Intake
}

// Routes returns the pages of a back end, for [api.Options].
func Routes(backend api.Backend, intake *api.Intake) []api.Route {
	p := pages{backend, intake}
	return []api.Route{
		{Method: http.MethodGet, Pattern: "/tacit", Access: api.Public, Handle: toFleet},
		{Method: http.MethodGet, Pattern: "/tacit/static/{file}", Access: api.Public, Handle: static},
		page(http.MethodGet, "/tacit/", "fleet", p.fleet),
		page(http.MethodGet, "/tacit/capabilities", "capabilities", p.capabilities),
		page(http.MethodGet, "/tacit/jobs", "jobs", p.jobs),
		page(http.MethodGet, "/tacit/job", "job", p.job),
		page(http.MethodGet, "/tacit/check", "check", p.check),
		page(http.MethodPut, "/tacit/check", "check", p.check),
	}
}

// page is the route that renders what load returns through the named template.
func page[T any](method, pattern, name string, load func(*http.Request) (T, error)) api.Route {
	handle := func(w http.ResponseWriter, r *http.Request) error {
		data, err := load(r)
		if err == nil {
			return render(w, http.StatusOK, name, data)
		}
		// The router answers a refused caller with a prompt for a token.
		if failure, ok := errors.AsType[*api.Error](err); ok && failure.Status != http.StatusForbidden {
			return render(w, failure.Status, "error", failure)
		}
		return err
	}
	return api.Route{Method: method, Pattern: pattern, Access: api.Read, Handle: handle}
}

func render(w http.ResponseWriter, status int, name string, data any) error {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name+".html", data); err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy",
		"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser may have gone
	return nil
}

func static(w http.ResponseWriter, r *http.Request) error {
	http.ServeFileFS(w, r, files, "static/"+api.Param(r, "file"))
	return nil
}

func toFleet(w http.ResponseWriter, r *http.Request) error {
	http.Redirect(w, r, "/tacit/", http.StatusFound)
	return nil
}

func get(r *http.Request, target string, out any) error {
	return api.Call(r, http.MethodGet, target, "", nil, out)
}

// hasStatus reports whether err is a refusal with the given status.
func hasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*api.Error](err)
	return ok && failure.Status == status
}
