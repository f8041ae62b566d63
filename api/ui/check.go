package ui

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
)

// verdictsUpTo is the largest fleet whose every node the page lists.
const verdictsUpTo = 100

type checkPage struct {
	Jobspec   string
	Variables string
	Report    *spec.Report
}

func (p pages) check(r *http.Request) (*checkPage, error) {
	if r.Method == http.MethodGet {
		return &checkPage{}, nil
	}
	form, err := url.ParseQuery(string(api.Body(r)))
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "The form cannot be read: %v.", err)
	}
	// A browser sends every line break as CRLF, which a heredoc would keep.
	page := &checkPage{
		Jobspec:   strings.ReplaceAll(form.Get("jobspec"), "\r\n", "\n"),
		Variables: form.Get("variables"),
		Report:    new(spec.Report),
	}

	index, err := p.backend.Nodes(r)
	query := url.Values{"verbose": {strconv.FormatBool(err == nil && index.Len() <= verdictsUpTo)}}
	for line := range strings.Lines(page.Variables) {
		if line = strings.TrimSpace(line); line != "" {
			query.Add("var", line)
		}
	}
	return page, api.Call(r, http.MethodPut, "/v1/validate/job?"+query.Encode(), "application/hcl", []byte(page.Jobspec), page.Report)
}
