package bigquery

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/state"
)

// standing is what is known of one table in BigQuery.
type standing struct {
	// Generation is new whenever the table is filled afresh. Turn counts the batches that have ended, well or not.
	Generation string
	Turn       int64
	// Filled means that the table has what the ledger's parts say: Rows rows, read when the warehouse stood at Basis.
	Filled bool
	Rows   int64
	Basis  string

	// Batch names the batch under way: its staging table and its jobs.
	Batch string
	// Pending is set from just before the batch may reach the table.
	Pending *pending
	// Account is the service account that started its jobs.
	Account string

	// Looked is when the warehouse was last read, and Begun when each of the last day's batches began.
	Looked time.Time
	Begun  []time.Time
	// Sent is when the last batch was applied, and Waiting when changes were first seen that are not sent yet.
	Sent, Waiting time.Time
	// Failure is why the last attempt failed.
	Failure string
}

// pending is how things stand if the batch is applied.
type pending struct {
	// Draft names the parts that then replace the held ones.
	Draft string
	Rows  int64
	Basis string
}

// ledger is in the state database, which workers share. It has hashes, and none of the rows' values.
type ledger struct {
	standing
	db      *state.DB
	address string
	version int64
}

func openLedger(ctx context.Context, db *state.DB, address string) (*ledger, error) {
	err := db.Migrate(ctx, "bigquery", `
		create table bigquery_tables (address text primary key, version bigint not null, standing text not null);
		create table bigquery_parts (address text, draft text, part bigint, hashes bytea, primary key (address, draft, part))`)
	if err != nil {
		return nil, err
	}
	l := &ledger{db: db, address: address}
	var encoded string
	err = db.QueryRowContext(ctx, "select version, standing from bigquery_tables where address = $1", address).Scan(&l.version, &encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	return l, json.Unmarshal([]byte(encoded), &l.standing)
}

// save stores the standing, and makes the parts of the applied draft, if any, the held ones.
// It fails in a process that has lost its lock and been overtaken.
func (l *ledger) save(ctx context.Context, applied string) error {
	encoded, err := json.Marshal(l.standing)
	if err != nil {
		return err
	}
	err = l.db.Write(ctx, "bigquery "+l.address, func(tx *sql.Tx) (err error) {
		result, err := tx.ExecContext(ctx, `insert into bigquery_tables values ($1, $2, $3) on conflict (address) do update
			set version = excluded.version, standing = excluded.standing where bigquery_tables.version = excluded.version - 1`,
			l.address, l.version+1, string(encoded))
		if err != nil {
			return err
		}
		if saved, err := result.RowsAffected(); err != nil || saved == 0 {
			return errors.Join(err, errors.New("another run has taken over this table"))
		}
		if applied != "" {
			if _, err := tx.ExecContext(ctx, `delete from bigquery_parts where address = $1 and draft = ''
				and part in (select part from bigquery_parts where address = $1 and draft = $2)`, l.address, applied); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, "update bigquery_parts set draft = '' where address = $1 and draft = $2", l.address, applied); err != nil {
				return err
			}
		}
		if l.Batch == "" {
			_, err = tx.ExecContext(ctx, "delete from bigquery_parts where address = $1 and draft > ''", l.address)
		}
		return err
	})
	if err == nil {
		l.version++
	}
	return err
}

// held returns the entries of count parts from first on, each part's in order.
func (l *ledger) held(ctx context.Context, first, count int) (map[int][]byte, error) {
	rows, err := l.db.QueryContext(ctx, "select part, hashes from bigquery_parts where address = $1 and draft = '' and part >= $2 and part < $3",
		l.address, first, first+count)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	parts := map[int][]byte{}
	for rows.Next() {
		var part int
		var hashes []byte
		if err := rows.Scan(&part, &hashes); err != nil {
			return nil, err
		}
		parts[part] = hashes
	}
	return parts, rows.Err()
}

func (l *ledger) draft(ctx context.Context, name string, part int, hashes []byte) error {
	_, err := l.db.ExecContext(ctx, "insert into bigquery_parts values ($1, $2, $3, $4)", l.address, name, part, hashes)
	return err
}
