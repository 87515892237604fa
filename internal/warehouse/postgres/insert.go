package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/warehouse"
)

// readAhead is the number of batches that may be in wire format at once.
const readAhead = 3

const (
	limitExceeded = "54000"
	// alwaysFitting is how many columns fit in a page whatever they hold, since the server moves long values out.
	alwaysFitting = 300
)

func (t *transaction) Insert(ctx context.Context, table warehouse.Table, rows warehouse.Batches) error {
	if rows.Count == 0 {
		return nil
	}
	stream := startCopy(table, rows)
	tag, err := t.conn.PgConn().CopyFrom(ctx, stream, t.copyStatement(table))
	if readErr := stream.stop(); readErr != nil {
		return readErr
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == limitExceeded && len(table.Columns) > alwaysFitting {
		return fmt.Errorf("cannot insert into %s: %w: PostgreSQL keeps a row in 8 KB, and this one has %d columns: "+
			"map some of them to a second table with the same key, or use DuckDB", table.SQL(), t.explain(ctx, err), len(table.Columns))
	} else if err != nil {
		return fmt.Errorf("cannot insert into %s: %w", table.SQL(), t.explain(ctx, err))
	}
	if table.Schema == "" {
		// Autovacuum never sees a temporary table.
		return t.execAll(ctx, analyze(table))
	}
	for _, u := range t.unindexed {
		if u.table.SQL() == table.SQL() {
			u.rows += tag.RowsAffected()
		}
	}
	return nil
}

func (t *transaction) copyStatement(table warehouse.Table) string {
	var names []string
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	// Frozen rows spare the first reader and vacuum from writing every page again.
	freeze := table.Schema != "" && t.created[table.SQL()]
	return fmt.Sprintf("copy %s (%s) from stdin (format binary, freeze %t)", table.SQL(), quoteAll(names), freeze)
}

// copyStream is the data of a binary COPY, made on another goroutine while the server takes what came before.
type copyStream struct {
	full, empty chan []byte
	quit        chan struct{}
	producer    sync.WaitGroup
	// err is set before full is closed.
	err             error
	current, unread []byte
}

func startCopy(table warehouse.Table, rows warehouse.Batches) *copyStream {
	s := &copyStream{full: make(chan []byte, readAhead), empty: make(chan []byte, readAhead), quit: make(chan struct{})}
	// Read hands back one more buffer than it was given.
	for range readAhead - 1 {
		s.empty <- nil
	}
	s.producer.Go(func() {
		defer close(s.full)
		s.err = s.produce(table, rows)
	})
	return s
}

func (s *copyStream) produce(table warehouse.Table, rows warehouse.Batches) (err error) {
	var records, wire []byte
	for batch := range rows.Count {
		select {
		case wire = <-s.empty:
		case <-s.quit:
			return nil
		}
		if records, err = rows.Read(batch, records[:0]); err != nil {
			return err
		}
		if batch == 0 {
			wire = append(wire, copyHeader...)
		}
		if wire, err = appendTuples(wire, table.Columns, records); err != nil {
			return fmt.Errorf("cannot insert into %s: %w", table.SQL(), err)
		}
		if batch == rows.Count-1 {
			wire = append(wire, copyTrailer...)
		}
		s.full <- wire
	}
	return nil
}

func (s *copyStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		s.empty <- s.current[:0]
		var more bool
		if s.current, more = <-s.full; !more {
			if s.err != nil {
				return 0, s.err
			}
			return 0, io.EOF
		}
		s.unread = s.current
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// stop waits until no batch is being read, and returns the error that cut the stream short, if any.
func (s *copyStream) stop() error {
	close(s.quit)
	s.producer.Wait()
	return s.err
}
