package elastic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/publish/target"
)

const (
	// parallel is how many bulk requests are under way at once.
	parallel     = 4
	requestBytes = 5 << 20
	// longestID is the engines' limit. One longer ID would fail its whole request.
	longestID = 512
	bulkPath  = "/_bulk?require_alias=true&filter_path=errors,items.*.status,items.*.error"
)

// writer sends changes through an alias.
type writer struct {
	*client
	alias string
	rest  *target.RestFinder
	slots chan struct{}
	// limit is the size of a request, which falls when the server finds one too large.
	limit atomic.Int64
}

func newWriter(c *client, alias string, layout target.Layout) *writer {
	w := &writer{client: c, alias: alias, rest: layout.RestFinder(), slots: make(chan struct{}, parallel)}
	w.limit.Store(requestBytes)
	return w
}

// Send implements target.Writer.
func (w *writer) Send(ctx context.Context, changes []target.Change) ([]target.Rejection, error) {
	var rejections []target.Rejection
	sendable := make([]target.Change, 0, len(changes))
	for _, change := range changes {
		if change.ID != "" && len(change.ID) <= longestID && utf8.ValidString(change.ID) {
			sendable = append(sendable, change)
		} else if change.Body != nil {
			rejections = append(rejections, target.Rejection{ID: change.ID, Reason: fmt.Sprintf("an ID must be 1 to %d bytes of UTF-8", longestID)})
		}
	}
	var mutex sync.Mutex
	reject := func(id, reason string) {
		mutex.Lock()
		defer mutex.Unlock()
		rejections = append(rejections, target.Rejection{ID: id, Reason: reason})
	}
	group, ctx := errgroup.WithContext(ctx)
	for len(sendable) > 0 {
		batch := sendable[:fitting(sendable, int(w.limit.Load()))]
		sendable = sendable[len(batch):]
		// A slot is kept through the pauses, so that a busy server is sent less.
		w.slots <- struct{}{}
		group.Go(func() error {
			defer func() { <-w.slots }()
			return w.deliver(ctx, batch, reject)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(rejections, func(a, b target.Rejection) int { return strings.Compare(a.ID, b.ID) })
	return rejections, nil
}

// fitting counts the first changes that fit in limit bytes, and at least one.
func fitting(changes []target.Change, limit int) int {
	for i := range changes {
		if limit -= sizeOf(changes[i : i+1]); limit < 0 {
			return max(i, 1)
		}
	}
	return len(changes)
}

// deliver ends when each change is made or rejected. It overwrites batch.
func (w *writer) deliver(ctx context.Context, batch []target.Change, reject func(id, reason string)) error {
	for len(batch) > 0 {
		count := fitting(batch, int(w.limit.Load()))
		pending := batch[:count]
		err := w.retry(ctx, func() (err error) {
			before := len(pending)
			if pending, err = w.bulk(ctx, pending, reject); len(pending) < before && isBusy(statusOf(err)) {
				// A server that takes some is not given up on.
				return w.pause(ctx)
			}
			return err
		})
		switch tooLarge := statusOf(err) == http.StatusRequestEntityTooLarge; {
		case tooLarge && len(pending) > 1:
			w.limit.Store(min(w.limit.Load(), int64(sizeOf(pending)/2)))
		case tooLarge && pending[0].Body != nil:
			reject(pending[0].ID, fmt.Sprintf("the document is larger than the server takes: %d bytes", len(pending[0].Body)))
			pending = nil
		case err != nil:
			return err
		}
		batch = batch[count-len(pending):]
		copy(batch, pending)
	}
	return nil
}

type bulkReply struct {
	Errors *bool
	// Items is read only if there are errors.
	Items json.RawMessage
}

type itemReply struct {
	Status int
	Error  json.RawMessage
}

// bulk makes one request, and returns the changes that are still to be made, with the reason.
func (w *writer) bulk(ctx context.Context, batch []target.Change, reject func(id, reason string)) ([]target.Change, error) {
	var reply bulkReply
	if err := w.once(ctx, http.MethodPost, w.alias+bulkPath, "application/x-ndjson", encode(batch, w.rest), &reply); err != nil {
		return batch, err
	}
	if reply.Errors != nil && !*reply.Errors {
		return nil, nil
	}
	var items []struct{ Index, Delete itemReply }
	if json.Unmarshal(reply.Items, &items) != nil || len(items) != len(batch) {
		return batch, w.notAnEngine()
	}
	var again []target.Change
	var busy error
	for i, change := range batch {
		item := items[i].Index
		if change.Body == nil {
			item = items[i].Delete
		}
		switch {
		case item.Status == http.StatusOK, item.Status == http.StatusCreated:
		case item.Status == http.StatusNotFound && change.Body == nil && item.Error == nil:
		case isBusy(item.Status):
			again, busy = append(again, change), &refusal{status: item.Status, reason: w.explain(item.Error)}
		case (item.Status == http.StatusBadRequest || item.Status == http.StatusRequestEntityTooLarge) && change.Body != nil && !isAboutTheIndex(item):
			reject(change.ID, w.explain(item.Error))
		default:
			// A block, a missing index or a missing right is no fault of the document's.
			return batch, &refusal{status: item.Status, reason: w.explain(item.Error)}
		}
	}
	return again, busy
}

// badSetup has the reasons that the engines give, with no type of their own, for an index that can take no document.
var badSetup = regexp.MustCompile(`^(pipeline with id \[.*\] (does not exist|could not be loaded)|no write index is defined)`)

// isAboutTheIndex tells the 400s that every document would get. As rejections they would let an empty index replace the live one.
func isAboutTheIndex(item itemReply) bool {
	var why cause
	if json.Unmarshal(item.Error, &why) != nil {
		return false
	}
	return why.Type == "index_closed_exception" || why.Type == "routing_missing_exception" || badSetup.MatchString(why.Reason)
}

func (w *writer) pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(w.firstPause):
		return nil
	}
}

// Commit need only refresh: a bulk request is durable once it is answered.
func (w *writer) Commit(ctx context.Context) error {
	return w.call(ctx, http.MethodPost, w.alias+"/_refresh", nil, nil)
}

// Close implements target.Writer.
func (w *writer) Close() { w.http.CloseIdleConnections() }
