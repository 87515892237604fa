package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/publish/spool"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// read adds each row's key and encoded values to a spool, so that the warehouse is free while they are sent.
func read(ctx context.Context, q warehouse.Querier, o *Options, into *spool.Spool) (columns []column, count int64, err error) {
	rows, err := q.Query(ctx, fmt.Sprintf("select * from %s where (%s\n)", assemble.Table(o.From).SQL(), cmp.Or(o.Where, "true")))
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = cmp.Or(rows.Close(), err) }()
	more := rows.Next()
	all := rows.Columns()
	sent, id, err := o.choose(all)
	if err != nil {
		return nil, 0, err
	}
	chosen := make([]schema.Column, len(sent))
	for i, place := range sent {
		chosen[i] = all[place]
	}
	columns = describe(chosen)
	var body, named []byte
	for ; more; more = rows.Next() {
		values := rows.Values()
		body, named = body[:0], named[:0]
		for i, place := range sent {
			if err := columns[i].check(values[place]); err != nil {
				return nil, 0, err
			}
			body = appendValue(body, values[place])
		}
		for _, place := range id {
			named = appendValue(named, values[place])
		}
		if id == nil {
			named = appendNamed(named, columns, body)
		}
		key := xxh3.Hash128(named).Bytes()
		if err := into.Add(key[:], body); err != nil {
			return nil, 0, err
		}
		count++
	}
	return columns, count, nil
}

func appendValue(row, value []byte) []byte {
	if value == nil {
		return record.AppendNull(row)
	}
	return record.AppendBytes(row, value)
}

// appendNamed spells a row for hashing. It leaves out NULLs, so that a new column changes only the rows that fill it.
func appendNamed(dst []byte, columns []column, body []byte) []byte {
	for _, c := range columns {
		var value []byte
		if value, body = record.Next(body); value != nil {
			dst = record.AppendBytes(record.AppendBytes(dst, c.Name), value)
		}
	}
	return dst
}

// choose returns the places of the columns to send, and of those in the id, which is nil for the whole row.
func (o *Options) choose(all []schema.Column) (sent, id []int, _ error) {
	names := make([]string, len(all))
	for i, c := range all {
		names[i] = c.Name
		if len(o.Columns) == 0 && !assemble.IsLineage(c.Name) {
			sent = append(sent, i)
		}
		if len(o.ID) == 0 && c.Name == "_rid" {
			id = []int{i}
		}
	}
	var problems config.Problems
	find := func(places []int, wanted []string) []int {
		for _, name := range wanted {
			place := slices.Index(names, name)
			if place < 0 {
				place = slices.IndexFunc(names, func(each string) bool { return strings.EqualFold(each, schema.Identifier(name)) })
			}
			if place < 0 {
				problems.Addf(o.At, "%s has no column %q: %s", o.From, name, config.Hint(name, names))
			} else if !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		return places
	}
	sent, id = find(sent, o.Columns), find(id, o.ID)
	return sent, id, problems.Err()
}
