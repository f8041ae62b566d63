// Package hook asks another system about a submitted job: a webhook, an OPA server
// or a command. It speaks the protocol of NACP, the Nomad Admission Control Proxy.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/outside"
)

const codeFailed = "hook-failed"

// Hook is one system to ask. It has either a URL or a command.
type Hook struct {
	outside.Terms

	Name    string
	Command []string

	URL       string
	OPA       bool   // the URL is that of a package in OPA's data API
	TokenFile string // holds a bearer token for the URL

	once      sync.Once
	transport *http.Transport
	unready   error
}

// Ready reads the hook's files and looks for its program.
func (h *Hook) Ready() error {
	_, err := h.prepare()
	return errors.Join(err, outside.Runnable(h.Command))
}

// prepare reads the TLS files once, and the token each time, so that it can be replaced.
func (h *Hook) prepare() (token string, _ error) {
	h.once.Do(func() { h.transport, h.unready = h.Transport() })
	if h.TokenFile == "" {
		return "", h.unready
	}
	text, err := os.ReadFile(h.TokenFile)
	return strings.TrimSpace(string(text)), errors.Join(h.unready, err)
}

// Amend is the hook as a [pipeline.Amender]'s Run.
func (h *Hook) Amend(ctx context.Context, job *spec.Job, req *pipeline.Request) (found pipeline.Amendment, _ error) {
	err := h.Within(ctx, func(ctx context.Context) (err error) {
		found, err = h.consult(ctx, job, req)
		return err
	})
	if err != nil {
		failure := h.Failure(codeFailed, fmt.Sprintf("Hook %s failed", h.Name), "The call to the operator's hook failed", err)
		found.Diagnostics = append(found.Diagnostics, failure) // a faulty patch takes back no refusal
	}
	return found, nil
}

// question is what a hook is given.
type question struct {
	Job     json.RawMessage `json:"job"`
	Context circumstances   `json:"context"`
}

type circumstances struct {
	ClientIP     string             `json:"clientIP"`
	AccessorID   string             `json:"accessorID"`
	ResolveToken bool               `json:"resolveToken"`
	TokenInfo    *tokenInfo         `json:"tokenInfo,omitempty"`
	Operation    pipeline.Operation `json:"operation"`
}

// tokenInfo is Nomad's description of a token, without the secret.
type tokenInfo struct {
	AccessorID, Name, Type string
	Policies               []string
	Roles                  []nomad.ACLTokenRoleLink
	Global                 bool
}

func circumstancesOf(ctx context.Context, req *pipeline.Request) (circumstances, error) {
	c := circumstances{Operation: req.Operation}
	if req.Caller == nil {
		return c, nil
	}
	caller, err := req.Caller(ctx)
	if err != nil {
		return c, fmt.Errorf("the caller is not known: %w", err)
	}
	if c.ClientIP, _, err = net.SplitHostPort(caller.Address); err != nil {
		c.ClientIP = caller.Address
	}
	if c.AccessorID, c.ResolveToken = caller.AccessorID, caller.AccessorID+caller.Name != ""; c.ResolveToken {
		c.TokenInfo = &tokenInfo{AccessorID: caller.AccessorID, Name: caller.Name, Type: caller.Type, Policies: caller.Policies, Global: caller.Global}
		for _, role := range caller.Roles {
			c.TokenInfo.Roles = append(c.TokenInfo.Roles, nomad.ACLTokenRoleLink(role))
		}
	}
	return c, nil
}

func (h *Hook) consult(ctx context.Context, job *spec.Job, req *pipeline.Request) (found pipeline.Amendment, err error) {
	var q question
	if q.Context, err = circumstancesOf(ctx, req); err != nil {
		return found, err
	}
	placed := job.Job // a server always names the namespace, and a policy that is tried offline needs it too
	placed.Namespace = new(cmp.Or(spec.Value(job.Namespace), nomad.DefaultNamespace))
	if q.Job, err = json.Marshal(&placed); err != nil {
		return found, err
	}
	text, err := h.ask(ctx, q)
	if err != nil {
		return found, err
	}
	a, err := readAnswer(text)
	if err != nil {
		return found, err
	}
	found.Diagnostics = a.findings(h.Name)
	if !req.Stored { // a stored job has its changes already
		found.Changes, err = a.changes(q.Job)
	}
	return found, err
}

func (h *Hook) ask(ctx context.Context, q question) ([]byte, error) {
	input, err := json.Marshal(q)
	switch {
	case err != nil:
		return nil, err
	case h.URL == "":
		return h.Run(ctx, h.Command, input)
	case !h.OPA:
		return h.post(ctx, input)
	}
	text, err := h.post(ctx, fmt.Appendf(nil, `{"input":%s}`, input))
	if err != nil {
		return nil, err
	}
	var reply struct{ Result json.RawMessage }
	if err := json.Unmarshal(text, &reply); err != nil || reply.Result == nil {
		return nil, errors.New("OPA has no policy at that address")
	}
	return reply.Result, nil
}

// post follows no redirect, and its errors do not quote the URL, which may hold a secret.
func (h *Hook) post(ctx context.Context, body []byte) ([]byte, error) {
	token, err := h.prepare()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header["Idempotency-Key"] = nil // so that a connection that the server has just closed is no failure
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Transport: h.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusNoContent:
		return []byte("{}"), nil
	case reply.StatusCode/100 != 2:
		return nil, fmt.Errorf("it answered with the status %d", reply.StatusCode)
	}
	text, err := io.ReadAll(io.LimitReader(reply.Body, outside.MaxAnswer+1))
	if len(text) > outside.MaxAnswer {
		return nil, outside.ErrTooLong
	}
	return text, err
}
