package pipeline

import (
	"context"
	"encoding/gob"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/listing"
	"github.com/millrace/millrace/internal/project"
)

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
func (d *dataset) readListings(ctx context.Context, def project.Definition, manifests []*archive.Outline) (listing.Feeds, error) {
	tempDir, err := d.stateDir("tmp")
	if err != nil {
		return nil, err
	}
	names, path := feedNames(def), d.summaryPath(def.Source+".listings")
	all := listing.New(len(names), tempDir)
	var end listingsEnd
	if readSummary(path, func(in *gob.Decoder) error {
		if in.Decode(&end) != nil || !slices.Equal(end.Feeds, names) || !d.hasManifest(ctx, def.Source, manifests, end) {
			return errors.New("the summary is of other manifests")
		}
		return all.Decode(in)
	}) != nil {
		all.Close()
		all, end = listing.New(len(names), tempDir), listingsEnd{}
	}
	last := archive.LastManifest(manifests)
	for number := end.Number + 1; number <= last; number++ {
		// One that only accepts failures may be large, and lists nothing.
		if slices.ContainsFunc(manifests[max(0, len(manifests)-d.summaries.every):], func(o *archive.Outline) bool { return o.Number == number && !o.Fetched }) {
			continue
		}
		manifest, err := d.Archive.Manifest(ctx, d.name, def.Source, number)
		if err == nil {
			err = all.Add(names, manifest)
		}
		if err != nil {
			all.Close()
			return nil, err
		}
	}
	if last-end.Number >= d.summaries.every && !slices.ContainsFunc(all, func(l *listing.Feed) bool { return l.Interrupted }) {
		end = listingsEnd{names, last, manifests[len(manifests)-1].Time}
		saveSummary(path, func(out *gob.Encoder) error { return errors.Join(out.Encode(end), all.Encode(out)) })
	}
	return all, nil
}

func (d *dataset) hasManifest(ctx context.Context, source string, known []*archive.Outline, end listingsEnd) bool {
	found, err := d.Archive.OutlinesBetween(ctx, d.name, source, known, end.Number-1, end.Number)
	return err == nil && end.Number <= archive.LastManifest(known) && found[0].Time.Equal(end.Time)
}
