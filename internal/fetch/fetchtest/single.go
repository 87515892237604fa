package fetchtest

import (
	"maps"
	"slices"
	"testing"

	"github.com/millrace/millrace/internal/fetch"
)

// Single is the far end of a fetcher that has no listing: it asks a question, and saves the answer.
type Single struct {
	Fetcher fetch.Fetcher
	// Dir is the project's folder.
	Dir string
	Env fetch.Env
	// Change alters the data.
	Change func()
	// Spoil makes the data impossible to fetch whole.
	Spoil func()
	// Appends means that data is only ever added: Change and Spoil each bring a new location.
	Appends bool
}

// ConformanceOfSingle is Conformance for a fetcher with no listing. Each case gets a new publisher, with data, from start.
func ConformanceOfSingle(t *testing.T, start func(*testing.T) Single) {
	for name, check := range map[string]func(*testing.T, Single){
		"the same data gives the same bytes": sameDataSameBytes,
		"a change moves no location":         changeMovesNoLocation,
		"a part is not the whole":            partIsNotWhole,
		"a refused write ends the fetch":     func(t *testing.T, s Single) { refusalEndsFetch(t, s.publisher()) },
		"cancellation is no failure":         func(t *testing.T, s Single) { cancellationIsNoFailure(t, s.publisher()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, start(t))
		})
	}
}

func (s Single) publisher() Publisher { return Publisher{Fetcher: s.Fetcher, Dir: s.Dir, Env: s.Env} }

func (s Single) first(t *testing.T) *Session {
	t.Helper()
	session := s.publisher().newSession(t).Run(s.Fetcher, s.Dir)
	if len(session.Saved) == 0 || len(session.Failed) > 0 {
		t.Fatalf("saved %d documents and failed %v; want documents alone", len(session.Saved), session.Failed)
	}
	return session
}

func sameDataSameBytes(t *testing.T, s Single) {
	first := s.first(t)
	second := first.Next().Run(s.Fetcher, s.Dir)
	if !maps.Equal(first.previousOfNext(), second.previousOfNext()) || len(second.Saved)+len(second.Kept) != len(first.Saved) || first.Outcome != second.Outcome {
		t.Errorf("got %+v and %+v, then %+v and %+v", first.Saved, first.Outcome, second.Saved, second.Outcome)
	}
}

func (s *Session) previousOfNext() map[string]Document { return s.Next().previous }

func changeMovesNoLocation(t *testing.T, s Single) {
	first := s.first(t)
	s.Change()
	second := first.Next().Run(s.Fetcher, s.Dir)
	before, after := first.previousOfNext(), second.previousOfNext()
	if s.Appends {
		if len(second.Kept) != len(before) || len(after) != len(before)+1 {
			t.Errorf("got %+v, then %+v; want the same documents and one more", before, after)
		}
	} else if len(before) != len(after) || len(second.Saved) == 0 || slices.Equal(first.Bodies(), second.Bodies()) {
		t.Errorf("got %+v, then %+v; want other bytes under the same keys", before, after)
	}
}

func partIsNotWhole(t *testing.T, s Single) {
	first := s.first(t)
	s.Spoil()
	second := first.Next().Run(s.Fetcher, s.Dir)
	kept := 0
	if s.Appends {
		kept = len(first.Saved)
	}
	expect(t, second, kept, 1)
	failure := second.OnlyFailure()
	if _, same := first.Saved[failure.Location]; !same && !failure.Listing && !s.Appends || failure.Error == "" {
		t.Errorf("got %+v, want a failure, with its reason, that keeps the last good version", failure)
	}
}

// Unpublished checks fetch.Round.Recent on a fetcher that asks for {year}, which is 2024. Publish puts that up or takes it down.
func Unpublished(t *testing.T, s Single, publish func(bool)) {
	session := s.publisher().newSession(t)
	for _, step := range []struct {
		recent, published bool
		saved, failed     int
	}{{false, false, 0, 1}, {true, false, 0, 0}, {true, true, 1, 0}, {true, false, 0, 1}} {
		publish(step.published)
		session = session.Next()
		session.Env.For = []fetch.Round{{Texts: map[string]string{"year": "2024"}, Recent: step.recent}}
		if session.Run(s.Fetcher, s.Dir); len(session.Saved) != step.saved || len(session.Failed) != step.failed {
			t.Errorf("%+v: saved %q, failed %v", step, session.Bodies(), session.Failed)
		}
	}
}
