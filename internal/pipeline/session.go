package pipeline

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/scrub"
	"github.com/millrace/millrace/internal/listing"
	"github.com/millrace/millrace/internal/progress"
)

// session is the fetch.Session that writes to the archive.
type session struct {
	archive  *archive.Archive
	writer   *archive.Writer
	previous *listing.Documents
	secrets  *config.Secrets
	task     progress.Task
	// abort ends the fetch over an error that the fetcher cannot be told of.
	abort context.CancelCauseFunc

	feed       string
	increments bool
	// checkpoint is called when fullAt documents wait for a manifest.
	checkpoint func() error
	fullAt     int
	journal    *listing.Journal
	// onceArchived is what the fetcher does after the whole manifest. It may be nil.
	onceArchived func(context.Context) error

	mu         sync.Mutex
	changed    map[string]archive.Document
	anyChanged bool
	// anyConfirmed outlasts confirmed, which the journal empties.
	anyConfirmed bool
	confirmed    []xxh3.Uint128
	failures     []fetch.Failure
}

func (d *dataset) newSession(writer *archive.Writer, previous *listing.Documents, task progress.Task) *session {
	return &session{
		archive: d.Archive, writer: writer, previous: previous, secrets: d.Project.Secrets, task: task,
		changed: map[string]archive.Document{},
	}
}

func (s *session) archived(redactedKey string) (archive.Document, bool) {
	document, ok, err := s.previous.Get(redactedKey)
	if err != nil {
		s.abort(err)
	}
	return document, ok
}

func (s *session) Previous(key string) (fetch.Found, bool) {
	document, ok := s.archived(s.secrets.Redact(key))
	return document.Found, ok
}

func (s *session) redact(found fetch.Found) fetch.Found {
	for _, text := range []*string{&found.Location, &found.Slot, &found.Referrer} {
		*text = s.secrets.Redact(*text)
	}
	found.Values = scrub.Values(s.secrets, found.Values)
	return found
}

func (s *session) Save(ctx context.Context, found fetch.Found, body io.Reader) error {
	found = s.redact(found)
	previous, _ := s.archived(found.Key())
	blob, err := s.writer.Put(ctx, body, previous.Blob)
	if err == nil {
		s.keep(archive.Document{Found: found, Blob: blob}, previous)
	}
	return err
}

func (s *session) keep(document, previous archive.Document) {
	if document.Blob == previous.Blob {
		document.Published = previous.Published
	}
	if document == previous {
		s.confirm(document.Key())
		return
	}
	s.list(document.Key())
	s.mu.Lock()
	s.changed[document.Key()], s.anyChanged = document, true
	full := len(s.changed) == s.fullAt
	s.mu.Unlock()
	if full {
		if err := s.checkpoint(); err != nil {
			s.abort(err)
		}
	}
}

func (s *session) Unchanged(key string) { s.confirm(s.secrets.Redact(key)) }

func (s *session) confirm(key string) {
	s.list(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.confirmed, s.anyConfirmed = append(s.confirmed, xxh3.HashString128(key)), true
}

func (s *session) journalConfirmed() {
	s.mu.Lock()
	confirmed := s.confirmed
	s.confirmed = nil
	s.mu.Unlock()
	s.journal.Add(confirmed)
}

func (s *session) Redescribe(found fetch.Found) {
	found = s.redact(found)
	if previous, ok := s.archived(found.Key()); ok {
		s.keep(archive.Document{Found: found, Blob: previous.Blob}, previous)
	}
}

func (s *session) Resumed(key string) bool { return s.previous.Resumed(s.secrets.Redact(key)) }

func (s *session) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	document, ok := s.archived(s.secrets.Redact(key))
	if !ok {
		return nil, fs.ErrNotExist
	}
	return s.archive.ReadOriginal(ctx, document.Blob)
}

func (s *session) Fail(failure fetch.Failure) {
	failure.Location, failure.Error = s.secrets.Redact(failure.Location), s.secrets.Redact(failure.Error)
	s.list(failure.Location)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, failure)
}

func (s *session) list(key string) {
	s.task.Add(1)
	s.previous.MarkListed(key)
}

// takeChanged returns the new versions that no manifest has yet.
func (s *session) takeChanged() archive.Fetch {
	s.mu.Lock()
	changed := s.changed
	s.changed = map[string]archive.Document{}
	s.mu.Unlock()
	fetched := archive.Fetch{Feed: s.feed, Increments: s.increments}
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		fetched.Documents = append(fetched.Documents, changed[key])
	}
	return fetched
}

func (s *session) sortedFailures() []fetch.Failure {
	slices.SortFunc(s.failures, func(a, b fetch.Failure) int { return strings.Compare(a.Location, b.Location) })
	return s.failures
}

// gone returns the keys that a fetch which has ended did not list. Only a whole listing shows any.
func (s *session) gone() (keys []string, err error) {
	if slices.ContainsFunc(s.failures, func(f fetch.Failure) bool { return f.Listing }) {
		return nil, nil
	}
	err = s.previous.Each(false, func(document archive.Document) {
		// A slot whose newest file failed keeps its last good one.
		if document.Slot == "" || len(s.failures) == 0 {
			keys = append(keys, strings.Clone(document.Key()))
		}
	})
	slices.Sort(keys)
	return keys, err
}
