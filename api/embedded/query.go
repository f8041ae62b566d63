package embedded

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/holding"
)

// Nomad's bounds on a blocking query.
const (
	defaultWait = 5 * time.Minute
	maxWait     = 10 * time.Minute
)

// query answers a read. Given ?index=N, it first waits until the answer's index
// passes N, looking again whenever the topic changes. An error ends the wait,
// unless it comes with an index: what is missing may yet appear.
func (s *Server) query(w http.ResponseWriter, r *http.Request, topic store.Topic, read func(*store.Tx) (answer, error)) error {
	after, wait, err := blocking(r)
	if err != nil {
		return err
	}
	var timeout <-chan time.Time
	if after > 0 {
		timeout = time.After(wait)
	}
	for {
		var changed <-chan struct{}
		if after > 0 {
			changed = s.store.Watch(topic) // before reading, so that no change is missed
		}
		var a answer
		err := s.view(r, func(tx *store.Tx) (err error) {
			if a, err = read(tx); a.index > 0 {
				a.index = max(a.index, tx.Indexes().Restored)
			}
			return err
		})
		if refusal, ok := errors.AsType[*api.Error](err); a.index == 0 || ok && refusal.Status == http.StatusTooManyRequests {
			return err
		}
		if a.index > after {
			return a.write(w, err)
		}
		holding.Of(r.Context()).Keep(0) // the answer is read again, so that a wait holds nothing
		select {
		case <-changed:
		case <-timeout:
			after = 0
		case <-r.Context().Done():
			after = 0
		}
	}
}

// view is a view of the records that counts against the memory of requests.
func (s *Server) view(r *http.Request, read func(*store.Tx) error) error {
	account := holding.Of(r.Context())
	return s.store.MeteredView(func(size int) error { return account.Add(r.Context(), size) }, read)
}

func blocking(r *http.Request) (after uint64, wait time.Duration, err error) {
	if after, _, err = number(r, "index"); err != nil {
		return 0, 0, err
	}
	if text := api.Query(r).Get("wait"); text != "" {
		if wait, err = time.ParseDuration(text); err != nil || wait < 0 {
			return 0, 0, api.Errorf(http.StatusBadRequest, "wait is %q; it takes a duration, such as 30s", text)
		}
	}
	return after, min(cmp.Or(wait, defaultWait), maxWait), nil
}

// number reads an optional query parameter.
func number(r *http.Request, name string) (n uint64, given bool, err error) {
	text := api.Query(r).Get(name)
	if text == "" {
		return 0, false, nil
	}
	if n, err = strconv.ParseUint(text, 10, 64); err != nil {
		return 0, false, api.Errorf(http.StatusBadRequest, "%s is %q; it takes a whole number", name, text)
	}
	return n, true, nil
}

// flag reads an optional query parameter.
func flag(r *http.Request, name string) (bool, error) {
	text := api.Query(r).Get(name)
	if text == "" {
		return false, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, api.Errorf(http.StatusBadRequest, "%s is %q; it takes true or false", name, text)
	}
	return on, nil
}
