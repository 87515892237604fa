// Package collect receives events over HTTP, and acknowledges them once they are durable. It never parses them.
package collect

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/delivery"
)

var (
	// errKey means that no source has the write key.
	errKey = errors.New("the write key is missing or wrong: send the source's key as Authorization: Bearer KEY")
	// errUnavailable means that the events may not have been kept, and must be sent again later.
	errUnavailable = errors.New("events cannot be taken just now: send them again shortly")
)

// Writer makes requests durable. It is used by one goroutine at a time.
type Writer interface {
	Put(ctx context.Context, deliveries []delivery.Delivery) error
}

// Source is a receiver of events.
type Source struct {
	// Name is "dataset.source".
	Name string
	// Keys is empty if they are not known here.
	Keys []string
	// Origins are the sites whose pages may send, as browsers spell them, or "*".
	Origins []string
	// NewWriter is called once for each Name.
	NewWriter func() Writer
}

// Collector takes events for a set of sources. It is safe for concurrent use.
type Collector struct {
	log     func(format string, args ...any)
	sources atomic.Pointer[[]receiver]
	// held is the bytes that wait in memory for a write.
	held atomic.Int64

	mu     sync.Mutex
	queues map[string]*queue
}

type receiver struct {
	*queue
	keys    [][sha256.Size]byte
	origins []string
}

func (r receiver) allows(origin string) bool {
	return slices.Contains(r.origins, origin) || slices.Contains(r.origins, "*")
}

// New returns a Collector without sources. It tells log when a source starts to refuse events, and why.
func New(log func(format string, args ...any)) *Collector {
	c := &Collector{log: log, queues: map[string]*queue{}}
	c.Configure(nil)
	return c
}

// Configure replaces the sources. Requests under way are finished.
func (c *Collector) Configure(sources []Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	receivers := make([]receiver, len(sources))
	for i, source := range sources {
		if c.queues[source.Name] == nil {
			c.queues[source.Name] = &queue{collector: c, writer: source.NewWriter(), stats: Stats{Source: source.Name}}
		}
		receivers[i] = receiver{queue: c.queues[source.Name], origins: source.Origins}
		for _, key := range source.Keys {
			receivers[i].keys = append(receivers[i].keys, sha256.Sum256([]byte(key)))
		}
	}
	c.sources.Store(&receivers)
}

// find takes the same time however much of a key is right.
func (c *Collector) find(key string) (found receiver, err error) {
	digest := sha256.Sum256([]byte(key))
	for _, source := range *c.sources.Load() {
		for _, known := range source.keys {
			if subtle.ConstantTimeCompare(known[:], digest[:]) == 1 {
				found = source
			}
		}
	}
	switch {
	case key != "" && found.queue != nil:
		return found, nil
	case key != "" && slices.ContainsFunc(*c.sources.Load(), func(r receiver) bool { return len(r.keys) == 0 }):
		// It may be that source's key, and senders drop what is refused for good.
		return receiver{}, errUnavailable
	}
	return receiver{}, errKey
}

// SetBacklog tells how many bytes lie in a source's inbox. The Collector adds what it writes afterwards.
func (c *Collector) SetBacklog(source string, bytes int64) {
	c.mu.Lock()
	q := c.queues[source]
	c.mu.Unlock()
	if q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.stats.Backlog = bytes
	}
}

// Stats has an element for each source, in the order of Configure.
func (c *Collector) Stats() (all []Stats) {
	for _, source := range *c.sources.Load() {
		source.mu.Lock()
		all = append(all, source.stats)
		source.mu.Unlock()
	}
	return all
}
