package pipeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/warehouse"
)

// Failures visits what the named sources and indexes have set aside, as far as the filter picks it, in the order of their documents.
func (p *Pipeline) Failures(ctx context.Context, names []string, filter load.Filter, visit func(load.Failure) error) error {
	var sources, indexes []string
	for _, name := range names {
		if index, ok := strings.CutPrefix(name, IndexPrefix); ok {
			indexes = append(indexes, index)
		} else {
			sources = append(sources, name)
		}
	}
	if len(names) == 0 || len(sources) > 0 {
		err := p.inspect(ctx, sources, func(d *dataset, name string) error { return d.eachFailure(ctx, name, filter, visit) })
		if err != nil || len(indexes) == 0 && len(names) > 0 {
			return err
		}
	}
	return p.eachRejection(ctx, indexes, func(f load.Failure) error {
		if !filter.Matches(f) {
			return nil
		}
		return visit(f)
	})
}

func (d *dataset) eachFailure(ctx context.Context, source string, filter load.Filter, visit func(load.Failure) error) error {
	selection, err := d.selectFailures(ctx, source, filter)
	if err != nil {
		return err
	}
	return selection.Each(ctx, visit)
}

func (d *dataset) selectFailures(ctx context.Context, source string, filter load.Filter) (*load.Selection, error) {
	if d.position.Run == 0 {
		return &load.Selection{}, nil
	}
	if d.failing != nil {
		if failing, err := d.failing(); !failing[d.name+"."+source] {
			return &load.Selection{}, err
		}
	}
	manifests, err := d.outlines(ctx, source)
	if err != nil {
		return nil, err
	}
	pending, err := d.Archive.AcceptedAfter(ctx, d.name, source, manifests, d.applied(source).Applied())
	return load.Select(d.Warehouse, d.name, source, pending, filter), err
}

// Accept stops the failures that pick selects from counting. It is recorded in
// the archive, and may complete a snapshot, so it ends like an offline run.
func (p *Pipeline) Accept(ctx context.Context, names []string, pick func(load.Failure) bool) (*Summary, error) {
	if len(names) == 0 {
		if err := p.acceptRejections(ctx, pick); err != nil {
			return nil, err
		}
	}
	return p.work(ctx, &job{names: names, each: func(d *dataset, name string) error {
		var ids []string
		err := d.locked(ctx, func() error {
			return d.eachFailure(ctx, name, load.Filter{}, func(failure load.Failure) error {
				if pick(failure) {
					ids = append(ids, failure.ID)
				}
				return nil
			})
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		slices.Sort(ids)
		if err := d.appendManifest(ctx, name, func(m *archive.Manifest) { m.Accepted = slices.Compact(ids) }); err != nil {
			return err
		}
		return d.locked(ctx, func() error { return d.settle(ctx, name) })
	}})
}

func (d *dataset) appendManifest(ctx context.Context, source string, fill func(*archive.Manifest)) error {
	release, err := d.lock(ctx, "source", d.name+"."+source)
	if err != nil {
		return err
	}
	defer release()
	manifests, err := d.outlines(ctx, source)
	if err != nil {
		return err
	}
	manifest := nextManifest(manifests, time.Now())
	// It must not pass off an interrupted fetch as whole.
	for _, earlier := range manifests {
		if earlier.RetainsAfter == 0 {
			manifest.Partial = earlier.Partial
		}
	}
	fill(manifest)
	if err := warehouse.CheckLocks(ctx); err != nil {
		return err
	}
	return d.Archive.PutManifest(ctx, d.name, source, manifest)
}
