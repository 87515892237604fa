package ledger

import (
	"cmp"
	"slices"
)

// Trail follows steps, and knows which sightings the state and the live rows rest on. It is held in memory.
type Trail struct {
	// Followed records rest on every sighting that they have had.
	Followed map[ID]bool
	// Step is set by the caller before each. Rows that different steps wrote differ.
	Step int

	// records has a map for each bucket, since one goroutine decides a bucket.
	records [buckets]map[ID]*footing
}

// footing is what one ID rests on.
type footing struct {
	entries []Entry
	// writes has an element for each live occurrence.
	writes []written
	// origins are where the entries took their values or, for a followed record, all its sightings.
	origins []spot
}

type spot struct {
	doc      uint32
	position int64
}

type written struct {
	spot
	step int
	// beside is the identical keyless records that gave this one its occurrence number.
	beside []spot
}

func spotOf(e *Entry) spot { return spot{e.Doc, e.Position} }

func (t *Trail) footing(id ID) *footing {
	if t.records[id[0]] == nil {
		t.records[id[0]] = map[ID]*footing{}
	}
	f := t.records[id[0]][id]
	if f == nil {
		f = &footing{}
		t.records[id[0]][id] = f
	}
	return f
}

func (t *Trail) wrote(e *Entry, occurrence uint32) {
	f := t.footing(e.ID)
	f.writes = append(f.writes[:occurrence-1], written{spot: spotOf(e), step: t.Step})
}

// settled notes an ID's entries after a step which read the given ones.
func (t *Trail) settled(id ID, read, kept []Entry, keyless bool) {
	f := t.footing(id)
	f.entries = append(f.entries[:0], kept...)
	for i := range read {
		f.origins = append(f.origins, spotOf(&read[i]))
	}
	if keyless {
		f.writes = f.writes[:len(kept)]
		if last := len(kept) - 1; last > 0 && f.writes[last].step == t.Step {
			for i := range kept {
				f.writes[last].beside = append(f.writes[last].beside, spotOf(&kept[i]))
			}
		}
	} else if !slices.ContainsFunc(kept, func(e Entry) bool { return e.is(live) }) {
		f.writes = nil
	}
	if t.Followed[id] {
		return
	}
	f.origins = slices.DeleteFunc(f.origins, func(s spot) bool {
		return keyless || !slices.ContainsFunc(kept, func(e Entry) bool { return e.since == s.doc })
	})
	if len(kept) == 0 {
		delete(t.records[id[0]], id)
	}
}

// Needs returns the sorted positions that are rested on, by Doc, and the Docs that have an open failure of a known record.
func (t *Trail) Needs() (positions map[uint32][]int64, failing map[uint32]bool) {
	positions, failing = map[uint32][]int64{}, map[uint32]bool{}
	need := func(spots ...spot) {
		for _, s := range spots {
			positions[s.doc] = append(positions[s.doc], s.position)
		}
	}
	for _, records := range t.records {
		for _, f := range records {
			need(f.origins...)
			for _, w := range f.writes {
				need(w.spot)
				need(w.beside...)
			}
			for i := range f.entries {
				if need(spotOf(&f.entries[i])); f.entries[i].is(Failed) {
					failing[f.entries[i].Doc] = true
				}
			}
		}
	}
	for doc, some := range positions {
		slices.Sort(some)
		positions[doc] = slices.Compact(some)
	}
	return positions, failing
}

// Differing returns the IDs whose entries, or whose rows' documents, positions or steps, are not the same in both.
func (t *Trail) Differing(other *Trail) map[ID]bool {
	differing, none := map[ID]bool{}, &footing{}
	for _, pair := range [][2]*Trail{{t, other}, {other, t}} {
		for bucket, records := range pair[0].records {
			for id, a := range records {
				b := cmp.Or(pair[1].records[bucket][id], none)
				if !slices.Equal(a.entries, b.entries) ||
					!slices.EqualFunc(a.writes, b.writes, func(x, y written) bool { return x.spot == y.spot && x.step == y.step }) {
					differing[id] = true
				}
			}
		}
	}
	return differing
}

// sparse reports whether an entry's absence proves nothing, because the step's documents have been thinned.
func (d *decider) sparse(e *Entry) bool { return d.step.Sparse != nil && d.step.Sparse(e.ID) }
