package pipeline

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/warehouse"
)

const sweptExtension = ".swept"

// swept says how far a source's documents are known to be free of its forgotten records. Losing it costs only time.
type swept struct {
	Mark     string
	Manifest int
}

// sweep takes a source's forgotten records out of the documents that have come since the last sweep, or out of all.
func (d *dataset) sweep(ctx context.Context, name string, all bool) error {
	_, mark := d.forgotten(name)
	if mark == "" || d.dryRun {
		return nil
	}
	release, err := d.Warehouse.Lock(ctx, "erase", func() { d.Progress.Note("%s.%s: waiting for another erasure", d.name, name) })
	if err != nil {
		return err
	}
	defer release()
	s, err := d.openSearched(ctx, name)
	if err != nil || s == nil {
		return err
	}
	var last swept
	path := d.statePath("cache", d.name, name+sweptExtension)
	if readSummary(path, func(in *gob.Decoder) error { return in.Decode(&last) }) != nil || all || last.Mark != mark || last.Manifest > s.manifests {
		last = swept{}
	}
	if last.Manifest == s.manifests {
		return nil
	}
	found := newFindings()
	if err := found.search(ctx, s, last.Manifest); err != nil {
		return err
	}
	if err := d.addSharers(ctx, found, []*searched{s}); err != nil {
		return err
	}
	refused, err := d.erase(ctx, found)
	if err != nil {
		return err
	}
	saveSummary(path, func(out *gob.Encoder) error { return out.Encode(swept{mark, s.manifests}) })
	if len(refused) > 0 {
		return fmt.Errorf("a forgotten record is kept out of the tables, but its bytes are in the archive: %w", errors.Join(refused...))
	}
	return nil
}

// erase replaces the documents that can be redacted, and says why the others cannot.
func (p *Pipeline) erase(ctx context.Context, found *findings) (refused []error, _ error) {
	if err := warehouse.CheckLocks(ctx); err != nil {
		return nil, err
	}
	writer, err := p.Archive.BeginErasure(ctx)
	if err != nil {
		return nil, err
	}
	redacted := map[archive.Blob]archive.Blob{}
	for original, holders := range found.holders {
		err := redactDocument(ctx, holders, func(body io.Reader) (err error) {
			redacted[original], err = writer.Put(ctx, body, archive.Blob{})
			return err
		})
		if _, ok := errors.AsType[*refusal](err); ok {
			refused = append(refused, err)
		} else if err != nil {
			writer.Abandon()
			return nil, err
		}
	}
	if err := warehouse.CheckLocks(ctx); err != nil {
		writer.Abandon()
		return nil, err
	}
	if err := writer.Flush(); err != nil || len(redacted) == 0 {
		return refused, err
	}
	if err := warehouse.CheckLocks(ctx); err != nil {
		return nil, err
	}
	return refused, p.Archive.Erase(ctx, redacted)
}
