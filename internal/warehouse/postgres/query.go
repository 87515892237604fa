package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// drainTime is how long unread rows are worth skipping to keep their connection.
const drainTime = 50 * time.Millisecond

// Query cannot write: the extended protocol takes one statement, in a
// read-only transaction, and that is rolled back along with any setting it changed.
func (d *database) Query(ctx context.Context, query string, args ...any) (warehouse.Rows, error) {
	pooled, err := d.readers.Acquire(ctx)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	s := session{pooled.Conn()}
	ctx, cancel := context.WithCancel(ctx)
	release := func() {
		cancel()
		s.tidy("rollback; select pg_advisory_unlock_all()")
		pooled.Release()
	}
	var result *rows
	if _, err = s.Exec(ctx, "begin read only"); err == nil {
		result, err = s.query(ctx, query, args, true)
	}
	if err != nil {
		release()
		return nil, err
	}
	return &pooledRows{rows: result, cancel: cancel, release: release}, nil
}

// pooledRows gives up a result that is closed early, and returns its connection.
type pooledRows struct {
	*rows
	cancel, release func()
}

func (r *pooledRows) Close() error {
	if r.release != nil {
		timer := time.AfterFunc(drainTime, r.cancel)
		_ = r.rows.Close() // A failure among rows that nobody wants does not matter.
		timer.Stop()
		r.release()
		r.release = nil
	}
	return r.err
}

func (s session) query(ctx context.Context, query string, args []any, readOnly bool) (*rows, error) {
	statement, err := s.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	if readOnly && len(statement.Fields) == 0 {
		// Some of these write even in a read-only transaction, as COPY does to a file.
		return nil, errors.New("a query is read-only and must return rows: write a SELECT")
	}
	if len(args) != len(statement.ParamOIDs) {
		return nil, fmt.Errorf("the query has %d parameters, but was given %d", len(statement.ParamOIDs), len(args))
	}
	var params pgx.ExtendedQueryBuilder
	if err := params.Build(s.conn.TypeMap(), statement, args); err != nil {
		return nil, err
	}
	r, formats := newRows(ctx, s, statement.Fields)
	r.reader = s.conn.PgConn().ExecPrepared(ctx, "", params.ParamValues, params.ParamFormats, formats)
	return r, r.peek(statement.Fields)
}

// prepare makes query the session's unnamed statement, with its nested columns turned into JSON.
func (s session) prepare(ctx context.Context, query string) (*pgconn.StatementDescription, error) {
	statement, err := s.conn.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	var types []uint32
	plain := true
	for _, field := range statement.Fields {
		types = append(types, field.DataTypeOID)
		_, known := kindOf(field.DataTypeOID)
		plain = plain && known
	}
	if plain {
		return statement, nil
	}
	var nested []bool
	err = s.scan(ctx, `select array_agg(t.typcategory in ('A', 'C') or t.typname in ('record', '_record') order by u.place)
		from unnest($1::oid[]) with ordinality u (id, place) join pg_type t on t.oid = u.id`, []any{types}, &nested)
	if err != nil {
		return nil, err
	}
	statement, err = s.conn.PgConn().Prepare(ctx, "", nestedAsJSON(query, statement.Fields, nested), nil)
	return statement, s.explain(ctx, err)
}

func nestedAsJSON(query string, fields []pgconn.FieldDescription, nested []bool) string {
	var aliases, outputs []string
	wrap := false
	for i, field := range fields {
		alias := schema.Quote(fmt.Sprint("c", i))
		value := alias
		if nested[i] {
			value, wrap = "to_json("+alias+")", true
		}
		aliases = append(aliases, alias)
		outputs = append(outputs, value+" as "+pgx.Identifier{field.Name}.Sanitize())
	}
	if !wrap {
		return query
	}
	return fmt.Sprintf("with result (%s) as (%s\n) select %s from result",
		strings.Join(aliases, ", "), strings.TrimRight(query, "; \t\r\n"), strings.Join(outputs, ", "))
}
