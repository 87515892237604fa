package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/publish/assemble"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// recordsAtOnce bounds a query for records' versions.
const recordsAtOnce = 5000

// ledger is the records that publishers have touched between two checks.
// Reading the archive again keeps each version's run, so it is right after any edit.
type ledger struct {
	byRID, byKey map[string]*touch
	keysAreIDs   *bool
	// spans has every root table, touched or not.
	spans []*span
}

// span is a root table, and the runs after from up to and including to.
type span struct {
	dataset        schema.Dataset
	root, from, to int
}

type touch struct {
	*span
	rid         string
	added, read bool
	// was is the root row as the span began. It and the differences are set once the record is read.
	was         history.Row
	differences []Difference
}

// of finds a document's touched records. A model's row that has no _rid may still have its record's key as its ID.
func (l *ledger) of(m *member) (touches []*touch) {
	if t := l.byKey[m.ID]; t != nil && len(m.Records) == 0 {
		return []*touch{t}
	}
	for _, rid := range m.Records {
		if t := l.byRID[rid]; t != nil && !slices.Contains(touches, t) {
			touches = append(touches, t)
		}
	}
	return touches
}

// ledger starts at the last check if a watch's matches then are known, and else where this command began.
func (c *check) ledger(ctx context.Context, known bool) (*ledger, error) {
	if l := c.ledgers[known]; l != nil {
		return l, nil
	}
	l := &ledger{byRID: map[string]*touch{}, byKey: map[string]*touch{}}
	for name, to := range c.now.Runs {
		from := c.before.Runs[name]
		if !known {
			last, err := warehouse.Ints(ctx, c.Warehouse, fmt.Sprintf("select max(run) from %s.runs where dataset = $1 and ran_at < cast(%s as timestamptz)",
				load.BooksSchema, schema.Literal(c.Began.UTC().Format(time.RFC3339Nano))), name)
			if err != nil {
				return nil, err
			}
			from = int(last[0])
		}
		position, err := load.ReadPosition(ctx, c.Warehouse, name)
		if err != nil {
			return nil, err
		}
		for root, table := range position.Dataset.Tables {
			if table.Parent == "" {
				if err := l.add(ctx, c.Warehouse, &span{position.Dataset, root, from, to}); err != nil {
					return nil, err
				}
			}
		}
	}
	c.ledgers[known] = l
	return l, nil
}

func (l *ledger) add(ctx context.Context, q warehouse.Querier, s *span) error {
	if l.spans = append(l.spans, s); s.from >= s.to {
		return nil
	}
	key := ""
	for _, column := range s.dataset.Tables[s.root].Key {
		key += ", " + schema.Quote(schema.Identifier(column))
	}
	return warehouse.Each(ctx, q, func(values [][]byte) error {
		t := l.byRID[string(values[0])]
		if t == nil {
			t = &touch{span: s, rid: string(values[0]), added: true}
			l.byRID[t.rid] = t
			if key != "" {
				l.byKey[string(assemble.AppendID(nil, values[2:]))] = t
			}
		}
		t.added = t.added && string(values[1]) == "true"
		return nil
	}, fmt.Sprintf(`select _rid, true%s from %s where _run > %d and _run <= %d union all
		select _rid, _run > %[3]d%[1]s from %[5]s where _ended_run > %[3]d and (_ended_run <= %[4]d or _run > %[3]d and _run <= %[4]d)`,
		key, load.Table(s.dataset, s.root).SQL(), s.from, s.to, load.History(s.dataset, s.root).SQL()))
}

// readVersions compares touched records at the two ends of their spans.
func (l *ledger) readVersions(ctx context.Context, q warehouse.Querier, touches []*touch) error {
	unread := map[*span][]string{}
	for _, t := range touches {
		if !t.read {
			t.read, unread[t.span] = true, append(unread[t.span], t.rid)
		}
	}
	for s, rids := range unread {
		err := s.eachRecord(ctx, q, rids, func(record *history.Record) {
			t := l.byRID[record.ID]
			if t.differences = s.compare(record); versionAt(record, s.from) >= 0 {
				t.was = record.Versions[versionAt(record, s.from)].Fields
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *span) eachRecord(ctx context.Context, q warehouse.Querier, rids []string, visit func(*history.Record)) error {
	for some := range slices.Chunk(rids, recordsAtOnce) {
		records, err := history.Records(ctx, q, s.dataset, s.root, some)
		if err != nil {
			return err
		}
		for _, record := range records {
			visit(record)
		}
	}
	return nil
}

func versionAt(record *history.Record, run int) int {
	return slices.IndexFunc(record.Versions, func(v *history.Version) bool { return v.Run <= run && (v.EndedRun == 0 || v.EndedRun > run) })
}

func (s *span) compare(record *history.Record) (found []Difference) {
	before, after := versionAt(record, s.from), versionAt(record, s.to)
	if before < 0 || after < 0 {
		return []Difference{{Name: record.Table}}
	}
	for _, d := range history.Compare(record.Versions[before], record.Versions[after]) {
		if d.Child || len(d.Before) > shownBytes || len(d.After) > shownBytes {
			d.Before, d.After = "", ""
		}
		found = append(found, Difference{d.Name, d.Before, d.After})
	}
	return slices.Compact(found)
}
