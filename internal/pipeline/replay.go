package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/warehouse"
)

// replay takes one source, under one mapping, through its manifests.
type replay struct {
	source    *load.Source
	manifests []*archive.Outline
	state     *ledger.State
	// last is the run whose load gave the state.
	last *archive.Run
	// retention reads the source's. It is nil in a trial, whose source comes with one.
	retention func() (*archive.Retention, error)
	// failsMore means that some load has had more failures than when it was first run.
	failsMore bool
}

// replayTo returns a replay that stands after the given loads, which the warehouse already has.
// It starts from the latest state that the cache holds.
func (d *dataset) replayTo(ctx context.Context, def definition, loads []archive.Load) (*replay, error) {
	r := &replay{state: &ledger.State{}}
	var err error
	if r.source, err = d.compile(def); err != nil {
		return nil, err
	}
	if r.manifests, err = d.outlines(ctx, def.Source); err != nil {
		return nil, err
	}
	r.retention = func() (*archive.Retention, error) {
		retention, _, err := d.Archive.Retention(ctx, d.name, def.Source, r.manifests)
		if err != nil {
			return nil, err
		}
		return d.retentionUnder(ctx, retention, def)
	}
	thinnedTo := archive.RetainsAfter(r.manifests)
	for i, step := range slices.Backward(loads) {
		// Thinned steps can only be taken from the start.
		if step.Run.Folded() || step.Run.Number < thinnedTo {
			continue
		}
		if state, err := ledger.OpenState(r.statePath(step.Run)); err == nil {
			r.state, r.last, loads = state, step.Run, loads[i+1:]
			break
		}
	}
	if _, err := r.replay(ctx, nil, loads); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// replayFromStart returns a replay that stands before any load, under the archived definition of the given ID.
func (d *dataset) replayFromStart(ctx context.Context, id string) (*replay, definition, error) {
	def, err := d.storedDefinition(ctx, id)
	if err != nil {
		return nil, def, err
	}
	r, err := d.replayTo(ctx, def, nil)
	return r, def, err
}

func (r *replay) statePath(run *archive.Run) string { return filepath.Join(r.source.CacheDir, run.ID) }

// prepare moves the state through a load, and returns the changes that the warehouse needs to follow.
func (r *replay) prepare(ctx context.Context, step archive.Load, early *load.Early) (*load.Changes, error) {
	if step.Through > archive.LastManifest(r.manifests) {
		return nil, fmt.Errorf("the archive lacks manifest %d of %s; restore it from a backup", step.Through, r.source.FullName())
	}
	manifests, err := r.source.Archive.OutlinesBetween(ctx, r.source.Dataset.Name, r.source.Name, r.manifests, step.After, step.Through)
	if err != nil {
		return nil, err
	}
	if r.retention != nil && r.source.Retention == nil && step.Run.Number <= archive.RetainsAfter(r.manifests) {
		if r.source.Retention, err = r.retention(); err != nil {
			return nil, err
		}
	}
	changes, err := r.source.Prepare(ctx, r.state, manifests, early)
	if err != nil {
		return nil, err
	}
	r.state.Close()
	r.state, r.last = changes.Next, step.Run
	return changes, nil
}

// replay moves the state through loads that were judged long ago, and applies them too unless tx is nil.
func (r *replay) replay(ctx context.Context, tx warehouse.Tx, loads []archive.Load) (archive.Counts, error) {
	if tx == nil {
		return r.replayInto(ctx, nil, loads)
	}
	backlog := r.source.NewBacklog(tx)
	total, err := r.replayInto(ctx, backlog, loads)
	if err != nil {
		return total, err
	}
	return total, backlog.Flush(ctx)
}

func (r *replay) replayInto(ctx context.Context, backlog *load.Backlog, loads []archive.Load) (total archive.Counts, err error) {
	for _, step := range loads {
		if step.Run.Folded() {
			steps, err := r.source.Archive.Unfold(ctx, r.source.Dataset.Name, r.source.Name, step)
			if err != nil {
				return total, err
			}
			counts, err := r.replayInto(ctx, backlog, steps)
			if total.Add(counts); err != nil {
				return total, err
			}
			continue
		}
		changes, err := r.prepare(ctx, step, nil)
		if err != nil {
			return total, err
		}
		if backlog != nil {
			err = backlog.Add(ctx, changes, step.Run)
		}
		r.failsMore = r.failsMore || slices.ContainsFunc(step.Run.Steps, func(s archive.Step) bool {
			return s.Source == r.source.Name && changes.Failed > s.Failed
		})
		total.Add(changes.Counts)
		changes.Close()
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// save keeps the state for the next run. Its name ties it to a run, so saving before that run commits is harmless.
func (r *replay) save() error {
	if r.last == nil {
		return nil
	}
	return r.state.Save(r.statePath(r.last))
}

// prune removes the source's other states, and the caches of its other mappings.
func (r *replay) prune() {
	keep := []string{r.source.CacheDir}
	for _, name := range append(r.state.Files(), "known") {
		keep = append(keep, filepath.Join(r.source.CacheDir, name))
	}
	for _, dir := range []string{filepath.Dir(r.source.CacheDir), r.source.CacheDir} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !slices.Contains(keep, path) {
				_ = os.RemoveAll(path)
			}
		}
	}
}

func (r *replay) close() { r.state.Close() }
