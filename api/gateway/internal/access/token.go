package access

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/pipeline"
)

// token is what Nomad makes of a caller's credentials.
type token struct {
	pipeline.Caller

	invalid bool
}

// ErrUnknown is the error of [Checker.Who] for a wrong, expired or revoked token.
var ErrUnknown = errors.New("the token is unknown to Nomad")

// Who returns the holder of a caller's token. Without ACLs it has no name.
func (c *Checker) Who(ctx context.Context, caller upstream.Caller) (pipeline.Caller, error) {
	t, err := c.token(ctx, caller)
	if err == nil && t.invalid {
		err = ErrUnknown
	}
	return t.Caller, err
}

func (c *Checker) token(ctx context.Context, caller upstream.Caller) (token, error) {
	if c.aclsOff.Load() {
		return token{}, nil
	}
	return recall(ctx, c, caller, func(ctx context.Context) (token, time.Duration, error) {
		t, err := c.readToken(ctx, caller)
		return t, brief, err
	}, "token")
}

func (c *Checker) readToken(ctx context.Context, caller upstream.Caller) (token, error) {
	var self struct {
		AccessorID, Name, Type string
		Policies               []string
		Roles                  []pipeline.Role
		Global                 bool
	}
	err := caller.Decode(ctx, "/v1/acl/token/self", &self)
	status := client.Status(err)
	if err != nil && status == 0 {
		return token{}, err
	}
	if status == http.StatusBadRequest && !caller.IsGateway() {
		// So an old server says that it has no ACLs. A proxy might say it of this
		// caller's headers, so only the gateway's own answer counts.
		if _, err := c.readToken(ctx, caller.AsGateway()); err != nil || c.aclsOff.Load() {
			return token{}, err
		}
	}
	off := self.AccessorID == "acls-disabled" || status == http.StatusBadRequest && caller.IsGateway()
	if off || caller.IsGateway() && status <= http.StatusInternalServerError {
		c.aclsOff.Store(off)
	}
	if off {
		return token{}, nil
	}
	workload, isWorkload := workloadOf(caller.Secret())
	if err == nil && !isWorkload {
		return token{Caller: pipeline.Caller{
			Name: self.Name, AccessorID: self.AccessorID, Type: self.Type, Policies: self.Policies, Roles: self.Roles, Global: self.Global,
		}}, nil
	}
	t, listErr := undescribed(ctx, caller, workload)
	if listErr == nil && !t.invalid && t.Name == "" && (status >= http.StatusInternalServerError || status == http.StatusTooManyRequests) {
		return token{}, err // it is a real token, whose holder Nomad has failed to name
	}
	return t, listErr
}

// undescribed is readToken for what Nomad has no token for: a workload identity,
// no token on an old server, or a wrong one. Only the last may not list namespaces.
func undescribed(ctx context.Context, caller upstream.Caller, workload pipeline.Caller) (token, error) {
	switch _, err := caller.Read(ctx, "/v1/namespaces"); {
	case client.Status(err) == http.StatusForbidden:
		return token{invalid: true}, nil
	case client.Status(err) == http.StatusNotFound: // a proxy that does not pass the route
		return token{}, nil
	case err != nil:
		return token{}, err
	case caller.Secret() == "":
		return token{Caller: pipeline.Caller{Name: "Anonymous Token", AccessorID: "anonymous", Type: "client", Policies: []string{"anonymous"}}}, nil
	}
	return token{Caller: workload}, nil
}

// workloadOf reads the claims of a workload identity. It checks no signature, so
// they count only once Nomad has accepted the token.
func workloadOf(secret string) (holder pipeline.Caller, ok bool) {
	parts := strings.Split(secret, ".")
	if len(parts) != 3 {
		return holder, false
	}
	var claims struct {
		Namespace string `json:"nomad_namespace"`
		Job       string `json:"nomad_job_id"`
	}
	text, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(text, &claims) != nil || claims.Job == "" {
		return holder, false
	}
	return pipeline.Caller{Name: "workload:" + claims.Namespace + "/" + claims.Job, Type: "workload"}, true
}
