package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/listing"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/read"
)

// acceptedFetches returns a set that has those of a fetch's failures which have been accepted.
func (d *dataset) acceptedFetches(ctx context.Context, source string, manifests []*archive.Outline, feeds []archive.Fetch) (ledger.FailureSet, error) {
	if !slices.ContainsFunc(feeds, func(f archive.Fetch) bool { return len(f.Failures) > 0 }) {
		return nil, nil
	}
	ids, err := d.Archive.AcceptedAfter(ctx, d.name, source, manifests, 0)
	return ledger.FailureSet{}.With(ids), err
}

// fetch archives what a source's feeds hold now, and writes a manifest if that is news.
func (d *dataset) fetch(ctx context.Context, source *project.Source) error {
	if source.Unset != nil {
		return source.Unset
	}
	release, err := d.lock(ctx, "source", source.FullName())
	if err != nil {
		return err
	}
	defer release()
	manifests, err := d.outlines(ctx, source.Name)
	if err != nil {
		return err
	}
	before, err := d.readListings(ctx, source.Definition, manifests)
	if err != nil {
		return err
	}
	defer before.Close()
	r := &recorder{dataset: d, source: source.Name, began: time.Now(), writer: d.Archive.NewWriter(), written: manifests}
	feeds, news, err := d.fetchFeeds(ctx, source, before, r)
	if err != nil {
		if keepErr := cmp.Or(r.checkpoint(ctx), r.writer.Flush()); !errors.Is(err, keepErr) {
			err = errors.Join(err, keepErr)
		}
		return err
	}
	for _, s := range r.sessions {
		s.journal.Remove()
	}
	accepted, err := d.acceptedFetches(ctx, source.Name, manifests, feeds)
	if err != nil {
		return err
	}
	d.reportUnreached(source.Name, r.sessions, before, accepted)
	if !news {
		d.reportRepeatedFailures(source.Name, feeds, accepted)
	} else if err := r.write(ctx, feeds, false); err != nil {
		return err
	}
	if d.dryRun {
		return nil
	}
	for _, s := range r.sessions {
		if s.onceArchived == nil {
			continue
		}
		if err := s.onceArchived(ctx); err != nil {
			return err
		}
	}
	return d.markChecked(ctx, source)
}

// fetchFeeds returns what the checkpoints on the way have left for the whole manifest.
func (d *dataset) fetchFeeds(ctx context.Context, source *project.Source, before listing.Feeds, r *recorder) (feeds []archive.Fetch, news bool, err error) {
	outcomes, err := d.runFetchers(ctx, source, before, r)
	if err != nil {
		return nil, false, err
	}
	for i, s := range r.sessions {
		gone, err := s.gone()
		if err != nil {
			return nil, false, err
		}
		fetched, last := s.takeChanged(), before[i].Last
		fetched.Gone, fetched.Failures, fetched.Outcome = gone, s.sortedFailures(), outcomes[i]
		fetched.Repeat = before[i].Fetched && !before[i].Interrupted && !s.anyChanged && len(gone) == 0 &&
			slices.Equal(fetched.Failures, last.Failures) && fetched.Outcome == last.Outcome
		feeds = append(feeds, fetched)
		// A paged snapshot removes only what two in a row lack, so the first repeat is news.
		news = news || !fetched.Repeat || source.Definition.Feeds[i].Snapshot && fetched.Paged && !last.Repeat
	}
	return feeds, news, nil
}

func (d *dataset) runFetchers(ctx context.Context, source *project.Source, before listing.Feeds, r *recorder) (outcomes []fetch.Outcome, err error) {
	task := d.Progress.Start(source.FullName()+": fetching", "documents", 0)
	defer task.Done()
	var timer sync.WaitGroup
	defer timer.Wait()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	manifests := r.written
	timer.Go(func() { r.checkpointOnTime(ctx, abort) })
	for i, fetcher := range source.Fetchers {
		s := d.newSession(r.writer, before[i].Documents, task)
		s.feed, s.abort = source.Definition.Feeds[i].Name, abort
		s.fullAt, s.checkpoint = d.checkpoints.documents, func() error { return r.checkpoint(ctx) }
		if incremental, ok := fetcher.(fetch.Incremental); ok {
			s.increments = incremental.Incremental()
		}
		if !d.dryRun {
			checked, err := d.lastChecked(ctx, source.Name, manifests)
			if err != nil {
				return nil, err
			}
			s.journal = listing.OpenJournal(d.statePath("cache", d.name, source.Name+"."+s.feed+".journal"), manifests, checked, before[i].Documents)
		}
		r.watch(s)
		env, err := d.fetchEnv(ctx, source, i, before[i].Head)
		if err != nil {
			return nil, err
		}
		env.Crew = d.crewFor(source, i, s)
		env.OnceArchived = func(then func(context.Context) error) { s.onceArchived = then }
		outcome, err := fetcher.Fetch(ctx, env, s)
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

func (d *dataset) fetchEnv(ctx context.Context, source *project.Source, feed int, before listing.Head) (fetch.Env, error) {
	tempDir, err := d.stateDir("tmp")
	if err != nil {
		return fetch.Env{}, err
	}
	compiled, err := compileFeed(source.Definition.Dataset, source.Definition.Feeds[feed])
	return fetch.Env{
		Dir: d.Project.Dir, TempDir: tempDir, Version: d.Version, Since: before.Since, Cursor: before.Cursor,
		Inbox: d.Archive.Inbox(d.name, source.Name),
		Paces: d.paces(),
		Vet:   func(head []byte) error { return read.Vet(head, compiled.Markup) },
		Count: func(page []byte, charset string) (int, error) { return compiled.Count(ctx, page, charset, tempDir) },
	}, err
}

// reportRepeatedFailures counts the failures of a fetch that needed no manifest.
func (d *dataset) reportRepeatedFailures(source string, feeds []archive.Fetch, accepted ledger.FailureSet) {
	d.report(source, func(result *Result) {
		for _, fetched := range feeds {
			for _, failure := range fetched.Failures {
				if !accepted.Has(ledger.FailureID([]byte(failure.Location))) {
					result.Failed++
				}
			}
		}
	})
}
