package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxErrorBytes bounds what is kept of a refusal's body.
const maxErrorBytes = 1 << 20

// Error is a server's refusal.
type Error struct {
	Status  int
	Message string
}

func newError(resp *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status is the news; the text is a bonus
	message := strings.TrimSpace(string(body))
	if to := resp.Header.Get("Location"); to != "" {
		message = "the server redirects to " + to + ", and redirects are not followed"
	}
	return &Error{Status: resp.StatusCode, Message: cmp.Or(message, http.StatusText(resp.StatusCode))}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status) }

// Status returns the HTTP status of the refusal in err's chain, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}
