package load

import (
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/read"
	"github.com/millrace/millrace/internal/redact"
)

// worker turns batches of records into entries, staged rows and failures. Its buffers last from batch to batch.
type worker struct {
	stage   *stage
	mappers []*mapping.Mapper
	// idPrefixes holds, for each table, the start of what its IDs are the MD5 of.
	idPrefixes [][]byte
	finder     ledger.Finder

	reading  *reading
	member   *read.Member
	document mapping.Document
	// seed makes a raw hash cover the document too, where expressions read it.
	seed uint64
	// endsOpen means that the batch ends its document, without a line end.
	endsOpen  bool
	batch     *stagedBatch
	entries   []ledger.Entry
	sightings []ledger.Sighting
	rows      [][]byte
	failures  []byte
	idText    []byte
}

func newWorker(st *stage) *worker {
	source := st.source
	w := &worker{stage: st, rows: make([][]byte, len(source.Dataset.Tables))}
	for _, feed := range source.Feeds {
		w.mappers = append(w.mappers, feed.Plan.NewMapper())
	}
	for _, table := range source.Dataset.Tables {
		w.idPrefixes = append(w.idPrefixes, appendPart(appendPart(appendPart(nil, source.Dataset.Name), source.Name), table.Name))
	}
	return w
}

func appendPart[T string | []byte](to []byte, part T) []byte {
	return append(binary.BigEndian.AppendUint32(to, uint32(len(part))), part...)
}

func (w *worker) feed() *Feed { return &w.stage.source.Feeds[w.reading.doc.Feed] }

func (w *worker) stageBatch(r *reading, member *read.Member, records format.Batch) error {
	w.reading, w.member, w.document, w.seed = r, member, mappingDocument(r.doc.Document, member.Name), 0
	if w.feed().Plan.UsesDocument() {
		w.seed = xxh3.Hash(fmt.Appendf(nil, "%q", w.document))
	}
	w.finder.Reset(r.known)
	w.batch = &stagedBatch{memberKey: memberKey{r.index, member.Index}, tables: make([]segment, len(w.rows))}
	w.entries, w.sightings, w.failures = w.entries[:0], w.sightings[:0], w.failures[:0]
	for table := range w.rows {
		w.rows[table] = w.rows[table][:0]
	}
	ender, ok := records.(format.OpenEnder)
	w.endsOpen = ok && r.watched && ender.EndsOpen()
	visit := w.visit
	if r.wanted != nil {
		visit = w.revisit
	}
	if err := records.Each(visit); err != nil {
		return err
	}
	if err := w.flush(); err != nil {
		r.abort(err)
	}
	return nil
}

func (w *worker) visit(record *format.Record) {
	entry := ledger.Entry{Doc: w.reading.index, Position: w.member.Position(record), Shape: uint16(record.Shape)}
	w.batch.position = entry.Position
	if only := w.reading.only; only != nil && !only.Has(entry.Position) {
		return
	}
	var raw xxh3.Uint128
	var known *ledger.Sighting
	if w.reading.remembered {
		raw = xxh3.Hash128Seed(record.Raw, w.seed^record.Context+uint64(record.Shape)*0x9e3779b97f4a7c15)
		known = w.finder.Find(raw)
	}
	if known != nil {
		entry.ID, entry.Hash, entry.Version, entry.Flags = known.ID, known.Hash, known.Version, known.Flags
	} else if err := w.convert(record, &entry); err != nil {
		w.fail(record, &entry, err)
		return
	}
	if w.reading.remembered {
		w.sightings = append(w.sightings, ledger.Sighting{Raw: raw, ID: entry.ID, Hash: entry.Hash, Version: entry.Version, Flags: entry.Flags})
	}
	if entry.Flags&ledger.Skipped != 0 {
		w.batch.skipped++
	} else {
		w.entries = append(w.entries, entry)
	}
}

func (w *worker) revisit(record *format.Record) {
	entry := ledger.Entry{Doc: w.reading.index, Position: w.member.Position(record), Shape: uint16(record.Shape)}
	w.batch.position = entry.Position
	occurrence, wanted := w.reading.wanted[recordKey{entry.Position, entry.Shape}]
	if wanted && w.convert(record, &entry) == nil && entry.Row != 0 {
		w.batch.write = append(w.batch.write, occurrence)
	}
}

// convert fills in a record's entry and stages its rows. If it fails and the key is known, the entry is marked Failed.
func (w *worker) convert(record *format.Record, entry *ledger.Entry) error {
	result, err := MapRecord(w.mappers[w.reading.doc.Feed], record, &w.document)
	table := w.feed().Tables[record.Shape]
	if w.isForgotten(table, result, err) {
		entry.Flags = ledger.Skipped
		return nil
	}
	if err != nil {
		if result != nil && result.Key != nil && !result.Skipped {
			entry.ID, entry.Flags = w.id(table, result), ledger.Failed
		}
		return err
	}
	if result.Skipped {
		entry.Flags = ledger.Skipped
		return nil
	}
	entry.ID, entry.Version = w.id(table, result), result.Version
	if result.Deletion {
		entry.Flags = ledger.Deletion
		return nil
	}
	entry.Hash = xxh3.Hash(result.Content)
	for table, rows := range result.Rows {
		if rows.Count > 0 {
			w.rows[table] = appendStaged(w.rows[table], w.batch.records, entry, rows)
			w.batch.tables[table].rows += int64(rows.Count)
		}
	}
	w.batch.records++
	entry.Row = uint32(w.batch.records)
	return nil
}

// MapRecord parses and maps a record. Beside an error, the Result is nil or tells what could be read.
func MapRecord(mapper *mapping.Mapper, record *format.Record, document *mapping.Document) (*mapping.Result, error) {
	if redact.IsPlaceholder(record.Raw) {
		return &mapping.Result{Skipped: true}, nil
	}
	node, parseErr := record.Parse()
	if errors.Is(parseErr, format.ErrNotRecord) {
		return &mapping.Result{Skipped: true}, nil
	}
	if node == nil {
		return nil, parseErr
	}
	result, err := mapper.Map(record.Shape, node, document)
	// A title or a total may have too few cells, and still be for `where` to leave out.
	if parseErr != nil && (err != nil || !result.Skipped || !isSkippable(parseErr)) {
		err = parseErr
	}
	return result, err
}

func isSkippable(err error) bool {
	var short interface{ Skippable() bool }
	return errors.As(err, &short) && short.Skippable()
}

func (w *worker) id(table int, result *mapping.Result) ledger.ID {
	w.idText = append(w.idText[:0], w.idPrefixes[table]...)
	if result.Key != nil {
		w.idText = append(w.idText, result.Key...)
		return md5.Sum(w.idText)
	}
	// Identical keyless rows are counted across a snapshot, but under updates within their location.
	scope := w.feed().Name
	if !w.feed().Snapshot {
		scope = w.reading.doc.Key()
	}
	w.idText = appendPart(appendPart(w.idText, scope), result.Content)
	return md5.Sum(w.idText)
}

// file sets down the batch's rows and failures.
func (w *worker) file() (err error) {
	if w.bundles() {
		return w.stage.addToBundle(w.batch, w.rows)
	}
	batch, file := w.batch, w.stage.file
	for table, rows := range w.rows {
		if batch.tables[table].Piece, err = file.Append(rows); err != nil {
			return err
		}
	}
	if batch.failures.Piece, err = file.Append(w.failures); err != nil {
		return err
	}
	w.stage.add(batch)
	return nil
}

func (w *worker) flush() error {
	if w.stage.outlet != nil {
		return w.stage.outlet.send(w.pack())
	}
	if err := w.file(); err != nil || w.reading.wanted != nil {
		return err
	}
	for i := range w.entries {
		if w.entries[i].Row != 0 {
			w.entries[i].Row += uint32(w.batch.firstRow)
		}
	}
	if w.endsOpen {
		w.noteOpenEnd()
	}
	if w.reading.remember != nil {
		if err := w.reading.remember.Add(w.sightings); err != nil {
			return err
		}
	}
	return w.stage.step.Fresh.Add(w.entries)
}
