package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// Reshape puts the tables of `to`, all empty, in the place of those of `from`.
func Reshape(ctx context.Context, tx warehouse.Tx, from, to schema.Dataset) error {
	existing, err := warehouse.Strings(ctx, tx, `select table_name, count(*) filter (where column_name = '_rid')
		from information_schema.columns where table_schema = $1 group by table_name`, schema.Identifier(to.Name))
	if err != nil {
		return err
	}
	wanted := allTables(to)
	for _, table := range allTables(from) {
		if !slices.ContainsFunc(wanted, func(t warehouse.Table) bool { return t.SQL() == table.SQL() }) {
			if err := Drop(ctx, tx, table); err != nil {
				return err
			}
		}
	}
	for _, table := range wanted {
		at := slices.IndexFunc(existing, func(row []string) bool { return row[0] == schema.Identifier(table.Name) })
		if at >= 0 && existing[at][1] == "0" {
			return fmt.Errorf("the warehouse already has a table %s.%s that Millrace did not make: rename one of the two", table.Schema, table.Name)
		}
		if err := tx.Define(ctx, table); err != nil {
			return err
		}
		if at >= 0 {
			if _, err := tx.Exec(ctx, "delete from "+table.SQL()); err != nil {
				return err
			}
		}
	}
	return stampDerivedAgain(ctx, tx, wanted)
}

// EraseFailures removes those of all a dataset's sources.
func EraseFailures(ctx context.Context, tx warehouse.Tx, dataset string) error {
	_, err := tx.Exec(ctx, "delete from "+FailuresTable.SQL()+" where dataset = $1", dataset)
	return err
}

// Altered returns the tables that Reshape would drop, or give other columns.
func Altered(from, to schema.Dataset) []warehouse.Table {
	wanted := allTables(to)
	return slices.DeleteFunc(allTables(from), func(table warehouse.Table) bool {
		return slices.ContainsFunc(wanted, func(t warehouse.Table) bool { return t.SQL() == table.SQL() && slices.Equal(t.Columns, table.Columns) })
	})
}

func allTables(dataset schema.Dataset) []warehouse.Table {
	var tables []warehouse.Table
	for table := range dataset.Tables {
		tables = append(tables, Table(dataset, table), History(dataset, table))
	}
	return tables
}

// Erase removes one source's rows, history and failures.
func Erase(ctx context.Context, tx warehouse.Tx, dataset schema.Dataset, source string) error {
	// Children go first, since they are found through their root.
	for table := range slices.Backward(dataset.Tables) {
		for _, statement := range []string{
			"delete from " + Table(dataset, table).SQL() + " where " + OfSource(dataset, table, source),
			"delete from " + History(dataset, table).SQL() + " where _source = " + schema.Literal(source),
		} {
			if _, err := tx.Exec(ctx, statement); err != nil {
				return err
			}
		}
	}
	if _, err := tx.Exec(ctx, "delete from "+failuresOf(dataset.Name, source)); err != nil {
		return err
	}
	return stampDerivedAgain(ctx, tx, allTables(dataset))
}

// OfSource is the SQL condition for a source's rows in a table.
func OfSource(dataset schema.Dataset, table int, source string) string {
	condition := "_source = " + schema.Literal(source)
	if root := dataset.Root(table); root != table {
		return "_rid in (select _rid from " + Table(dataset, root).SQL() + " where " + condition + ")"
	}
	return condition
}
