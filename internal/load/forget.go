package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/read"
)

// isForgotten reports whether a record, readable or not, is one that is never to be loaded.
func (w *worker) isForgotten(table int, result *mapping.Result, err error) bool {
	forgotten := w.stage.source.Forgotten
	return len(forgotten) > 0 && hasID(result, err) && forgotten[w.id(table, result)]
}

func hasID(result *mapping.Result, err error) bool {
	return result != nil && !result.Skipped && (err == nil || result.Key != nil)
}

// Sighted is a record in a document.
type Sighted struct {
	ID       ledger.ID
	Table    int
	Position int64
	Raw      []byte
}

// Search is what a document holds of some records, and of all others.
type Search struct {
	Found []Sighted
	// Rest is equal for two documents whose other records, failures and damage are the same, at the same positions.
	Rest uint64
	// Count is the number of records, of any kind.
	Count int64
	// Unreadable means that a part could not be read, or that a record's key could not.
	Unreadable bool
}

// Search reads a document as a load would, and picks out some records. If open is set, it gives the bytes.
// Records are also picked from what can be read of a damaged file.
func (s *Source) Search(ctx context.Context, feed int, archived archive.Document, open func() (io.ReadCloser, error), pick func(Sighted) bool) (*Search, error) {
	doc := s.Document(ctx, feed, archived)
	if open != nil {
		doc.Open = open
	}
	search := &Search{}
	var mu sync.Mutex
	rests, damaged := map[int]uint64{}, map[int]bool{}
	r := &reading{doc: describedDoc{&ledger.Doc{Feed: feed}, archived}}
	workers := sync.Pool{New: func() any { return newWorker(&stage{source: s}) }}
	doc.Damaged = func(member *read.Member, _ error, _ []byte) {
		mu.Lock()
		defer mu.Unlock()
		damaged[member.Index] = true
	}
	doc.Batch = func(member *read.Member, batch format.Batch) error {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		w.reading, w.member, w.document = r, member, mappingDocument(archived, member.Name)
		var part Search
		err := batch.Each(func(record *format.Record) { w.search(record, pick, &part) })
		mu.Lock()
		defer mu.Unlock()
		rests[member.Index] += part.Rest
		search.Found, search.Count, search.Unreadable = append(search.Found, part.Found...), search.Count+part.Count, search.Unreadable || part.Unreadable
		return err
	}
	pool := read.NewPool(s.TempDir)
	if err := pool.Read(ctx, doc); err != nil && !errors.Is(err, archive.ErrDropped) {
		return nil, err
	}
	for member, rest := range rests {
		if !damaged[member] {
			search.Rest += rest
		}
	}
	if len(damaged) == 0 {
		return search, nil
	}
	for member := range damaged {
		search.Rest += xxh3.HashString(fmt.Sprint("damaged", member))
	}
	search.Unreadable, doc.Salvage = true, true
	return search, pool.Read(ctx, doc)
}

func (w *worker) search(record *format.Record, pick func(Sighted) bool, into *Search) {
	if only := w.stage.source.Only; only != nil && !only.Has(w.member.Position(record)) {
		return
	}
	result, err := MapRecord(w.mappers[w.reading.doc.Feed], record, &w.document)
	sighted := Sighted{Table: w.feed().Tables[record.Shape], Position: w.member.Position(record), Raw: record.Raw}
	into.Count++
	if hasID(result, err) {
		sighted.ID = w.id(sighted.Table, result)
	} else if err == nil {
		return
	} else {
		into.Unreadable = true
	}
	if pick(sighted) {
		sighted.Raw = bytes.Clone(record.Raw)
		into.Found = append(into.Found, sighted)
		return
	}
	content := record.Raw
	if err == nil {
		content = fmt.Append(nil, result.Version, result.Deletion)
		if !result.Deletion {
			for _, rows := range result.Rows {
				content = append(content, rows.Data...)
			}
		}
	}
	into.Rest += xxh3.Hash128Seed(slices.Concat(sighted.ID[:], content), uint64(sighted.Position)).Lo
}
