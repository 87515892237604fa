package archive

import (
	"context"
	"encoding/json"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/internal/fetch"
)

const manifestSuffix = ".json" + compressedSuffix

// Manifest is what one fetch of a source found that the one before did not.
type Manifest struct {
	Number int `json:"number"`
	// Time is when the fetch began. It rises with Number.
	Time time.Time `json:"time"`
	// Partial marks a fetch that had not ended. Its documents count as the next whole manifest's.
	Partial bool    `json:"partial,omitempty"`
	Feeds   []Fetch `json:"feeds,omitempty"`
	// Accepted holds the IDs of failures that a person has accepted.
	Accepted []string `json:"accepted,omitempty"`
	// Retention comes in a manifest of its own, which is Partial so that no run has to judge it.
	Retention *Retention `json:"retention,omitempty"`
}

// Fetch is one feed's part of a manifest.
type Fetch struct {
	Feed      string     `json:"feed,omitempty"`
	Documents []Document `json:"documents,omitempty"`
	// Gone holds the keys of the documents that are no longer listed.
	Gone []string `json:"gone,omitempty"`
	// Failures is all of this fetch's, old and new.
	Failures []fetch.Failure `json:"failures,omitempty"`
	// Increments means that each document adds to its earlier versions, and does not supersede them.
	Increments bool `json:"increments,omitempty"`
	// Repeat means that the fetch found just what the one before did.
	Repeat bool `json:"repeat,omitempty"`
	fetch.Outcome
}

// Document is a version of what lies at a location.
type Document struct {
	fetch.Found
	Blob
}

// FileName is the document's name, without a folder or a query.
func (d Document) FileName() string {
	if d.Name != "" {
		return d.Name
	}
	location, _, _ := strings.Cut(d.Location, "?")
	return path.Base(location)
}

// ReadsAs reports whether two documents must give the same records.
func (d Document) ReadsAs(other Document) bool {
	return d.SHA256 == other.SHA256 && d.Location == other.Location && d.Name == other.Name &&
		d.Charset == other.Charset && d.Referrer == other.Referrer && d.Total == other.Total &&
		d.Values == other.Values && d.Passage == other.Passage
}

func manifests(dataset, source string) series {
	return series{"manifests/" + dataset + "/" + source, manifestSuffix}
}

// Outline is a manifest without its feeds, and so is small however much was fetched.
type Outline struct {
	Number  int
	Time    time.Time
	Partial bool
	Fetched bool
	// Documents counts the new versions, and Accepted the failures.
	Documents, Accepted int
	// RetainsAfter is the Run of its Retention, or 0.
	RetainsAfter int
}

// Outline leaves out the feeds.
func (m *Manifest) Outline() *Outline {
	outline := &Outline{Number: m.Number, Time: m.Time, Partial: m.Partial, Fetched: len(m.Feeds) > 0, Accepted: len(m.Accepted)}
	for _, fetched := range m.Feeds {
		outline.Documents += len(fetched.Documents)
	}
	if m.Retention != nil {
		outline.RetainsAfter = m.Retention.Run
	}
	return outline
}

// Outlines returns those of a source's manifests in order, reading only the manifests after the known ones.
func (a *Archive) Outlines(ctx context.Context, dataset, source string, known []*Outline) ([]*Outline, error) {
	return readSeries(ctx, a, manifests(dataset, source), known, LastManifest(known), func(number int) (*Outline, error) {
		manifest, err := a.Manifest(ctx, dataset, source, number)
		return manifest.Outline(), err
	})
}

// Manifest reads one manifest.
func (a *Archive) Manifest(ctx context.Context, dataset, source string, number int) (*Manifest, error) {
	manifest := &Manifest{}
	return manifest, a.readJSON(ctx, manifests(dataset, source).name(number), manifest)
}

// ManifestTime reads no further into a manifest than its time, which tells it from another archive's.
func (a *Archive) ManifestTime(ctx context.Context, dataset, source string, number int) (at time.Time, _ error) {
	body, err := a.store.Open(ctx, manifests(dataset, source).name(number), 0, -1)
	if err != nil {
		return at, err
	}
	defer body.Close()
	plain, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return at, err
	}
	defer plain.Close()
	for in := json.NewDecoder(plain); ; {
		if token, err := in.Token(); err != nil {
			return at, err
		} else if token == "time" {
			err := in.Decode(&at)
			return at, err
		}
	}
}

// AcceptedAfter returns the IDs of the failures that the manifests after the given one accept.
func (a *Archive) AcceptedAfter(ctx context.Context, dataset, source string, outlines []*Outline, after int) (ids []string, _ error) {
	for _, outline := range outlines {
		if outline.Number > after && outline.Accepted > 0 {
			manifest, err := a.Manifest(ctx, dataset, source, outline.Number)
			if err != nil {
				return nil, err
			}
			ids = append(ids, manifest.Accepted...)
		}
	}
	return ids, nil
}

// PutManifest stores a manifest, or fails with fs.ErrExist if its number is taken.
func (a *Archive) PutManifest(ctx context.Context, dataset, source string, manifest *Manifest) error {
	return a.writeJSON(ctx, manifests(dataset, source).name(manifest.Number), manifest)
}
