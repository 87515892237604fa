package duckdb

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// orderedRows is the most rows that one thread inserts, which keeps their order.
const orderedRows = 100_000

// sources holds the inserts under way, by the number that their SQL passes to the table function.
var sources sync.Map

// source feeds one insert. Each of DuckDB's threads has a reader, which takes the next batch.
type source struct {
	columns []schema.Column
	batches warehouse.Batches
	threads int
	memory  *governor
	next    atomic.Int64

	mu      sync.Mutex
	readers []*reader
	err     error
}

func (t *transaction) Insert(ctx context.Context, table warehouse.Table, rows warehouse.Batches) error {
	if err := t.usable(); err != nil || rows.Count == 0 {
		return err
	}
	src := &source{columns: table.Columns, batches: rows, threads: 1, memory: &t.session.instance.memory}
	id := rand.Int64() //nolint:gosec // It only has to be unique.
	sources.Store(id, src)
	defer sources.Delete(id)
	defer src.release()

	names := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		names[i] = schema.Quote(column.Name)
	}
	statement := fmt.Sprintf("insert into %s (%s) select * from %s(%d)", table.SQL(), strings.Join(names, ", "), sourceFunction, id)
	statements := []string{statement}
	if rows.Rows > orderedRows {
		src.threads = min(rows.Count, runtime.GOMAXPROCS(0))
		defer src.memory.add(load{inserts: 1, bytes: src.threads * (threadMemory + len(names)*columnMemory)})()
		statements = []string{"set session preserve_insertion_order = false", statement, "reset session preserve_insertion_order"}
	}
	var err error
	for i := 0; err == nil && i < len(statements); i++ {
		_, err = t.Exec(ctx, statements[i])
	}
	if src.err != nil {
		err = src.err
	}
	if err != nil {
		return fmt.Errorf("insert into %s: %w", table.SQL(), err)
	}
	return nil
}

// newReader returns the number of a new reader.
func (s *source) newReader() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, &reader{source: s, vectors: make([]vectorWriter, len(s.columns))})
	return int64(len(s.readers) - 1)
}

func (s *source) reader(number int64) *reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.readers[number]
}

// fail keeps the first error, which would lose its type on the way through DuckDB.
func (s *source) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
}

func (s *source) release() {
	for _, r := range s.readers {
		r.pinner.Unpin()
		s.memory.change(load{bytes: chunkMemory(r.longest)}, -1)
	}
}
