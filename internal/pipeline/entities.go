package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/project"
)

// EntityStore says where one of the project's entities is kept.
func (p *Pipeline) EntityStore(e *entity.Entity) *entity.Store {
	return &entity.Store{Entity: e, Archive: p.Archive, Warehouse: p.Warehouse, CacheDir: p.statePath("cache", entity.Schema), Progress: p.Progress}
}

// settleModelsAndEntities takes them in turns, since each may read the other.
func (p *Pipeline) settleModelsAndEntities(ctx context.Context, j *job) (err error) {
	stages := []project.Stage{{Entities: p.Project.Entities}}
	if p.Project.HasModels() {
		var models *project.Models
		// A mistake in a model does not stop the entities.
		if models, err = j.models(); err == nil {
			stages = models.Stages
		}
	}
	var nodes []*model.Node
	for _, stage := range stages {
		// A stage in which anything failed goes on into the next, so that what lies downstream is skipped.
		if !slices.ContainsFunc(j.summary.Models, model.Result.Failed) {
			nodes = nil
		}
		if nodes = append(nodes, stage.Nodes...); len(stage.Nodes) > 0 {
			err = errors.Join(err, p.buildStaleModels(ctx, j, nodes))
		}
		for _, e := range stage.Entities {
			err = errors.Join(err, p.syncEntity(ctx, j, e))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if len(j.summary.Models) > 0 {
		models, _ := j.models() // They have been built.
		for _, note := range models.Notes {
			p.Progress.Note("%s", note)
		}
	}
	return err
}

func (p *Pipeline) syncEntity(ctx context.Context, j *job, e *entity.Entity) error {
	result, err := p.EntityStore(e.WithPresentOverrides(p.Project.Dir)).Sync(ctx, j.refresh && len(j.names) == 0)
	if err != nil {
		return fmt.Errorf("%s.%s: %w", entity.Schema, e.Name, err)
	}
	if result != nil {
		j.summary.Entities = append(j.summary.Entities, *result)
	}
	return nil
}

// dropDeletedEntities removes the tables of entities whose files are gone.
func (p *Pipeline) dropDeletedEntities(ctx context.Context, _ *job) error {
	deleted, err := entity.Deleted(ctx, p.Warehouse, p.Project.Entities)
	for _, e := range deleted {
		if dropErr := p.EntityStore(e).Drop(ctx); dropErr != nil {
			err = errors.Join(err, fmt.Errorf("%s.%s has no file, but its tables could not be dropped: %w", entity.Schema, e.Name, dropErr))
		} else {
			p.Progress.Note("%s.%s has no file, so its tables were dropped", entity.Schema, e.Name)
		}
	}
	return err
}

func describeEntities(entities []*entity.Entity) (tables []*catalog.Table) {
	for _, e := range entities {
		for _, made := range e.Tables() {
			table := &catalog.Table{Name: made.Key(), Kind: catalog.Entity, Description: made.Description, File: e.At.File}
			for _, column := range made.Columns {
				table.Columns = append(table.Columns, catalog.Column{Name: column.Name})
			}
			for _, in := range e.Names {
				table.Parents = append(table.Parents, in.Table())
			}
			tables = append(tables, table)
		}
	}
	return tables
}
