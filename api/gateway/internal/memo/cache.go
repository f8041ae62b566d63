package memo

import "sync"

// generationBytes bounds each of the two sets of values that a cache holds.
const generationBytes = 4 << 20

// Cache holds the values that were put last. Its zero value is empty, and safe for
// concurrent use.
type Cache[K comparable, V any] struct {
	mu            sync.Mutex
	recent, older map[K]*V
	recentBytes   int
}

// Get returns the value under a key, or nil.
func (c *Cache[K, V]) Get(key K) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value := c.recent[key]; value != nil {
		return value
	}
	return c.older[key]
}

// Put adds a value that takes about so many bytes.
func (c *Cache[K, V]) Put(key K, value *V, bytes int) {
	const perEntry = 200
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent == nil || c.recentBytes >= generationBytes {
		c.older, c.recent, c.recentBytes = c.recent, make(map[K]*V), 0
	}
	c.recent[key] = value
	c.recentBytes += perEntry + bytes
}
