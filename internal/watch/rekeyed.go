package watch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/history"
)

// values are a record's or a document's short fields by name, in letters and digits alone.
type values map[string]string

func loosely(text string) string {
	if len(text) > shownBytes {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func (m *member) values() values {
	v := values{}
	for _, f := range m.Fields {
		v[f.Name] = loosely(f.Text)
	}
	return v
}

func rowValues(row history.Row) values {
	v := values{}
	for _, f := range row {
		v[f.Name] = loosely(f.Value)
	}
	return v
}

func (v values) signature(names []string) (joined string) {
	for _, name := range names {
		joined += v[name] + " "
	}
	return joined
}

// rekeyedRemovals finds what a publisher took out of a watch in the run in which an edit changed keys, and with them
// every _rid. Lost are the documents that have left the watch untraced, and ended the touched records that are not in it.
// An ended record was in the watch if it held what a lost document did, in the fields that the edit has left alone.
// The result is unsure if the edit has left too few.
func (c *check) rekeyedRemovals(ctx context.Context, l *ledger, lost, after []*member, ended []*touch) (news []*Entry, sure bool, err error) {
	if len(ended) == 0 {
		return nil, true, nil
	}
	if lost, err = c.withoutRecords(ctx, l, lost); err != nil || len(lost) == 0 {
		return nil, true, err
	}
	if err := l.readVersions(ctx, c.Warehouse, ended); err != nil {
		return nil, false, err
	}
	var before, now []values
	for _, m := range lost {
		before = append(before, m.values())
	}
	for _, m := range after {
		now = append(now, m.values())
		for _, t := range l.of(m) {
			now = append(now, rowValues(t.was))
		}
	}
	for _, t := range ended {
		now = append(now, rowValues(t.was))
	}
	steady, all := steadyFields(before, now)
	bySignature := map[string][]*member{}
	for _, t := range ended {
		was := rowValues(t.was)
		names := slices.DeleteFunc(slices.Clone(steady), func(name string) bool { _, has := was[name]; return !has })
		if 2*len(names) <= all {
			continue
		}
		sure = true
		table := strings.Join(names, " ") + ":"
		if _, done := bySignature[table]; !done {
			bySignature[table] = nil
			for i, m := range lost {
				key := table + before[i].signature(names)
				bySignature[key] = append(bySignature[key], m)
			}
		}
		if key := table + was.signature(names); len(bySignature[key]) > 0 {
			news = append(news, c.removalOf(t, bySignature[key][0]))
			bySignature[key] = bySignature[key][1:]
		}
	}
	return news, sure, nil
}

// removalOf names the record by its own values, since several documents may be like it.
func (c *check) removalOf(t *touch, like *member) *Entry {
	e := c.entry(Removed, like, nil)
	e.Document, e.Gone = t.rid, true
	for _, f := range t.was {
		if strings.EqualFold(f.Name, c.title) && f.Value != "" {
			e.Title = shorten(f.Value, shownBytes)
		}
	}
	return e
}

// withoutRecords leaves out the documents whose _rid still names a record: an edit has only filtered those out.
func (c *check) withoutRecords(ctx context.Context, l *ledger, members []*member) ([]*member, error) {
	var rids []string
	for _, m := range members {
		if len(m.Records) > 0 && uuid.Validate(m.Records[0]) == nil {
			rids = append(rids, m.Records[0])
		}
	}
	exists := map[string]bool{}
	for _, s := range l.spans {
		if err := s.eachRecord(ctx, c.Warehouse, rids, func(record *history.Record) { exists[record.ID] = true }); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool { return len(m.Records) > 0 && exists[m.Records[0]] }), nil
}

// steadyFields names the fields most of whose values are still to be found, and counts the fields that have any.
func steadyFields(before, now []values) (steady []string, all int) {
	present := map[[2]string]bool{}
	for _, v := range now {
		for name, value := range v {
			present[[2]string{name, value}] = true
		}
	}
	votes := map[string]int{}
	for _, v := range before {
		for name, value := range v {
			if value != "" && present[[2]string{name, value}] {
				votes[name]++
			} else if value != "" {
				votes[name]--
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(votes)), func(name string) bool { return votes[name] <= 0 }), len(votes)
}
