package duckdb

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/warehouse"
)

// What a large insert is allowed: each thread builds a row group, with a block open for each column.
const (
	baseMemory   = 128 << 20
	threadMemory = 16 << 20
	columnMemory = 2 << 20
	// chunkCopies is how many times a chunk's values may be in memory: as read, and as written.
	chunkCopies = 2
	// largestLimit is where DuckDB's own limit, a share of the machine, takes over.
	largestLimit = 2 << 30
)

// governor limits DuckDB's memory while it does nothing but large inserts, or it would cache
// every block that they write. The limit is global, and would fail other statements that cannot spill.
type governor struct {
	conn    api.Connection
	longest longestRow

	mu    sync.Mutex
	load  load
	limit int
}

// load is the work under way. The statements include those of the inserts.
type load struct{ statements, inserts, bytes int }

// add counts in more work, until done is called.
func (g *governor) add(work load) (done func()) {
	g.change(work, 1)
	return func() { g.change(work, -1) }
}

// addStream counts a statement like an insert, if it has been marked by warehouse.WithMemory.
func (g *governor) addStream(ctx context.Context) (done func()) {
	bytes, ok := warehouse.Memory(ctx)
	if !ok {
		return func() {}
	}
	return g.add(load{inserts: 1, bytes: int(bytes) + runtime.GOMAXPROCS(0)*threadMemory + g.longest.streamMemory()})
}

func (g *governor) change(work load, sign int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.load.statements += sign * work.statements
	g.load.inserts += sign * work.inserts
	g.load.bytes += sign * work.bytes

	limit, statement := 0, "reset memory_limit"
	if g.load.inserts > 0 && g.load.statements <= g.load.inserts && g.load.bytes < largestLimit {
		limit = baseMemory + g.load.bytes
		statement = fmt.Sprintf("set memory_limit = '%dB'", limit)
	}
	if limit == g.limit {
		return
	}
	var result api.Result
	defer api.DestroyResult(&result)
	// DuckDB refuses a limit below what is in use, and then the insert goes on without it.
	if api.Query(g.conn, statement, &result) == api.StateSuccess {
		g.limit = limit
	}
}
