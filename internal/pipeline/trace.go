package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/read"
	"github.com/millrace/millrace/internal/redact"
)

// Trace is a record's versions, and for each of them the bytes that it came from.
type Trace struct {
	*history.Record
	Origins []Origin `json:"origins"`
}

// Origin is where one version of a record was read.
type Origin struct {
	Location string    `json:"location"`
	Member   string    `json:"member,omitempty"`
	Position int64     `json:"position"`
	Unit     string    `json:"unit"`
	Fetched  time.Time `json:"fetched"`
	Raw      string    `json:"raw"`
	// Redacted means that the original document is gone, and that one without some forgotten records stands for it.
	Redacted bool `json:"redacted,omitempty"`
	// Expired means that the version has ended, and that `keep` has dropped its bytes.
	Expired bool `json:"expired,omitempty"`
	// Blob is the whole document, for Archive.Read.
	Blob archive.Blob `json:"-"`
}

// Trace finds a record, live or removed, by its _rid.
func (p *Pipeline) Trace(ctx context.Context, rid string) (*Trace, error) {
	id, err := uuid.Parse(strings.TrimSpace(rid))
	if err != nil {
		return nil, config.Errorf("%q is not a record's _rid; find one with `millrace sql \"select _rid from …\"`", rid)
	}
	datasets, err := p.selectDatasets(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, d := range datasets {
		if err := d.readPosition(ctx); err != nil {
			return nil, err
		}
		for root, table := range d.position.Dataset.Tables {
			if table.Parent != "" {
				continue
			}
			records, err := history.Records(ctx, p.Warehouse, d.position.Dataset, root, []string{id.String()})
			if err != nil {
				return nil, err
			}
			if len(records) > 0 {
				return d.trace(ctx, records[0], root)
			}
		}
	}
	for _, d := range datasets {
		for _, source := range d.selected {
			if forgotten, _ := d.forgotten(source); forgotten[ledger.ID(id)] {
				return nil, fmt.Errorf("the record %s of %s.%s has been forgotten", id, d.name, source)
			}
		}
	}
	return nil, fmt.Errorf("no record has the _rid %s", id)
}

func (d *dataset) trace(ctx context.Context, record *history.Record, root int) (*Trace, error) {
	standing := d.standing(record.Source)
	if standing.Definition == "" {
		return nil, fmt.Errorf("the archive has no runs of %s.%s: check `archive`", d.name, record.Source)
	}
	r, def, err := d.replayFromStart(ctx, standing.Definition)
	if err != nil {
		return nil, err
	}
	defer r.close()
	trace := &Trace{Record: record}
	for _, version := range record.Versions {
		run, err := d.Archive.Run(ctx, d.name, version.Run)
		if err != nil {
			return nil, err
		}
		through := archive.Log{run}.Standing(record.Source).Applied()
		origin, err := findOrigin(ctx, r.source, feedNames(def.Definition), through, root, version)
		gone := errors.Is(err, archive.ErrDropped) || errors.Is(err, errNoRecord) || err == nil && origin.Redacted && redact.IsPlaceholder([]byte(origin.Raw))
		if gone && version.EndedRun > 0 && version.EndedRun <= archive.RetainsAfter(r.manifests) {
			origin.Expired, origin.Redacted, origin.Raw = true, false, ""
		} else if err != nil {
			return nil, err
		}
		trace.Origins = append(trace.Origins, origin)
	}
	return trace, nil
}

// findOrigin reads a version's record out of the latest fetch of its document.
func findOrigin(ctx context.Context, source *load.Source, feeds []string, through, root int, version *history.Version) (Origin, error) {
	for number := through; number > 0; number-- {
		manifest, err := source.Manifest(ctx, number)
		if err != nil {
			return Origin{}, err
		}
		for _, fetched := range manifest.Feeds {
			feed := ledger.FeedIndex(feeds, fetched.Feed)
			if feed < 0 || !slices.Contains(source.Feeds[feed].Tables, root) {
				continue
			}
			for _, doc := range slices.Backward(fetched.Documents) {
				if doc.SHA256 == version.Document {
					origin := Origin{Location: doc.Location, Fetched: manifest.Time, Position: version.Position % read.MemberSpan, Blob: doc.Blob}
					err := readRaw(ctx, source, feed, doc, version.Position, &origin)
					standIn, lookupErr := source.Archive.StandIn(ctx, doc.Blob)
					origin.Redacted = standIn != archive.Blob{} && !source.Archive.HasReturned(ctx, doc.Blob)
					return origin, errors.Join(err, lookupErr)
				}
			}
		}
	}
	return Origin{}, fmt.Errorf("the archive does not list document %s", version.Document)
}

var (
	errFound    = errors.New("found")
	errNoRecord = errors.New("has no record")
)

func readRaw(ctx context.Context, source *load.Source, feed int, archived archive.Document, position int64, origin *Origin) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var once sync.Once
	doc := source.Document(ctx, feed, archived)
	origin.Unit = doc.Reader.Unit()
	doc.Damaged = func(*read.Member, error, []byte) {}
	doc.Batch = func(member *read.Member, batch format.Batch) error {
		return batch.Each(func(record *format.Record) {
			if member.Position(record) == position {
				once.Do(func() { origin.Member, origin.Raw = member.Path, load.Showable(string(record.Raw)) })
				stop(errFound)
			}
		})
	}
	err := read.NewPool(source.TempDir).Read(ctx, doc)
	switch {
	case errors.Is(err, errFound):
		return nil
	case err == nil:
		return fmt.Errorf("document %s %w at %d; run `millrace rebuild`", archived.SHA256, errNoRecord, position)
	}
	return err
}
