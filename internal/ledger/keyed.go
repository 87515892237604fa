package ledger

import (
	"cmp"
	"slices"
)

func bySighting(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Doc, b.Doc), cmp.Compare(a.Position, b.Position), cmp.Compare(a.Shape, b.Shape))
}

// settleKeyed decides one key. It keeps a candidate and an open failure for each place that has them.
func (d *decider) settleKeyed(table int) {
	var was Entry
	read := int64(0)
	for i := range d.group {
		e := &d.group[i]
		if e.is(live) {
			was = *e
			e.Flags &^= live
		}
		if e.Flags&(fresh|Failed) == fresh {
			read++
		}
	}
	start := len(d.out)
	d.keepCandidates(table)
	if len(d.out)-start > 1 {
		d.dateSnapshots(d.out[start:])
	}
	var winner *Entry
	for i := start; i < len(d.out); i++ {
		if e := &d.out[i]; !e.is(Failed) && (winner == nil || d.outranks(e, winner)) {
			winner = e
		}
	}
	if winner != nil && winner.is(fresh) {
		read--
	}
	if d.Duplicates += read; read > 0 && winner != nil {
		d.noteLoser(winner)
	}
	d.crown(&d.Tables[table], &was, winner)
	if winner != nil && winner.is(fresh) && len(d.out)-start > 1 {
		d.mendEarlierFailures(start, d.asOf(winner))
	}
}

// crown notes what it takes to put the winner, which may be nil, in the place of what was live.
func (d *decider) crown(changes *TableChanges, was, winner *Entry) {
	if was.is(live) {
		changes.Live++
	}
	switch {
	case winner != nil && !winner.is(Deletion):
		winner.Flags |= live
		if !was.is(live) {
			changes.Added++
		} else if winner.Hash != was.Hash {
			changes.Changed = append(changes.Changed, was.ID)
		} else {
			return
		}
		d.write(winner, 1)
	case was.is(live):
		changes.Removed = append(changes.Removed, was.ID)
		if winner != nil {
			changes.Deleted++
		}
	}
}

// keepCandidates appends to d.out the key's entries that still count.
func (d *decider) keepCandidates(table int) {
	group := d.group
	if len(group) > 1 {
		slices.SortFunc(group, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(d.doc(&a).Place, d.doc(&b).Place), bySighting(a, b))
		})
	}
	start := len(d.out)
	d.absent = d.absent[:0]
	listed, failing := false, false
	for len(group) > 0 {
		n := 1
		for n < len(group) && d.doc(&group[n]).Place == d.doc(&group[0]).Place {
			n++
		}
		candidate, failure := d.foldPlace(group[:n])
		group = group[n:]
		if failure != nil {
			d.out = append(d.out, *failure)
			failing = failing || d.inSnapshot(failure)
		}
		switch {
		case candidate == nil:
		case !d.inSnapshot(candidate):
			d.out = append(d.out, *candidate)
		case d.doc(candidate).Current || failure != nil || d.placeDamaged(candidate):
			d.out = append(d.out, *candidate)
			listed = true
		default:
			d.absent = append(d.absent, *candidate)
		}
	}
	if listed {
		return
	}
	for i := range d.absent {
		if e := &d.absent[i]; failing || d.outlivesAbsence(e) {
			d.out = append(d.out, *e)
			listed = true
		}
	}
	if !listed && !failing && len(d.step.rules.Feeds) > 1 && !d.sparse(&d.group[0]) {
		d.sweep(start, table)
	}
}

// foldPlace reduces a key's entries at one place, oldest first, to its candidate and its open failure.
func (d *decider) foldPlace(entries []Entry) (candidate, failure *Entry) {
	snapshot := d.inSnapshot(&entries[0])
	for len(entries) > 0 {
		doc := entries[0].Doc
		if failure != nil {
			d.Mended = append(d.Mended, Mended{failure.ID, failure.Doc})
			failure = nil
		}
		var best *Entry
		for ; len(entries) > 0 && entries[0].Doc == doc; entries = entries[1:] {
			if e := &entries[0]; e.is(Failed) {
				failure = e
			} else if best == nil || d.displaces(e, best) {
				best = e
			}
		}
		switch {
		case best == nil:
		case candidate == nil || snapshot:
			candidate = best
		case cmp.Or(cmp.Compare(best.Version, candidate.Version), cmp.Compare(d.doc(best).AsOf, d.doc(candidate).AsOf)) >= 0:
			if best.Hash == candidate.Hash && best.is(Deletion) == candidate.is(Deletion) {
				best.since = candidate.since
			}
			candidate = best
		}
	}
	if failure != nil && snapshot && !d.doc(failure).Current && !d.placeDamaged(failure) {
		failure = nil
	}
	return candidate, failure
}

// sweep drops a key that no snapshot holds, if the other feeds last saw it before a snapshot of its table.
func (d *decider) sweep(start, table int) {
	cutoff := ""
	for feed, rules := range d.step.rules.Feeds {
		if rules.Snapshot && slices.Contains(rules.Tables, table) {
			cutoff = max(cutoff, d.step.Feeds[feed].SweepAsOf)
		}
	}
	if slices.ContainsFunc(d.out[start:], func(e Entry) bool { return d.doc(&e).AsOf >= cutoff }) {
		return
	}
	kept := slices.DeleteFunc(d.out[start:], func(e Entry) bool { return !e.is(Deletion | Failed) })
	d.out = d.out[:start+len(kept)]
}

// mendEarlierFailures ends the failures that earlier steps left under updates, if the record has now been read as of no earlier a date.
func (d *decider) mendEarlierFailures(start int, asOf string) {
	kept := slices.DeleteFunc(d.out[start:], func(e Entry) bool {
		mended := e.Flags&(Failed|fresh) == Failed && !d.inSnapshot(&e) && d.doc(&e).AsOf <= asOf
		if mended {
			d.Mended = append(d.Mended, Mended{e.ID, e.Doc})
		}
		return mended
	})
	d.out = d.out[:start+len(kept)]
}

// outranks is the winner rule: version, then as_of, then location by name, then position.
func (d *decider) outranks(a, b *Entry) bool {
	if d.firstWins(a) && d.firstWins(b) {
		return outranksRepeat(a, b)
	}
	return cmp.Or(
		cmp.Compare(a.Version, b.Version),
		cmp.Compare(d.asOf(a), d.asOf(b)),
		d.compareLocations(a, b),
		bySighting(*a, *b),
	) > 0
}

func (d *decider) firstWins(e *Entry) bool { return d.step.rules.Feeds[d.doc(e).Feed].FirstWins }

// displaces compares a key's entry with an earlier one in the same document.
func (d *decider) displaces(later, earlier *Entry) bool {
	if d.firstWins(later) {
		return outranksRepeat(later, earlier)
	}
	return later.Version >= earlier.Version
}

// outranksRepeat is the winner rule among events: version, then a deletion, then the first to arrive.
func outranksRepeat(a, b *Entry) bool {
	return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(a.Flags&Deletion, b.Flags&Deletion), bySighting(*b, *a)) > 0
}

func (d *decider) asOf(e *Entry) string {
	doc := d.doc(e)
	switch {
	case doc.Dated:
		return doc.AsOf
	case !d.inSnapshot(e):
		return d.step.Doc(e.since).AsOf
	}
	return d.snapshotAsOf[doc.Feed]
}

// dateSnapshots gives all of a key's candidates in one snapshot the date of the latest,
// so that one kept from a place's last good version does not lose to a duplicate for its age.
func (d *decider) dateSnapshots(candidates []Entry) {
	d.snapshotAsOf = append(d.snapshotAsOf[:0], make([]string, len(d.step.Feeds))...)
	for i := range candidates {
		if e := &candidates[i]; !e.is(Failed) {
			doc := d.doc(e)
			asOf := doc.AsOf
			if doc.Current {
				asOf = d.step.Feeds[doc.Feed].AsOf
			}
			d.snapshotAsOf[doc.Feed] = max(d.snapshotAsOf[doc.Feed], asOf)
		}
	}
}
