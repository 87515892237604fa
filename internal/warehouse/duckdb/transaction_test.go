package duckdb

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

func notes(name string) warehouse.Table {
	return warehouse.Table{Schema: "d", Name: name, Columns: []schema.Column{
		{Name: "id", Type: schema.Type{Kind: schema.Integer}}, {Name: "note"},
	}}
}

// noteSQL is the note that numbered gives a row: NULL, empty, held inline or held apart.
const noteSQL = "if(id % 7 = 0, null, repeat(id::text, id % 5))"

func numbered(batches, size int) warehouse.Batches {
	return warehouse.Batches{Count: batches, Rows: int64(batches * size), Read: func(batch int, rows []byte) ([]byte, error) {
		for id := batch * size; id < (batch+1)*size; id++ {
			if rows = record.AppendInt(rows, int64(id)); id%7 == 0 {
				rows = record.AppendNull(rows)
			} else {
				rows = record.AppendBytes(rows, strings.Repeat(fmt.Sprint(id), id%5))
			}
		}
		return rows, nil
	}}
}

func fill(t *testing.T, tx warehouse.Tx, table warehouse.Table, rows warehouse.Batches) {
	t.Helper()
	must(t, tx.Define(t.Context(), table))
	must(t, tx.Insert(t.Context(), table, rows))
}

func TestLargeInsert(t *testing.T) {
	w := openIn(t, t.TempDir())
	const settings = "select current_setting('memory_limit') || current_setting('preserve_insertion_order')"
	tx := begin(t, w)
	before, err := warehouse.Strings(t.Context(), tx, settings)
	must(t, err)
	fill(t, tx, notes("t"), numbered(90, 3333))
	want(t, tx, settings, before[0][0])
	must(t, tx.Commit(t.Context()))
	must(t, w.Close())
	want(t, w, "select count(distinct id) from d.t where note is not distinct from "+noteSQL, "299970")
}

func TestSmallInsertKeepsOrder(t *testing.T) {
	w := openIn(t, t.TempDir())
	tx := begin(t, w)
	fill(t, tx, notes("t"), numbered(30, 3000))
	must(t, tx.Commit(t.Context()))
	want(t, w, "select count(*) from d.t where id = rowid", "90000")
}

func TestBrokenBatchFailsTheTransaction(t *testing.T) {
	tx := begin(t, openIn(t, t.TempDir()))
	must(t, tx.Define(t.Context(), notes("t")))
	if err := tx.Insert(t.Context(), notes("t"), warehouse.OneBatch([]byte{9, 1}, 1)); err == nil {
		t.Error("half a row was inserted")
	}
	if err := tx.Commit(t.Context()); err == nil {
		t.Error("a failed transaction committed")
	}
}

func TestRepeatedMerges(t *testing.T) {
	w := openIn(t, t.TempDir())
	tx := begin(t, w)
	staged := notes("staged")
	staged.Schema = ""
	for round := 1; round <= 5; round++ {
		must(t, tx.Define(t.Context(), notes("t")))
		fill(t, tx, staged, numbered(round, 100))
		_, err := tx.Exec(t.Context(), "delete from d.t where id in (select id from staged); insert into d.t from staged; drop table staged")
		must(t, err)
		want(t, tx, "select count(*) from d.t", fmt.Sprint(round*100))
	}
	must(t, tx.Commit(t.Context()))
	want(t, w, "select count(distinct id) from d.t", "500")
}

func TestTransactionsShareANewSchema(t *testing.T) {
	w := openIn(t, t.TempDir())
	var open []warehouse.Tx
	for _, name := range []string{"a", "b", "c"} {
		tx := begin(t, w)
		other := notes(name)
		other.Schema = "other"
		must(t, tx.Define(t.Context(), other))
		fill(t, tx, notes(name), numbered(1, 10))
		open = append(open, tx)
	}
	var group errgroup.Group
	for _, tx := range open {
		group.Go(func() error { return tx.Commit(t.Context()) })
	}
	must(t, group.Wait())
	want(t, w, "select count(*) from d.a, d.b, d.c, (select count(*) from other.a, other.b, other.c)", "1000")
}

func TestDefineKeepsIndexesAndViews(t *testing.T) {
	w := openIn(t, t.TempDir())
	execute(t, w, "create schema d; create table d.t (id bigint); create index by_id on d.t (id); create view d.v as from d.t")
	tx := begin(t, w)
	fill(t, tx, notes("t"), numbered(1, 3))
	must(t, tx.Commit(t.Context()))
	want(t, w, "select index_name from duckdb_indexes()", "by_id")
	want(t, w, "select max(note) from d.v", "22")

	table := notes("t")
	table.Columns = table.Columns[1:]
	if err := begin(t, w).Define(t.Context(), table); err == nil || !strings.Contains(err.Error(), "by_id") {
		t.Errorf("got %v, want the index named", err)
	}
}

func TestSchemaNamedLikeADatabase(t *testing.T) {
	w := openIn(t, t.TempDir())
	for _, name := range []string{"shop", "memory"} {
		table := notes("t")
		table.Schema = name
		tx := begin(t, w)
		fill(t, tx, table, numbered(1, 2))
		must(t, tx.Commit(t.Context()))
		want(t, w, "select count(*) from "+table.SQL(), "2")
	}
}

func TestUncommittedNullsAreJoined(t *testing.T) {
	w := openIn(t, t.TempDir())
	execute(t, w, "create table a as from (values (1), (null)) v(x); create table b as select 1 as y")
	tx := begin(t, w)
	_, err := tx.Exec(t.Context(), "insert into b values (null)")
	must(t, err)
	want(t, tx, "select count(*) from a where exists (select 1 from b where x is not distinct from y)", "2")
}

func TestRowsAfterAnEmptyInsertAreSeen(t *testing.T) {
	w := openIn(t, t.TempDir())
	const threads = "select current_setting('threads')"
	execute(t, w, "create schema d; create table many as select range as id, null::text as note from range(300000)")
	before, err := warehouse.Strings(t.Context(), w, threads)
	must(t, err)
	const none = " select * from many where id % 2 = 5"
	for i, empty := range []string{
		`insert into d."T#"` + none,
		`create or replace table d.t# as` + none + " order by id",
		"insert into /* other */ d -- other\n . t#" + none,
		"select 1; -- insert into other values\n insert into d.t#" + none,
		"drop table d.t#; create table d.old as" + none + " order by id; alter table d.old rename to t#",
	} {
		for j, fill := range []string{"", "insert into d.t# select * from many", "insert /**/ into /**/ d.t# select * from many"} {
			number := fmt.Sprint(3*i + j)
			tx, table := begin(t, w), notes("t"+number)
			must(t, tx.Define(t.Context(), table))
			_, err := tx.Exec(t.Context(), strings.ReplaceAll(empty, "#", number))
			if must(t, err); fill != "" {
				_, err = tx.Exec(t.Context(), strings.ReplaceAll(fill, "#", number))
			} else {
				err = tx.Insert(t.Context(), table, numbered(20, 15_000))
			}
			must(t, err)
			// A count alone would be answered without a scan.
			want(t, tx, "select sum(id % 2) from "+table.SQL(), "150000")
			must(t, tx.Commit(t.Context()))
			want(t, w, "select sum(id % 2) from "+table.SQL(), "150000")
		}
	}
	want(t, w, threads, before[0][0])
}

func TestOnlyAPlainTableIsTold(t *testing.T) {
	for sql, want := range map[string]insertion{
		`insert into "d"."T" ("a") select * from _millrace_rows(1)`:       {table: "t"},
		`create temp table "_millrace_1" as select id from failures`:      {table: "_millrace_1"},
		`create table if not exists d.t as with a as (select 1) from a`:   {table: "t"},
		`insert into d /* */ . t select 1`:                                {},
		`insert into d . t select 1`:                                      {},
		`insert into té select 1`:                                         {},
		`/* insert into t select 1 */ insert into u select 1`:             {},
		`insert into t with a as (/**/ insert into u from v) select 1`:    {inner: true},
		"with a as (with b as (from v) --\n insert into u from b) from v": {inner: true},
	} {
		if got := insertionOf(sql); got != want {
			t.Errorf("%s: got %+v", sql, got)
		}
	}
}

func TestEmptyInsertsLeaveOtherTablesParallel(t *testing.T) {
	w := openIn(t, t.TempDir())
	tx, table := begin(t, w), notes("t")
	must(t, tx.Define(t.Context(), table))
	_, err := tx.Exec(t.Context(), "create temp table earlier as select * from "+table.SQL())
	must(t, err)
	must(t, tx.Insert(t.Context(), table, numbered(20, 15_000)))
	if s := tx.(*transaction).session; s.mayBeHollow("t") || !s.mayBeHollow("earlier") {
		t.Errorf("hollow: %q", s.hollow)
	}
}

func TestWrittenFileIsNotKeptOpenForGood(t *testing.T) {
	w := openIn(t, t.TempDir())
	tx, h := begin(t, w), w.(*database).host
	h.mu.Lock()
	h.openedAt = h.openedAt.Add(-longestOpen)
	h.mu.Unlock()
	must(t, tx.Commit(t.Context()))
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.instance != nil {
		t.Error("it is still open")
	}
}

func TestMarkedQueryHasLimitedMemory(t *testing.T) {
	w := openIn(t, t.TempDir())
	execute(t, w, "create table t (n int)")
	const limit = "select current_setting('memory_limit')"
	limited, err := warehouse.Strings(warehouse.WithMemory(t.Context(), 1<<20), w, limit)
	must(t, err)
	want(t, w, limit+" = '"+limited[0][0]+"'", "false")
}

func TestLongRowsDoNotRunOutOfMemory(t *testing.T) {
	dir, table := t.TempDir(), notes("t")
	w := openIn(t, dir)
	tx := begin(t, w)
	must(t, tx.Define(t.Context(), table))
	const perBatch, size = 4, 120_000
	must(t, tx.Insert(t.Context(), table, warehouse.Batches{Count: chunkRows / perBatch, Rows: 2 * orderedRows,
		Read: func(batch int, rows []byte) ([]byte, error) {
			for id := batch * perBatch; id < (batch+1)*perBatch; id++ {
				rows = record.AppendBytes(record.AppendInt(rows, int64(id)), strings.Repeat("x", size))
			}
			return rows, nil
		},
	}))
	must(t, tx.Commit(t.Context()))
	const limit = "select current_setting('memory_limit')"
	marked, err := warehouse.Strings(warehouse.WithMemory(t.Context(), 1<<20), openIn(t, dir), limit)
	must(t, err)
	if strings.HasSuffix(marked[0][0], "MiB") {
		t.Errorf("a statement that streams through them has only %s", marked[0][0])
	}
	want(t, w, "select count(*) from d.t", fmt.Sprint(chunkRows))
}
