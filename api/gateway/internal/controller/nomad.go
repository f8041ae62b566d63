package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/rawjson"
)

const (
	callTimeout = 10 * time.Second
	listTimeout = 2 * time.Minute
)

// nomadAPI is Nomad, as the controller's token sees it.
type nomadAPI func() *client.Client

// call sends a body, which may be "", and returns the reply.
func (u nomadAPI) call(ctx context.Context, method, path, body string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := u().Do(ctx, method, path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return string(reply), err
}

func (u nomadAPI) get(ctx context.Context, path string, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return u().Get(ctx, path, out)
}

func (u nomadAPI) put(ctx context.Context, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return u().Put(ctx, path, in, out)
}

// job returns a job's current version.
func (u nomadAPI) job(ctx context.Context, key Key) (rawjson.Value, error) {
	return upstream.ReadJob(key.ID, func(path string) (string, error) { return u.call(ctx, http.MethodGet, path+key.query(), "") })
}

// listed is one of Nomad's lists, as of an index.
type listed[T any] struct {
	index uint64
	items []T
}

// read decodes an item at a time, as the text may be far larger than the items.
func (l *listed[T]) read(ctx context.Context, u nomadAPI, path string) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	resp, err := u().Do(ctx, http.MethodGet, path, nil)
	if err != nil {
		return fmt.Errorf("listing %s: %w", path, err)
	}
	defer resp.Body.Close()
	l.index, _ = strconv.ParseUint(resp.Header.Get("X-Nomad-Index"), 10, 64) // without one, nothing is taken for gone
	decoder := json.NewDecoder(resp.Body)
	opening, err := decoder.Token()
	for err == nil && decoder.More() {
		var item T
		err = decoder.Decode(&item)
		l.items = append(l.items, item)
	}
	if err == nil && opening != nil {
		_, err = decoder.Token() // a list that is cut short must not pass for whole
	}
	return err
}

// Key names a job.
type Key struct{ Namespace, ID string }

func (k Key) String() string { return k.Namespace + "/" + k.ID }

// path returns one of the routes below the job's own.
func (k Key) path(route string) string { return upstream.JobPath(k.ID) + route + k.query() }

func (k Key) query() string { return "?namespace=" + url.QueryEscape(k.Namespace) }

// unlessMissing drops the error of asking for what is not there.
func unlessMissing(err error) error {
	if client.Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// pause waits, and reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
