package duckdb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/schema"
)

const (
	// catalog is the file's name in SQL. DuckDB would name it after the file,
	// which makes a schema of the same name ambiguous.
	catalog = "_millrace_file"
	// storageVersion is the oldest with the quicker compression of text, so that older tools can read the file.
	storageVersion = "v1.3.0"

	foreignRetry   = 100 * time.Millisecond
	foreignTimeout = 2 * time.Minute
)

var errConnect = errors.New("cannot connect to DuckDB")

// instance is a running DuckDB with the warehouse's file attached.
type instance struct {
	db     api.Database
	path   string
	memory governor
	// sessionsPath is the file that vacuum counts in.
	sessionsPath string
	// oneThread is held while DuckDB is kept to one thread.
	oneThread sync.Mutex
	// committed means that a transaction has changed the file.
	committed atomic.Bool
	// broken is set by a fatal error, after which DuckDB must be restarted.
	broken atomic.Bool
}

// openInstance creates the file if it is missing. With no path the database is empty, and in memory.
func openInstance(ctx context.Context, path, spillDir string) (*instance, error) {
	in := &instance{path: path}
	if err := in.start(spillDir); err != nil {
		return nil, err
	}
	if err := in.prepare(ctx); err != nil {
		in.close()
		return nil, fmt.Errorf("open the warehouse %s: %w", path, err)
	}
	return in, nil
}

func (in *instance) start(spillDir string) error {
	if spillDir != "" {
		// Whatever is there was left by a process that was killed.
		if err := errors.Join(os.RemoveAll(spillDir), os.MkdirAll(filepath.Dir(spillDir), 0o750)); err != nil {
			return err
		}
	}
	in.sessionsPath = spillDir + ".sessions"
	in.memory.longest.read(spillDir + ".longest")
	var config api.Config
	api.CreateConfig(&config)
	defer api.DestroyConfig(&config)
	for name, value := range map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		// By default each thread of an insert holds five row groups before it writes any.
		"write_buffer_row_group_count": "1",
		"max_vacuum_tasks":             "0", // See vacuum.
		"temp_directory":               spillDir,
	} {
		if api.SetConfig(config, name, value) == api.StateError {
			return fmt.Errorf("DuckDB refused the setting %s = %s", name, value)
		}
	}
	var message string
	if api.OpenExt(":memory:", &in.db, config, &message) == api.StateError {
		return fmt.Errorf("start DuckDB: %s", message)
	}
	if api.Connect(in.db, &in.memory.conn) == api.StateError {
		in.close()
		return errConnect
	}
	return nil
}

func (in *instance) prepare(ctx context.Context) error {
	s, err := in.newSession(func() {})
	if err != nil {
		return err
	}
	defer s.close()
	if _, err := s.exec(ctx, "set global TimeZone = 'UTC'; set global Calendar = 'gregorian';"); err != nil {
		return err
	}
	if in.path == "" {
		_, err := s.exec(ctx, "attach ':memory:' as "+catalog)
		return err
	}
	if err := registerSource(s.conn); err != nil {
		return err
	}
	if isMissing(in.path) {
		if err := errors.Join(in.memory.longest.write(shortRow), create(ctx, s, in.path)); err != nil {
			return err
		}
	}
	if err := attachWhenFree(ctx, s, in.path); err != nil {
		return err
	}
	// The database that DuckDB starts with would make a schema named memory ambiguous.
	_, err = s.exec(ctx, "use "+catalog+"; detach memory")
	return err
}

func attachment(path, options string) string {
	return "attach " + schema.Literal(path) + " as " + catalog + " (type duckdb" + options + ")"
}

// create makes the file under another name first: one whose headers are half written can never be opened.
func create(ctx context.Context, s *session, path string) error {
	draft := path + ".new"
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	for _, stale := range []string{draft, path + ".wal"} {
		if err := os.Remove(stale); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	if _, err := s.exec(ctx, attachment(draft, ", storage_version "+schema.Literal(storageVersion))+"; detach "+catalog); err != nil {
		return err
	}
	return renameDurably(draft, path)
}

func renameDurably(draft, path string) error {
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// attachWhenFree waits for a program that knows nothing of our locks, such as DuckDB's shell.
func attachWhenFree(ctx context.Context, s *session, path string) error {
	deadline := time.Now().Add(foreignTimeout)
	for attempt := 0; ; attempt++ {
		_, err := s.exec(ctx, attachment(path, ""))
		// A wait may also end in the middle of a try.
		if gaveUp := attempt > 0 && ctx.Err() != nil; err == nil || !gaveUp && !strings.Contains(err.Error(), "Conflicting lock") {
			return err
		}
		if attempt == 0 {
			slog.WarnContext(ctx, "waiting for another program to close the warehouse", "file", path, "cause", err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("another program has it open: %w", ctx.Err())
		case <-time.After(foreignRetry):
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("another program has had it open for %s; close that program and try again: %w", foreignTimeout, err)
		}
	}
}

// connect returns a session that uses the file. It calls closed when that ends, or cannot begin.
func (in *instance) connect(ctx context.Context, closed func()) (*session, error) {
	s, err := in.newSession(closed)
	if err != nil {
		closed()
		return nil, err
	}
	if _, err := s.exec(ctx, "use "+catalog); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (in *instance) newSession(closed func()) (*session, error) {
	s := &session{instance: in, closed: closed}
	if api.Connect(in.db, &s.conn) == api.StateError {
		return nil, errConnect
	}
	return s, nil
}

func (in *instance) close() {
	if in.committed.Load() && !in.broken.Load() {
		in.vacuum()
	}
	api.Disconnect(&in.memory.conn)
	api.Close(&in.db)
}
