package upstream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/internal/holding"
)

// askShare is the part of the timeout that a question gets. A request may need
// several, and holds its place among the admissions meanwhile.
const askShare = 3

// credentialHeaders are where Nomad, or a proxy before it, looks for a token.
var credentialHeaders = []string{"X-Nomad-Token", "Authorization"}

// Caller asks Nomad what the gateway needs to know in order to serve a request,
// with the rights of whoever made it.
type Caller struct {
	Namespace string
	Region    string

	nomad  *Nomad
	header http.Header
	own    bool
}

// As returns the caller who made r, in the namespace and region of its query.
func (n *Nomad) As(r *http.Request) Caller {
	query := api.Query(r)
	return Caller{Namespace: query.Get("namespace"), Region: query.Get("region"), nomad: n, header: r.Header}
}

// AsGateway returns the caller with the gateway's own token, which is only ever
// used to read.
func (n *Nomad) AsGateway() Caller {
	own := Caller{nomad: n, header: http.Header{}, own: true}
	if n.config.Token != "" {
		own.header.Set("X-Nomad-Token", n.config.Token)
	}
	return own
}

// AsGateway returns the gateway as a caller in the same namespace and region.
func (c Caller) AsGateway() Caller {
	own := c.nomad.AsGateway()
	own.Namespace, own.Region = c.Namespace, c.Region
	return own
}

// IsGateway reports whether the caller is the gateway itself.
func (c Caller) IsGateway() bool { return c.own }

// Secret returns the token that Nomad will take from the caller's requests.
func (c Caller) Secret() string {
	return strings.TrimSpace(api.Secret(&http.Request{Header: c.header}))
}

// Digest is the same for two callers if they have the same credentials, and the
// same words are given.
func (c Caller) Digest(words ...string) [sha256.Size]byte {
	text := make([]byte, 0, 256)
	for _, list := range [...][]string{c.header[credentialHeaders[0]], c.header[credentialHeaders[1]], words} {
		text = binary.AppendUvarint(text, uint64(len(list)))
		for _, word := range list {
			text = append(binary.AppendUvarint(text, uint64(len(word))), word...)
		}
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
	req.URL.RawQuery = c.scope(req.URL.Query()).Encode()
	for _, name := range credentialHeaders {
		req.Header[name] = c.header[name]
	}
	resp, err := link.transport.RoundTrip(req)
	if err != nil {
		return nil, c.nomad.unreachable(ctx, err)
	}
	if resp.StatusCode != http.StatusOK {
		message, _ := readAll(resp) // the status is the news
		return nil, &client.Error{Status: resp.StatusCode, Message: strings.TrimSpace(message)}
	}
	resp.Body = holding.Counted(ctx, resp.Body)
	return resp, nil
}

// scope adds the caller's namespace and region to a query, and returns it.
func (c Caller) scope(query url.Values) url.Values {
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

// Decode is Read for a reply that is decoded into out.
func (c Caller) Decode(ctx context.Context, path string, out any) error {
	text, err := c.Read(ctx, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), out); err != nil {
		return api.Errorf(http.StatusBadGateway, "Nomad's answer to GET %s is unreadable: %v", path, err)
	}
	return nil
}

// Ask is Read with any method and body.
func (c Caller) Ask(ctx context.Context, method, path string, body []byte) (string, error) {
	limit := (c.nomad.timeout / askShare).Round(time.Millisecond)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, c.nomad.overdue(limit))
	defer cancel()
	resp, err := c.do(ctx, method, path, body)
	if err != nil {
		return "", err
	}
	text, err := readAll(resp)
	if err != nil {
		return "", c.nomad.unreachable(ctx, err)
	}
	return text, nil
}
