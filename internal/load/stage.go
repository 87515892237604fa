package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/read"
	"github.com/millrace/millrace/internal/scratch"
)

// stage is a step's rows and failures, set down in a scratch file until the ledger has picked the winners.
type stage struct {
	source       *Source
	step         *ledger.Step
	descriptions *ledger.Descriptions
	file         *scratch.File
	pool         *read.Pool
	// workers holds idle *worker values.
	workers sync.Pool
	// fields has a set for each feed.
	fields []FieldSet
	// small means that the documents being read have at most thoroughBytes.
	small bool
	// outlet is set on a stage that reads for another process. It takes all that would be set down.
	outlet *outlet
	// retained means that the source's Retention covers the step.
	retained bool

	mu       sync.Mutex
	batches  []*stagedBatch
	bundle   bundle
	rowCount int
	damaged  map[memberKey]bool
	// sender is set while rows are being sent early.
	sender *sender
}

type memberKey struct {
	doc    uint32
	member int
}

// stagedBatch locates what one batch of records gave.
type stagedBatch struct {
	memberKey
	position int64
	// firstRow and records are the range of Entry.Row that the batch took, and write the verdict on each.
	firstRow, records int
	write             []uint32
	// tables has a segment for each of the dataset's tables.
	tables   []segment
	failures segment
	// failed leaves out the failures that were accepted.
	failed int64
	// skipped and unkeyed count the records that gave no entry.
	skipped, unkeyed int64
	// aboutMember marks the report of a damaged member, which outlives the member's other batches.
	aboutMember bool
	// bundled marks a bundle, which has no memberKey.
	bundled bool
}

type segment struct {
	scratch.Piece
	rows int64
}

func newStage(source *Source, step *ledger.Step, file *scratch.File) *stage {
	st := &stage{source: source, step: step, descriptions: step.Descriptions, file: file, pool: read.NewPool(source.TempDir), damaged: map[memberKey]bool{}}
	st.fields = make([]FieldSet, len(source.Feeds))
	st.workers.New = func() any { return newWorker(st) }
	return st
}

// reading is one document on its way through the workers.
type reading struct {
	index uint32
	doc   describedDoc
	// watched means that its fields are listed, and remembered that its sightings are kept for the next version.
	watched, remembered bool
	known               *ledger.Known
	remember            *ledger.KnownWriter
	// span is set if other readings have the rest of the members. They all share remember.
	span container.Span
	// wanted is set on a second reading, which stages these records alone, under the given occurrence.
	wanted map[recordKey]uint32
	abort  context.CancelCauseFunc
	// only is set for a thinned document.
	only *archive.Numbers
}

type describedDoc struct {
	*ledger.Doc
	archive.Document
}

type recordKey struct {
	position int64
	shape    uint16
}

// readNew reads the step's documents into the stage and the ledger.
func (st *stage) readNew(ctx context.Context) error {
	if err := st.readAll(ctx, st.step.ToRead, nil); err != nil {
		return err
	}
	if err := st.closeBundle(); err != nil {
		return err
	}
	if len(st.damaged) > 0 {
		st.batches = slices.DeleteFunc(st.batches, func(b *stagedBatch) bool { return st.damaged[b.memberKey] && !b.aboutMember && !b.bundled })
		st.step.Unreadable = func(e *ledger.Entry) bool { return st.damaged[memberKey{e.Doc, int(e.Position / read.MemberSpan)}] }
	}
	for _, batch := range st.batches {
		if batch.bundled {
			continue
		}
		doc := st.step.Doc(batch.doc)
		doc.Received += batch.skipped + batch.unkeyed
		doc.Salvaged = doc.Salvaged || len(doc.Damage) > 0 && !batch.aboutMember
	}
	return nil
}

// readMissing stages the winners that were decided on their entries alone, such as a duplicate whose rival has gone.
func (st *stage) readMissing(ctx context.Context, missing []ledger.Missing) error {
	wanted := map[uint32]map[recordKey]uint32{}
	var docs []uint32
	for _, m := range missing {
		if wanted[m.Doc] == nil {
			wanted[m.Doc] = map[recordKey]uint32{}
			docs = append(docs, m.Doc)
		}
		wanted[m.Doc][recordKey{m.Position, m.Shape}] = m.Occurrence
	}
	before := st.rowCount
	if err := st.readAll(ctx, docs, wanted); err != nil {
		return err
	}
	if st.rowCount-before != len(missing) {
		return fmt.Errorf("%s: the archived documents no longer read as they did; run `millrace rebuild`", st.source.FullName())
	}
	return nil
}

func (st *stage) readAll(ctx context.Context, docs []uint32, wanted map[uint32]map[recordKey]uint32) error {
	if len(docs) == 0 {
		return nil
	}
	var size int64
	for _, i := range docs {
		document, err := st.descriptions.Of(st.step.Doc(i))
		if err != nil {
			return err
		}
		size += document.Size
	}
	st.small = size <= thoroughBytes
	task := st.source.Progress.Start(st.source.FullName()+": reading", progress.Bytes, size)
	defer task.Done()
	var err error
	if workers := st.source.Cluster.workersFor(ctx, size); workers > 0 && wanted == nil && !st.retained {
		err = st.readWith(ctx, workers, docs, size, task)
	} else {
		err = st.readEach(ctx, docs, func(i uint32) (*reading, error) { return st.newReading(i, wanted[i]) }, task)
	}
	slices.SortFunc(st.batches, func(a, b *stagedBatch) int {
		return cmp.Or(cmp.Compare(a.doc, b.doc), cmp.Compare(a.position, b.position))
	})
	return err
}

// readEach reads documents on every core of this process.
func (st *stage) readEach(ctx context.Context, docs []uint32, begin func(uint32) (*reading, error), task progress.Task) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var running sync.WaitGroup
	for _, i := range docs {
		if ctx.Err() != nil {
			break
		}
		running.Add(1)
		st.pool.Go(func() {
			defer running.Done()
			r, err := begin(i)
			if err == nil {
				r.abort = abort
				err = st.read(ctx, r, task)
			}
			if err != nil {
				abort(err)
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

func (st *stage) newReading(i uint32, wanted map[recordKey]uint32) (*reading, error) {
	doc := st.step.Doc(i)
	document, err := st.descriptions.Of(doc)
	r := &reading{index: i, doc: describedDoc{doc, document}, wanted: wanted}
	if wanted == nil && doc.Current {
		r.watched = i+watchedDocs >= st.step.DocCount()
		r.remembered = document.Size >= st.source.RememberFrom && !doc.Increments
	}
	return r, err
}

func (st *stage) read(ctx context.Context, r *reading, task progress.Task) (err error) {
	doc := st.source.Document(ctx, r.doc.Feed, r.doc.Document)
	if doc.Span = r.span; isDivided(r.span) {
		task = progress.Silent{} // A part counts once it is done.
	}
	open := doc.Open
	doc.Open = func() (io.ReadCloser, error) {
		body, err := open()
		return &countedBody{body, task}, err
	}
	doc.Batch = func(member *read.Member, batch format.Batch) error {
		if r.watched {
			st.fields[r.doc.Feed].Add(batch, st.small && st.source.Feeds[r.doc.Feed].Snapshot)
		}
		w := st.workers.Get().(*worker)
		err := w.stageBatch(r, member, batch)
		st.workers.Put(w)
		return err
	}
	if r.wanted != nil {
		doc.Damaged = func(*read.Member, error, []byte) {}
		return st.pool.Read(ctx, doc)
	}

	doc.Damaged = func(member *read.Member, err error, head []byte) { st.addDamage(r, member, err, head) }
	asOf, err := st.source.Feeds[r.doc.Feed].Plan.AsOf(mappingDocument(r.doc.Document, doc.Name))
	if err != nil {
		if r.span.From == 0 {
			doc.Damaged(&read.Member{}, err, nil)
		}
		return nil
	}
	if asOf != "" && r.span.From == 0 {
		r.doc.AsOf, r.doc.Dated = asOf, true
	}
	only, dropped := st.counting(r.index)
	if r.only = only; only != nil || dropped {
		r.doc.Claimed = 0
	}
	if dropped {
		return nil
	}
	if r.remembered && st.outlet == nil && !isDivided(r.span) {
		path := st.source.knownPath(r.doc)
		if st.step.IsRepeat(r.index) {
			if r.known, err = ledger.OpenKnown(path); err != nil {
				return err
			}
			defer r.known.Close()
		}
		if r.remember, err = ledger.CreateKnown(path); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.remember.Close()) }()
	}
	if err = st.pool.Read(ctx, doc); st.retained && errors.Is(err, archive.ErrDropped) {
		r.doc.Claimed = 0
		return nil
	}
	return err
}

func mappingDocument(doc archive.Document, name string) mapping.Document {
	document := mapping.Document{Name: name, Location: doc.Location, Referrer: doc.Referrer, Values: doc.Values.Map()}
	if doc.Published > 0 {
		document.Published = time.Unix(doc.Published, 0).UTC().Format(time.RFC3339)
	}
	return document
}

// add files a batch, and gives it its range of rows.
func (st *stage) add(batch *stagedBatch) {
	st.mu.Lock()
	defer st.mu.Unlock()
	batch.firstRow = st.rowCount
	st.rowCount += batch.records
	st.batches = append(st.batches, batch)
	if st.sender != nil && batch.records > 0 {
		st.sender.offer(batch)
	}
}

func (st *stage) close() {
	st.file.Close()
	st.descriptions.Close()
}

type countedBody struct {
	io.ReadCloser
	task progress.Task
}

func (b *countedBody) Read(to []byte) (int, error) {
	n, err := b.ReadCloser.Read(to)
	b.task.Add(int64(n))
	return n, err
}
