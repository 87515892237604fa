package entity

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/build"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// commit writes a revision and its stamps in one transaction. The Result is nil if no row changed.
func (s *Store) commit(ctx context.Context, r *revision, stamps stamp.Stamps, now basis) (*Result, error) {
	if r.afresh {
		// Two entities would otherwise race to create their schema.
		release, err := s.Warehouse.Lock(ctx, "entities", func() {})
		if err != nil {
			return nil, err
		}
		defer release()
	}
	tx, err := s.Warehouse.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	if r.afresh {
		if err := s.empty(ctx, tx); err != nil {
			return nil, err
		}
	}
	var result *Result
	if r.afresh || slices.Contains(r.touched, true) {
		if err := r.write(ctx, tx); err != nil {
			return nil, err
		}
		counts, err := warehouse.Ints(ctx, tx, fmt.Sprintf("select (select count(*) from %s), (select count(*) from %s)",
			s.Entity.entitiesTable().SQL(), s.Entity.namesTable().SQL()))
		if err != nil {
			return nil, err
		}
		result, now.Step = &r.result, r.stepFrom(stamps[s.Entity.Tables()[0].Key()])
		result.Entities, result.Names = counts[0], counts[1]
	}
	renewed := stamp.Stamps{}
	for _, table := range s.Entity.Tables() {
		encoded, _ := json.Marshal(now) // Strings always encode.
		now.Step = nil
		next := stamps[table.Key()]
		if next.Basis = string(encoded); result != nil {
			next.Change = stamp.Token()
		}
		if r.afresh {
			next.Epoch = stamp.Token()
		}
		renewed[table.Key()] = next
	}
	if err := stamp.SetAll(ctx, tx, renewed); err != nil {
		return nil, err
	}
	if err := r.archiving.Wait(); err != nil {
		return nil, err
	}
	if err := tx.Commit(ctx); err != nil {
		return nil, err
	}
	return result, nil
}

// empty makes the entity's tables exist, with no rows.
func (s *Store) empty(ctx context.Context, tx warehouse.Tx) error {
	if err := tx.Define(ctx, stamp.Table); err != nil {
		return err
	}
	restore, err := build.DetachViews(ctx, tx, s.Warehouse.Engine(), model.Relation{Schema: Schema, Name: s.Entity.namesTable().Name})
	if err != nil {
		return err
	}
	for _, table := range s.Entity.Tables() {
		if err := tx.Define(ctx, table.Table); err != nil {
			return err
		}
	}
	for _, table := range s.Entity.Tables() {
		if _, err := tx.Exec(ctx, "delete from "+table.SQL()); err != nil {
			return err
		}
	}
	return restore(ctx)
}
