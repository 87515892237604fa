package quality

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	// sampleRows is about how many of a table's rows are looked at.
	sampleRows = 5000
	// leastNewRows is the fewest rows whose null rates say anything.
	leastNewRows = 20
)

// Subject is one source's rows in one table.
type Subject struct {
	// Table has the columns to measure. Its rows also have _rid, and _source and _run if it is a root.
	Table warehouse.Table
	// Root is the table of the records that own the rows, which may be Table itself.
	Root   warehouse.Table
	Source string
	// Records is about how many records the source has.
	Records int64
	// After is the last run that has been profiled, or 0.
	After int
}

// Measurement is one point of one of a table's series.
type Measurement struct {
	Metric Metric `json:"metric"`
	Column string `json:"column,omitempty"`
	Point
}

// from selects a share of the records. _rid is a uniform hash, so a range of it is a sample, the same one each time.
func (s Subject) from(share float64) string {
	inRange := "true"
	if share < 1 {
		inRange = fmt.Sprintf("_rid < cast('%08x-0000-0000-0000-000000000000' as uuid)", uint32(share*(1<<32)))
	}
	owned := inRange + " and _source = " + schema.Literal(s.Source)
	if s.Table.Name != s.Root.Name {
		owned = inRange + " and _rid in (select _rid from " + s.Root.SQL() + " where " + owned + ")"
	}
	return " from " + s.Table.SQL() + " where " + owned
}

// Profile measures a table. A large one's figures come from a sample of constant size.
func Profile(ctx context.Context, q warehouse.Querier, s Subject) ([]Measurement, error) {
	share := min(1, sampleRows/float64(max(s.Records, 1)))
	rows, found, err := s.measure(ctx, q, share)
	if err != nil {
		return nil, err
	}
	// Few of the records may belong to this table.
	if share < 1 && rows < sampleRows/2 {
		share = min(1, share*sampleRows/max(rows, 1))
		if rows, found, err = s.measure(ctx, q, share); err != nil {
			return nil, err
		}
	}
	return append([]Measurement{{Metric: Rows, Point: Point{Value: math.Round(rows / share)}}}, found...), nil
}

func (s Subject) measure(ctx context.Context, q warehouse.Querier, share float64) (rows float64, found []Measurement, err error) {
	isNew := "false"
	if s.After > 0 && s.Table.Name == s.Root.Name {
		isNew = fmt.Sprintf("_run > %d", s.After)
	}
	terms := []string{isNew}
	for _, column := range s.Table.Columns {
		terms = append(terms, schema.Quote(column.Name))
	}
	// Counting here is linear in the columns. In DuckDB, hundreds of count(distinct) take seconds even for one row.
	tallies := make([]columnCounts, len(s.Table.Columns))
	var fresh float64
	err = warehouse.Each(ctx, q, func(values [][]byte) error {
		isFresh := string(values[0]) == "true"
		if rows++; isFresh {
			fresh++
		}
		for i, value := range values[1:] {
			tallies[i].add(value, isFresh)
		}
		return nil
	}, "select "+strings.Join(terms, ", ")+s.from(share))
	if err != nil || rows == 0 {
		return 0, nil, err
	}
	distinct := map[uint64]struct{}{}
	for i, column := range s.Table.Columns {
		t := tallies[i]
		clear(distinct)
		for _, hash := range t.hashes {
			distinct[hash] = struct{}{}
		}
		found = append(found, Measurement{Nulls, column.Name, Point{Value: t.nulls / rows, Of: rows}})
		if fresh >= leastNewRows {
			found = append(found, Measurement{NewNulls, column.Name, Point{Value: t.newNulls / fresh, Of: fresh}})
		}
		// An emptied column is already told by its null rate.
		if len(distinct) > 0 && column.Type.Kind != schema.JSON {
			found = append(found, Measurement{Distinct, column.Name, Point{Value: float64(len(distinct))}})
		}
	}
	return rows, found, nil
}

// columnCounts counts one column of a sample.
type columnCounts struct {
	nulls, newNulls float64
	// hashes is a list, since hundreds of sets would not stay in the processor's cache.
	hashes []uint64
}

func (t *columnCounts) add(value []byte, fresh bool) {
	if value == nil {
		if t.nulls++; fresh {
			t.newNulls++
		}
		return
	}
	t.hashes = append(t.hashes, xxh3.Hash(value))
}
