package ledger

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Decision is what a step changes.
type Decision struct {
	// Next is the State after the step.
	Next *State
	// Tables has an element for each of the dataset's tables, of which only roots are filled.
	Tables []TableChanges
	// Write has an element for each Entry.Row, from 0: the occurrence under which to write the record, or 0 not to.
	Write []uint32
	// Missing is the records to write whose rows were not at hand.
	Missing []Missing
	// Mended is the failures that a later reading of their record has ended.
	Mended     []Mended
	Duplicates int64
	// Rivals is the first few of the Duplicates, one for a key.
	Rivals []Rivals
}

// TableChanges is what happens to one root table's records.
type TableChanges struct {
	// Live is the number of the source's records before the step.
	Live             int64
	Added            int64
	Changed, Removed []ID
	// Deleted counts those among Removed that a change log removed.
	Deleted int64
}

// Missing is a record that must be read again.
type Missing struct {
	Position   int64
	Doc        uint32
	Occurrence uint32
	Shape      uint16
}

// Mended identifies a record's failure in one document.
type Mended struct {
	ID  ID
	Doc uint32
}

// Decide merges the fresh entries, which number rows records at hand, into the State, writing the result in dir.
func (s *Step) Decide(ctx context.Context, rows int, dir string) (*Decision, error) {
	if err := s.countReceived(ctx); err != nil {
		return nil, err
	}
	var err error
	if s.Incomplete, err = s.judgeFeeds(); err != nil {
		return nil, err
	}
	decision := &Decision{
		Next:   &State{Head: s.Head},
		Tables: make([]TableChanges, len(s.rules.Keyless)),
		Write:  make([]uint32, rows),
	}
	if err := decision.Next.create(dir); err != nil {
		return nil, err
	}
	if err := s.decideInto(ctx, decision); err != nil {
		decision.Next.Close()
		return nil, err
	}
	return decision, nil
}

func (s *Step) decideInto(ctx context.Context, decision *Decision) (err error) {
	next, patching, keep := decision.Next, s.patches(), 0
	if patching {
		keep = s.tiersToKeep()
	}
	var shelfIndex [buckets][]Entry
	if s.shelves() {
		if shelfIndex, err = s.shelve(next); err != nil {
			return err
		}
	}
	deciders, err := s.eachBucket(ctx, func(d *decider, bucket int, fresh []Entry) (err error) {
		d.Write = decision.Write
		if patching {
			patch, err := d.patchBucket(keep, bucket, fresh)
			if err != nil {
				return err
			}
			return next.write(bucket, overlay(patch, shelfIndex[bucket]))
		}
		if d.old, err = readTiers(s.old.Tiers, bucket, d.old); err != nil {
			return err
		}
		d.merge(d.old, fresh)
		return next.write(bucket, d.out)
	})
	if err != nil {
		return err
	}
	if s.recalled.err != nil {
		return fmt.Errorf("the cache in %s cannot be read; delete it and run again: %w", next.dir, s.recalled.err)
	}
	for _, d := range deciders {
		if d.err != nil {
			return d.err
		}
		decision.add(&d.Decision)
	}
	for i := range decision.Tables {
		if !slices.ContainsFunc(s.rules.Feeds, func(feed FeedRules) bool { return slices.Contains(feed.Tables, i) }) {
			continue
		}
		table := &decision.Tables[i]
		if patching && s.old.Live != nil {
			table.Live = s.old.Live[len(next.Live)]
		}
		next.Live = append(next.Live, table.Live+table.Added-int64(len(table.Removed)))
	}
	if len(next.Docs) > 0 {
		if err := s.Descriptions.writeTo(next); err != nil {
			return err
		}
	}
	next.inherit(s.old, keep)
	return nil
}

func (d *Decision) add(part *Decision) {
	d.Missing = append(d.Missing, part.Missing...)
	d.Mended = append(d.Mended, part.Mended...)
	d.Duplicates += part.Duplicates
	for _, rivals := range part.Rivals {
		d.addRivals(rivals)
	}
	for i, from := range part.Tables {
		to := &d.Tables[i]
		to.Live += from.Live
		to.Added += from.Added
		to.Deleted += from.Deleted
		to.Changed = append(to.Changed, from.Changed...)
		to.Removed = append(to.Removed, from.Removed...)
	}
	*part = Decision{}
}

// eachBucket visits every bucket's fresh entries, sorted by ID, on every core.
func (s *Step) eachBucket(ctx context.Context, visit func(d *decider, bucket int, fresh []Entry) error) ([]*decider, error) {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int32
	deciders := make([]*decider, runtime.GOMAXPROCS(0))
	for i := range deciders {
		d := &decider{step: s, Decision: Decision{Tables: make([]TableChanges, len(s.rules.Keyless))}}
		deciders[i] = d
		group.Go(func() (err error) {
			var unsorted []Entry
			var sorter idSorter
			for bucket := int(next.Add(1)) - 1; bucket < buckets && ctx.Err() == nil; bucket = int(next.Add(1)) - 1 {
				if unsorted, err = s.Fresh.read(bucket, unsorted); err != nil {
					return err
				}
				if s.Unreadable != nil {
					unsorted = slices.DeleteFunc(unsorted, func(e Entry) bool { return s.Unreadable(&e) })
				}
				if err := visit(d, bucket, sorter.sort(unsorted)); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return deciders, group.Wait()
}

// countReceived adds to each document that has a claimed total the distinct records of its feed's first table.
func (s *Step) countReceived(ctx context.Context) error {
	if !slices.ContainsFunc(s.ToRead, func(i uint32) bool { return s.Doc(i).Claimed != 0 }) {
		return nil
	}
	var mu sync.Mutex
	_, err := s.eachBucket(ctx, func(d *decider, _ int, fresh []Entry) error {
		mu.Lock()
		defer mu.Unlock()
		for len(fresh) > 0 {
			var group []Entry
			group, fresh = takeID(fresh, &fresh[0].ID)
			slices.SortFunc(group, bySighting)
			for i := range group {
				doc, table := s.Doc(group[i].Doc), d.table(&group[i])
				repeat := i > 0 && group[i-1].Doc == group[i].Doc && !s.rules.Keyless[table]
				if !repeat && table == s.rules.Feeds[doc.Feed].Tables[0] {
					doc.Received++
				}
			}
		}
		return nil
	})
	return err
}

// decider settles the records of one bucket after another.
type decider struct {
	Decision
	step            *Step
	old, out, group []Entry
	before, absent  []Entry
	searches        []search
	// snapshotAsOf is each feed's date for the key in hand, if it has rivals.
	snapshotAsOf []string
	locations    map[uint32]string
	err          error
}

func (d *decider) merge(old, read []Entry) {
	d.out = d.out[:0]
	for len(old)+len(read) > 0 {
		var id *ID
		if len(read) == 0 || len(old) > 0 && compareIDs(&old[0].ID, &read[0].ID) <= 0 {
			id = &old[0].ID
		} else {
			id = &read[0].ID
		}
		var before, now []Entry
		before, old = takeID(old, id)
		now, read = takeID(read, id)
		for i := range now {
			now[i].Flags |= fresh
			now[i].since = now[i].Doc
		}
		d.group = append(append(d.group[:0], before...), now...)
		start := len(d.out)
		if table := d.table(&d.group[0]); d.step.rules.Keyless[table] {
			d.settleKeyless(&d.Tables[table], len(before))
		} else {
			d.settleKeyed(table)
		}
		for i := start; i < len(d.out); i++ {
			d.out[i].Flags &^= fresh
			d.out[i].Row = 0
		}
		if trail := d.step.Trail; trail != nil {
			trail.settled(*id, now, d.out[start:], d.step.rules.Keyless[d.table(&d.group[0])])
		}
	}
}

func (d *decider) doc(e *Entry) *Doc { return d.step.Doc(e.Doc) }

func (d *decider) table(e *Entry) int { return d.step.rules.Feeds[d.doc(e).Feed].Tables[e.Shape] }

func (d *decider) inSnapshot(e *Entry) bool { return d.step.rules.Feeds[d.doc(e).Feed].Snapshot }

func (d *decider) write(e *Entry, occurrence uint32) {
	if d.step.Trail != nil {
		d.step.Trail.wrote(e, occurrence)
	}
	if e.Row != 0 {
		d.Write[e.Row-1] = occurrence
	} else {
		d.Missing = append(d.Missing, Missing{e.Position, e.Doc, occurrence, e.Shape})
	}
}

// placeDamaged reports whether the latest version at an entry's place could not be read whole,
// so that the entry's absence from it proves nothing.
func (d *decider) placeDamaged(e *Entry) bool {
	latest := d.step.Doc(d.step.latest[d.doc(e).Place])
	return latest.Current && d.step.damaged(latest)
}

// outlivesAbsence reports whether an entry that its snapshot now lacks stays for the time being.
func (d *decider) outlivesAbsence(e *Entry) bool {
	feed := d.doc(e).Feed
	now := d.step.feeds[feed]
	switch {
	case !now.complete || d.sparse(e):
		e.Flags &^= missedOnce
		return true
	case !d.step.Feeds[feed].Paged:
		return false
	case !now.fetched:
		return true
	}
	e.Flags ^= missedOnce
	return e.is(missedOnce)
}
