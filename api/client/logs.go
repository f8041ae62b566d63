package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// LogQuery names some of a task's output.
type LogQuery struct {
	AllocID, Task string
	Stderr        bool
	Follow        bool
	Last          *int // bytes from the end; nil for all
}

// Logs returns a task's output, which the caller closes.
func (c *Client) Logs(ctx context.Context, q LogQuery) (io.ReadCloser, error) {
	query := url.Values{"task": {q.Task}, "type": {"stdout"}, "follow": {strconv.FormatBool(q.Follow)}, "plain": {"true"}}
	if q.Stderr {
		query.Set("type", "stderr")
	}
	if q.Last != nil {
		query.Set("origin", "end")
		query.Set("offset", strconv.Itoa(*q.Last))
	}
	resp, err := c.Do(ctx, http.MethodGet, "/v1/client/fs/logs/"+url.PathEscape(q.AllocID)+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}
