package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/warehouse"
)

// removeStrays removes what killed fetches have left in the archive. It waits for those that are under way, whose
// documents no manifest names yet. What a killed one is resumed from is in its partial manifests, and stays.
func (p *Pipeline) removeStrays(ctx context.Context) error {
	stored, err := p.Archive.StoredDocuments(ctx)
	if err != nil {
		return err
	}
	datasets, err := p.selectDatasets(ctx, nil)
	if err != nil {
		return err
	}
	var sources []string
	for _, d := range datasets {
		for _, name := range d.selected {
			sources = append(sources, d.name+"."+name)
		}
	}
	for _, source := range sources {
		release, err := p.lock(ctx, "source", source)
		if err != nil {
			return err
		}
		release()
	}
	// Whoever holds both takes this lock before a source's.
	release, err := p.Warehouse.Lock(ctx, "erase", func() { p.Progress.Note("waiting for another erasure") })
	if err != nil {
		return err
	}
	defer release()
	stillAlone := func() error { return warehouse.CheckLocks(ctx) }
	if stored, err = p.Archive.RemoveStrays(ctx, stored, false, stillAlone); err != nil || len(stored) == 0 {
		return err
	}
	// Holding every source's lock stops all fetching, and takes as many connections, so it is the second resort.
	for _, source := range sources {
		release, err := p.lock(ctx, "source", source)
		if err != nil {
			return err
		}
		defer release()
	}
	_, err = p.Archive.RemoveStrays(ctx, stored, true, stillAlone)
	return err
}

// drainInbox archives the events that are waiting, so that they are redacted like all others.
func (d *dataset) drainInbox(ctx context.Context, name string) error {
	source := d.source(name)
	parcels, err := d.Archive.Inbox(d.name, name).Parcels(ctx)
	if err != nil || len(parcels) == 0 || source == nil {
		return err
	}
	return d.fetch(ctx, source)
}

// removeRemains takes out what deleting rows has left behind.
func (p *Pipeline) removeRemains(ctx context.Context) error {
	// A killed run may have left workers' rows there. One that is under way fails, and is tried again.
	err := errors.Join(p.Archive.SweepTemporary(ctx, time.Now()), p.removeDeadScratch(), p.compactState(ctx))
	if file, ok := p.Warehouse.(warehouse.Compacter); ok {
		err = errors.Join(err, file.Compact(ctx))
	}
	return err
}
