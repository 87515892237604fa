package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/schema"
)

// dataset is one command's work on one dataset.
type dataset struct {
	*Pipeline
	name string
	// declared is nil for a dataset that has been deleted from the project.
	declared *project.Dataset
	selected []string
	dryRun   bool
	models   func() (*project.Models, error)
	// hadRuns means that the archive had some when the dataset was opened.
	hadRuns bool
	// takesNewValues lets the selected sources be restored with variables that have changed since they were loaded.
	takesNewValues bool
	// forgettings is read again with the dataset's lock.
	forgettings atomic.Pointer[[]*archive.Forgetting]

	// turn is held with the dataset's lock, and guards the fields down to restored.
	turn     sync.Mutex
	log      archive.Log
	position load.Position
	// bySource has the runs of indexed under each of their sources.
	bySource map[string]archive.Log
	indexed  archive.Log
	// positions gives where all the command's datasets stood when it first asked. It may be nil.
	positions func() (map[string]load.Position, error)
	// failing names the sources that have failures, to spare a query for each of many. It may be nil.
	failing func() (map[string]bool, error)
	// restored names the sources whose holds must be judged again to list their failures.
	restored map[string]bool

	mu        sync.Mutex
	manifests map[string][]*archive.Outline
	results   map[string]*Result
	err       error
}

func (p *Pipeline) openDataset(ctx context.Context, name string) (*dataset, error) {
	d := &dataset{Pipeline: p, name: name, restored: map[string]bool{}, manifests: map[string][]*archive.Outline{}, results: map[string]*Result{}}
	d.models = sync.OnceValues(p.Project.LoadModels)
	for _, declared := range p.Project.Datasets {
		if declared.Schema.Name == name {
			d.declared = declared
		}
	}
	err := d.readForgettings(ctx)
	if err == nil {
		d.log, err = d.openLog(ctx)
	}
	d.hadRuns = len(d.log) > 0
	return d, err
}

// source returns nil for one that the project no longer has.
func (d *dataset) source(name string) *project.Source {
	if d.declared != nil {
		for _, source := range d.declared.Sources {
			if source.Name == name {
				return source
			}
		}
	}
	return nil
}

// sourceNames lists the project's sources, and the deleted ones whose rows are still live.
func (d *dataset) sourceNames() []string {
	names := d.liveSources()
	if d.declared != nil {
		for _, source := range d.declared.Sources {
			names = append(names, source.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *dataset) liveSources() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.logs())), func(name string) bool { return d.standing(name).Definition == "" })
}

// logs gives each source's own runs, so that a look at one costs the same however many others there are.
func (d *dataset) logs() map[string]archive.Log {
	known := len(d.indexed)
	if known == 0 || known > len(d.log) || d.log[known-1] != d.indexed[known-1] {
		d.bySource, known = map[string]archive.Log{}, 0
	}
	d.indexed = d.log
	return d.log[known:].BySource(d.bySource)
}

func (d *dataset) standing(source string) archive.Standing { return d.logs()[source].Standing(source) }

// result needs d.mu, unless nothing else is running.
func (d *dataset) result(source string) *Result {
	if d.results[source] == nil {
		d.results[source] = &Result{Name: d.name + "." + source}
	}
	return d.results[source]
}

// report edits a source's result.
func (d *dataset) report(source string, edit func(*Result)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit(d.result(source))
}

// locked does work under the dataset's lock, with the warehouse brought up to the archive's last run.
func (d *dataset) locked(ctx context.Context, work func() error) error {
	return d.lockedAsIs(ctx, func() error {
		if err := d.catchUp(ctx); err != nil {
			return err
		}
		return work()
	})
}

func (d *dataset) lockedAsIs(ctx context.Context, work func() error) error {
	d.turn.Lock()
	defer d.turn.Unlock()
	release, err := d.lock(ctx, "dataset", d.name)
	if err != nil {
		return err
	}
	defer release()
	log, err := d.Archive.Log(ctx, d.name, d.log)
	if err != nil {
		return err
	}
	d.log = log
	if err := d.readForgettings(ctx); err != nil {
		return err
	}
	if err := d.readPosition(ctx); err != nil {
		return err
	}
	if !d.position.Booked {
		if err := load.OpenBooks(ctx, d.Warehouse); err != nil {
			return err
		}
	}
	return work()
}

// readPosition asks the warehouse only if it may have moved, which it cannot from the archive's last run.
func (d *dataset) readPosition(ctx context.Context) (err error) {
	if d.position.Run == 0 && len(d.log) > 0 && d.positions != nil {
		// An error shows again below.
		if all, err := d.positions(); err == nil {
			d.position = all[d.name]
		}
	}
	if !d.position.Intact || len(d.log) == 0 || d.position.RunID != d.log[len(d.log)-1].ID {
		d.position, err = load.ReadPosition(ctx, d.Warehouse, d.name)
	}
	return err
}

// compile makes a definition ready to read documents.
func (d *dataset) compile(def definition) (*load.Source, error) {
	source := &load.Source{Dataset: def.Dataset, Name: def.Source, Archive: d.Archive, RememberFrom: d.rememberFrom, Limits: d.ledgerLimits, Progress: d.Progress}
	for _, feed := range def.Feeds {
		compiled, err := compileFeed(def.Dataset, feed)
		if err != nil {
			return nil, fmt.Errorf("the mapping of %s: %w", source.FullName(), err)
		}
		compiled.Plan.Redact = d.Project.Secrets.Redact
		source.Feeds = append(source.Feeds, compiled)
	}
	source.Forgotten, _ = d.forgotten(def.Source)
	source.Cluster = d.cluster(def)
	var err error
	if source.TempDir, err = d.stateDir("tmp"); err != nil {
		return nil, err
	}
	source.CacheDir, err = d.stateDir(d.ledgerDir(def))
	return source, err
}

func compileFeed(dataset schema.Dataset, feed project.Feed) (load.Feed, error) {
	plan, err := mapping.Compile(dataset, feed.Mapping, feed.Format.Format())
	if err != nil {
		return load.Feed{}, err
	}
	kind, _ := config.Chosen(feed.Format)
	return load.Feed{
		Name: feed.Name, Snapshot: feed.Snapshot, FirstWins: feed.FirstWins, Plan: plan, Tables: rootTables(dataset, feed.Mapping, plan),
		Members: feed.Format.Members, Markup: kind == "xml" || kind == "html",
	}, nil
}

// rootTables gives the table that each of a plan's root shapes fills.
func rootTables(dataset schema.Dataset, options mapping.Options, plan *mapping.Plan) []int {
	var tables []int
	for _, table := range options.Tables {
		if dataset.Depth(dataset.Index(table.Key)) == 0 {
			for range max(1, len(table.Value)) {
				tables = append(tables, plan.Table(len(tables)))
			}
		}
	}
	return tables
}
