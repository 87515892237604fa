// Package state is the small transactional database beside the warehouse, for what is
// not derived from the archive: SQLite in a file, or a schema of a PostgreSQL warehouse.
package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // The driver "sqlite".

	"github.com/millrace/millrace/internal/filelock"
	"github.com/millrace/millrace/internal/process"
)

const (
	// Schema holds the tables on PostgreSQL. It is every connection's search path.
	Schema = "_millrace_state"
	// File holds them otherwise.
	File = "state.db"

	connectTimeout = 15 * time.Second
)

// DB takes $1 parameters on both engines. Portable column types are text, bigint and double precision.
type DB struct {
	*sql.DB
	// Engine is "sqlite" or "postgres".
	Engine string

	config *pgxpool.Config
}

// Open connects to the warehouse if that is a PostgreSQL URL, and else to a file in dir, which it makes if need be.
func Open(ctx context.Context, warehouse, dir string) (*DB, error) {
	if Shared(warehouse) {
		return openPostgres(warehouse)
	}
	return openSQLite(ctx, filepath.Join(dir, File))
}

// Shared reports whether a warehouse keeps the state where other machines can reach it.
func Shared(warehouse string) bool {
	return strings.HasPrefix(warehouse, "postgres://") || strings.HasPrefix(warehouse, "postgresql://")
}

func openPostgres(address string) (*DB, error) {
	// The pool's parser takes out the pool_ parameters, which the server would refuse.
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The parser's message may quote part of the password.
		return nil, errors.New("cannot read the PostgreSQL URL: write postgres://user:password@host:port/database")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	process.Label(config.ConnConfig.RuntimeParams)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "set search_path = "+Schema+"; set default_transaction_isolation = 'read committed'; "+process.Keepalives)
		return err
	}
	db := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(config.AfterConnect))
	return &DB{DB: db, Engine: "postgres", config: config}, nil
}

// Listeners returns a pool of connections like a PostgreSQL DB's own, for LISTEN. The caller closes it.
func (db *DB) Listeners(ctx context.Context) (*pgxpool.Pool, error) {
	config := db.config.Copy()
	config.MinConns, config.MinIdleConns = 0, 0
	return pgxpool.NewWithConfig(ctx, config)
}

func openSQLite(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Turning a new file to WAL fails, instead of waiting, while another process does the same.
	release, err := filelock.Acquire(ctx, path+".lock", nil)
	if err != nil {
		return nil, err
	}
	defer release()
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(on)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return &DB{DB: db, Engine: "sqlite"}, nil
}

// Write runs work in a transaction, while no other Write of the same name runs in any process.
// On SQLite it keeps out every other writer, so work must be quick and use only tx.
func (db *DB) Write(ctx context.Context, name string, work func(tx *sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if db.Engine == "postgres" {
		if _, err := tx.ExecContext(ctx, "select pg_advisory_xact_lock(hashtext($1), hashtext($2))", Schema, name); err != nil {
			return err
		}
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
