package ledger

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/scratch"
)

// Limits say how much a step writes again, so that later steps have fewer places to look.
type Limits struct {
	// TierEntries is the size below which a tier is always merged into the next.
	TierEntries int
	// Docs is the number of Docs that are moved to the shelf together.
	Docs int
}

// DefaultLimits keep both under a millisecond or so.
var DefaultLimits = Limits{TierEntries: 2048, Docs: 256}

// tierRatio is how much larger a tier is than all that follow it together.
const tierRatio = 2

// Tier is a file of entries sorted by ID. An ID's entries are all those of the latest tier that has any.
type Tier struct {
	// Name is that of a file beside the State's, which for the last tier is the State's own.
	Name    string
	Buckets [buckets]scratch.Piece

	file *os.File
	// unsaved files are removed when they are closed.
	unsaved bool
}

func (t *Tier) entries() (count int) {
	for _, piece := range t.Buckets {
		count += int(piece.Length / entryBytes)
	}
	return count
}

func (t *Tier) close(dir string) {
	if t.file != nil {
		_ = t.file.Close()
	}
	if t.unsaved {
		_ = os.Remove(filepath.Join(dir, t.Name))
	}
	t.file, t.unsaved = nil, false
}

func (r Rules) hasSnapshot() bool {
	return slices.ContainsFunc(r.Feeds, func(feed FeedRules) bool { return feed.Snapshot })
}

func (r Rules) hasKeyless() bool {
	return slices.ContainsFunc(r.Feeds, func(feed FeedRules) bool {
		return slices.ContainsFunc(feed.Tables, func(table int) bool { return r.Keyless[table] })
	})
}

// patches reports whether the step can change no record that it has not read.
func (s *Step) patches() bool {
	return !s.rules.hasSnapshot() && (!s.rules.hasKeyless() || s.Sparse == nil && len(s.Dropped) == 0 && len(s.Accepted) == len(s.old.Accepted))
}

// tiersToKeep is how many tiers a patch leaves as they are. It merges the rest into its own,
// so that an entry is written a number of times that grows only with the logarithm of their count.
func (s *Step) tiersToKeep() int {
	keep, merged := len(s.old.Tiers), s.Fresh.count
	for ; keep > 0; keep-- {
		entries := s.old.Tiers[keep-1].entries()
		if entries >= max(s.rules.Limits.TierEntries, tierRatio*merged) {
			break
		}
		merged += entries
	}
	return keep
}

// inherit puts the first of old's tiers, and its shelf, under the State's own. They are no longer old's to close.
func (s *State) inherit(old *State, tiers int) {
	s.Tiers, old.Tiers = slices.Concat(old.Tiers[:tiers], s.Tiers), old.Tiers[tiers:]
	if old.shelf != nil {
		s.Shelf, s.shelf, old.shelf = old.Shelf, old.shelf, nil
		s.shelfGrew = s.shelfGrew || old.shelfGrew
	}
}

// readTiers returns all of a bucket's entries in some tiers.
func readTiers(tiers []Tier, bucket int, to []Entry) (merged []Entry, err error) {
	merged = to[:0]
	for i := range slices.Backward(tiers) {
		if len(merged) == 0 {
			merged, err = readEntries(tiers[i].file, tiers[i].Buckets[bucket], merged)
		} else {
			var under []Entry
			under, err = readEntries(tiers[i].file, tiers[i].Buckets[bucket], nil)
			merged = overlay(under, merged)
		}
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// patchBucket settles the fresh entries' IDs alone, and returns them over the tiers that are not kept.
func (d *decider) patchBucket(keep, bucket int, fresh []Entry) (patch []Entry, err error) {
	tiers := d.step.old.Tiers
	if d.old, err = readTiers(tiers[keep:], bucket, d.old); err != nil {
		return nil, err
	}
	d.searches = slices.Grow(d.searches[:0], keep)[:keep]
	for i := range d.searches {
		d.searches[i].reset(&tiers[i], bucket, len(fresh))
	}
	d.before = d.before[:0]
	for rest, later := fresh, d.old; len(rest) > 0 && len(tiers) > 0; {
		id := &rest[0].ID
		_, rest = takeID(rest, id)
		var group []Entry
		group, later = takeID(skipTo(later, id), id)
		for i := keep - 1; i >= 0 && len(group) == 0; i-- {
			group = d.searches[i].find(id)
			d.err = cmp.Or(d.err, d.searches[i].err)
		}
		d.before = append(d.before, group...)
	}
	d.merge(d.before, fresh)
	return overlay(d.old, d.out), nil
}

// skipTo drops the sorted entries that come before an ID, in time that grows with the logarithm of their count.
func skipTo(entries []Entry, id *ID) []Entry {
	end := 1
	for end < len(entries) && compareIDs(&entries[end].ID, id) < 0 {
		end *= 2
	}
	start := end / 2
	for end = min(end, len(entries)); start < end; {
		if middle := (start + end) / 2; compareIDs(&entries[middle].ID, id) < 0 {
			start = middle + 1
		} else {
			end = middle
		}
	}
	return entries[start:]
}

// overlay merges sorted entries. Where both have an ID, those over it replace those under.
func overlay(under, over []Entry) []Entry {
	if len(under) == 0 {
		return over
	} else if len(over) == 0 {
		return under
	}
	merged := make([]Entry, 0, len(under)+len(over))
	for len(over) > 0 {
		id := &over[0].ID
		rest := skipTo(under, id)
		var group []Entry
		group, over = takeID(over, id)
		merged = append(append(merged, under[:len(under)-len(rest)]...), group...)
		_, under = takeID(rest, id)
	}
	return append(merged, under...)
}
