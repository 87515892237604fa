package warehouse

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Digest sums up a table. It is the same on every engine, whatever the order of the rows and the columns.
type Digest struct {
	Rows    int64
	rows    xxh3.Uint128
	columns map[string]uint64
}

// DigestOf reads the rows of a table that meet all the conditions.
func DigestOf(ctx context.Context, q Querier, table Table, conditions ...string) (Digest, error) {
	rows, err := q.Query(ctx, "select * from "+table.SQL()+" where "+strings.Join(append([]string{"true"}, conditions...), " and "))
	if err != nil {
		return Digest{}, err
	}
	columns := rows.Columns()
	order := make([]int, len(columns))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(columns[a].Name, columns[b].Name) })
	digest, sums := Digest{columns: map[string]uint64{}}, make([]uint64, len(columns))
	var row []byte
	for rows.Next() {
		values := rows.Values()
		row = row[:0]
		for _, i := range order {
			var hash uint64
			if values[i] != nil {
				hash = xxh3.Hash(values[i])
			}
			sums[i] += hash
			row = binary.LittleEndian.AppendUint64(row, hash)
		}
		hash := xxh3.Hash128(row)
		digest.Rows++
		digest.rows.Hi += hash.Hi
		digest.rows.Lo += hash.Lo
	}
	for i, column := range columns {
		digest.columns[column.Name] = sums[i]
	}
	return digest, rows.Close()
}

// Difference says how the table departs from the wanted one, or is empty.
func (d Digest) Difference(want Digest) string {
	var columns []string
	for name, sum := range want.columns {
		if got, ok := d.columns[name]; !ok || got != sum {
			columns = append(columns, name)
		}
	}
	for name := range d.columns {
		if _, ok := want.columns[name]; !ok {
			columns = append(columns, name)
		}
	}
	slices.Sort(columns)
	switch {
	case d.Rows != want.Rows:
		return fmt.Sprintf("its count of rows is %d, not %d", d.Rows, want.Rows)
	case len(columns) > 0:
		return "it differs in " + strings.Join(columns, ", ")
	case d.rows != want.rows:
		return "values have moved between its rows"
	}
	return ""
}
