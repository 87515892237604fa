// Package postgres is the warehouse engine for PostgreSQL.
package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace/internal/process"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	// patience bounds connecting and tidying up, so that a silent server cannot hang a run.
	patience = 15 * time.Second
	// minReaders is the least size of the pool for queries, unless the URL has pool_max_conns.
	minReaders = 16
)

// sessionSettings undo whatever a server, a database or a role has set that would change results.
const sessionSettings = `set timezone = 'UTC'; set datestyle = 'ISO, YMD'; set client_encoding = 'UTF8';
	set standard_conforming_strings = on; set extra_float_digits = 1; set intervalstyle = postgres; set bytea_output = hex;
	set default_transaction_isolation = 'read committed'; set jit = off; ` + process.Keepalives

// newerSettings need PostgreSQL 14, and the second some operating systems. It ends a killed client's statement.
const newerSettings = `set idle_session_timeout = 0; set client_connection_check_interval = '1s'`

// database pools connections for queries only. Each lock and transaction has a connection of its
// own, so that it cannot starve queries, and so that whatever it leaves in its session ends with it.
type database struct {
	config  *pgx.ConnConfig
	readers *pgxpool.Pool
}

// Open checks a postgres:// URL, and connects to nothing.
func Open(url string) (warehouse.Warehouse, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || ambiguous(url) {
		// The parser's message may quote part of the password.
		return nil, errors.New("cannot read the PostgreSQL URL: write postgres://user:password@host:port/database, " +
			"percent-encode any @ / ? # or % in the password (@ is %40), and check its parameters and the files they name")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = max(config.MaxConns, minReaders)
	}
	conn := config.ConnConfig
	// A cached statement would fail once another process has changed its table.
	conn.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	conn.AfterConnect = configure
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = patience
	}
	process.Label(conn.RuntimeParams)
	readers, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return &database{config: conn, readers: readers}, nil
}

// ambiguous reports whether part of a password could be taken for a host or a database, which errors name.
func ambiguous(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	at := strings.LastIndexByte(rest, '@')
	return at >= 0 && strings.ContainsAny(rest[:at], "@/?")
}

func configure(ctx context.Context, conn *pgconn.PgConn) error {
	if err := conn.Exec(ctx, sessionSettings).Close(); err != nil {
		return err
	}
	if err := conn.Exec(ctx, newerSettings).Close(); err != nil && conn.IsClosed() {
		return err
	}
	return nil
}

func (*database) Engine() string { return "postgres" }

func (d *database) Close() error {
	d.readers.Close()
	return nil
}

// connect opens a session outside the pool, and runs setup in it.
func (d *database) connect(ctx context.Context, setup string) (session, error) {
	conn, err := pgx.ConnectConfig(ctx, d.config)
	if err != nil {
		return session{}, unreachable(ctx, err)
	}
	s := session{conn}
	if _, err := s.Exec(ctx, setup); err != nil {
		s.close()
		return session{}, err
	}
	return s, nil
}

func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("cannot open the PostgreSQL warehouse; check its URL, and that the server is running: %w", err)
}

func (d *database) Lock(ctx context.Context, name string, waiting func()) (func(), error) {
	s, err := d.connect(ctx, "set statement_timeout = 0; set lock_timeout = 0")
	if err != nil {
		return nil, err
	}
	key := lockKey("lock", name)
	var free bool
	if err = d.checkOwnSession(ctx, s); err == nil {
		err = s.scan(ctx, "select pg_try_advisory_lock($1)", []any{key}, &free)
	}
	if err == nil && !free {
		if waiting != nil {
			waiting()
		}
		_, err = s.Exec(ctx, "select pg_advisory_lock($1)", key)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return hold(ctx, s), nil
}

func lockKey(parts ...string) int64 {
	sum := digest(parts...)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func digest(parts ...string) [sha256.Size]byte {
	return sha256.Sum256([]byte("millrace\x00" + strings.Join(parts, "\x00")))
}
