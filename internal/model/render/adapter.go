package render

import (
	"errors"

	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

var errNoWarehouse = errors.New("this template queries the warehouse, which is not open here")

func (e *env) adapter(name string) (any, bool) {
	switch name {
	case "dispatch":
		return function("adapter.dispatch(macro_name, macro_namespace?)", e.dispatch), true
	case "type":
		return constant(e.project.Engine), true
	case "quote":
		return function("adapter.quote(identifier)", func(v []any) (any, error) { return schema.QuoteExactly(jinja.String(v[0])), nil }), true
	case "get_columns_in_relation":
		return onRelation("adapter."+name, e.columnsOf), true
	case "get_relation":
		return function("adapter.get_relation(database?, schema?, identifier?)", func(v []any) (any, error) {
			return e.findRelation((&relation{env: e}).with(v[1], v[2], nil))
		}), true
	case "check_schema_exists":
		return function("adapter.check_schema_exists(database, schema)", func(v []any) (any, error) {
			rows, err := e.strings("select 1 from information_schema.schemata where catalog_name = current_database() and lower(schema_name) = $1",
				schema.Identifier(jinja.String(v[1])))
			return len(rows) > 0, err
		}), true
	case "create_schema":
		return onRelation("adapter."+name, func(r *relation) (any, error) {
			_, err := e.exec("create schema if not exists " + schema.Quote(r.schema))
			return "", err
		}), true
	case "drop_relation":
		return onRelation("adapter."+name, func(r *relation) (any, error) {
			found, err := e.findRelation(r)
			if existing, ok := found.(*relation); ok {
				_, err = e.exec("drop " + existing.kind + " " + existing.String())
			}
			return "", err
		}), true
	case "commit":
		// A node is committed once it has passed its tests.
		return constant(""), true
	case "Relation", "Column":
		return e.api()(name)
	}
	return e.refuse("adapter." + name)
}

// canQuery is false, and no error, while discovering.
func (e *env) canQuery() (bool, error) {
	if e.execute() && e.session.DB == nil {
		return false, errNoWarehouse
	}
	return e.execute(), nil
}

// strings runs a query of the catalog. While discovering it has no rows.
func (e *env) strings(query string, args ...any) ([][]string, error) {
	if open, err := e.canQuery(); !open {
		return nil, err
	}
	return warehouse.Strings(e.ctx, e.session.DB, query, args...)
}

func (e *env) exec(statement string) (int64, error) {
	if open, err := e.canQuery(); !open {
		return 0, err
	}
	return e.session.DB.Exec(e.ctx, statement)
}

// ask is the value of a SQL expression, or standIn while nothing can be queried.
func (e *env) ask(expression, standIn string) string {
	if e.session.DB == nil {
		return standIn
	}
	rows, err := e.strings("select cast(" + expression + " as text)")
	if len(rows) == 0 {
		e.fail(err)
		return standIn
	}
	return rows[0][0]
}

func (e *env) database() string { return e.ask("current_database()", anyDatabase) }

// findRelation is the relation with its kind, or None if it does not exist.
func (e *env) findRelation(r *relation) (any, error) {
	if open, err := e.canQuery(); !open {
		return nil, err
	}
	relations, err := warehouse.Relations(e.ctx, e.session.DB, r.schema)
	listed, exists := relations.Find(r.schema, r.name)
	if !exists {
		return nil, err
	}
	found := &relation{env: e, kind: "table", schema: listed.Schema, name: listed.Name, exact: true}
	if listed.View {
		found.kind = "view"
	}
	return found, nil
}

// columnsOf has no columns for a relation that does not exist.
func (e *env) columnsOf(r *relation) (any, error) {
	// A relation with no schema is a temporary table.
	query, args := `select column_name, data_type from duckdb_columns()
		where lower(table_name) = $2 and case when $1 = '' then database_name = 'temp'
			else database_name = current_database() and lower(schema_name) = $1 end
		order by column_index`, []any{schema.Identifier(r.schema), schema.Identifier(r.name)}
	if e.project.Engine == "postgres" {
		query, args = `select attname::text, format_type(atttypid, atttypmod) from pg_attribute
			where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
			order by attnum`, []any{(&relation{schema: r.schema, name: r.name, exact: r.exact}).String()}
	}
	rows, err := e.strings(query, args...)
	return listOf(rows, func(row []string) any { return column{row[0], row[1]} }), err
}
