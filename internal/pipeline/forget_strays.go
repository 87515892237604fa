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
	// Holding every source's lock at once stops all fetching, and takes as many connections, so it is the second resort.
	if stored, err = p.removeStraysAmong(ctx, stored, false); err == nil && len(stored) > 0 {
		_, err = p.removeStraysAmong(ctx, stored, true)
	}
	return err
}

func (p *Pipeline) removeStraysAmong(ctx context.Context, stored []string, stopFetches bool) (left []string, _ error) {
	datasets, err := p.selectDatasets(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, d := range datasets {
		for _, name := range d.selected {
			release, err := p.lock(ctx, "source", d.name+"."+name)
			if err != nil {
				return nil, err
			}
			if stopFetches {
				defer release()
			} else {
				release()
			}
		}
	}
	release, err := p.Warehouse.Lock(ctx, "erase", func() { p.Progress.Note("waiting for another erasure") })
	if err != nil {
		return nil, err
	}
	defer release()
	return p.Archive.RemoveStrays(ctx, stored, stopFetches, func() error { return warehouse.CheckLocks(ctx) })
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
