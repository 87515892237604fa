package watch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/figure"
)

func (c *check) entry(kind Kind, m *member, fields []Difference) *Entry {
	return &Entry{Kind: kind, Index: c.Name, Document: m.ID, Title: m.Title, Facts: m.Facts, Fields: fields}
}

// spellAmounts groups the digits of the index's amount where it has changed. Other numbers may be years or codes.
func (c *check) spellAmounts(entries []*Entry) {
	for _, e := range entries {
		for i, d := range e.Fields {
			if strings.EqualFold(d.Name, c.Options.Amount) {
				e.Fields[i] = Difference{d.Name, figure.Money(d.Before), figure.Money(d.After)}
			}
		}
	}
}

// byContent finds the news when documents are made as before, so that any change in one is a publisher's.
// A document that comes or goes unchanged was moved by a merge or a split.
func (c *check) byContent(before, after []*member) (news []*Entry, _ error) {
	for _, m := range after {
		if old := findMember(before, m.ID); old == nil && !c.prints.has(m) {
			news = append(news, c.entry(Added, m, nil))
		} else if old != nil && old.Hash != m.Hash {
			if fields := differences(old, m); len(fields) > 0 {
				news = append(news, c.entry(Changed, m, fields))
			}
		}
	}
	for _, old := range before {
		if findMember(after, old.ID) != nil {
			continue
		}
		document, err := c.Reader.Get(old.ID)
		if err != nil {
			return nil, err
		}
		e := c.entry(Removed, old, nil)
		if e.Gone = document == nil; !e.Gone {
			e.Fields = differences(old, c.member(old.ID, document))
		}
		if e.Gone || len(e.Fields) > 0 {
			news = append(news, e)
		}
	}
	return news, nil
}

// byHistory finds the news when documents are made in a new way. A difference counts only if a publisher has touched
// one of the document's records, and then the record's own history says what changed.
func (c *check) byHistory(ctx context.Context, known bool, before, after []*member) (news []*Entry, _ error) {
	l, err := c.ledger(ctx, known)
	if err != nil || len(l.byRID) == 0 {
		return nil, err
	}
	stays, untraced := map[*touch]bool{}, false
	var changed []*member
	var unread []*touch
	for _, m := range after {
		old, touches := findMember(before, m.ID), l.of(m)
		if len(touches) > 0 {
			stays[touches[0]] = true
		}
		switch {
		case old != nil && old.Hash == m.Hash:
		case len(touches) == 0:
			untraced = untraced || len(m.Records) == 0
		case old == nil && touches[0].added:
			news = append(news, c.entry(Added, m, nil))
		default:
			changed, unread = append(changed, m), append(unread, touches...)
		}
	}
	if err := l.readVersions(ctx, c.Warehouse, unread); err != nil {
		return nil, err
	}
	for _, m := range changed {
		if fields := l.publishersFields(findMember(before, m.ID), m); len(fields) > 0 {
			news = append(news, c.entry(Changed, m, fields))
		}
	}
	removed, lost, err := c.tracedRemovals(l, before, after, stays)
	if err != nil {
		return nil, err
	}
	untraced = untraced || slices.ContainsFunc(lost, func(m *member) bool { return len(m.Records) == 0 })
	traceable := slices.ContainsFunc(lost, func(m *member) bool { return len(m.Records) > 0 })
	rekeyed, sure, err := c.rekeyedRemovals(ctx, l, lost, after, l.ended(before, after))
	news = slices.Concat(news, removed, rekeyed)
	switch {
	case traceable && !sure:
		news = append(news, &Entry{Kind: Note, Index: c.Name, Title: "Documents in " + c.Name + " may have been removed, but an edit in the same run " +
			"changed their keys and most of their fields"})
	case untraced && len(news) == 0 && known && !c.keysAreIDs(l):
		news = append(news, &Entry{Kind: Note, Index: c.Name, Title: "Documents in " + c.Name + " differ, but new data came in the same run as an edit " +
			"or a rebuild, and they have no _rid to tell which is the cause"})
	}
	return news, err
}

// tracedRemovals tells of the documents that have left with a touched record. Those that have left with none are lost.
func (c *check) tracedRemovals(l *ledger, before, after []*member, stays map[*touch]bool) (news []*Entry, lost []*member, _ error) {
	for _, old := range before {
		if findMember(after, old.ID) != nil {
			continue
		}
		if touches := l.of(old); len(touches) == 0 {
			lost = append(lost, old)
		} else if !stays[touches[0]] {
			document, err := c.Reader.Get(old.ID)
			if err != nil {
				return nil, nil, err
			}
			e := c.entry(Removed, old, nil)
			e.Gone = document == nil
			news = append(news, e)
		}
	}
	return news, lost, nil
}

// ended lists the records that were changed or removed, and that no member shows.
func (l *ledger) ended(before, after []*member) []*touch {
	rest := maps.Clone(l.byRID)
	for _, m := range slices.Concat(before, after) {
		for _, t := range l.of(m) {
			delete(rest, t.rid)
		}
	}
	maps.DeleteFunc(rest, func(_ string, t *touch) bool { return t.added })
	return slices.SortedFunc(maps.Values(rest), func(a, b *touch) int { return strings.Compare(a.rid, b.rid) })
}

// publishersFields leaves out the columns that the document does not show, or shows as it did.
func (l *ledger) publishersFields(old, m *member) (fields []Difference) {
	for _, t := range l.of(m) {
		fields = append(fields, t.differences...)
	}
	if old == nil {
		return fields
	}
	differing := differences(old, m)
	return slices.DeleteFunc(fields, func(d Difference) bool {
		// A list, or a model's column, may go by another name.
		renamable := d.Before == "" && d.After == "" || slices.ContainsFunc(differing, func(o Difference) bool {
			return o.After == d.After && (d.After != "" || o.Before == d.Before) || o.Before == "" && o.After == ""
		})
		return !renamable && !slices.ContainsFunc(differing, func(o Difference) bool { return o.Name == d.Name })
	})
}

// keysAreIDs reports whether the index names documents by their records' keys, as far as the touched ones show.
func (c *check) keysAreIDs(l *ledger) bool {
	if l.keysAreIDs == nil {
		l.keysAreIDs = new(bool)
		for key := range l.byKey {
			if document, _ := c.Reader.Get(key); document != nil {
				*l.keysAreIDs = true
				break
			}
		}
	}
	return *l.keysAreIDs
}
