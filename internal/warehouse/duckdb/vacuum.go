package duckdb

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strconv"
)

// vacuumEvery is how many writing sessions share one merging of row groups. Left to itself,
// DuckDB rewrites some hundred thousand rows at nearly every checkpoint, to reclaim a few.
const vacuumEvery = 16

// vacuum ends a writing session, which it counts in a file. Losing that only delays the next merge.
func (in *instance) vacuum() {
	text, _ := os.ReadFile(in.sessionsPath)
	sessions, _ := strconv.Atoi(string(text))
	if sessions++; sessions%vacuumEvery == 0 {
		// A model's long values can need more than the limit. The next session is then number 0, and has none.
		if err := in.merge(sessions > 0); err != nil && sessions > 0 {
			sessions = -1
		} else if err != nil {
			slog.Warn("the warehouse's free space could not be reclaimed", "file", in.path, "cause", err)
		}
	}
	_ = os.WriteFile(in.sessionsPath, []byte(strconv.Itoa(sessions)), 0o600)
}

// merge keeps in memory all that it reads and writes, unless it is limited.
func (in *instance) merge(limited bool) error {
	ctx := context.Background()
	s, err := in.connect(ctx, func() {})
	if err != nil {
		return err
	}
	defer s.close()
	var limit string
	if threads := runtime.GOMAXPROCS(0); limited {
		limit = fmt.Sprintf(`set variable room = (select (%d + %d * coalesce(max(column_count), 0)) || 'B' from duckdb_tables());
			set memory_limit = getvariable('room');`, threads*threadMemory+in.memory.longest.streamMemory(), threads*columnMemory)
	}
	// The first checkpoint empties the log, so that a failure costs only the merge. The second must therefore be forced.
	_, err = s.exec(ctx, "checkpoint; "+limit+" set max_vacuum_tasks = 100; pragma force_checkpoint; pragma disable_checkpoint_on_shutdown; checkpoint")
	return err
}
