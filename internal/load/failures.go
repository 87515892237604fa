package load

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/read"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// What failed.
const (
	FailedRecord   = "record"
	FailedDocument = "document"
	FailedFetch    = "fetch"
)

// maxShownBytes is how much of a failed record the warehouse keeps. The archive has all of it.
const maxShownBytes = 256 << 10

// FailuresTable lists what has been set aside. `doc` is the ledger's number for the document.
// A row that is `held` belongs to changes that wait for approval. `accepted` follows the manifests that have been applied.
var FailuresTable = warehouse.Table{Schema: BooksSchema, Name: "failures", Columns: []schema.Column{
	column("dataset", schema.Text), column("source", schema.Text), column("id", schema.Text), column("kind", schema.Text),
	column("location", schema.Text), column("document", schema.Text), column("member", schema.Text), column("unit", schema.Text),
	column("rid", schema.Text), column("field", schema.Text), column("value", schema.Text),
	column("cause", schema.Text), column("error", schema.Text), column("raw", schema.Text),
	column("doc", schema.Integer), column("position", schema.Integer), column("accepted", schema.Boolean),
	column("run", schema.Integer), column("held", schema.Boolean),
}, Indexed: []string{"held", "kind"}}

// stagedFailureFields leaves out run and held, which are known only later.
var stagedFailureFields = len(FailuresTable.Columns) - 2

func failuresOf(dataset, source string) string {
	return FailuresTable.SQL() + " where dataset = " + schema.Literal(dataset) + " and source = " + schema.Literal(source)
}

type failure struct {
	id, kind, location, document, member, unit, rid string
	err                                             error
	raw                                             []byte
	doc, position                                   int64
}

var particulars = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d{4,}|\b\d\d?\b`)

// explain takes an error apart. The cause leaves out the particulars, so that like failures share it.
func explain(err error, location string) (field, value, cause string) {
	if bad, ok := errors.AsType[*format.FieldError](err); ok {
		return bad.Field, bad.Value, bad.Reason
	}
	if bad, ok := errors.AsType[*mapping.FieldError](err); ok {
		// An expression's own error quotes the values that it was given.
		cause = bad.Reason
		if setting, detail, ok := strings.Cut(cause, "` failed: "); ok {
			cause = setting + "` failed: " + particulars.ReplaceAllString(detail, "…")
		}
		return strings.TrimSuffix(bad.Table+"."+bad.Column, "."), bad.Value, cause
	}
	return "", "", particulars.ReplaceAllString(strings.ReplaceAll(err.Error(), location, "…"), "…")
}

// appendFailure stages a failure in a batch.
func (st *stage) appendFailure(to []byte, batch *stagedBatch, f failure) []byte {
	field, value, cause := explain(f.err, f.location)
	for _, text := range []string{
		st.source.Dataset.Name, st.source.Name, f.id, f.kind, f.location, f.document, f.member, f.unit, f.rid, field, value, cause, f.err.Error(), string(f.raw),
	} {
		if text == "" {
			to = record.AppendNull(to)
		} else {
			to = record.AppendBytes(to, Showable(text[:min(len(text), maxShownBytes)]))
		}
	}
	batch.failures.rows++
	accepted := st.step.Accepted.Has(f.id)
	if !accepted {
		batch.failed++
	}
	return appendBool(record.AppendInt(record.AppendInt(to, f.doc), f.position), accepted)
}

func appendBool(to []byte, value bool) []byte {
	if value {
		return record.AppendBytes(to, "\x01")
	}
	return record.AppendBytes(to, "\x00")
}

// Showable spells NUL, and bytes that are not UTF-8, as \xNN.
func Showable(raw string) string {
	if utf8.ValidString(raw) && !strings.Contains(raw, "\x00") {
		return raw
	}
	var shown strings.Builder
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&shown, `\x%02X`, raw[0])
		} else {
			shown.WriteString(raw[:size])
		}
		raw = raw[size:]
	}
	return shown.String()
}

func (w *worker) fail(rec *format.Record, entry *ledger.Entry, err error) {
	doc := w.reading.doc
	f := failure{
		id: ledger.FailureID(rec.Raw), kind: FailedRecord, location: doc.Location, document: doc.SHA256, member: w.member.Path,
		unit: w.feed().Plan.Reader.Unit(), err: err, raw: rec.Raw, doc: int64(entry.Doc), position: entry.Position,
	}
	if entry.Flags&ledger.Failed != 0 {
		f.rid = entry.ID.String()
		w.entries = append(w.entries, *entry)
	} else {
		w.batch.unkeyed++
	}
	w.failures = w.stage.appendFailure(w.failures, w.batch, f)
}

func (st *stage) addDamage(r *reading, member *read.Member, cause error, head []byte) {
	subject := r.doc.SHA256
	if member.Path != "" {
		// An accepted README stays accepted in the next day's zip.
		subject = member.Path + cause.Error()
	}
	f := failure{
		id: ledger.FailureID([]byte(r.doc.Key() + "\x00" + subject)), kind: FailedDocument, location: r.doc.Location, document: r.doc.SHA256,
		member: member.Path, err: cause, raw: head, doc: int64(r.index), position: int64(member.Index) * read.MemberSpan,
	}
	batch := &stagedBatch{memberKey: memberKey{r.index, member.Index}, aboutMember: true}
	if err := st.fileDamage(r, batch, f.id, st.appendFailure(nil, batch, f)); err != nil {
		r.abort(err)
	}
}

func (st *stage) fileDamage(r *reading, batch *stagedBatch, id string, row []byte) error {
	if st.outlet != nil {
		p := packBatch(batch, row)
		p.Damage = id
		return st.outlet.send(p)
	}
	err := st.addFailure(batch, row)
	st.mu.Lock()
	defer st.mu.Unlock()
	st.damaged[batch.memberKey] = true
	r.doc.Damage = append(r.doc.Damage, id)
	return err
}

func (st *stage) addFetchFailures() error {
	for _, feed := range st.step.Feeds {
		for _, missed := range feed.Failures {
			f := failure{id: ledger.FailureID([]byte(missed.Location)), kind: FailedFetch, location: missed.Location, err: errors.New(missed.Error), doc: -1}
			batch := &stagedBatch{}
			if err := st.addFailure(batch, st.appendFailure(nil, batch, f)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *stage) addFailure(batch *stagedBatch, row []byte) (err error) {
	if batch.failures.Piece, err = st.file.Append(row); err == nil {
		st.add(batch)
	}
	return err
}

// applyFailures lists the step's failures, and takes off the list those that it has mended or superseded.
func (c *Changes) applyFailures(ctx context.Context, tx warehouse.Tx, run int) error {
	listed := failuresOf(c.source.Dataset.Name, c.source.Name)
	if _, err := tx.Exec(ctx, "delete from "+listed+" and (held or kind = $1)", FailedFetch); err != nil {
		return err
	}
	if err := markAccepted(ctx, tx, c.source, c.stage.step.Accepting); err != nil {
		return err
	}
	rows := c.stage.batchesOf(c.stage.batches, func(b *stagedBatch) segment { return b.failures }, func(to, staged []byte, _ *stagedBatch) []byte {
		for len(staged) > 0 {
			var row []byte
			row, staged = cutRow(staged, stagedFailureFields)
			to = appendBool(record.AppendInt(append(to, row...), int64(run)), false)
		}
		return to
	})
	if rows.Count > 0 {
		if err := tx.Insert(ctx, FailuresTable, rows); err != nil {
			return err
		}
	}
	endings := c.endedFailures()
	if endings.Rows == 0 {
		return nil
	}
	if some, err := c.source.hasFailures(ctx, tx); err != nil || !some {
		return err
	}
	ended, err := fillTemporary(ctx, tx, endings, column("doc", schema.Integer), column("rid", schema.Text))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, fmt.Sprintf(`delete from %s and doc in (select doc from %s where rid = '*');
		delete from %[1]s and exists (select 1 from %[2]s e where e.doc = failures.doc and e.rid = coalesce(failures.rid, ''))`, listed, ended))
	return err
}

func (s *Source) hasFailures(ctx context.Context, q warehouse.Querier) (bool, error) {
	count, err := countFrom(ctx, q, "(select 1 from "+failuresOf(s.Dataset.Name, s.Name)+" limit 1) one")
	return count > 0, err
}

// endedFailures pairs documents with a record's ID, with "" for failures that have none, or with "*" for all.
func (c *Changes) endedFailures() warehouse.Batches {
	var rows []byte
	var count int64
	add := func(doc uint32, rid string) {
		rows = record.AppendBytes(record.AppendInt(rows, int64(doc)), rid)
		count++
	}
	for _, index := range c.dropped {
		// Under updates, a failed record that the next version merely lacks has still not been read.
		if doc := c.stage.step.Doc(index); c.source.Feeds[doc.Feed].Snapshot {
			add(index, "*")
		} else if !doc.Increments {
			add(index, "")
		}
	}
	for _, mended := range c.Mended {
		add(mended.Doc, mended.ID.String())
	}
	return warehouse.OneBatch(rows, count)
}
