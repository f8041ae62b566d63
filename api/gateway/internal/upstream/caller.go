package upstream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
)

// askTimeout bounds a question that the gateway asks on a caller's behalf.
const askTimeout = 30 * time.Second

// credentialHeaders are where Nomad, or a proxy before it, looks for a token.
var credentialHeaders = []string{"X-Nomad-Token", "Authorization"}

// Caller asks Nomad what the gateway needs to know in order to serve a request,
// with the rights of whoever made it.
type Caller struct {
	Namespace string
	Region    string

	nomad  *Nomad
	header http.Header
}

// As returns the caller who made r, in the namespace and region of its query.
func (n *Nomad) As(r *http.Request) Caller {
	query := api.Query(r)
	return Caller{Namespace: query.Get("namespace"), Region: query.Get("region"), nomad: n, header: r.Header}
}

// Identity is the same for two callers if they have the same credentials.
func (c Caller) Identity() [sha256.Size]byte {
	var text []byte
	for _, name := range credentialHeaders {
		text = fmt.Appendf(text, "%q", c.header[name])
	}
	return sha256.Sum256(text)
}

// Get makes a request. Path is escaped already and may end in a query. A
// refusal is a [client.Error], and no answer at all is an [api.Error].
func (c Caller) Get(ctx context.Context, path string) (*http.Response, error) {
	return c.do(ctx, http.MethodGet, path, nil)
}

func (c Caller) do(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	link := c.nomad.link.Load()
	req, err := http.NewRequestWithContext(ctx, method, link.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = c.Scope(req.URL.Query()).Encode()
	for _, name := range credentialHeaders {
		req.Header[name] = c.header[name]
	}
	resp, err := link.transport.RoundTrip(req)
	if err != nil {
		return nil, c.nomad.unreachable(err)
	}
	if resp.StatusCode != http.StatusOK {
		message, _ := readAll(resp) // the status is the news
		return nil, &client.Error{Status: resp.StatusCode, Message: strings.TrimSpace(message)}
	}
	return resp, nil
}

// Scope adds the caller's namespace and region to a query, and returns it.
func (c Caller) Scope(query url.Values) url.Values {
	if c.Namespace != "" {
		query.Set("namespace", c.Namespace)
	}
	if c.Region != "" {
		query.Set("region", c.Region)
	}
	return query
}

// Read is Get with the whole reply as its result.
func (c Caller) Read(ctx context.Context, path string) (string, error) {
	return c.Ask(ctx, http.MethodGet, path, nil)
}

// Ask is Read with any method and body.
func (c Caller) Ask(ctx context.Context, method, path string, body []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	resp, err := c.do(ctx, method, path, body)
	if err != nil {
		return "", err
	}
	text, err := readAll(resp)
	if err != nil {
		return "", c.nomad.unreachable(err)
	}
	return text, nil
}
