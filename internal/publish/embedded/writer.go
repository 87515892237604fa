package embedded

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math/bits"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/filelock"
	"github.com/millrace/millrace/internal/publish/target"
)

const (
	maxDocumentBytes = 100 << 20
	// maxBuilders bounds memory: each holds a segment.
	maxBuilders = 4
	// mergeWidth is how many small segments of a like size become one.
	mergeWidth = 4
)

// writer turns changes into new segments, of which readers know nothing until Commit.
type writer struct {
	dir, generation string
	layout          target.Layout
	unlock          func()
	builders        errgroup.Group

	mu    sync.Mutex
	parts []part
	// outdated is the segments that were made for another layout.
	outdated     map[string]bool
	pending      []target.Change
	pendingBytes int
	batches      []*batch
}

// batch is a run of changes, once built: a segment if it set any documents, and the IDs that it deleted, sorted.
type batch struct {
	part
	deleted lists[byte]
}

func newWriter(ctx context.Context, dir string, layout target.Layout) (*writer, error) {
	unlock, err := filelock.Acquire(ctx, filepath.Join(dir, "writer.lock"), nil)
	if err != nil {
		return nil, err
	}
	if err := sweep(dir); err != nil {
		unlock()
		return nil, err
	}
	w := &writer{dir: dir, layout: layout, unlock: unlock, outdated: map[string]bool{}}
	w.builders.SetLimit(min(runtime.GOMAXPROCS(0), maxBuilders))
	return w, nil
}

func (w *writer) continueLive() error {
	reader := NewReader(w.dir)
	defer reader.Close()
	live, err := reader.acquire()
	if err != nil {
		return err
	}
	w.generation, w.parts = live.Generation, slices.Clone(live.Parts)
	same := slices.Equal(live.Layout.Fields, w.layout.Fields) &&
		live.Layout.Rest == w.layout.Rest && slices.Equal(live.Layout.Search, w.layout.Search) && slices.Equal(live.Layout.Facets, w.layout.Facets)
	for _, p := range w.parts {
		w.outdated[p.File] = !same
	}
	return nil
}

func (w *writer) Send(ctx context.Context, changes []target.Change) (rejections []target.Rejection, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	accepted := make([]target.Change, 0, len(changes))
	for _, change := range changes {
		if reason := refusal(change.Body); reason != "" {
			rejections = append(rejections, target.Rejection{ID: strings.Clone(change.ID), Reason: reason})
		} else {
			accepted = append(accepted, target.Change{ID: strings.Clone(change.ID), Body: bytes.Clone(change.Body)})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, change := range accepted {
		w.add(change)
	}
	return rejections, nil
}

func refusal(body []byte) string {
	switch {
	case body == nil:
	case len(body) > maxDocumentBytes:
		return fmt.Sprintf("the document is larger than %d MiB: embed less in it", maxDocumentBytes>>20)
	case !json.Valid(body) || bytes.TrimSpace(body)[0] != '{':
		return "the document is not a JSON object"
	}
	return ""
}

func (w *writer) add(change target.Change) {
	w.pending = append(w.pending, change)
	w.pendingBytes += len(change.ID) + len(change.Body)
	if len(w.pending) == segmentDocuments || w.pendingBytes >= segmentBytes {
		w.flush()
	}
}

func (w *writer) flush() {
	changes, b := w.pending, &batch{}
	w.pending, w.pendingBytes, w.batches = nil, 0, append(w.batches, b)
	w.builders.Go(func() error { return w.build(b, changes) })
}

func (w *writer) build(b *batch, changes []target.Change) (err error) {
	// Of two changes to one ID, the later stays.
	slices.Reverse(changes)
	slices.SortStableFunc(changes, func(a, b target.Change) int { return strings.Compare(a.ID, b.ID) })
	b.deleted = newLists[byte](0)
	documents := changes[:0]
	for _, change := range slices.CompactFunc(changes, func(a, b target.Change) bool { return a.ID == b.ID }) {
		if change.Body == nil {
			b.deleted.add([]byte(change.ID))
		} else {
			documents = append(documents, change)
		}
	}
	if len(documents) == 0 {
		return nil
	}
	b.File, b.Deleted = rand.Text()+segmentSuffix, newBitset(len(documents))
	path := filepath.Join(w.dir, b.File)
	err = writeDurably(path, func(out io.Writer) error { return buildSegment(w.layout, documents).arrays(&tape{out: out}) })
	if err != nil {
		return err
	}
	b.segment, err = openSegment(path, w.layout)
	return err
}

// settle waits for the batches, and lets each replace and delete what came before it.
func (w *writer) settle() error {
	w.flush()
	if err := w.builders.Wait(); err != nil {
		return err
	}
	for _, b := range w.batches {
		w.retire(b.deleted)
		if b.segment != nil {
			w.retire(b.ids)
			w.parts = append(w.parts, b.part)
		}
	}
	w.batches = nil
	return nil
}

func (w *writer) retire(ids lists[byte]) {
	for _, p := range w.parts {
		for i, doc, found := 0, 0, false; i < ids.len() && doc < p.ids.len(); i++ {
			if doc, found = seek(p.ids, doc, ids.at(i)); found {
				p.Deleted.add(doc)
			}
		}
	}
}

func (w *writer) Commit(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		if err := w.settle(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if !w.compact(ctx) {
			return manifest{formatVersion, w.generation, w.layout, w.parts}.save(w.dir)
		}
	}
}

// compact sends again the documents of segments that are half deleted, or small and many, and reports
// whether there were any. A document is thus rewritten only a few times, however small the updates.
func (w *writer) compact(ctx context.Context) bool {
	// A tier is the small segments within a factor of four of each other. Large ones are in tier 0, and stay.
	tier := func(p part) int {
		if p.live() >= segmentDocuments/mergeWidth || len(p.bodies.items) >= segmentBytes/mergeWidth {
			return 0
		}
		return (bits.Len(uint(p.live())) + 1) / 2
	}
	sizes := map[int]int{}
	for _, p := range w.parts {
		sizes[tier(p)]++
	}
	sizes[0] = 0
	before := len(w.parts)
	w.parts = slices.DeleteFunc(w.parts, func(p part) bool {
		if ctx.Err() != nil || !w.outdated[p.File] && 2*p.live() > p.ids.len() && sizes[tier(p)] < mergeWidth {
			return false
		}
		for doc := range p.Deleted.complement(p.ids.len()).all() {
			w.add(target.Change{ID: string(p.ids.at(doc)), Body: bytes.Clone(p.bodies.at(doc))})
		}
		p.release()
		return true
	})
	return len(w.parts) < before || ctx.Err() != nil
}

func (w *writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unlock == nil {
		return
	}
	_ = w.builders.Wait()
	for _, b := range w.batches {
		if b.segment != nil {
			b.release()
		}
	}
	for _, p := range w.parts {
		p.release()
	}
	// What cannot be removed now, the next writer removes or reports.
	_ = sweep(w.dir)
	w.unlock()
	w.unlock, w.parts, w.batches = nil, nil, nil
}
