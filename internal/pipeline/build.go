package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/artifacts"
	"github.com/millrace/millrace/internal/model/build"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/stamp"
)

// BuildRequest says what to build or test.
type BuildRequest struct {
	// Command is build, test, seed, snapshot or run.
	Command string
	// Nodes are in graph order.
	Nodes       []*model.Node
	FullRefresh bool

	onlyStale bool
	// artifactsOptional is for a run: it is not asked for dbt's files, and a server's project folder may be read-only.
	artifactsOptional bool
	// earlier are the results of the same command so far, which this build adds to.
	earlier []model.Result
}

// Build builds and tests nodes, current or not, and updates the entities and indexes over them. It loads nothing.
// A node that fails is a result, not an error.
func (p *Pipeline) Build(ctx context.Context, models *project.Models, request BuildRequest) (*Summary, error) {
	j := &job{summary: &Summary{Sources: []*Result{}}, models: func() (*project.Models, error) { return models, nil }}
	changed, err := p.buildWithEntities(ctx, j, models, request)
	if len(changed) > 0 && ctx.Err() == nil {
		err = errors.Join(err, p.publishOver(ctx, j, changed), p.publishToBigQueryOver(ctx, j, changed))
	}
	p.alert(ctx, j.summary, err)
	return j.summary, err
}

// buildWithEntities returns the tables that it may have changed, by stamp.Key.
func (p *Pipeline) buildWithEntities(ctx context.Context, j *job, models *project.Models, request BuildRequest) (changed map[string]bool, err error) {
	changed = map[string]bool{}
	waiting := map[*model.Node]bool{}
	for _, node := range request.Nodes {
		if waiting[node] = true; node.Kind == model.Model || node.Kind == model.Seed || node.Kind == model.Snapshot {
			changed[stamp.Key(node.Relation.Schema, node.Relation.Name)] = true
		}
	}
	selected := request.Nodes
	request.Nodes = nil
	for i, stage := range models.Stages {
		entities := slices.DeleteFunc(slices.Clone(stage.Entities), func(e *entity.Entity) bool {
			return !slices.ContainsFunc(e.Names, func(in entity.Input) bool { return changed[in.Table()] })
		})
		for _, node := range stage.Nodes {
			if waiting[node] {
				request.Nodes = append(request.Nodes, node)
			}
		}
		if len(entities) == 0 && i < len(models.Stages)-1 {
			continue
		}
		if len(request.Nodes) > 0 || len(selected) == 0 {
			var buildErr error
			request.earlier = j.summary.Models
			j.summary.Models, buildErr = p.build(ctx, models, request)
			err = errors.Join(err, buildErr)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// As in a run, a stage in which anything failed goes on into the next. What it did make is not made twice.
		if request.onlyStale = slices.ContainsFunc(j.summary.Models, model.Result.Failed); request.onlyStale {
			request.FullRefresh = false
		} else {
			request.Nodes = nil
		}
		for _, e := range entities {
			err = errors.Join(err, p.syncEntity(ctx, j, e))
			for _, table := range e.Tables() {
				changed[table.Key()] = true
			}
		}
	}
	return changed, err
}

func (p *Pipeline) build(ctx context.Context, models *project.Models, request BuildRequest) ([]model.Result, error) {
	for _, node := range request.Nodes {
		// The rows that fail such a test were approved, or are older than it. They must not stop the models.
		if request.Command != "test" && guardsLoad(node) {
			node.Config.Severity = "warn"
			defer func() { node.Config.Severity = "error" }()
		}
	}
	began := time.Now()
	task := p.Progress.Start("Models and tests", "done", 0)
	defer task.Done()
	results, err := build.Run(ctx, build.Request{
		Project: models.Project, Renderer: models.Renderer, Warehouse: p.Warehouse,
		Nodes: request.Nodes, FullRefresh: request.FullRefresh, OnlyStale: request.onlyStale,
		Progress: func(model.Result) { task.Add(1) },
		Log:      func(message string) { p.Progress.Note("%s", message) },
	})
	if len(results) == 0 && request.onlyStale {
		return request.earlier, err
	}
	for _, earlier := range request.earlier {
		if !slices.ContainsFunc(results, func(again model.Result) bool { return again.ID == earlier.ID }) {
			results = append(results, earlier)
		}
	}
	order := map[string]int{}
	for i, node := range models.Nodes {
		order[node.ID] = i
	}
	slices.SortFunc(results, func(a, b model.Result) int { return order[a.ID] - order[b.ID] })
	compiled := map[string]string{}
	for i := range results {
		result := &results[i]
		result.Message, result.SQL = p.Project.Secrets.Redact(result.Message), p.Project.Secrets.Redact(result.SQL)
		compiled[result.ID] = result.SQL
	}
	unwritten := errors.Join(
		artifacts.WriteManifest(p.Project.Dir, models.Project, compiled),
		artifacts.WriteRunResults(p.Project.Dir, results, artifacts.Invocation{ID: models.Renderer.InvocationID, Command: request.Command, Started: began}))
	if unwritten != nil && request.artifactsOptional {
		p.Progress.Note("dbt's artifacts were not written: %v", unwritten)
		return results, err
	}
	return results, errors.Join(err, unwritten)
}
