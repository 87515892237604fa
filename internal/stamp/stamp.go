// Package stamp records, in the warehouse, when each table's rows last changed and what they were derived
// from. A stamp is set in the transaction that changes the rows, so that later steps can skip what is current.
package stamp

import (
	"context"
	"crypto/rand"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// Table must be defined before Set is called.
var Table = warehouse.Table{Schema: "_millrace", Name: "stamps", Columns: []schema.Column{
	{Name: "relation"}, {Name: "change"}, {Name: "epoch"}, {Name: "basis"},
}, PrimaryKey: []string{"relation"}}

// Stamp is the state of one table or view.
type Stamp struct {
	// Change is new whenever the rows may have changed.
	Change string
	// Epoch is new whenever the rows were all derived again, so that `_run` does not tell which of them changed.
	Epoch string
	// Basis is a digest of all that a derived table was made from. Only its maker reads it.
	Basis string
}

// Stamps holds stamps by Key. A table that Millrace does not write has none, and may change at any time.
type Stamps map[string]Stamp

// Key names a relation as the warehouse does.
func Key(schemaName, name string) string {
	return schema.Identifier(schemaName) + "." + schema.Identifier(name)
}

// Token returns a value for Change or Epoch that has not been used before.
func Token() string { return rand.Text() }

// All reads every stamp.
func All(ctx context.Context, q warehouse.Querier) (Stamps, error) {
	stamps := Stamps{}
	tables, err := warehouse.Tables(ctx, q, Table.Schema)
	if err == nil && tables.Has(FormatTable) {
		err = CheckFormat(ctx, q)
	}
	if err != nil || !tables.Has(Table) {
		return stamps, err
	}
	rows, err := warehouse.Strings(ctx, q, "select relation, change, epoch, basis from "+Table.SQL())
	for _, row := range rows {
		stamps[row[0]] = Stamp{Change: row[1], Epoch: row[2], Basis: row[3]}
	}
	return stamps, err
}

// Set stores a relation's stamp. An empty Epoch keeps the one that it has.
func Set(ctx context.Context, tx warehouse.Tx, key string, s Stamp) error {
	updated, err := tx.Exec(ctx, "update "+Table.SQL()+" set change = $2, epoch = coalesce(nullif($3, ''), epoch), basis = $4 where relation = $1",
		key, s.Change, s.Epoch, s.Basis)
	if err == nil && updated == 0 {
		_, err = tx.Exec(ctx, "insert into "+Table.SQL()+" values ($1, $2, $3, $4)", key, s.Change, s.Epoch, s.Basis)
	}
	return err
}
