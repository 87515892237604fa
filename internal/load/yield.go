package load

import (
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/read"
)

// yield is a staged batch on its way to another process. A share's output is a series of them.
type yield struct {
	Doc                                        uint32
	Member                                     read.Member
	Records                                    int
	Position, Failed, Skipped, Unkeyed, Listed int64
	// Rows and RowCounts have an element for each table. Listed counts the rows in Failures.
	Rows                         [][]byte
	RowCounts                    []int64
	Failures, Entries, Sightings []byte
	EndsOpen                     bool
	// Damage is the failure's ID, if this is the report of a damaged member.
	Damage string
	// End is set, alone, on the last.
	End *findings
}

// findings is what a share tells beside its batches.
type findings struct {
	// Dates has the documents that date themselves.
	Dates map[uint32]string
	// Fields has an element for each feed.
	Fields []fieldLists
}

// outlet writes a share's output. It is safe for concurrent use.
type outlet struct {
	mu      sync.Mutex
	encoder *gob.Encoder
}

func (o *outlet) send(y *yield) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.encoder.Encode(y)
}

func packBatch(batch *stagedBatch, failures []byte) *yield {
	y := &yield{
		Doc: batch.doc, Member: read.Member{Index: batch.member}, Records: batch.records, Position: batch.position,
		Failed: batch.failed, Skipped: batch.skipped, Unkeyed: batch.unkeyed, Listed: batch.failures.rows, Failures: failures,
	}
	for _, table := range batch.tables {
		y.RowCounts = append(y.RowCounts, table.rows)
	}
	return y
}

func (y *yield) batch() *stagedBatch {
	batch := &stagedBatch{
		memberKey: memberKey{y.Doc, y.Member.Index}, records: y.Records, position: y.Position, aboutMember: y.Damage != "",
		failed: y.Failed, skipped: y.Skipped, unkeyed: y.Unkeyed, failures: segment{rows: y.Listed},
	}
	for _, rows := range y.RowCounts {
		batch.tables = append(batch.tables, segment{rows: rows})
	}
	return batch
}

func (w *worker) pack() *yield {
	y := packBatch(w.batch, w.failures)
	y.EndsOpen = w.endsOpen
	y.Member, y.Rows, y.Entries, y.Sightings = *w.member, w.rows, ledger.Pack(w.entries), ledger.Pack(w.sightings)
	return y
}

// adopt sets down a batch that another process staged, as if this worker had.
func (w *worker) adopt(r *reading, y *yield) error {
	if y.Damage != "" {
		return w.stage.fileDamage(r, y.batch(), y.Damage, y.Failures)
	}
	w.reading, w.member, w.batch, w.rows, w.failures = r, &y.Member, y.batch(), y.Rows, y.Failures
	w.entries, w.sightings = ledger.Unpack(w.entries, y.Entries), ledger.Unpack(w.sightings, y.Sightings)
	w.endsOpen = y.EndsOpen
	return w.flush()
}

// merge takes in the output of a share.
func (st *stage) merge(decoder *gob.Decoder, readings map[uint32]*reading) (err error) {
	defer func() {
		for _, r := range readings {
			if r.remember != nil && !isDivided(r.span) {
				err = errors.Join(err, r.remember.Close())
			}
		}
	}()
	w := &worker{stage: st}
	for {
		var y yield
		if err := decoder.Decode(&y); err != nil {
			return fmt.Errorf("%s: read what a worker left in the archive: %w; run again", st.source.FullName(), err)
		}
		if y.End != nil {
			st.mergeFindings(y.End, readings)
			return nil
		}
		r := readings[y.Doc]
		if r.remembered && r.remember == nil {
			if r.remember, err = ledger.CreateKnown(st.source.knownPath(r.doc)); err != nil {
				return err
			}
		}
		if err := w.adopt(r, &y); err != nil {
			return err
		}
	}
}

func (st *stage) findings(readings map[uint32]*reading) *findings {
	found := &findings{Dates: map[uint32]string{}}
	for i, r := range readings {
		if r.doc.Dated {
			found.Dates[i] = r.doc.AsOf
		}
	}
	for feed := range st.fields {
		set := &st.fields[feed]
		found.Fields = append(found.Fields, fieldLists{set.read, set.listed, set.lists, set.partial})
	}
	return found
}

func (st *stage) mergeFindings(found *findings, readings map[uint32]*reading) {
	for i, asOf := range found.Dates {
		readings[i].doc.AsOf, readings[i].doc.Dated = asOf, true
	}
	for feed, fields := range found.Fields {
		st.fields[feed].merge(fields)
	}
}
