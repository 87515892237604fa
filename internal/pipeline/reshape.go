package pipeline

import (
	"context"
	"encoding/json"

	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/build"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// reshapeEdited leaves alone each root table that, with its descendants, is as it was.
func (d *dataset) reshapeEdited(ctx context.Context, tx warehouse.Tx, to schema.Dataset) error {
	from := d.position.Dataset
	edited := func(root string) bool {
		only := func(name string) bool { return name == root }
		return !sameTables(from.Families(only), to.Families(only))
	}
	return d.reshape(ctx, tx, from.Families(edited), to.Families(edited))
}

// sameTables relies on their being plain data, and equal exactly when they are stored alike.
func sameTables(a, b schema.Dataset) bool {
	textA, _ := json.Marshal(a)
	textB, _ := json.Marshal(b)
	return string(textA) == string(textB)
}

// reshape puts empty tables in the place of others, and keeps the models' views that still fit them.
func (d *dataset) reshape(ctx context.Context, tx warehouse.Tx, from, to schema.Dataset) error {
	var altered []model.Relation
	for _, table := range load.Altered(from, to) {
		altered = append(altered, model.Relation{Schema: table.Schema, Name: table.Name})
	}
	if len(altered) == 0 {
		return load.Reshape(ctx, tx, from, to)
	}
	restore, err := build.DetachViews(ctx, tx, d.Warehouse.Engine(), altered...)
	if err != nil {
		return err
	}
	if err := load.Reshape(ctx, tx, from, to); err != nil {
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
