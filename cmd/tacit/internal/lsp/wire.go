package lsp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

const notInitialized jsonrpc2.Code = -32002

// codec takes what the library's own would refuse: an editor's text may hold half
// of a surrogate pair. It writes a nil list as an empty one.
type codec struct{}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func (codec) Marshal(v any) ([]byte, error)      { return json.Marshal(v, lenient) }
func (codec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, lenient) }

// heed gives a message's parameters to its handler.
func heed[P any](req *jsonrpc2.Request, handle func(P) error) error {
	var params P
	if err := (codec{}).Unmarshal(req.Params(), &params); err != nil {
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	return handle(params)
}

// answer is heed for a message that has a result.
func answer[P, R any](req *jsonrpc2.Request, handle func(P) (R, error)) (result R, err error) {
	err = heed(req, func(params P) (err error) {
		result, err = handle(params)
		return err
	})
	return result, err
}

// forgiving answers a frame that holds no message, where the library would hang up.
type forgiving struct{ jsonrpc2.Stream }

func (f forgiving) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	// The library takes an empty frame for a bad header. Many of those in a row mean
	// that the frames' borders are lost, and only a new session finds them again.
	const mostBadHeaders = 8
	for badHeaders := 0; ; {
		message, n, err := f.Stream.Read(ctx)
		if errors.Is(err, jsonrpc2.ErrInvalidHeader) && badHeaders < mostBadHeaders {
			badHeaders, err = badHeaders+1, jsonrpc2.ErrParse
		}
		if !errors.Is(err, jsonrpc2.ErrParse) && !errors.Is(err, jsonrpc2.ErrInvalidRequest) {
			return message, n, err
		}
		if _, err := f.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, err)); err != nil {
			return nil, 0, err
		}
	}
}

// noteSpelling keeps a URI as the editor wrote it. The library escapes characters
// such as "+" and "@", and an editor may compare URIs as text.
func (s *server) noteSpelling(written string) {
	if name, err := uri.Parse(written); err == nil && string(name) != written {
		s.spellings[name] = uri.URI(strings.Clone(written))
	}
}

func (s *server) spelt(name uri.URI) uri.URI { return cmp.Or(s.spellings[name], name) }
