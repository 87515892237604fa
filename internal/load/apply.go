package load

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	// idsPerBatch is how many IDs go to the warehouse at a time.
	idsPerBatch = 16384
	// endedRowMemory is what a join needs for each record that ends.
	endedRowMemory = 256
	// columnMemory is what reading one column and writing it to another table needs.
	columnMemory = 4 << 20
)

// How a version ends.
const endedChanged, endedRemoved = "changed", "removed"

var temporaries atomic.Int64

// temporary names a table that ends with its transaction.
func temporary(columns ...schema.Column) warehouse.Table {
	return warehouse.Table{Name: fmt.Sprintf("_millrace_%d", temporaries.Add(1)), Columns: columns}
}

func fillTemporary(ctx context.Context, tx warehouse.Tx, rows warehouse.Batches, columns ...schema.Column) (string, error) {
	table := temporary(columns...)
	if err := tx.Define(ctx, table); err != nil {
		return "", err
	}
	return table.SQL(), tx.Insert(ctx, table, rows)
}

// Apply writes the changes as those of the given run, which Advance has entered.
func (c *Changes) Apply(ctx context.Context, tx warehouse.Tx, run int) error {
	if err := c.readMissing(ctx); err != nil {
		return err
	}
	task := c.source.Progress.Start(c.source.FullName()+": loading", "records", c.Added+c.Changed)
	defer task.Done()
	dataset := c.source.Dataset
	changed := map[int]bool{}
	for root, changes := range c.Tables {
		if len(changes.Changed)+len(changes.Removed) > 0 {
			if err := c.source.retire(ctx, tx, root, endedRows(changes, run), changed); err != nil {
				return err
			}
		}
		for _, table := range Family(dataset, root) {
			inserted, err := c.insert(ctx, tx, table, run, task)
			if err != nil {
				return err
			}
			if changed[table] || inserted && changes.Added+int64(len(changes.Changed)) > 0 {
				if err := stampChanged(ctx, tx, Table(dataset, table)); err != nil {
					return err
				}
			}
		}
	}
	return c.applyFailures(ctx, tx, run)
}

func (c *Changes) readMissing(ctx context.Context) error {
	missing := c.Missing
	c.Missing = nil
	return c.stage.readMissing(ctx, missing)
}

func (c *Changes) insert(ctx context.Context, tx warehouse.Tx, table, run int, task progress.Task) (inserted bool, err error) {
	rows := c.stage.winners(table, run, task)
	inserted = rows.Count > 0
	if c.sent != nil && c.sent.table == table {
		rows, err = c.stage.takeBack(ctx, tx, c.sent, run)
	}
	if err != nil || rows.Count == 0 {
		return inserted, err
	}
	return inserted, tx.Insert(ctx, stagedTable(c.source.Dataset, table), rows)
}

// retire moves the changed and removed records of a root table, children and all, into history.
// It marks in changed the tables that lose rows.
func (s *Source) retire(ctx context.Context, tx warehouse.Tx, root int, rows warehouse.Batches, changed map[int]bool) error {
	dataset := s.Dataset
	ended, err := fillTemporary(ctx, tx, rows, ridColumn, endedColumn, endedRunColumn)
	if err != nil {
		return err
	}
	for _, index := range Family(dataset, root) {
		table, history := Table(dataset, index), History(dataset, index)
		ctx := warehouse.WithMemory(ctx, rows.Rows*endedRowMemory+int64(len(history.Columns))*columnMemory+2*format.MaxRecordBytes)
		extra, join := schema.Literal(s.Name)+", e._ended_run", ""
		if index == root {
			runs := "(select run, ran_at from " + runsTable.SQL() + " where dataset = " + schema.Literal(dataset.Name) + ")"
			extra = "e._ended, e._ended_run, b.ran_at, z.ran_at"
			join = " left join " + runs + " b on b.run = t._run left join " + runs + " z on z.run = e._ended_run"
		}
		_, err := tx.Exec(ctx, fmt.Sprintf("insert into %s (%s) select %s, %s from %s t join %s e on e._rid = t._rid%s",
			history.SQL(), ColumnList("", history.Columns), ColumnList("t.", table.Columns), extra, table.SQL(), ended, join))
		if err != nil {
			return err
		}
		deleted, err := tx.Exec(ctx, "delete from "+table.SQL()+" where _rid in (select _rid from "+ended+")")
		if err != nil {
			return err
		}
		if index == root && deleted != rows.Rows {
			return fmt.Errorf("%s.%s has been edited outside Millrace; run `millrace rebuild` to restore it", table.Schema, table.Name)
		}
		if changed[index] = deleted > 0; changed[index] {
			if err := stampChanged(ctx, tx, history); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendEnded(to []byte, id ledger.ID, how string, run int) []byte {
	return record.AppendInt(record.AppendBytes(record.AppendBytes(to, id[:]), how), int64(run))
}

func endedRows(changes ledger.TableChanges, run int) warehouse.Batches {
	changed := slices.Collect(slices.Chunk(changes.Changed, idsPerBatch))
	chunks := slices.AppendSeq(changed, slices.Chunk(changes.Removed, idsPerBatch))
	return warehouse.Batches{
		Count: len(chunks),
		Rows:  int64(len(changes.Changed) + len(changes.Removed)),
		Read: func(chunk int, to []byte) ([]byte, error) {
			how := endedRemoved
			if chunk < len(changed) {
				how = endedChanged
			}
			for _, id := range chunks[chunk] {
				to = appendEnded(to, id, how, run)
			}
			return to, nil
		},
	}
}
