// Package memo remembers Nomad's answers for a moment, so that a busy caller does
// not cost Nomad several requests for each job, and for longer while Nomad gives
// none, so that the gateway can still do what does not need it.
package memo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// patience is how long a new answer is waited for while there is an old one.
	patience = 2 * time.Second

	// keep is how long an old answer may stand in for a new one.
	keep = time.Hour

	// answerBytes is about what an answer takes.
	answerBytes = 800
)

// Question finds out a value, and says for how long it holds. An error means
// that there was no answer, and is not remembered.
type Question[V any] func(context.Context) (value V, life time.Duration, err error)

// Memo holds answers by key, each of the type that its question gives. Its zero
// value is empty, and safe for concurrent use.
type Memo struct {
	answers Cache[Key, answer]
	mu      sync.Mutex   // guards their renewals
	overdue atomic.Int64 // renewals that have outlasted patience
}

// Key is the digest of a question, and of the credentials that it is asked with.
type Key = [sha256.Size]byte

type answer struct {
	value   any
	expiry  time.Time
	renewal <-chan struct{} // set while a new answer is asked for, and closed once it is no longer waited for
}

// Get returns the answer under a key, and asks if it has none that still holds.
func Get[V any](ctx context.Context, m *Memo, key Key, ask Question[V]) (V, error) {
	value, err := m.get(ctx, key, func(ctx context.Context) (any, time.Duration, error) { return ask(ctx) })
	typed, _ := value.(V)
	return typed, err
}

// Silent reports whether a new answer is overdue.
func (m *Memo) Silent() bool { return m.overdue.Load() > 0 }

func (m *Memo) get(ctx context.Context, key Key, ask Question[any]) (any, error) {
	known, ok := m.consult(ctx, key, ask)
	if !ok {
		return m.learn(ctx, key, ask)
	}
	if known.renewal == nil || m.Silent() { // a request waits for a silent Nomad once, not for each answer
		return known.value, nil
	}
	select {
	case <-known.renewal:
	case <-ctx.Done():
	}
	return cmp.Or(m.answers.Get(key), &known).value, nil
}

// consult returns what is known under a key, and has it renewed if it is old.
func (m *Memo) consult(ctx context.Context, key Key, ask Question[any]) (answer, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.answers.Get(key)
	if known == nil || time.Since(known.expiry) > keep {
		return answer{}, false
	}
	if known.renewal == nil && !time.Now().Before(known.expiry) {
		waited := make(chan struct{})
		known.renewal = waited
		go func() {
			m.renew(context.WithoutCancel(ctx), key, ask, waited) // others wait for it too
			m.mu.Lock()
			defer m.mu.Unlock()
			known.renewal = nil
		}()
	}
	return *known, true
}

// renew asks again, and closes waited when the answer has come or is overdue.
func (m *Memo) renew(ctx context.Context, key Key, ask Question[any], waited chan<- struct{}) {
	late := time.AfterFunc(patience, func() {
		m.overdue.Add(1)
		close(waited)
	})
	_, _ = m.learn(ctx, key, ask) // without a new answer, the old one stands
	if late.Stop() {
		close(waited)
	} else {
		m.overdue.Add(-1)
	}
}

func (m *Memo) learn(ctx context.Context, key Key, ask Question[any]) (any, error) {
	asked := time.Now() // a slow answer must not outlive the moment that it was asked in
	value, life, err := ask(ctx)
	if err != nil {
		return nil, err
	}
	m.answers.Put(key, &answer{value: value, expiry: asked.Add(life)}, answerBytes)
	return value, nil
}
