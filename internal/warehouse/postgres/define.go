package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// existing is what the catalog holds under a table's name. Reading it locks no table.
type existing struct {
	hasSchema bool
	// oid is zero if there is no such table.
	oid     uint32
	isTable bool
	// types maps the names of columns to what formatType gives.
	types map[string]string
}

const inspectQuery = `select n.oid is not null, coalesce(c.oid, 0), coalesce(c.relkind in ('r', 'p'), false),
		(select json_object_agg(attname, format_type(atttypid, atttypmod))
		from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped)
	from (select) one
	left join pg_namespace n on n.nspname = $1::text or ($1::text = '' and n.oid = pg_my_temp_schema())
	left join pg_class c on c.relnamespace = n.oid and c.relname = $2`

func (t *transaction) inspect(ctx context.Context, table warehouse.Table) (existing, error) {
	var e existing
	names := []any{schema.Identifier(table.Schema), schema.Identifier(table.Name)}
	err := t.scan(ctx, inspectQuery, names, &e.hasSchema, &e.oid, &e.isTable, &e.types)
	return e, err
}

// matches ignores the order of columns, which a change in place cannot set.
func (e existing) matches(table warehouse.Table) bool {
	return e.isTable && maps.Equal(e.types, columnTypes(table))
}

func columnTypes(table warehouse.Table) map[string]string {
	types := map[string]string{}
	for _, column := range table.Columns {
		types[schema.Identifier(column.Name)] = formatType(column.Type)
	}
	return types
}

// formatType spells a type as PostgreSQL's format_type does.
func formatType(t schema.Type) string {
	switch t.Kind {
	case schema.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case schema.Timestamp:
		return "timestamp without time zone"
	case schema.TimestampTZ:
		return "timestamp with time zone"
	default:
		return t.SQL()
	}
}

func (t *transaction) Define(ctx context.Context, table warehouse.Table) error {
	found, err := t.inspect(ctx, table)
	if err == nil && !found.matches(table) && table.Schema != "" {
		found, err = t.claim(ctx, table, found)
	}
	switch {
	case err != nil || found.matches(table):
		return err
	case found.oid == 0:
		err = t.create(ctx, table, found)
	case !found.isTable:
		err = errors.New("a view or an index has that name: drop it, or rename one of the two")
	default:
		err = t.change(ctx, table, found)
	}
	if err != nil {
		return fmt.Errorf("cannot define the table %s: %w", table.SQL(), err)
	}
	t.deferIndexes(table)
	return nil
}

// claim waits for any transaction that is making the same table or schema, and looks
// again. IF NOT EXISTS would not do: it fails when the other transaction commits.
func (t *transaction) claim(ctx context.Context, table warehouse.Table, found existing) (existing, error) {
	const lock = "select pg_advisory_xact_lock($1)"
	if !found.hasSchema {
		if _, err := t.Exec(ctx, lock, lockKey("schema", schema.Identifier(table.Schema))); err != nil {
			return found, err
		}
	}
	if _, err := t.Exec(ctx, lock, lockKey("table", table.SQL())); err != nil {
		return found, err
	}
	return t.inspect(ctx, table)
}

func (t *transaction) create(ctx context.Context, table warehouse.Table, found existing) error {
	var columns []string
	for _, column := range table.Columns {
		declared := schema.Quote(column.Name) + " " + column.Type.SQL()
		if slices.Contains(table.PrimaryKey, column.Name) {
			declared += " not null" // Or adding the key would read the table once more to check.
		}
		columns = append(columns, declared)
	}
	definition := table.SQL() + " (" + strings.Join(columns, ", ") + ")"
	t.created[table.SQL()] = true
	switch {
	case table.Schema == "":
		return t.execAll(ctx, "create temp table "+definition)
	case found.hasSchema:
		return t.execAll(ctx, "create table "+definition)
	default:
		return t.execAll(ctx, "create schema "+schema.Quote(table.Schema), "create table "+definition)
	}
}

// dependentsQuery describes the objects, other than Millrace's own indexes,
// that depend on the table $1, or only on its columns $2 if that is not null.
const dependentsQuery = `select array(
	select distinct pg_describe_object(d.classid, d.objid, 0) from pg_depend d
	where d.deptype in ('n', 'a')
		and (d.refclassid, d.refobjid) in (('pg_class'::regclass, c.oid), ('pg_type'::regclass, c.reltype))
		and ($2::text[] is null or d.refobjsubid in (select attnum from pg_attribute where attrelid = c.oid and attname = any($2)))
		and not exists (select from pg_class i
			where (d.classid, d.objid) = ('pg_class'::regclass, i.oid) and starts_with(i.relname, '` + indexPrefix + `'))
		and not exists (select from pg_constraint k
			where (d.classid, d.objid) = ('pg_constraint'::regclass, k.oid) and (k.contype = 'n' or starts_with(k.conname, '` + indexPrefix + `')))
	order by 1) from pg_class c where c.oid = $1`

// customisedQuery finds what users set on the table $1 itself, which pg_depend does not record.
const customisedQuery = `select relacl is not null or relrowsecurity or reloptions is not null or relreplident <> 'd'
		or pg_get_userbyid(relowner) <> current_user
		or exists (select from pg_attribute where attrelid = c.oid and attacl is not null)
		or exists (select from pg_description where classoid = 'pg_class'::regclass and objoid = c.oid)
		or exists (select from pg_inherits where inhrelid = c.oid)
	from pg_class c where oid = $1`

// change prefers a new table, which has its columns in order and loads more quickly.
func (t *transaction) change(ctx context.Context, table warehouse.Table, found existing) error {
	if err := t.execAll(ctx, "lock table "+table.SQL()); err != nil {
		return err
	}
	var dependents []string
	if err := t.scan(ctx, dependentsQuery, []any{found.oid, nil}, &dependents); err != nil {
		return err
	}
	var customised bool
	if err := t.scan(ctx, customisedQuery, []any{found.oid}, &customised); err != nil {
		return err
	}
	if customised || len(dependents) > 0 {
		return t.alter(ctx, table, found)
	}
	if err := t.execAll(ctx, "drop table "+table.SQL()); err != nil {
		return err
	}
	return t.create(ctx, table, found)
}

func (t *transaction) alter(ctx context.Context, table warehouse.Table, found existing) error {
	changes, dropped := alterations(table, found)
	// PostgreSQL would silently drop a user's index or constraint along with its column.
	var dependents []string
	if err := t.scan(ctx, dependentsQuery, []any{found.oid, dropped}, &dependents); err != nil {
		return err
	}
	const advice = "drop that, run again, and then make it anew"
	if len(dependents) > 0 {
		return fmt.Errorf("removing %s would break %s: %s", strings.Join(dropped, ", "), strings.Join(dependents, ", "), advice)
	}
	if err := t.dropStaleIndexes(ctx, table); err != nil {
		return err
	}
	if err := t.execAll(ctx, "truncate "+table.SQL(), "alter table "+table.SQL()+" "+strings.Join(changes, ", ")); err != nil {
		return fmt.Errorf("%w; if something of yours is in the way, %s", err, advice)
	}
	return nil
}

// alterations returns the clauses of ALTER TABLE for an empty table, and the columns that they drop.
func alterations(table warehouse.Table, found existing) (changes, dropped []string) {
	wanted := columnTypes(table)
	dropped = []string{}
	for _, name := range slices.Sorted(maps.Keys(found.types)) {
		if wanted[name] == "" {
			dropped = append(dropped, name)
			changes = append(changes, "drop column "+pgx.Identifier{name}.Sanitize())
		}
	}
	for _, column := range table.Columns {
		switch found.types[schema.Identifier(column.Name)] {
		case formatType(column.Type):
		case "":
			changes = append(changes, "add column "+schema.Quote(column.Name)+" "+column.Type.SQL())
		default:
			changes = append(changes, "alter column "+schema.Quote(column.Name)+" type "+column.Type.SQL()+" using null")
		}
	}
	return changes, dropped
}
