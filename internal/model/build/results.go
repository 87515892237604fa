package build

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// resultsTable has each node's last result, and for a test the basis on which it ran.
var resultsTable = warehouse.Table{Schema: "_millrace", Name: "results", Columns: []schema.Column{
	{Name: "id"}, {Name: "basis"}, {Name: "result", Type: schema.Type{Kind: schema.JSON}},
}, PrimaryKey: []string{"id"}}

type storedResult struct {
	model.Result
	basis string
}

// LastResults returns each node's last result, by ID.
func LastResults(ctx context.Context, q warehouse.Querier) (map[string]model.Result, error) {
	results := map[string]model.Result{}
	if defined, err := warehouse.HasTable(ctx, q, resultsTable); err != nil || !defined {
		return results, err
	}
	stored, err := readResults(ctx, q)
	for id, s := range stored {
		results[id] = s.Result
	}
	return results, err
}

func readResults(ctx context.Context, q warehouse.Querier) (map[string]storedResult, error) {
	results := map[string]storedResult{}
	return results, warehouse.Each(ctx, q, func(values [][]byte) error {
		s := storedResult{basis: string(values[0])}
		err := json.Unmarshal(values[1], &s.Result)
		results[s.ID] = s
		return err
	}, "select basis, result from "+resultsTable.SQL())
}

// record stores the results and failing rows. A run that is killed before this only has its tests run again.
func (r *run) record(ctx context.Context, outcomes []outcome, work map[*model.Node]*task) error {
	var rows []byte
	var replaced []string
	for _, o := range outcomes {
		encoded, err := json.Marshal(o.Result)
		if err != nil {
			return err
		}
		rows = record.AppendBytes(record.AppendBytes(record.AppendBytes(rows, o.ID), work[o.node].stamp.Basis), encoded)
		if _, known := r.last[o.ID]; known {
			replaced = append(replaced, schema.Literal(o.ID))
		}
	}
	return r.transact(ctx, func(tx warehouse.Tx) error {
		if len(replaced) > 0 {
			if err := execAll(ctx, tx, "delete from "+resultsTable.SQL()+" where id in ("+strings.Join(replaced, ", ")+")"); err != nil {
				return err
			}
		}
		if err := tx.Insert(ctx, resultsTable, warehouse.OneBatch(rows, int64(len(outcomes)))); err != nil {
			return err
		}
		for _, o := range outcomes {
			if err := r.storeFailures(ctx, tx, o); err != nil {
				return err
			}
		}
		return r.dropAbandoned(ctx, tx)
	})
}

// storeFailures replaces the rows kept from a test's earlier run.
func (r *run) storeFailures(ctx context.Context, tx warehouse.Tx, o outcome) error {
	if o.Kind != model.Test || o.Status == model.Skipped {
		return nil
	}
	name := nameOf(o.node.Relation)
	if r.kinds[keyOf(o.node.Relation)] == table {
		if err := execAll(ctx, tx, "drop table if exists "+name); err != nil {
			return err
		}
	}
	if o.rows == nil {
		return nil
	}
	return o.rows.send(ctx, tx, func(query string) error {
		return execAll(ctx, tx, createSchema(o.node.Relation), "create table "+name+" as "+query)
	})
}
