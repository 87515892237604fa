package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// job is one command that loads: what it does to its datasets and sources, and what the steps after loading share.
type job struct {
	names []string
	// first is called on each dataset, and then each on its selected sources. Either may be nil.
	first func(d *dataset) error
	each  func(d *dataset, source string) error
	// dryRun stops after loading, and refresh has derived tables made again in full.
	dryRun, refresh bool

	// models parses the project's models once, if anything asks.
	models  func() (*project.Models, error)
	summary *Summary
	began   time.Time
}

// work loads, derives and alerts. The Summary is nil only if the job could not start.
func (p *Pipeline) work(ctx context.Context, j *job) (_ *Summary, err error) {
	ctx, finish := warehouse.Guard(ctx)
	defer func() { err = finish(err) }()
	j.models = sync.OnceValues(p.Project.LoadModels)
	j.began = time.Now()
	if j.summary, err = p.eachSource(ctx, j); j.dryRun {
		return j.summary, err
	}
	if j.summary != nil {
		err = errors.Join(err, p.deriveLatest(ctx, j))
	}
	p.alert(ctx, j.summary, err)
	return j.summary, err
}

// deriveLatest keeps a long job from undoing an edit that a later, quicker one has applied. Jobs take turns,
// and each looks at the project once it is its turn.
func (p *Pipeline) deriveLatest(ctx context.Context, j *job) error {
	if p.Latest == nil {
		return p.derive(ctx, j)
	}
	release, err := p.Warehouse.Lock(ctx, "derive", func() { p.Progress.Note("models, entities and indexes: waiting for another run") })
	if err != nil {
		return err
	}
	defer release()
	latest := *p
	if latest.Project = p.Latest(); latest.Project != p.Project {
		j.models = sync.OnceValues(latest.Project.LoadModels)
		// The job's notes and errors are redacted with the secrets that it began with. Models add theirs as they run.
		p.Project.Secrets.Include(latest.Project.Secrets)
		defer p.Project.Secrets.Include(latest.Project.Secrets)
	}
	return latest.derive(ctx, j)
}

// derive runs the steps that follow loading. Each finds what is stale from the warehouse's stamps, and not from
// what this job loaded, so it also finishes the work of a run that was killed. One's error does not stop the next.
func (p *Pipeline) derive(ctx context.Context, j *job) (err error) {
	for _, step := range []func(context.Context, *job) error{
		p.settleModelsAndEntities,
		p.dropDeletedEntities,
		p.publishIndexes,
		p.tellWatches,
		p.monitorTables,
		p.publishToBigQuery,
	} {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err = errors.Join(err, step(ctx, j))
	}
	return err
}

func (p *Pipeline) buildStaleModels(ctx context.Context, j *job, among []*model.Node) error {
	models, err := j.models()
	if err != nil {
		return err
	}
	nodes, err := p.withLoadedSources(ctx, models.Nodes, among)
	if err != nil {
		return err
	}
	request := BuildRequest{Command: "run", artifactsOptional: true, Nodes: nodes, FullRefresh: j.refresh, onlyStale: !j.refresh || len(j.names) > 0}
	request.earlier = j.summary.Models
	j.summary.Models, err = p.build(ctx, models, request)
	return err
}

// withLoadedSources leaves out of among the nodes that read a dataset's table which no run has made yet.
func (p *Pipeline) withLoadedSources(ctx context.Context, nodes, among []*model.Node) ([]*model.Node, error) {
	stamps, err := stamp.All(ctx, p.Warehouse)
	if err != nil {
		return nil, err
	}
	var ready []*model.Node
	waiting, wanted := map[*model.Node]bool{}, map[*model.Node]bool{}
	for _, node := range among {
		wanted[node] = true
	}
	for _, node := range nodes {
		if isDatasetTable(node) {
			_, loaded := stamps[stamp.Key(node.Relation.Schema, node.Relation.Name)]
			waiting[node] = !loaded
		} else {
			waiting[node] = slices.ContainsFunc(node.Parents, func(parent *model.Node) bool { return waiting[parent] })
		}
		if !wanted[node] {
			continue
		}
		if !waiting[node] {
			ready = append(ready, node)
		} else if slices.ContainsFunc(node.Children, func(child *model.Node) bool { return child.Kind == model.Model }) && isDatasetTable(node) {
			p.Progress.Note("%s.%s is not loaded yet, so the models that read it wait", node.Table.Source, node.Name)
		}
	}
	return ready, nil
}

func isDatasetTable(node *model.Node) bool { return node.Kind == model.Source && node.Table.Dataset }
