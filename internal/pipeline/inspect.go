package pipeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/load"
)

// inspect visits the selected sources, with their dataset's position read but no lock taken.
func (p *Pipeline) inspect(ctx context.Context, names []string, visit func(d *dataset, source string) error) error {
	datasets, err := p.selectDatasets(ctx, names)
	if err != nil {
		return err
	}
	failing := sync.OnceValues(func() (map[string]bool, error) { return load.Failing(ctx, p.Warehouse) })
	for _, d := range datasets {
		if len(datasets)+len(d.selected) > manySources {
			d.failing = failing
		}
		positions, err := d.positions()
		if err != nil {
			return err
		}
		d.position = positions[d.name]
		for _, source := range d.selected {
			if err := visit(d, source); err != nil {
				return err
			}
		}
	}
	return nil
}

// Status is how one source stands.
type Status struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule,omitempty"`
	Records  int64  `json:"records"`
	Failures int64  `json:"failures"`
	// Checked is when the source was last fetched, and Changed when its records last changed.
	Checked time.Time `json:"checked,omitzero"`
	Changed time.Time `json:"changed,omitzero"`
	Held    bool      `json:"held"`
	// Rejected means that the source's latest changes have been declined, and are not applied.
	Rejected bool `json:"rejected,omitempty"`
	// Waiting is what a hold would do, and Objections why it is held.
	Waiting    *archive.Counts `json:"waiting,omitempty"`
	Objections []string        `json:"objections,omitempty"`
	Incomplete []string        `json:"incomplete,omitempty"`
	// Pending means that an offline run has something to do: an edit, or documents not yet loaded.
	Pending bool `json:"pending"`
}

// Status describes the named sources, or all of them.
func (p *Pipeline) Status(ctx context.Context, names []string) ([]Status, error) {
	all := []Status{}
	err := p.inspect(ctx, names, func(d *dataset, name string) error {
		status, err := d.status(ctx, name)
		all = append(all, status)
		return err
	})
	return all, err
}

func (d *dataset) status(ctx context.Context, name string) (Status, error) {
	status := Status{Name: d.name + "." + name}
	if source := d.source(name); source != nil {
		status.Schedule = source.Schedule
	}
	t, err := d.target(name)
	if err != nil {
		return status, err
	}
	manifests, err := d.outlines(ctx, name)
	if err != nil {
		return status, err
	}
	last := t.standing.Last
	status.Incomplete, status.Rejected = last.Incomplete, last.Rejected
	if status.Held = t.standing.Held(); status.Held {
		status.Waiting, status.Objections = &last.Counts, last.Objections
	}
	for _, manifest := range manifests {
		if manifest.Fetched && !manifest.Partial {
			status.Pending = manifest.Number > last.Through || !t.judged() || d.position.Run < d.log.Last()
		}
	}
	if status.Checked, err = d.lastChecked(ctx, name, manifests); err != nil {
		return status, err
	}
	if runs := d.changingRuns(name); len(runs) > 0 {
		status.Changed = runs[0].Time
	}
	if !d.position.Intact {
		return status, nil
	}
	if status.Records, err = d.records(ctx, name); err != nil {
		return status, err
	}
	open, err := d.selectFailures(ctx, name, load.Filter{})
	if err == nil {
		status.Failures, err = open.Count(ctx)
	}
	return status, err
}

// Diff is what one run did to one source.
type Diff struct {
	Source string    `json:"source"`
	Run    int       `json:"run"`
	Time   time.Time `json:"time"`
	// Reread means that the counts include what an edit of the mapping did, which Changes leaves out.
	Reread bool `json:"reread,omitempty"`
	archive.Counts
	Changes []history.Change `json:"changes"`
}

// changingRuns returns the runs that brought a source changes from its publisher, latest first.
func (d *dataset) changingRuns(source string) []Diff {
	var diffs []Diff
	for _, l := range slices.Backward(d.standing(source).Loads) {
		for _, step := range l.Run.Steps {
			if step.Source == source && step.Added+step.Changed+step.Removed > 0 {
				diffs = append(diffs, Diff{Source: d.name + "." + source, Run: l.Run.Number, Time: l.Run.Time, Reread: step.Reread, Counts: step.Counts})
			}
		}
	}
	return diffs
}

// Diff returns each named source's last runs that changed something, with up to limit records of each kind.
func (p *Pipeline) Diff(ctx context.Context, names []string, runs, limit int) ([]Diff, error) {
	all := []Diff{}
	err := p.inspect(ctx, names, func(d *dataset, name string) (err error) {
		diffs := d.changingRuns(name)
		if shown := min(runs, len(diffs)); shown > 0 {
			if err := d.unfoldLog(ctx, diffs[shown-1].Run-1); err != nil {
				return err
			}
			diffs = d.changingRuns(name)
		}
		for _, diff := range diffs[:min(runs, len(diffs))] {
			if diff.Changes, err = history.Changes(ctx, p.Warehouse, d.position.Dataset, name, diff.Run, limit); err != nil {
				return err
			}
			all = append(all, diff)
		}
		return nil
	})
	return all, err
}
