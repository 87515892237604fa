package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/listing"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/project"
)

// previewDocuments is how many documents of a feed a preview fetches.
const previewDocuments = 3

// Preview reads the start of a source's first documents under the project's mapping, and stores nothing.
func (p *Pipeline) Preview(ctx context.Context, name string, offline bool, rows int) (*load.Sample, error) {
	sources, err := p.Project.Select([]string{name})
	if err != nil {
		return nil, err
	}
	if len(sources) != 1 {
		return nil, config.Errorf("%s has %d sources: name one as DATASET.SOURCE", name, len(sources))
	}
	source := sources[0]
	trial, discard, err := p.trial()
	if err != nil {
		return nil, err
	}
	defer discard()
	d, err := trial.openDataset(ctx, source.Dataset)
	if err != nil {
		return nil, err
	}
	manifests, err := d.outlines(ctx, source.Name)
	if err != nil {
		return nil, err
	}
	def, err := d.declaredDefinition(source.Name)
	if err != nil {
		return nil, err
	}
	reader, err := d.compile(def)
	if err != nil {
		return nil, err
	}
	sample := reader.NewSample(rows)
	before, err := d.readListings(ctx, source.Definition, manifests)
	if err != nil {
		return nil, err
	}
	defer before.Close()
	for feed, listed := range before {
		var fetched archive.Fetch
		if offline {
			err = listed.Documents.Each(false, func(document archive.Document) { fetched.Documents = keepFirst(fetched.Documents, document) })
		} else {
			fetched, err = d.fetchFirst(ctx, source, feed, listed.Documents)
		}
		if err != nil {
			return nil, err
		}
		if err := sample.Read(ctx, feed, fetched); err != nil {
			return nil, err
		}
	}
	return sample, nil
}

// keepFirst adds a document to the few with the lowest keys, unless they have its key.
func keepFirst(first []archive.Document, document archive.Document) []archive.Document {
	at, taken := slices.BinarySearchFunc(first, document.Key(), func(d archive.Document, key string) int { return strings.Compare(d.Key(), key) })
	if !taken && !document.Passage {
		first = slices.Insert(first, at, document)
	}
	return first[:min(len(first), previewDocuments)]
}

var errEnough = errors.New("enough documents")

// briefSession ends a fetch after its first few documents.
type briefSession struct {
	*session
	stop context.CancelCauseFunc

	mu    sync.Mutex
	count int
}

func (s *briefSession) Save(ctx context.Context, found fetch.Found, body io.Reader) error {
	err := s.session.Save(ctx, found, body)
	if err == nil && !found.Passage {
		s.counted()
	}
	return err
}

func (s *briefSession) Unchanged(key string) {
	s.session.Unchanged(key)
	if found, _ := s.Previous(key); !found.Passage {
		s.counted()
	}
}

func (s *briefSession) counted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count++; s.count == previewDocuments {
		s.stop(errEnough)
	}
}

func (d *dataset) fetchFirst(ctx context.Context, source *project.Source, feed int, before *listing.Documents) (archive.Fetch, error) {
	if source.Unset != nil {
		return archive.Fetch{}, source.Unset
	}
	// With no cursor, a source that brings only what is new still has something to show.
	env, err := d.fetchEnv(ctx, source, feed, listing.Head{})
	if err != nil {
		return archive.Fetch{}, err
	}
	env.Preview = true
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	writer := d.Archive.NewWriter()
	s := &briefSession{session: d.newSession(writer, before, progress.Silent{}), stop: stop}
	s.abort = stop
	if _, err = source.Fetchers[feed].Fetch(ctx, env, s); errors.Is(context.Cause(ctx), errEnough) {
		err = nil
	}
	fetched := archive.Fetch{Failures: s.failures}
	keep := func(document archive.Document) { fetched.Documents = keepFirst(fetched.Documents, document) }
	for _, document := range s.changed {
		keep(document)
	}
	err = errors.Join(err, before.Each(true, keep), writer.Flush())
	return fetched, err
}
