package collect

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/delivery"
)

const (
	// maxHeld bounds the memory of the requests that wait for a write, over all sources.
	maxHeld = 128 << 20
	// maxBacklog bounds what one source has acknowledged and not yet loaded.
	maxBacklog = 4 << 30
	// writeTime keeps a silent store from stopping a source for good.
	writeTime = 25 * time.Second
)

// Stats is what one source has received since the process started.
type Stats struct {
	Source string
	// Requests were acknowledged, with Bytes in all once inflated, by so many durable Writes.
	Requests, Bytes, Writes int64
	// Unavailable counts the requests that were told to try again.
	Unavailable int64
	// Backlog is the bytes that wait in the inbox.
	Backlog int64
	// LastArrival is when a request was last acknowledged, or zero.
	LastArrival time.Time
	// Writing means that some request is being made durable.
	Writing bool
}

// group is the requests that share a write: all that came during the one before.
type group struct {
	deliveries []delivery.Delivery
	size       int64
	done       chan struct{}
	err        error
}

// queue writes one source's groups in turn.
type queue struct {
	collector *Collector
	writer    Writer

	mu    sync.Mutex
	next  *group
	stats Stats
	// complained is when a refusal was last logged.
	complained time.Time
}

// put waits for the write even if ctx ends meanwhile, since the write reads body.
func (q *queue) put(ctx context.Context, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	if ctx.Err() != nil {
		return errUnavailable
	}
	held := q.collector.held.Add(int64(len(body)))
	defer q.collector.held.Add(-int64(len(body)))
	g := q.join(body, held)
	if g == nil {
		return errUnavailable
	}
	<-g.done
	return g.err
}

// join returns nil if there is no room.
func (q *queue) join(body []byte, held int64) *group {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case held > maxHeld:
		q.refuse(1, "they come faster than the archive takes them")
		return nil
	case q.stats.Backlog >= maxBacklog:
		q.refuse(1, "too many wait to be loaded; see `millrace status`")
		return nil
	}
	if q.next == nil {
		q.next = &group{done: make(chan struct{})}
	}
	q.next.deliveries = append(q.next.deliveries, delivery.Delivery{Arrived: time.Now(), Body: body})
	q.next.size += int64(len(body))
	if !q.stats.Writing {
		q.stats.Writing = true
		go q.writeAll()
	}
	return q.next
}

func (q *queue) writeAll() {
	for g := q.take(); g != nil; g = q.take() {
		ctx, cancel := context.WithTimeout(context.Background(), writeTime)
		q.finish(g, q.writer.Put(ctx, g.deliveries))
		cancel()
	}
}

func (q *queue) take() (g *group) {
	q.mu.Lock()
	defer q.mu.Unlock()
	g, q.next = q.next, nil
	q.stats.Writing = g != nil
	return g
}

func (q *queue) finish(g *group, err error) {
	defer close(g.done)
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		g.err = errUnavailable
		q.refuse(len(g.deliveries), err.Error())
		return
	}
	q.stats.Requests += int64(len(g.deliveries))
	q.stats.Bytes += g.size
	q.stats.Backlog += g.size
	q.stats.Writes++
	q.stats.LastArrival = time.Now()
}

// refuse needs q.mu.
func (q *queue) refuse(requests int, why string) {
	q.stats.Unavailable += int64(requests)
	if time.Since(q.complained) > time.Minute {
		q.complained = time.Now()
		q.collector.log("%s: events are being refused: %s", q.stats.Source, why)
	}
}
