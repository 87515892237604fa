// Package warehouse is the contract that each SQL engine fulfils. The SQL that
// loads and queries is written once, by its callers, in what the engines share.
package warehouse

import (
	"context"

	"github.com/millrace/millrace/internal/schema"
)

// Warehouse is a database. Making one connects to nothing: it is held only during a
// query or a transaction. It is safe for concurrent use, also by several processes.
type Warehouse interface {
	// Query runs a statement that cannot write. A warehouse that does not exist yet is empty.
	Querier
	// Engine is "duckdb" or "postgres".
	Engine() string
	// Begin starts a transaction. Readers see none of it until it commits.
	Begin(ctx context.Context) (Tx, error)
	// Lock waits for a named lock, calling waiting once if it is taken. The lock dies with its process.
	// A server can also take it away: see Guard.
	Lock(ctx context.Context, name string, waiting func()) (release func(), err error)
	Close() error
}

// Compacter is a Warehouse in a file of its own, whose free pages keep what was deleted.
type Compacter interface {
	// Compact leaves nothing in the file but what can be queried. It waits for all other work to end.
	Compact(ctx context.Context) error
}

// Querier runs queries, with parameters written $1, $2. Sessions are in UTC.
type Querier interface {
	Query(ctx context.Context, query string, args ...any) (Rows, error)
}

// Tx is a transaction, for one goroutine at a time.
type Tx interface {
	Querier
	// Exec returns the number of rows affected.
	Exec(ctx context.Context, statement string, args ...any) (int64, error)
	// Define makes a table, and its schema, exist with the given columns. One that has them
	// already is left alone. One that differs is emptied and changed, keeping whatever users
	// have attached to it (views, grants, indexes) or failing with a message that names it.
	Define(ctx context.Context, table Table) error
	// Insert appends rows that have all of table's columns, matched by name.
	Insert(ctx context.Context, table Table, rows Batches) error
	// Index builds the keys and indexes of the tables that Define created, which are
	// put off so that a first load is quick. Commit calls it too.
	Index(ctx context.Context) error
	Commit(ctx context.Context) error
	// Rollback does nothing after Commit.
	Rollback()
}

// Table is a physical table. Its names are as declared: engines apply schema.Identifier.
type Table struct {
	// Schema is empty for a temporary table, which ends with its transaction.
	Schema  string
	Name    string
	Columns []schema.Column
	// PrimaryKey and Indexed name columns. An engine that scans quickly may ignore them.
	PrimaryKey []string
	Indexed    []string
}

// SQL is the table's quoted name.
func (t Table) SQL() string {
	if t.Schema == "" {
		return schema.Quote(t.Name)
	}
	return schema.Quote(t.Schema) + "." + schema.Quote(t.Name)
}

// Batches is rows in the encoding of package record.
type Batches struct {
	Count int
	// Rows is at least the number of rows in all batches.
	Rows int64
	// Read appends the whole rows of one batch, perhaps none, to buffer. It is
	// called once for each batch, and is safe for concurrent use.
	Read func(batch int, buffer []byte) ([]byte, error)
}

// Rows is a query's result. It must be closed.
type Rows interface {
	// Columns gives a type outside the declarable ones as text, or as json if it is nested.
	Columns() []schema.Column
	Next() bool
	// Values is the current row, valid until Next, with nil for NULL. Every engine spells a value
	// alike: decimals with their scale, floats in their shortest exact form, true and false,
	// 2020-03-04, 2020-03-04T05:06:07.89 with no trailing zeros, and a final Z for timestamptz.
	Values() [][]byte
	// Close returns the error that ended the rows, if any.
	Close() error
}
