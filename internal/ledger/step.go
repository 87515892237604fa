package ledger

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/scratch"
)

// AsOfLayout spells times so that they order bytewise.
const AsOfLayout = "2006-01-02T15:04:05.000000Z"

// Rules is what the ledger needs to know of a source's definition.
type Rules struct {
	Feeds []FeedRules
	// Keyless has an element for each of the dataset's tables.
	Keyless []bool
	Limits  Limits
}

// FeedRules describes one feed.
type FeedRules struct {
	Name     string
	Snapshot bool
	// FirstWins keeps the earliest of a key's sightings that have the same version.
	FirstWins bool
	// Tables gives the table that each root mapping fills.
	Tables []int
}

// FeedIndex finds the feed that a manifest's name refers to, or returns -1.
// What was fetched before a source had named feeds belongs to the first of them.
func FeedIndex(names []string, name string) int {
	if name == "" && len(names) > 0 {
		return 0
	}
	return slices.Index(names, name)
}

// Step takes a State through some manifests. Its caller reads the documents in ToRead,
// adds their entries to Fresh, notes their dates and damage in Docs, and then calls Decide.
type Step struct {
	Head
	Fresh *Fresh
	// Descriptions outlives the step, so its caller closes that too.
	Descriptions *Descriptions
	// ToRead and Dropped are Docs' numbers. Dropped documents are no longer current.
	ToRead, Dropped []uint32
	// Accepting is the IDs of the failures that the step's manifests accept.
	Accepting []string
	// Unreadable reports entries that came from a member that later proved damaged. It may be nil.
	Unreadable func(*Entry) bool
	// Sparse, if set, reports the records that the step's documents may lack for having been thinned. None of them is removed.
	Sparse func(ID) bool
	// Trail may be nil.
	Trail *Trail

	rules Rules
	old   *State
	// latest is each place's last version, whether or not it is still listed. It serves only where nothing is shelved.
	latest []uint32
	// places has the last version of each succession among Docs.
	places   map[xxh3.Uint128]uint32
	oldDocs  int
	recalled recalled
	feeds    []feedStep
}

func succession(feed int, key string) xxh3.Uint128 { return xxh3.HashString128Seed(key, uint64(feed)) }

type feedStep struct {
	fetched, lostPlace, complete bool
	time                         string
}

// Begin starts a step through manifests, of which the last is whole. It reads one at a time.
// The step takes over the State's Docs, so a State begins only one.
func (s *State) Begin(rules Rules, manifests []*archive.Outline, read func(number int) (*archive.Manifest, error), tempDir string) (*Step, error) {
	documents := 0
	for _, outline := range manifests {
		documents += outline.Documents
	}
	step := &Step{
		Head:         Head{Docs: slices.Grow(s.Docs, documents), Shelved: s.Shelved, Feeds: make([]FeedState, len(rules.Feeds)), Accepted: s.Accepted},
		Fresh:        &Fresh{file: scratch.New(tempDir)},
		rules:        rules,
		old:          s,
		places:       map[xxh3.Uint128]uint32{},
		oldDocs:      len(s.Docs),
		recalled:     recalled{docs: map[uint32]*Doc{}},
		Descriptions: &Descriptions{file: scratch.New(tempDir)},
		feeds:        make([]feedStep, len(rules.Feeds)),
	}
	s.Docs = nil
	copy(step.Feeds, s.Feeds)
	for i := range step.Docs {
		step.index(step.Shelved + uint32(i))
	}
	if err := step.takeAll(manifests, read); err != nil {
		step.Descriptions.Close()
		return nil, err
	}
	step.places, step.Accepted = nil, step.Accepted.With(step.Accepting)
	// A snapshot is its latest documents alone. Under updates, every version may bring records of its own.
	step.ToRead = slices.DeleteFunc(step.ToRead, func(i uint32) bool {
		return !step.Doc(i).Current && rules.Feeds[step.Doc(i).Feed].Snapshot
	})
	return step, nil
}

func (s *Step) takeAll(manifests []*archive.Outline, read func(number int) (*archive.Manifest, error)) error {
	if err := s.Descriptions.readFrom(s.old); err != nil {
		return err
	}
	var names []string
	for _, feed := range s.rules.Feeds {
		names = append(names, feed.Name)
	}
	for i, outline := range manifests {
		manifest, err := read(outline.Number)
		if err != nil {
			return err
		}
		whole := i + slices.IndexFunc(manifests[i:], func(m *archive.Outline) bool { return !m.Partial })
		time := manifests[whole].Time.UTC().Format(AsOfLayout)
		s.Accepting = append(s.Accepting, manifest.Accepted...)
		for _, fetched := range manifest.Feeds {
			feed := FeedIndex(names, fetched.Feed)
			if feed < 0 {
				continue
			}
			if err := s.takeDocuments(feed, fetched, time); err != nil {
				return err
			}
			if !manifest.Partial {
				s.endFetch(feed, fetched, time)
			}
		}
	}
	return nil
}

func (s *Step) index(i uint32) {
	doc := s.Doc(i)
	s.places[doc.Succession] = i
	if s.Shelved == 0 {
		s.latest = append(s.latest, 0)
		s.latest[doc.Place] = i
	}
}

// lastVersion finds the latest Doc at a place.
func (s *Step) lastVersion(place xxh3.Uint128) (number uint32, seen bool) {
	if number, seen = s.places[place]; seen {
		return number, true
	}
	found, seen := s.findOnShelf(place.Bytes())
	return found.Doc, seen
}

func (s *Step) drop(i uint32) {
	s.Doc(i).Current = false
	s.Dropped = append(s.Dropped, i)
}

func (s *Step) takeDocuments(feed int, fetched archive.Fetch, time string) error {
	var packed []byte
	for _, document := range fetched.Documents {
		if document.Passage {
			continue
		}
		i, key := s.DocCount(), succession(feed, document.Key())
		previous, seen := s.lastVersion(key)
		place := i
		if seen {
			place = s.Doc(previous).Place
		}
		if seen && s.Doc(previous).Current {
			before, err := s.Descriptions.Of(s.Doc(previous))
			if err != nil {
				return err
			}
			if before.ReadsAs(document) {
				continue
			}
			s.drop(previous)
		}
		packed = document.AppendPacked(packed[:0])
		described, err := s.Descriptions.add(packed)
		if err != nil {
			return err
		}
		s.Docs = append(s.Docs, Doc{
			Described: described, Succession: key, Place: place, Feed: feed,
			AsOf: time, Current: true, Increments: fetched.Increments, Claimed: document.Total,
		})
		s.index(i)
		s.ToRead = append(s.ToRead, i)
	}
	return nil
}

func (s *Step) endFetch(feed int, fetched archive.Fetch, time string) {
	for _, key := range fetched.Gone {
		if previous, seen := s.places[succession(feed, key)]; seen && s.rules.Feeds[feed].Snapshot && s.Doc(previous).Current {
			s.drop(previous)
			s.feeds[feed].lostPlace = true
		}
	}
	s.feeds[feed].fetched, s.feeds[feed].time = true, time
	state := &s.Feeds[feed]
	state.Fetched, state.Paged, state.Failures = true, fetched.Paged, fetched.Failures
}

// IsRepeat reports whether a document to read is a new version of one read in an earlier step.
func (s *Step) IsRepeat(doc uint32) bool { return s.Doc(doc).Place < s.Shelved+uint32(s.oldDocs) }

// damaged reports whether a document may hold more than was read. A member whose failure was accepted
// is taken to hold nothing, but a document that gave nothing else stays at its last good version.
func (s *Step) damaged(doc *Doc) bool {
	return slices.ContainsFunc(doc.Damage, func(failureID string) bool { return !doc.Salvaged || !s.Accepted.Has(failureID) })
}

// judgeFeeds decides which snapshots are complete, dates them, and says why the others are not.
func (s *Step) judgeFeeds() ([]string, error) {
	counts := func(failureID string) bool { return !s.Accepted.Has(failureID) }
	var reasons []string
	for feed, rules := range s.rules.Feeds {
		state, now := &s.Feeds[feed], &s.feeds[feed]
		changed, dated, whole := now.lostPlace, "", state.Fetched
		unfetched, damaged := 0, 0
		for _, failure := range state.Failures {
			if counts(FailureID([]byte(failure.Location))) {
				unfetched++
			}
		}
		for i := range s.Docs {
			doc := &s.Docs[i]
			if doc.Feed != feed || !doc.Current {
				continue
			}
			if slices.ContainsFunc(doc.Damage, counts) {
				damaged++
			}
			if doc.Short() {
				whole = false
				document, err := s.Descriptions.Of(doc)
				if err != nil {
					return nil, err
				}
				reasons = append(reasons, fmt.Sprintf("%s claims %d records and gave %d", document.Location, doc.Claimed, doc.Received))
			}
			changed = changed || i >= s.oldDocs && !s.damaged(doc)
			if doc.Dated && (dated == "" || doc.AsOf < dated) {
				dated = doc.AsOf
			}
		}
		if !rules.Snapshot {
			continue
		}
		if unfetched+damaged > 0 {
			whole = false
			reasons = append(reasons, fmt.Sprintf("%d of the snapshot's locations could not be fetched or read", unfetched+damaged))
		}
		if changed || state.AsOf == "" {
			state.AsOf = now.time
		}
		now.complete = whole
		if dated == "" {
			dated = state.AsOf
		}
		switch {
		case !whole:
			state.NextSweepAsOf = ""
		case !state.Paged:
			state.SweepAsOf = dated
		case now.fetched:
			state.SweepAsOf, state.NextSweepAsOf = max(state.SweepAsOf, state.NextSweepAsOf), dated
		}
	}
	return reasons, nil
}

// Close frees the step's scratch space. Its Docs stay.
func (s *Step) Close() {
	s.Fresh.file.Close()
	s.Fresh, s.latest = nil, nil
}
