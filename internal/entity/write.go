package entity

import (
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// The temporary tables of a revision.
var (
	touchedTable = warehouse.Table{Name: "millrace_touched", Columns: []schema.Column{integer("id")}}
	neededTable  = warehouse.Table{Name: "millrace_needed", Columns: []schema.Column{integer("number")}}
)

// revision brings an entity's tables to where its ledger stands. It writes only the rows of the entities that are touched.
type revision struct {
	*ledger
	entity    *Entity
	sightings []sighting
	// mentions is by spelling number, and 0 for one that has left the data. Only those that the rows need are known.
	mentions []int
	// touched is by entity ID, past or present.
	touched []bool
	// afresh means that the tables are emptied first.
	afresh bool
	result Result
	// cached is the matcher as its cache has it, or nil.
	cached *matcher
	// archiving must succeed before the rows are committed.
	archiving errgroup.Group
}

// write replaces rows and never updates them, since DuckDB would write the whole of an updated column again.
func (r *revision) write(ctx context.Context, tx warehouse.Tx) error {
	r.mentions = make([]int, r.Keys.Len())
	if !r.afresh {
		if err := r.takeOutTouched(ctx, tx); err != nil {
			return err
		}
	}
	for _, s := range r.sightings {
		r.mentions[s.number] = s.mentions
	}
	for _, rows := range []struct {
		table warehouse.Table
		warehouse.Batches
	}{
		{r.entity.namesTable(), batches(r.Keys.Len(), r.rewrites, r.nameRows())},
		{r.entity.entitiesTable(), batches(r.Keys.Len(), r.isTouched, r.entityRows())},
		{r.entity.mergedTable(), batches(r.Keys.Len(), r.wasMerged, r.mergedRow)},
		{r.entity.doubtsTable(), batches(len(r.Doubts), r.rewritesDoubt, r.doubtRows())},
	} {
		if err := tx.Insert(ctx, rows.table, rows.Batches); err != nil {
			return err
		}
	}
	return tx.Index(ctx)
}

// takeOutTouched deletes the rows of the touched entities. It first reads the mentions of their spellings,
// and of those that they are in doubt with.
func (r *revision) takeOutTouched(ctx context.Context, tx warehouse.Tx) error {
	needed := make([]bool, r.Keys.Len())
	for number := range needed {
		needed[number] = r.rewrites(number)
	}
	for i, d := range r.Doubts {
		if r.rewritesDoubt(i) {
			needed[d.A], needed[d.B] = true, true
		}
	}
	if err := list(ctx, tx, touchedTable, r.touched); err != nil {
		return err
	}
	if err := list(ctx, tx, neededTable, needed); err != nil {
		return err
	}
	err := warehouse.Each(ctx, tx, func(values [][]byte) error {
		number, err := strconv.Atoi(string(values[0]))
		if err == nil {
			r.mentions[number], err = strconv.Atoi(string(values[1]))
		}
		return err
	}, "select _number, mentions from "+r.entity.namesTable().SQL()+" where _number in (select number from millrace_needed)")
	for _, rows := range []string{
		r.entity.namesTable().SQL() + " where entity_id",
		r.entity.entitiesTable().SQL() + " where id",
		r.entity.mergedTable().SQL() + " where successor_id",
		r.entity.doubtsTable().SQL() + " where entity_id",
		r.entity.doubtsTable().SQL() + " where other_entity_id",
	} {
		if err == nil {
			_, err = tx.Exec(ctx, "delete from "+rows+" in (select id from millrace_touched)")
		}
	}
	return err
}

// list makes a table of the places that are marked.
func list(ctx context.Context, tx warehouse.Tx, table warehouse.Table, marked []bool) error {
	if err := tx.Define(ctx, table); err != nil {
		return err
	}
	return tx.Insert(ctx, table, batches(len(marked), func(i int) bool { return marked[i] }, func(to []byte, i int) []byte { return appendInts(to, i) }))
}

// batches has row append, or leave out, each of count rows that is wanted.
func batches(count int, wanted func(i int) bool, row func(to []byte, i int) []byte) warehouse.Batches {
	const size = 16 << 10
	var chosen []int32
	for i := range count {
		if wanted(i) {
			chosen = append(chosen, int32(i))
		}
	}
	return warehouse.Batches{Count: (len(chosen) + size - 1) / size, Rows: int64(len(chosen)), Read: func(batch int, to []byte) ([]byte, error) {
		for _, i := range chosen[batch*size : min(len(chosen), (batch+1)*size)] {
			to = row(to, int(i))
		}
		return to, nil
	}}
}
