package pipeline

import (
	"context"

	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/build"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// reshape leaves the dataset with the given tables, all empty, and keeps the models' views that still fit them.
func (d *dataset) reshape(ctx context.Context, tx warehouse.Tx, to schema.Dataset) error {
	var altered []model.Relation
	for _, table := range load.Altered(d.position.Dataset, to) {
		altered = append(altered, model.Relation{Schema: table.Schema, Name: table.Name})
	}
	if len(altered) == 0 {
		return load.Reshape(ctx, tx, d.position.Dataset, to)
	}
	restore, err := build.DetachViews(ctx, tx, d.Warehouse.Engine(), altered...)
	if err != nil {
		return err
	}
	if err := load.Reshape(ctx, tx, d.position.Dataset, to); err != nil {
		return err
	}
	return restore(ctx)
}

// manySources is the number from which it pays to index rows by their source, and to ask about all sources at once.
const manySources = 8

func (d *dataset) indexBySource(ctx context.Context, tx warehouse.Tx, tables schema.Dataset) error {
	if d.Warehouse.Engine() != "postgres" || len(d.logs()) < manySources {
		return nil
	}
	return load.IndexBySource(ctx, tx, tables)
}
