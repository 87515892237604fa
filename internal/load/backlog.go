package load

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	// backlogBytes and backlogRecords bound what a Backlog holds in memory.
	backlogBytes   = 16 << 20
	backlogRecords = 100_000
)

// Backlog applies the change sets of many runs with the statements of one. A statement costs as much as the table
// is large, so applying them in turn would take time that grows with the square of their number.
type Backlog struct {
	tx     warehouse.Tx
	source *Source
	// written has each table's rows, and endings each record's in the order of their runs.
	written [][]writtenRows
	endings map[ledger.ID][]ending
	// ended lists each root table's keys of endings.
	ended          [][]ledger.ID
	bytes, records int64
	// noFailures means that the source is known to have none listed.
	noFailures bool
}

type writtenRows struct {
	run  *archive.Run
	rows []byte
}

type ending struct {
	run *archive.Run
	how string
	// met means that the version which it ends is in the Backlog, and not in the warehouse.
	met bool
}

// NewBacklog returns an empty one, whose tables are right only after Flush.
func (s *Source) NewBacklog(tx warehouse.Tx) *Backlog {
	b := &Backlog{tx: tx, source: s}
	b.reset()
	return b
}

func (b *Backlog) reset() {
	tables := len(b.source.Dataset.Tables)
	b.written, b.ended, b.endings = make([][]writtenRows, tables), make([][]ledger.ID, tables), map[ledger.ID][]ending{}
	b.bytes, b.records = 0, 0
}

// Add takes the next run's changes, which may then be closed.
func (b *Backlog) Add(ctx context.Context, c *Changes, run *archive.Run) error {
	written, size, err := c.smallRows(ctx, run)
	if err != nil {
		return err
	}
	if written == nil {
		if err := b.Flush(ctx); err != nil {
			return err
		}
		b.noFailures = false
		return c.Apply(ctx, b.tx, run.Number)
	}
	for table, changes := range c.Tables {
		b.written[table] = append(b.written[table], written[table]...)
		b.end(table, changes.Changed, ending{run: run, how: endedChanged})
		b.end(table, changes.Removed, ending{run: run, how: endedRemoved})
	}
	if err := b.listFailures(ctx, c, run.Number); err != nil {
		return err
	}
	if b.bytes += size; b.bytes >= backlogBytes || b.records >= backlogRecords {
		return b.Flush(ctx)
	}
	return nil
}

// smallRows returns the rows to write to each table, or nil if they are too many to hold.
func (c *Changes) smallRows(ctx context.Context, run *archive.Run) (written [][]writtenRows, size int64, _ error) {
	if c.Added+c.Changed+c.Removed > backlogRecords {
		return nil, 0, nil
	}
	if err := c.readMissing(ctx); err != nil {
		return nil, 0, err
	}
	task := c.source.Progress.Start(c.source.FullName()+": loading", "records", c.Added+c.Changed)
	defer task.Done()
	written = make([][]writtenRows, len(c.source.Dataset.Tables))
	for table := range written {
		batches := c.stage.winners(table, run.Number, task)
		for i := range batches.Count {
			rows, err := batches.Read(i, nil)
			if size += int64(len(rows)); err != nil || size > backlogBytes {
				return nil, 0, err
			}
			// The buffer has room for all the staged rows, of which few may be written.
			written[table] = append(written[table], writtenRows{run, slices.Clone(rows)})
		}
	}
	return written, size, nil
}

func (b *Backlog) end(root int, ids []ledger.ID, e ending) {
	for _, id := range ids {
		if len(b.endings[id]) == 0 {
			b.ended[root] = append(b.ended[root], id)
		}
		b.endings[id] = append(b.endings[id], e)
	}
	b.records += int64(len(ids))
}

func (b *Backlog) listFailures(ctx context.Context, c *Changes, run int) error {
	failing := slices.ContainsFunc(c.stage.batches, func(batch *stagedBatch) bool { return batch.failures.rows > 0 })
	if b.noFailures && !failing {
		return nil
	}
	if err := c.applyFailures(ctx, b.tx, run); err != nil || failing {
		b.noFailures = false
		return err
	}
	listed, err := b.source.hasFailures(ctx, b.tx)
	b.noFailures = !listed
	return err
}

// Flush writes all that has been added.
func (b *Backlog) Flush(ctx context.Context) error {
	defer b.reset()
	dataset := b.source.Dataset
	for root, declared := range dataset.Tables {
		if declared.Parent != "" {
			continue
		}
		family := Family(dataset, root)
		live, history := make([]rowBuffer, len(family)), make([]rowBuffer, len(family))
		for i, table := range family {
			live[i], history[i] = b.sort(table)
		}
		var earlier rowBuffer
		for _, id := range b.ended[root] {
			if first := b.endings[id][0]; !first.met {
				earlier.add(appendEnded(earlier.next(), id, first.how, first.run.Number))
			}
		}
		changed := map[int]bool{}
		if earlier.rows > 0 {
			if err := b.source.retire(ctx, b.tx, root, earlier.batches(), changed); err != nil {
				return err
			}
		}
		for i, table := range family {
			staged, past := stagedTable(dataset, table), History(dataset, table)
			past.Columns = slices.Concat(staged.Columns, past.Columns[len(staged.Columns):])
			if err := b.write(ctx, past, history[i], false); err != nil {
				return err
			}
			if err := b.write(ctx, staged, live[i], changed[table]); err != nil {
				return err
			}
		}
	}
	return nil
}

// sort parts a table's rows into those that still stand, and those that a later run has ended.
func (b *Backlog) sort(table int) (live, history rowBuffer) {
	dataset := b.source.Dataset
	depth := dataset.Depth(table)
	ridAt, fields := len(dataset.Tables[table].Columns)+depth, len(Table(dataset, table).Columns)
	for _, written := range b.written[table] {
		for rest := written.rows; len(rest) > 0; {
			var row []byte
			row, rest = cutRow(rest, fields)
			_, fromID := cutRow(row, ridAt)
			id, _ := record.Next(fromID)
			endings := b.endings[ledger.ID(id)]
			at, _ := slices.BinarySearchFunc(endings, written.run.Number+1, func(e ending, run int) int { return e.run.Number - run })
			if at == len(endings) {
				live.add(append(live.next(), row...))
				continue
			}
			e, to := &endings[at], append(history.next(), row...)
			if e.met = true; depth > 0 {
				history.add(record.AppendInt(record.AppendBytes(to, b.source.Name), int64(e.run.Number)))
				continue
			}
			to = record.AppendInt(record.AppendBytes(to, e.how), int64(e.run.Number))
			history.add(record.AppendInt(record.AppendInt(to, written.run.Time.UnixMicro()), e.run.Time.UnixMicro()))
		}
	}
	return live, history
}

func (b *Backlog) write(ctx context.Context, table warehouse.Table, rows rowBuffer, changed bool) error {
	if rows.rows > 0 {
		if err := b.tx.Insert(ctx, table, rows.batches()); err != nil {
			return err
		}
	} else if !changed {
		return nil
	}
	return stampChanged(ctx, b.tx, table)
}

// rowBuffer gathers rows in batches.
type rowBuffer struct {
	chunks [][]byte
	rows   int64
}

// next returns the batch to append a row to, which add takes back.
func (r *rowBuffer) next() []byte {
	if len(r.chunks) == 0 || len(r.chunks[len(r.chunks)-1]) >= insertBytes {
		r.chunks = append(r.chunks, nil)
	}
	return r.chunks[len(r.chunks)-1]
}

func (r *rowBuffer) add(chunk []byte) { r.chunks[len(r.chunks)-1], r.rows = chunk, r.rows+1 }

func (r *rowBuffer) batches() warehouse.Batches {
	return warehouse.Batches{Count: len(r.chunks), Rows: r.rows, Read: func(i int, to []byte) ([]byte, error) { return append(to, r.chunks[i]...), nil }}
}
