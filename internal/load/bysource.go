package load

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// IndexBySource keeps a look at each of many sources from reading the rows of them all. Only PostgreSQL needs it.
func IndexBySource(ctx context.Context, tx warehouse.Tx, dataset schema.Dataset) error {
	// IF NOT EXISTS would lock the table against autovacuum in every run.
	rows, err := warehouse.Strings(ctx, tx, "select indexname from pg_indexes where schemaname = $1", schema.Identifier(dataset.Name))
	if err != nil {
		return err
	}
	built := slices.Concat(rows...)
	for _, table := range allTables(dataset) {
		// The prefix marks the index as Millrace's own, which goes when the columns change.
		name := schema.Identifier("_millrace_sources_of_" + table.Name)
		if slices.Contains(table.Columns, sourceColumn) && !slices.Contains(built, name) {
			if _, err := tx.Exec(ctx, "create index "+schema.Quote(name)+" on "+table.SQL()+" (_source)"); err != nil {
				return err
			}
		}
	}
	return nil
}
