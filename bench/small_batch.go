package main

import (
	"context"
	"fmt"
	"io"
)

const (
	smallBatchRows = 100
	// smallBatches is enough for the timed batches to include a round of summaries and a merging of row groups.
	smallBatches = 20
)

func smallBatch() benchmark {
	return benchmark{
		name:          "small-batch",
		about:         "100 records into a table of 50M, against the same into 1M (runs only when named or with -all)",
		baseline:      addingSmallBatches(1_000_000),
		millrace:      addingSmallBatches(50_000_000),
		maxRatio:      1.5,
		onlyWhenNamed: true,
	}
}

// addingSmallBatches fills a table, and gives the mean cost of a small batch after that.
func addingSmallBatches(rows int) side {
	return func(ctx context.Context, t *trial) (r result, err error) {
		if err := t.writeProject("stream"); err != nil {
			return r, err
		}
		db, err := newDuckDB(ctx, t)
		if err != nil {
			return r, err
		}
		// The small batches have the same IDs on both sides, all below those of the filling.
		const firstFilling = 1_000_000
		if _, err := t.loadReadings(ctx, db, firstFilling, t.scaled(rows)); err != nil {
			return r, err
		}
		for batch := range smallBatches + 1 {
			c, err := t.loadReadings(ctx, db, batch*smallBatchRows, smallBatchRows)
			if err != nil {
				return r, err
			}
			// The second load of a large table also profiles it, which then happens hourly.
			if batch > 0 {
				r.seconds, r.memory = r.seconds+c.seconds/smallBatches, max(r.memory, c.memory)
			}
		}
		r.digest, _, err = db.execute(ctx, db.digest(fmt.Sprintf("(select * from stream.readings where id < %d) batches", firstFilling), "id, n"))
		return r, err
	}
}

func (t *trial) loadReadings(ctx context.Context, db database, first, count int) (cost, error) {
	name := fmt.Sprintf("readings-%d-%d.csv", first, count)
	path, err := t.input(name, func(to io.Writer) error {
		_, err := fmt.Fprintln(to, "id,n")
		for id := first; id < first+count && err == nil; id++ {
			_, err = fmt.Fprintf(to, "%d,%d\n", id, id%97)
		}
		return err
	})
	if err != nil {
		return cost{}, err
	}
	if err := t.deliver(path, name); err != nil {
		return cost{}, err
	}
	return t.runMillrace(ctx, db)
}
