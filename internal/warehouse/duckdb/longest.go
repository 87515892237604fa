package duckdb

import (
	"math/bits"
	"os"
	"runtime"
	"strconv"
	"sync"
)

// shortRow is the longest row that threadMemory provides for.
const shortRow = threadMemory / chunkRows / chunkCopies

// chunkMemory is what a thread needs beyond threadMemory, since DuckDB holds a whole chunk of rows however long they are.
func chunkMemory(longestRow int) int {
	if longestRow <= shortRow {
		return 0
	}
	return chunkCopies * chunkRows * longestRow
}

// longestRow keeps in a file a bound on every row that has been inserted, for the statements that later stream through them.
// Without the file nothing is known, and they have no limit.
type longestRow struct {
	path  string
	mu    sync.Mutex
	bytes int
}

func (l *longestRow) read(path string) {
	text, _ := os.ReadFile(path)
	l.path = path
	l.bytes, _ = strconv.Atoi(string(text))
}

// raise does nothing while the bound is unknown.
func (l *longestRow) raise(bytes int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes == 0 || bytes <= l.bytes {
		return nil
	}
	return l.write(1 << bits.Len(uint(bytes)))
}

func (l *longestRow) write(bytes int) error {
	l.bytes = bytes
	return os.WriteFile(l.path, []byte(strconv.Itoa(bytes)), 0o600)
}

func (l *longestRow) streamMemory() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes == 0 {
		return largestLimit
	}
	return runtime.GOMAXPROCS(0) * chunkMemory(l.bytes)
}
