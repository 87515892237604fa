package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// mostOpenEnds bounds the records that are looked at for a cut, since every member of a container may give one.
const mostOpenEnds = 1000

// openEnd is a record in which a document ends, without a line end. That alone says nothing: files are often saved so.
type openEnd struct {
	id     ledger.ID
	root   int
	failed bool
}

// noteOpenEnd keeps those with the lowest IDs, whatever the order of reading.
func (w *worker) noteOpenEnd() {
	set := &w.stage.fields[w.reading.doc.Feed]
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, e := range slices.Backward(w.entries) {
		if e.Position != w.batch.position {
			return
		}
		at, _ := slices.BinarySearchFunc(set.openEnds, e.ID, func(end openEnd, id ledger.ID) int { return slices.Compare(end.id[:], id[:]) })
		set.openEnds = slices.Insert(set.openEnds, at, openEnd{e.ID, w.feed().Tables[e.Shape], e.Flags&ledger.Failed != 0})
		set.openEnds = set.openEnds[:min(len(set.openEnds), mostOpenEnds)]
	}
}

// looksCut reports whether a document ends in a known record that has newly failed, or that has lost the end of one value.
func (r *Review) looksCut(ctx context.Context, dataset schema.Dataset, root, run int, ends []openEnd) (bool, error) {
	rids := map[bool][]string{}
	for _, end := range ends {
		if end.root == root {
			rids[end.failed] = append(rids[end.failed], schema.Literal(end.id.String()))
		}
	}
	table, failed, read := dataset.Tables[root], strings.Join(rids[true], ", "), strings.Join(rids[false], ", ")
	if failed != "" {
		known := fmt.Sprintf("rid in (select cast(_rid as text) from %s where _rid in (%s))", Table(dataset, root).SQL(), failed)
		if count, err := r.countNewFailures(ctx, known); err != nil || count > 0 {
			return count > 0, err
		}
	}
	if read == "" {
		return false, nil
	}
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(c schema.Column) bool { return slices.Contains(table.Volatile, c.Name) })
	values := "select " + ColumnList("", append(columns, ridColumn)) + " from "
	last, err := warehouse.Strings(ctx, r.tx, fmt.Sprintf("%s%s where _run = %d and _rid in (%s)", values, Table(dataset, root).SQL(), run, read))
	if err != nil || len(last) == 0 {
		return false, err
	}
	cut := false
	// A cut in its key, or in a row that has none, makes it another record, and the whole one is removed.
	err = warehouse.Each(ctx, r.tx, func(was [][]byte) error {
		cut = cut || slices.ContainsFunc(last, func(now []string) bool { return isShortened(columns, was, now) })
		return nil
	}, fmt.Sprintf("%s%s where _source = %s and _ended_run = %d and (_ended = %s or _rid in (%s))",
		values, History(dataset, root).SQL(), schema.Literal(r.source), run, schema.Literal(endedRemoved), read))
	return cut, err
}

// isShortened reports whether two rows differ in one value alone, which is now empty or the start of what it was.
func isShortened(columns []schema.Column, was [][]byte, now []string) (shortened bool) {
	for i, c := range columns {
		start := now[i]
		if start == string(was[i]) {
			continue
		}
		if c.Type.Kind == schema.Decimal && strings.Contains(start, ".") {
			start = strings.TrimSuffix(strings.TrimRight(start, "0"), ".")
		}
		if shortened || !strings.HasPrefix(string(was[i]), start) {
			return false
		}
		shortened = true
	}
	return shortened
}
