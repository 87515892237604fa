package warehouse

import (
	"context"
	"strings"

	"github.com/millrace/millrace/internal/schema"
)

// Relation is a table or a view, as the warehouse spells it.
type Relation struct {
	Schema, Name string
	View         bool
}

// Listing is the relations that a warehouse had, by their schemas and names as schema.Identifier gives them.
type Listing map[[2]string]Relation

// Find takes names in any case.
func (l Listing) Find(schemaName, name string) (Relation, bool) {
	r, found := l[[2]string{schema.Identifier(schemaName), schema.Identifier(name)}]
	return r, found
}

// Has reports whether the table is listed.
func (l Listing) Has(t Table) bool {
	_, found := l.Find(t.Schema, t.Name)
	return found
}

// HasTable reports whether a table exists. A view is none.
func HasTable(ctx context.Context, q Querier, t Table) (bool, error) {
	tables, err := Tables(ctx, q, t.Schema)
	return tables.Has(t), err
}

// Tables lists the tables of the schemas, or of all if none is named.
func Tables(ctx context.Context, q Querier, schemas ...string) (Listing, error) {
	return list(ctx, q, "select schemaname as s, tablename as n, false as v from pg_catalog.pg_tables", schemas)
}

// Relations is Tables with the views. On DuckDB it costs more, since it goes through all the built-in views too.
func Relations(ctx context.Context, q Querier, schemas ...string) (Listing, error) {
	return list(ctx, q, `select table_schema as s, table_name as n, table_type = 'VIEW' as v
		from information_schema.tables where table_catalog = current_database()`, schemas)
}

func list(ctx context.Context, q Querier, catalog string, schemas []string) (Listing, error) {
	query := "select s, n, v from (" + catalog + ") listed"
	if len(schemas) > 0 {
		names := make([]string, len(schemas))
		for i, name := range schemas {
			names[i] = schema.Literal(schema.Identifier(name))
		}
		query += " where lower(s) in (" + strings.Join(names, ", ") + ")"
	}
	listing := Listing{}
	return listing, Each(ctx, q, func(values [][]byte) error {
		r := Relation{Schema: string(values[0]), Name: string(values[1]), View: string(values[2]) == "true"}
		key := [2]string{schema.Identifier(r.Schema), schema.Identifier(r.Name)}
		// PostgreSQL can hold names that differ only in case, and Millrace's own are in lower case.
		if _, taken := listing[key]; !taken || key == [2]string{r.Schema, r.Name} {
			listing[key] = r
		}
		return nil
	}, query)
}
