package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/quality"
	"github.com/millrace/millrace/internal/warehouse"
)

// streamProfileMemory keeps a sample of an ever larger table of events from being cached whole.
const streamProfileMemory = 128 << 20

// monitorTables does not fail a run whose data has loaded.
func (p *Pipeline) monitorTables(ctx context.Context, j *job) error {
	if err := p.monitor(ctx, j.summary); err != nil && ctx.Err() == nil {
		p.Progress.Note("The tables could not be monitored: %v", err)
	}
	return ctx.Err()
}

// monitor profiles the tables of the sources that a run changed. A run that changed nothing costs nothing.
func (p *Pipeline) monitor(ctx context.Context, summary *Summary) error {
	var changed []string
	for _, result := range summary.Sources {
		if _, err := p.Project.Select([]string{result.Name}); err == nil && result.Added+result.Changed+result.Removed > 0 {
			changed = append(changed, result.Name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	store, err := p.profiles(ctx)
	if err != nil {
		return err
	}
	datasets, err := p.selectDatasets(ctx, changed)
	if err != nil {
		return err
	}
	for _, d := range datasets {
		for _, source := range d.selected {
			if err := d.profile(ctx, store, source); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pipeline) profiles(ctx context.Context) (*quality.Store, error) {
	db, err := p.State(ctx)
	if err != nil {
		return nil, err
	}
	return quality.Open(ctx, db)
}

func (d *dataset) profile(ctx context.Context, store *quality.Store, source string) error {
	var records, written int64
	for _, run := range d.logs()[source] {
		for _, step := range run.Steps {
			if step.Source == source && !run.Held {
				records += step.Added - step.Removed
				written = step.Added + step.Changed + step.Removed
			}
		}
	}
	loads, fullName, now := d.standing(source).Loads, d.name+"."+source, time.Now()
	pause, worthwhile := quality.Pace(records, written, len(loads))
	if d.source(source).Events != nil && len(loads) > 0 {
		ctx = warehouse.WithMemory(ctx, streamProfileMemory)
		least := quality.StreamPause(records)
		pause, worthwhile = max(pause, least), worthwhile && now.Sub(loads[0].Run.Time) >= least
	}
	if !worthwhile {
		return nil
	}
	tables, err := d.appliedTables(ctx)
	if err != nil {
		return err
	}
	for i, table := range tables.Tables {
		name := catalog.Name(d.name, table.Name)
		after, due, err := store.Due(ctx, fullName, name, now, pause)
		if err != nil {
			return err
		}
		if !due || !fills(d.source(source).Definition, table.Name) {
			continue
		}
		if d.position.Run == 0 {
			if err := d.readPosition(ctx); err != nil || d.position.Run == 0 {
				return err
			}
		}
		subject := quality.Subject{Table: load.Table(tables, i), Root: load.Table(tables, tables.Root(i)), Source: source, Records: records, After: after}
		subject.Table.Columns = table.Columns
		profile, err := quality.Profile(ctx, d.Warehouse, subject)
		if err != nil {
			return fmt.Errorf("profile %s: %w", name, err)
		}
		if err := store.Record(ctx, fullName, name, d.position.Run, now, profile); err != nil {
			return err
		}
	}
	return nil
}

// watched visits the project's sources among those named, or all of them. It does not touch the warehouse's tables.
func (p *Pipeline) watched(ctx context.Context, names []string, visit func(d *dataset, source string, activity quality.Activity) error) error {
	datasets, err := p.selectDatasets(ctx, names)
	if err != nil {
		return err
	}
	for _, d := range datasets {
		for _, name := range d.selected {
			source := d.source(name)
			if source == nil {
				continue
			}
			manifests, err := d.outlines(ctx, name)
			if err != nil {
				return err
			}
			checked, err := d.lastChecked(ctx, name, manifests)
			if err != nil {
				return err
			}
			activity := quality.Activity{Source: source.FullName(), Schedule: source.Schedule, Within: source.FreshWithin.Duration(), Checked: checked}
			for _, l := range d.standing(name).Loads {
				for _, step := range l.Run.Steps {
					if step.Source != name {
						continue
					}
					activity.Loads = append(activity.Loads, quality.Load{Time: l.Run.Time, Added: step.Added})
					if step.Added+step.Changed+step.Removed > 0 {
						activity.Changed = l.Run.Time
					}
				}
			}
			if err := visit(d, name, activity); err != nil {
				return err
			}
		}
	}
	return nil
}

// Findings returns the stale sources, silent services, recent schema changes and open anomalies of the named sources, or of all.
func (p *Pipeline) Findings(ctx context.Context, names ...string) ([]quality.Finding, error) {
	findings, now := []quality.Finding{}, time.Now()
	err := p.watched(ctx, names, func(d *dataset, source string, activity quality.Activity) error {
		silences, err := d.silences(ctx, source)
		if err != nil {
			return err
		}
		findings = slices.Concat(findings, activity.Staleness(now), silences)
		for _, run := range d.logs()[source] {
			for _, step := range run.Steps {
				if step.Source == source && !run.Held {
					findings = append(findings, quality.Drift(activity.Source, run.Number, run.Time, now, step.NewFields, step.LostFields)...)
				}
			}
		}
		series, err := d.series(ctx, activity, true)
		findings = append(findings, quality.Anomalies(series)...)
		return err
	})
	slices.SortStableFunc(findings, func(a, b quality.Finding) int { return strings.Compare(a.Source, b.Source) })
	return findings, err
}

// Series returns the measurements of the named sources, or of all, with the band that each was expected in.
func (p *Pipeline) Series(ctx context.Context, names ...string) ([]quality.Series, error) {
	all := []quality.Series{}
	err := p.watched(ctx, names, func(d *dataset, _ string, activity quality.Activity) error {
		series, err := d.series(ctx, activity, false)
		all = append(all, series...)
		return err
	})
	return all, err
}

func (d *dataset) series(ctx context.Context, activity quality.Activity, onlyLatest bool) ([]quality.Series, error) {
	if len(activity.Loads) == 0 {
		return nil, nil
	}
	store, err := d.profiles(ctx)
	if err != nil {
		return nil, err
	}
	all := []quality.Series{activity.Arrivals()}
	for _, table := range d.declared.Schema.Tables {
		series, err := store.Series(ctx, activity.Source, catalog.Name(d.name, table.Name), onlyLatest)
		if err != nil {
			return nil, err
		}
		all = append(all, series...)
	}
	return all, nil
}
