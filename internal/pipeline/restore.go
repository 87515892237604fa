package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// catchUp applies the runs that the archive has and the warehouse lacks, as after a kill or a lost warehouse.
func (d *dataset) catchUp(ctx context.Context) error {
	at := d.position
	if err := d.unfoldLog(ctx, at.Run-1); err != nil {
		return err
	}
	if at.Run > d.log.Last() || at.Run > 0 && d.log.After(at.Run - 1)[0].ID != at.RunID {
		return fmt.Errorf("the warehouse's tables come from runs that this archive lacks: point `archive` at the right one, "+
			"or replace the tables with this archive's by `millrace rebuild %s`", d.name)
	}
	if holds, err := d.holdsForgotten(ctx); err != nil {
		return err
	} else if holds {
		return d.restore(ctx, 0)
	}
	if len(d.log) == 0 || at.Run == d.log.Last() && at.Intact {
		return nil
	}
	mappingChanged := slices.ContainsFunc(d.log.After(at.Run), func(run *archive.Run) bool {
		return slices.ContainsFunc(run.Steps, func(step archive.Step) bool { return step.Reread })
	})
	thinned, err := d.retainsAfter(ctx)
	if err != nil {
		return err
	}
	tables, err := d.appliedTables(ctx)
	if err != nil {
		return err
	}
	if mappingChanged || !at.Intact || !sameTables(at.Dataset, tables) || slices.ContainsFunc(d.liveSources(), func(name string) bool { return at.Run < thinned[name] }) {
		return d.restore(ctx, 0)
	}
	return d.restore(ctx, at.Run)
}

func (d *dataset) rebuild(ctx context.Context) error {
	d.forgetSummaries()
	return d.lockedAsIs(ctx, func() error {
		if len(d.log) > 0 {
			return d.restore(ctx, 0)
		}
		return d.checkArchive(ctx)
	})
}

// checkArchive refuses an archive with no runs of a dataset that the warehouse has loaded. It comes before a fetch,
// since what is fetched into the wrong archive may be acknowledged, and never sent again.
func (d *dataset) checkArchive(ctx context.Context) error {
	if d.hadRuns {
		return nil
	}
	// A run is archived before it is committed, so asking in this order needs no lock.
	at, err := load.ReadPosition(ctx, d.Warehouse, d.name)
	if err != nil || at.Run == 0 {
		return err
	}
	if log, err := d.Archive.Log(ctx, d.name, nil); err != nil || len(log) > 0 {
		return err
	}
	return fmt.Errorf("the archive has no runs of %s, so its tables are left as they are: check `archive`, "+
		"or delete the warehouse to start afresh", d.name)
}

// restore applies the archive's runs after the given one. After 0, it starts from empty tables.
func (d *dataset) restore(ctx context.Context, after int) error {
	if err := d.unfoldLog(ctx, after); err != nil {
		return err
	}
	tables, err := d.appliedTables(ctx)
	if err != nil {
		return err
	}
	tx, err := d.Warehouse.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	position, err := load.Advance(ctx, tx, d.position, d.log.After(after), tables)
	if err == nil && after == 0 {
		err = d.startAfresh(ctx, tx, tables)
	}
	if err != nil {
		return err
	}
	restored := map[string]archive.Counts{}
	for _, name := range d.liveSources() {
		if restored[name], err = d.restoreSource(ctx, tx, name, after); err != nil {
			return err
		}
	}
	if err := d.indexBySource(ctx, tx, tables); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	d.position = position
	for name, counts := range restored {
		d.restored[name] = true
		if counts != (archive.Counts{}) {
			d.report(name, func(result *Result) { result.Add(counts) })
		}
	}
	return nil
}

func (d *dataset) startAfresh(ctx context.Context, tx warehouse.Tx, tables schema.Dataset) error {
	if err := d.reshape(ctx, tx, d.position.Dataset, tables); err != nil {
		return err
	}
	if err := load.EraseFailures(ctx, tx, d.name); err != nil {
		return err
	}
	return d.stampForgotten(ctx, tx)
}

func (d *dataset) restoreSource(ctx context.Context, tx warehouse.Tx, name string, after int) (archive.Counts, error) {
	standing := d.standing(name)
	first := slices.IndexFunc(standing.Loads, func(l archive.Load) bool { return l.Run.Number > after })
	if first < 0 {
		return archive.Counts{}, nil
	}
	def, err := d.storedDefinition(ctx, standing.Definition)
	if err != nil {
		return archive.Counts{}, err
	}
	r, err := d.replayTo(ctx, def, standing.Loads[:first])
	if err != nil {
		return archive.Counts{}, err
	}
	defer r.close()
	counts, err := r.replay(ctx, tx, standing.Loads[first:])
	if err != nil {
		return counts, err
	}
	if after == 0 {
		// From empty tables, what counts is what stands at the end, not every turn on the way.
		counts = archive.Counts{Added: counts.Added - counts.Removed}
		if counts.Failed, err = load.Select(tx, d.name, name, nil, load.Filter{}).Count(ctx); err != nil {
			return counts, err
		}
	}
	return counts, r.save()
}

// appliedTables returns the tables of the mapping last applied. All of a dataset's live sources share them.
func (d *dataset) appliedTables(ctx context.Context) (schema.Dataset, error) {
	for _, run := range slices.Backward(d.log) {
		for _, step := range run.Steps {
			if !run.Held && step.Definition != "" {
				var stored project.Stored
				err := d.Archive.Definition(ctx, step.Definition, &stored)
				return stored.Dataset, err
			}
		}
	}
	return schema.Dataset{Name: d.name}, nil
}
