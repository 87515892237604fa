package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchers"
	"github.com/millrace/millrace/internal/listing"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/spread"
	"github.com/millrace/millrace/internal/state"
)

const errandTask = "fetch"

// errandInput is a part of a fetch, with the archived versions of its keys.
type errandInput struct {
	Dataset, Source string
	Feed            int
	Previous        map[string]archive.Document
	Errand          []byte
}

// errandResult has each key, redacted, among the documents or the failures. An unchanged document is as it was sent.
type errandResult struct {
	Documents map[string]archive.Document
	Failures  map[string]fetch.Failure
	Reply     []byte
}

// paces is nil unless other processes can share the state.
func (p *Pipeline) paces() fetch.Paces {
	if !state.Shared(p.Project.Warehouse) {
		return nil
	}
	return &state.Paces{Open: p.State}
}

// crew is the fetch.Crew that hands errands to the pool.
type crew struct {
	dataset *dataset
	source  *project.Source
	feed    int
	session *session
	noted   sync.Once
}

// crewFor is nil in a dry run, whose archive no other process can see.
func (d *dataset) crewFor(source *project.Source, feed int, s *session) fetch.Crew {
	if d.Pool == nil || d.dryRun {
		return nil
	}
	return &crew{dataset: d, source: source, feed: feed, session: s}
}

func (c *crew) Size(ctx context.Context) int { return c.dataset.Pool.Size(ctx) }

func (c *crew) Send(ctx context.Context, errand []byte, keys []string) ([]byte, func(int), error) {
	s := c.session
	input := errandInput{Dataset: c.source.Dataset, Source: c.source.Name, Feed: c.feed, Previous: map[string]archive.Document{}, Errand: errand}
	redacted := make([]string, len(keys))
	for i, key := range keys {
		redacted[i] = s.secrets.Redact(key)
		if document, ok := s.archived(redacted[i]); ok {
			input.Previous[redacted[i]] = document
		}
	}
	result, err := c.ask(ctx, input, redacted)
	if err != nil && ctx.Err() == nil {
		c.noted.Do(func() {
			c.dataset.Progress.Note("%s: fetching here what a worker could not: %s", c.source.FullName(), s.secrets.Redact(err.Error()))
		})
	}
	return result.Reply, func(i int) {
		if failure, failed := result.Failures[redacted[i]]; failed {
			s.Fail(failure)
		} else {
			s.keep(result.Documents[redacted[i]], input.Previous[redacted[i]])
		}
	}, err
}

func (c *crew) ask(ctx context.Context, input errandInput, keys []string) (result errandResult, err error) {
	message, err := json.Marshal(input)
	if err == nil {
		message, err = c.dataset.Pool.Do(ctx, spread.Task{Kind: errandTask, Input: message})
	}
	if err == nil {
		err = json.Unmarshal(message, &result)
	}
	if err != nil {
		return result, err
	}
	shared := false
	for _, key := range keys {
		document, found := result.Documents[key]
		if _, failed := result.Failures[key]; !found && !failed {
			return result, fmt.Errorf("it said nothing of %s: give every worker the same variables", key)
		}
		// A manifest must never name bytes that lie in a folder of the worker's own.
		if found && !shared && document.Blob != input.Previous[key].Blob {
			body, err := c.dataset.Archive.Read(ctx, document.Blob)
			if err != nil {
				return result, fmt.Errorf("what it saved cannot be read here, so check that it has the same archive: %w", err)
			}
			_ = body.Close()
			shared = true
		}
	}
	return result, nil
}

// runErrand does a part of another process's fetch.
func (p *Pipeline) runErrand(ctx context.Context, message []byte) ([]byte, error) {
	var input errandInput
	if err := json.Unmarshal(message, &input); err != nil {
		return nil, err
	}
	sources, err := p.Project.Select([]string{input.Dataset + "." + input.Source})
	if err != nil {
		return nil, err
	}
	source := sources[0]
	if source.Unset != nil {
		return nil, source.Unset
	}
	var helper fetch.Helper
	if input.Feed < len(source.Fetchers) {
		helper, _ = fetchers.Helper(source.Fetchers[input.Feed])
	}
	if helper == nil {
		return nil, fmt.Errorf("%s is another kind of source here: give every worker the same project", source.FullName())
	}
	d := &dataset{Pipeline: p, name: input.Dataset}
	env, err := d.fetchEnv(ctx, source, input.Feed, listing.Head{})
	if err != nil {
		return nil, err
	}
	s := &errandSession{
		own: d.newSession(p.Archive.NewWriter(), nil, nil), previous: input.Previous,
		result: errandResult{Documents: map[string]archive.Document{}, Failures: map[string]fetch.Failure{}},
	}
	s.result.Reply, err = helper.Help(ctx, env, s, input.Errand)
	if flushErr := s.own.writer.Flush(); err == nil {
		err = flushErr
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(s.result)
}

// errandSession is the fetch.Session that archives bytes, and leaves the rest to the run.
type errandSession struct {
	// own lends its writer and its redaction.
	own      *session
	previous map[string]archive.Document

	mu     sync.Mutex
	result errandResult
}

func (s *errandSession) archived(key string) (archive.Document, bool) {
	document, ok := s.previous[s.own.secrets.Redact(key)]
	return document, ok
}

func (s *errandSession) keep(found fetch.Found, blob archive.Blob) {
	found = s.own.redact(found)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Documents[found.Key()] = archive.Document{Found: found, Blob: blob}
}

func (s *errandSession) Previous(key string) (fetch.Found, bool) {
	document, ok := s.archived(key)
	return document.Found, ok
}

func (s *errandSession) Save(ctx context.Context, found fetch.Found, body io.Reader) error {
	previous, _ := s.archived(found.Key())
	blob, err := s.own.writer.Put(ctx, body, previous.Blob)
	if err == nil {
		s.keep(found, blob)
	}
	return err
}

func (s *errandSession) Unchanged(key string) {
	if previous, ok := s.archived(key); ok {
		s.keep(previous.Found, previous.Blob)
	}
}

func (s *errandSession) Redescribe(found fetch.Found) {
	if previous, ok := s.archived(found.Key()); ok {
		s.keep(found, previous.Blob)
	}
}

func (*errandSession) Resumed(string) bool { return false }

func (s *errandSession) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	document, ok := s.archived(key)
	if !ok {
		return nil, fs.ErrNotExist
	}
	return s.own.archive.ReadOriginal(ctx, document.Blob)
}

func (s *errandSession) Fail(failure fetch.Failure) {
	failure.Location, failure.Error = s.own.secrets.Redact(failure.Location), s.own.secrets.Redact(failure.Error)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Failures[failure.Location] = failure
}
