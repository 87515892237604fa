package pipeline

import (
	"context"
	"encoding/gob"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/project"
)

// resumeWithin is how old an interrupted fetch may be and still be continued.
const resumeWithin = 72 * time.Hour

// listing is what a feed's manifests add up to.
type listing struct {
	documents *catalog
	listingHead
	// interrupted means that documents have been archived since the last whole fetch.
	interrupted bool
}

type listingHead struct {
	// Last is the latest whole fetch without its documents, if Fetched.
	Last    archive.Fetch
	Fetched bool
	Since   time.Time
	Cursor  string
}

// listings has an element for each of a source's feeds.
type listings []*listing

// listingsEnd says what a summary of listings covers.
type listingsEnd struct {
	Feeds  []string
	Number int
	Time   time.Time
}

func feedNames(def project.Definition) []string {
	var names []string
	for _, feed := range def.Feeds {
		names = append(names, feed.Name)
	}
	return names
}

// readListings adds up a source's manifests. The caller closes the result.
func (d *dataset) readListings(ctx context.Context, def project.Definition, manifests []*archive.Outline) (listings, error) {
	tempDir, err := d.stateDir("tmp")
	if err != nil {
		return nil, err
	}
	names, path := feedNames(def), d.summaryPath(def.Source+".listings")
	all := newListings(len(names), tempDir)
	var end listingsEnd
	if readSummary(path, func(in *gob.Decoder) error {
		if in.Decode(&end) != nil || !slices.Equal(end.Feeds, names) || !d.hasManifest(ctx, def.Source, manifests, end) {
			return errors.New("the summary is of other manifests")
		}
		return all.decode(in)
	}) != nil {
		all.close()
		all, end = newListings(len(names), tempDir), listingsEnd{}
	}
	last := archive.LastManifest(manifests)
	for number := end.Number + 1; number <= last; number++ {
		// One that only accepts failures may be large, and lists nothing.
		if slices.ContainsFunc(manifests[max(0, len(manifests)-d.summaries.every):], func(o *archive.Outline) bool { return o.Number == number && !o.Fetched }) {
			continue
		}
		manifest, err := d.Archive.Manifest(ctx, d.name, def.Source, number)
		if err == nil {
			err = all.add(names, manifest)
		}
		if err != nil {
			all.close()
			return nil, err
		}
	}
	if last-end.Number >= d.summaries.every && !slices.ContainsFunc(all, func(l *listing) bool { return l.interrupted }) {
		end = listingsEnd{names, last, manifests[len(manifests)-1].Time}
		saveSummary(path, func(out *gob.Encoder) error { return errors.Join(out.Encode(end), all.encode(out)) })
	}
	return all, nil
}

func (d *dataset) hasManifest(ctx context.Context, source string, known []*archive.Outline, end listingsEnd) bool {
	found, err := d.Archive.OutlinesBetween(ctx, d.name, source, known, end.Number-1, end.Number)
	return err == nil && end.Number <= archive.LastManifest(known) && found[0].Time.Equal(end.Time)
}

func newListings(feeds int, tempDir string) listings {
	all := make(listings, feeds)
	for i := range all {
		all[i] = &listing{documents: newCatalog(tempDir)}
	}
	return all
}

func (all listings) add(names []string, manifest *archive.Manifest) error {
	for _, fetched := range manifest.Feeds {
		if feed := ledger.FeedIndex(names, fetched.Feed); feed >= 0 {
			if err := all[feed].add(manifest, fetched); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *listing) add(manifest *archive.Manifest, fetched archive.Fetch) error {
	if err := l.documents.put(fetched.Documents, manifest.Partial && time.Since(manifest.Time) < resumeWithin); err != nil {
		return err
	}
	if l.interrupted = manifest.Partial; manifest.Partial {
		return nil
	}
	l.documents.endFetch(fetched.Gone)
	fetched.Documents, fetched.Gone = nil, nil
	l.Last, l.Fetched = fetched, true
	if len(fetched.Failures) == 0 {
		l.Since, l.Cursor = manifest.Time, fetched.Cursor
	}
	return nil
}

func (all listings) encode(out *gob.Encoder) (err error) {
	for _, l := range all {
		err = errors.Join(err, out.Encode(l.listingHead), l.documents.encode(out))
	}
	return err
}

func (all listings) decode(in *gob.Decoder) (err error) {
	for _, l := range all {
		err = errors.Join(err, in.Decode(&l.listingHead), l.documents.decode(in))
	}
	return err
}

func (all listings) close() {
	for _, l := range all {
		l.documents.close()
	}
}
