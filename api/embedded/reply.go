package embedded

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/holding"
)

// answer is the result of a read.
type answer struct {
	index     uint64 // of the last change that could have altered it
	body      any    // a value to encode, its JSON, or a stream
	nextToken string
}

func (a answer) write(w http.ResponseWriter, err error) error {
	header := w.Header()
	header["X-Nomad-Index"] = []string{strconv.FormatUint(a.index, 10)}
	header["X-Nomad-Lastcontact"] = []string{"0"}
	header["X-Nomad-Knownleader"] = []string{"true"}
	if a.nextToken != "" {
		header.Set("X-Nomad-NextToken", a.nextToken)
	}
	if err != nil {
		return err
	}
	switch body := a.body.(type) {
	case []byte:
		return api.WriteRawJSON(w, body)
	case stream:
		header.Set("Content-Type", "application/json")
		return body(impatient{w})
	}
	return api.WriteJSON(w, a.body)
}

// stream writes JSON that is too large to hold in memory.
type stream func(io.Writer) error

// streamList returns a stream of a JSON array. Each call of item adds one element,
// given in any number of parts.
func (s *Server) streamList(r *http.Request, list func(tx *store.Tx, item func(parts ...[]byte) error) error) stream {
	return func(w io.Writer) error {
		out, separator := bufio.NewWriterSize(w, 64<<10), ""
		fmt.Fprint(out, "[") // the writer keeps its first error
		account, largest := holding.Of(r.Context()), 0
		err := s.view(r, func(tx *store.Tx) error {
			return list(tx, func(parts ...[]byte) (err error) {
				for _, part := range parts {
					largest = max(largest, len(part))
				}
				account.Keep(largest)
				fmt.Fprint(out, separator)
				separator = ","
				for _, part := range parts {
					_, err = out.Write(part)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		fmt.Fprint(out, "]")
		return out.Flush()
	}
}

// impatient gives up on a client that stops reading. While a view of the
// records is open, the pages that it sees cannot be used again.
type impatient struct{ http.ResponseWriter }

func (w impatient) Write(p []byte) (int, error) {
	// An in-process call has no connection.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(time.Minute))
	return w.ResponseWriter.Write(p)
}

// done replies to a write that has nothing to say, or passes on its error.
func done(w http.ResponseWriter, err error) error {
	if err != nil {
		return err
	}
	return api.WriteRawJSON(w, []byte("{}"))
}

// written replies to a write.
func written(w http.ResponseWriter, index uint64, body any) error {
	w.Header().Set("X-Nomad-Index", strconv.FormatUint(index, 10))
	return api.WriteJSON(w, body)
}

// raw lets stored JSON be part of a larger reply.
type raw = json.RawMessage
