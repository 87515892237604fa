package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/model"
)

// sourcesAtOnce lets slow publishers be waited for together.
const sourcesAtOnce = 4

// Request says what to run. The zero Request runs everything.
type Request struct {
	// Sources holds DATASET or DATASET.SOURCE names.
	Sources []string
	Offline bool
	DryRun  bool
}

// Summary is what a command did to each source that it touched, by name.
type Summary struct {
	Sources []*Result `json:"sources"`
	// Models has the nodes that were built or tested, and not those that were current.
	Models []model.Result `json:"models,omitempty"`
	// Entities has those whose tables changed.
	Entities []entity.Result `json:"entities,omitempty"`
	// Indexes has all that were looked at.
	Indexes []*IndexResult `json:"indexes,omitempty"`
	// BigQuery has all that were looked at.
	BigQuery []*BigQueryResult `json:"bigquery,omitempty"`

	// observes means that nothing was run, so that no failed run has recovered.
	observes bool
}

// Result is what happened to one source. Its counts are of the records applied.
type Result struct {
	Name string `json:"name"`
	archive.Counts
	Held bool `json:"held"`
	// Rejected means that the source's latest changes have been declined, and are not applied.
	Rejected bool `json:"rejected,omitempty"`
	// Waiting is what a hold would do, and Objections why it is held.
	Waiting    *archive.Counts `json:"waiting,omitempty"`
	Objections []string        `json:"objections,omitempty"`
	Incomplete []string        `json:"incomplete,omitempty"`
	Reread     bool            `json:"reread,omitempty"`
	archive.Drift
	// FirstDuplicates is a few of those counted.
	FirstDuplicates []load.Duplicate `json:"first_duplicates,omitempty"`
	// Freed is set if `keep` has let go of anything.
	Freed *Freed `json:"freed,omitempty"`
	// Error is why the source could not be run.
	Error string `json:"error,omitempty"`
	// Unreached is a failure at the publisher that makes it worth fetching again soon.
	Unreached string `json:"-"`

	// fetched means that the source was asked for documents, and fetchFailed that Error came of that.
	fetched, fetchFailed bool
}

// NeedsAttention reports whether anything was set aside, is incomplete or is held.
func (s *Summary) NeedsAttention() bool {
	return slices.ContainsFunc(s.Sources, func(r *Result) bool { return r.Failed > 0 || r.Held || len(r.Incomplete) > 0 }) ||
		slices.ContainsFunc(s.Indexes, func(r *IndexResult) bool { return r.Rejections > 0 })
}

// Run fetches, archives, reads, loads and derives. One source's error does not stop the others, and the Summary covers all.
func (p *Pipeline) Run(ctx context.Context, request Request) (*Summary, error) {
	if request.DryRun {
		trial, discard, err := p.trial()
		if err != nil {
			return nil, err
		}
		defer discard()
		p = trial
	}
	return p.work(ctx, &job{names: request.Sources, dryRun: request.DryRun, each: func(d *dataset, name string) error {
		if source := d.source(name); source != nil && !request.Offline {
			err := d.checkArchive(ctx)
			if err == nil {
				err = d.fetch(ctx, source)
			}
			d.noteFetch(name, err)
			if err != nil {
				return err
			}
		}
		// Sweeping comes first, since a failure shows the start of a damaged document.
		unswept := d.sweep(ctx, name, false)
		err := d.locked(ctx, func() error { return d.settle(ctx, name) })
		if err == nil {
			d.noteCommit(ctx, name)
			err = d.keep(ctx, name)
		}
		return errors.Join(err, unswept)
	}})
}

// trial returns a pipeline whose archive forgets what it is given.
func (p *Pipeline) trial() (trial *Pipeline, discard func(), err error) {
	dir, discard, err := p.scratchDir("trial-")
	if err != nil {
		return nil, nil, err
	}
	copied := *p
	copied.Archive = p.Archive.Trial(dir)
	return &copied, discard, nil
}

// Rebuild derives the tables again from the archive, trusting nothing in the warehouse or the caches.
// It then does what an offline run would.
func (p *Pipeline) Rebuild(ctx context.Context, names []string) (*Summary, error) {
	first := func(d *dataset) error {
		d.takesNewValues = true
		return d.rebuild(ctx)
	}
	return p.work(ctx, &job{names: names, refresh: true, first: first, each: func(d *dataset, name string) error {
		return d.locked(ctx, func() error { return d.settle(ctx, name) })
	}})
}

// eachSource opens the datasets that a job selects, and does its loading.
func (p *Pipeline) eachSource(ctx context.Context, j *job) (*Summary, error) {
	datasets, err := p.selectDatasets(ctx, j.names)
	if err != nil {
		return nil, err
	}
	var errs []error
	var group errgroup.Group
	group.SetLimit(sourcesAtOnce)
	for _, d := range datasets {
		d.dryRun, d.models = j.dryRun, j.models
		if j.first != nil {
			d.err = j.first(d)
		}
		if d.err != nil || j.each == nil {
			continue
		}
		for _, name := range d.selected {
			group.Go(func() error {
				err := ctx.Err()
				if err == nil {
					err = j.each(d, name)
				}
				d.conclude(name, err)
				return nil
			})
		}
	}
	_ = group.Wait() // Errors stay with their sources.

	summary := &Summary{Sources: []*Result{}}
	for _, d := range datasets {
		errs = append(errs, d.err)
		for _, result := range d.results {
			summary.Sources = append(summary.Sources, result)
		}
	}
	slices.SortFunc(summary.Sources, func(a, b *Result) int { return strings.Compare(a.Name, b.Name) })
	if ctx.Err() != nil {
		return summary, ctx.Err()
	}
	return summary, errors.Join(errs...)
}

func (d *dataset) noteFetch(name string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	result := d.result(name)
	result.fetched, result.fetchFailed = true, err != nil
}

// conclude notes how a source's run ended.
func (d *dataset) conclude(name string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if result := d.result(name); err != nil {
		result.Error = d.Project.Secrets.Redact(err.Error())
		d.err = errors.Join(d.err, fmt.Errorf("%s: %w", result.Name, err))
	}
}

// selectDatasets resolves names among the project's sources, and those deleted from it that still have rows.
func (p *Pipeline) selectDatasets(ctx context.Context, names []string) ([]*dataset, error) {
	all, err := p.Archive.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	for _, declared := range p.Project.Datasets {
		all = append(all, declared.Schema.Name)
	}
	slices.Sort(all)
	var datasets []*dataset
	var opened []string
	positions := sync.OnceValues(func() (map[string]load.Position, error) { return load.ReadPositions(ctx, p.Warehouse, opened...) })
	unmatched := slices.Clone(names)
	for _, name := range slices.Compact(all) {
		if len(names) > 0 && !slices.ContainsFunc(names, func(n string) bool { return n == name || strings.HasPrefix(n, name+".") }) {
			continue
		}
		d, err := p.openDataset(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, source := range d.sourceNames() {
			selects := func(n string) bool { return n == name || n == name+"."+source }
			if len(names) == 0 || slices.ContainsFunc(names, selects) {
				d.selected = append(d.selected, source)
				unmatched = slices.DeleteFunc(unmatched, selects)
			}
		}
		if len(d.selected) > 0 {
			d.positions, datasets, opened = positions, append(datasets, d), append(opened, name)
		}
	}
	if len(unmatched) > 0 {
		if _, err := p.Project.Select(unmatched); err != nil {
			return nil, err
		}
		return nil, config.Errorf("%s has no sources", unmatched[0])
	}
	return datasets, nil
}
