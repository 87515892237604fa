package load

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/redact"
)

const (
	// watchedDocs is how many of a step's documents are looked at for fields that come and go.
	watchedDocs = 200
	// maxFields keeps a document whose keys are data from filling memory with them.
	maxFields = 5000
	// thoroughBytes is the archived size up to which all the records of a step's snapshots are looked at, and not a sample.
	thoroughBytes = 2 << 20
)

// FieldSet gathers the fields of batches. It is safe for concurrent use.
type FieldSet struct {
	mu sync.Mutex
	// read has every field seen, and whether a column reads it.
	read    map[string]bool
	partial bool
	// lists counts the lists merged, and listed those that had each field.
	lists  int
	listed map[string]int
	// openEnds has the records in which a document ended, without a line end.
	openEnds []openEnd
}

// Add lists a batch's fields, if its format can.
func (s *FieldSet) Add(batch format.Batch, thorough bool) {
	found := map[string]bool{}
	lister, whole := batch.(format.FieldLister)
	if whole {
		whole = lister.ListFields(thorough, func(name string, read bool) { found[name] = found[name] || read })
	}
	maps.DeleteFunc(found, func(name string, _ bool) bool { return strings.HasSuffix(name, redact.Field) })
	listed := make(map[string]int, len(found))
	for name := range found {
		listed[name] = 1
	}
	s.merge(fieldLists{found, listed, 1, !whole})
}

// fieldLists is the fields of some batches, as a FieldSet has them.
type fieldLists struct {
	Read    map[string]bool
	Listed  map[string]int
	Lists   int
	Partial bool
}

func (s *FieldSet) merge(more fieldLists) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read == nil {
		s.read, s.listed = map[string]bool{}, map[string]int{}
	}
	s.lists += more.Lists
	for name, read := range more.Read {
		if len(s.read) < maxFields {
			s.read[name] = s.read[name] || read
			s.listed[name] += more.Listed[name]
		}
	}
	s.partial = s.partial || more.Partial || len(s.read) >= maxFields
}

// Unread returns the sorted names of the fields that no column reads.
func (s *FieldSet) Unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.read)), func(name string) bool { return s.read[name] })
}

// signs is what a feed's documents show of a break that no record fails on.
type signs struct {
	// renamed is the fields that columns read and that have gone, just as the unread ones came.
	renamed, unread []string
	openEnds        []openEnd
}

// suspect compares the set with what a feed remembers, and updates that. It comes before drift.
func (s *FieldSet) suspect(feed *ledger.FeedState) (found signs) {
	if len(s.read) == 0 {
		return found
	}
	found.openEnds = s.openEnds
	now := slices.Sorted(maps.Keys(s.read))
	found.unread = without(s.Unread(), feed.FieldsSeen)
	// The mapping may know a field's new name already.
	lost, followed := without(feed.FieldsUsed, now), len(without(now, feed.FieldsSeen))-len(found.unread)
	if len(found.unread) > 0 && len(lost) > followed && max(len(now), len(feed.FieldsSeen)) < maxFields {
		found.renamed = lost
	}
	// A sample may miss a rare field, so only the absence of a common one means anything.
	feed.FieldsUsed = slices.DeleteFunc(now, func(name string) bool { return !s.read[name] || s.partial && 2*s.listed[name] <= s.lists })
	return found
}

// drift compares the set with what a feed remembers, and updates that.
func (s *FieldSet) drift(feed *ledger.FeedState) (appeared, vanished []string) {
	if len(s.read) == 0 || len(feed.FieldsSeen) >= maxFields {
		return nil, nil
	}
	now := slices.Sorted(maps.Keys(s.read))
	if len(feed.FieldsSeen) > 0 {
		appeared = without(now, feed.FieldsSeen)
	}
	feed.FieldsSeen = slices.Concat(feed.FieldsSeen, without(now, feed.FieldsSeen))
	slices.Sort(feed.FieldsSeen)
	if !s.partial {
		vanished, feed.FieldsLast = without(feed.FieldsLast, now), now
	}
	return appeared, vanished
}

func without(names, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	})
}
