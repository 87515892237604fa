package build

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/warehouse"
)

// incoming is the temporary table of the rows that a node's query gave.
const incoming = "_millrace_incoming"

// keyed reports whether an incremental model has one row for each key.
func (w *writer) keyed() bool {
	c := w.node.Config
	return c.Materialized == "incremental" && len(c.UniqueKey) > 0 && c.Strategy != "append"
}

// checkKeys names a key that a relation repeats. Grouping takes NULLs as equal.
func (w *writer) checkKeys(ctx context.Context, relation string) error {
	key := strings.Join(w.node.Config.UniqueKey, ", ")
	return warehouse.Each(ctx, w.tx, func(values [][]byte) error {
		parts := each(values[1:], func(value []byte) string {
			if value == nil {
				return "NULL"
			}
			return string(value)
		})
		return fmt.Errorf("the query gives %s rows for the unique_key (%s) = (%s): make it give one, or add a column to the key",
			values[0], key, strings.Join(parts, ", "))
	}, "select count(*), "+key+" from "+relation+" group by "+key+" having count(*) > 1 order by "+key+" limit 1")
}

// stage fills incoming, and returns its columns and the live table's.
func (w *writer) stage(ctx context.Context, query string) (next, old columns, err error) {
	if err = w.createAs(ctx, "create temp table", incoming, query); err != nil {
		return nil, nil, err
	}
	if next, err = w.columnsOf(ctx, incoming); err != nil {
		return nil, nil, err
	}
	old, err = w.columnsOf(ctx, w.live)
	return next, old, err
}

// alter changes the columns of the node's table, on PostgreSQL in a copy, and returns them.
func (w *writer) alter(ctx context.Context, old, added, removed, retyped columns) (columns, error) {
	if len(added)+len(removed)+len(retyped) == 0 {
		return old, nil
	}
	if w.postgres {
		if err := w.replace(ctx, "select * from "+w.live); err != nil {
			return nil, err
		}
	}
	target := nameOf(w.target)
	statements := added.addTo(target)
	for _, c := range removed {
		statements = append(statements, "alter table "+target+" drop column "+quote(c.name))
	}
	for _, c := range retyped {
		statements = append(statements, fmt.Sprintf("alter table %s alter column %[2]s type %[3]s using cast(%[2]s as %[3]s)", target, quote(c.name), c.sqlType))
	}
	if err := execAll(ctx, w.tx, statements...); err != nil {
		return nil, err
	}
	return w.columnsOf(ctx, target)
}

// followSchema applies on_schema_change, and returns the table's columns.
func (w *writer) followSchema(ctx context.Context, next, old columns) (columns, error) {
	added, removed := next.without(old), old.without(next)
	longer, retyped := next.retyping(old)
	switch w.node.Config.OnSchemaChange {
	case "append_new_columns":
		return w.alter(ctx, old, added, nil, longer)
	case "sync_all_columns":
		return w.alter(ctx, old, added, removed, append(retyped, longer...))
	case "fail":
		if len(added)+len(removed)+len(retyped) > 0 {
			return nil, fmt.Errorf("the columns have changed (added: [%s], removed: [%s], of another type: [%s]) and on_schema_change is fail: build with --full-refresh",
				added.list(), removed.list(), retyped.list())
		}
	default:
		if len(removed) > 0 {
			return nil, fmt.Errorf("the query no longer gives %s: set on_schema_change, or build with --full-refresh", removed.list())
		}
	}
	return w.alter(ctx, old, nil, nil, longer)
}

func (w *writer) writeIncrement(ctx context.Context) error {
	next, old, err := w.stage(ctx, w.compiled.SQL)
	if err == nil && w.keyed() {
		err = w.checkKeys(ctx, incoming)
	}
	if err != nil {
		return err
	}
	stored, err := w.followSchema(ctx, next, old)
	if err != nil {
		return err
	}
	shared, target := next.without(next.without(stored)), nameOf(w.target)
	insert := "insert into " + target + " (" + shared.list() + ") select " + shared.list() + " from "
	m := w.matcher(next, stored)
	var statements []string
	switch {
	case !w.keyed():
		statements = []string{insert + incoming}
	case w.node.Config.Strategy == "merge":
		merged, err := w.mergedColumns(shared)
		if err != nil {
			return err
		}
		if updated := merged.quoted(); len(updated) > 0 {
			assignments := make([]string, len(updated))
			for i, name := range updated {
				assignments[i] = name + " = " + valueAlias(i)
			}
			statements = []string{"update " + target + " set " + strings.Join(assignments, ", ") + " from " + m.keys(incoming, updated...) + " where " + m.equal()}
		}
		statements = append(statements, insert+incoming+" where not "+m.storedHas(target, "true"))
	default:
		statements = []string{"delete from " + target + " where " + m.incomingHas(), insert + incoming}
	}
	return execAll(ctx, w.tx, append(statements, "drop table "+incoming)...)
}

// mergedColumns are those that a merge updates in a row that exists.
func (w *writer) mergedColumns(all columns) (columns, error) {
	named := func(setting string) columns {
		value, _ := w.node.Config.All.Get(setting)
		items := []any{value}
		if list, ok := value.(*jinja.List); ok {
			items = list.Items
		} else if value == nil {
			return nil
		}
		return each(items, func(item any) column { return column{name: strings.Trim(jinja.String(item), `"`)} })
	}
	only, except := named("merge_update_columns"), named("merge_exclude_columns")
	switch unknown := only.without(all); {
	case len(only) == 0:
		return all.without(except), nil
	case len(except) > 0:
		return nil, errors.New("it has both merge_update_columns and merge_exclude_columns: keep one")
	case len(unknown) > 0:
		return nil, fmt.Errorf("merge_update_columns names %s, which the query or the table lacks", unknown.list())
	}
	return all.without(all.without(only)), nil
}
