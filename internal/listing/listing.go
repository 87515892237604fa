// Package listing adds up a source's manifests, to give a fetch what the earlier ones found.
package listing

import (
	"encoding/gob"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
)

// resumeWithin is how old an interrupted fetch may be and still be continued.
const resumeWithin = 72 * time.Hour

// Feed is what a feed's manifests add up to.
type Feed struct {
	Documents *Documents
	Head
	// Interrupted means that documents have been archived since the last whole fetch.
	Interrupted bool
}

// Head is where the last whole fetches left a feed.
type Head struct {
	// Last is the latest whole fetch without its documents, if Fetched.
	Last    archive.Fetch
	Fetched bool
	Since   time.Time
	Cursor  string
}

// Feeds has an element for each of a source's feeds.
type Feeds []*Feed

// New returns empty ones, which the caller closes.
func New(feeds int, tempDir string) Feeds {
	all := make(Feeds, feeds)
	for i := range all {
		all[i] = &Feed{Documents: newDocuments(tempDir)}
	}
	return all
}

// Add takes the next manifest. names are the feeds'.
func (all Feeds) Add(names []string, manifest *archive.Manifest) error {
	for _, fetched := range manifest.Feeds {
		if feed := ledger.FeedIndex(names, fetched.Feed); feed >= 0 {
			if err := all[feed].add(manifest, fetched); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Feed) add(manifest *archive.Manifest, fetched archive.Fetch) error {
	if err := l.Documents.put(fetched.Documents, manifest.Partial && time.Since(manifest.Time) < resumeWithin); err != nil {
		return err
	}
	if l.Interrupted = manifest.Partial; manifest.Partial {
		return nil
	}
	l.Documents.endFetch(fetched.Gone)
	fetched.Documents, fetched.Gone = nil, nil
	l.Last, l.Fetched = fetched, true
	if len(fetched.Failures) == 0 {
		l.Since, l.Cursor = manifest.Time, fetched.Cursor
	}
	return nil
}

// Encode writes what Decode reads.
func (all Feeds) Encode(out *gob.Encoder) (err error) {
	for _, l := range all {
		err = errors.Join(err, out.Encode(l.Head), l.Documents.encode(out))
	}
	return err
}

// Decode fills empty ones.
func (all Feeds) Decode(in *gob.Decoder) (err error) {
	for _, l := range all {
		err = errors.Join(err, in.Decode(&l.Head), l.Documents.decode(in))
	}
	return err
}

// Close frees their scratch space.
func (all Feeds) Close() {
	for _, l := range all {
		l.Documents.close()
	}
}
