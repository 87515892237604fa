package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/warehouse"
)

// commit records the run in the archive, which is the moment that it happens, and then in the warehouse.
func (a *attempt) commit(ctx context.Context, tx warehouse.Tx, position load.Position) error {
	if err := errors.Join(tx.Index(ctx), a.saving.Wait()); err != nil {
		return err
	}
	if err := a.record(ctx); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	a.position = position
	for _, p := range a.parts {
		if p.replay != nil {
			p.replay.prune()
		}
	}
	return nil
}

func (a *attempt) record(ctx context.Context) error {
	for _, p := range a.parts {
		if p.definition.id != p.standing.Last.Definition && p.definition.id != "" {
			if err := a.Archive.PutDefinition(ctx, p.definition.text); err != nil {
				return err
			}
		}
	}
	if err := warehouse.CheckLocks(ctx); err != nil {
		return err
	}
	if err := a.Archive.PutRun(ctx, a.name, a.run); err != nil {
		return err
	}
	a.log = append(a.log, a.run)
	return nil
}

// hold undoes the changes, and keeps only their verdict and their failures.
func (a *attempt) hold(ctx context.Context, tried warehouse.Tx) error {
	var failures []*load.HeldFailures
	for _, p := range a.parts {
		kept, err := p.review.KeepFailures(ctx, a.statePath("tmp"))
		if err != nil {
			return err
		}
		defer kept.Close()
		failures = append(failures, kept)
		if p.sample, err = a.sample(ctx, tried, p); err != nil {
			return err
		}
	}
	tried.Rollback()

	tx, err := a.Warehouse.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	for i, kept := range failures {
		err := kept.Apply(ctx, tx)
		if p := a.parts[i]; err == nil && p.rejected {
			err = load.ForgetHeldFailures(ctx, tx, a.name, p.name)
		}
		if err != nil {
			return err
		}
	}
	position := a.position
	if slices.ContainsFunc(a.parts, func(p *part) bool { return !p.heldAlready() }) {
		if position, err = load.Advance(ctx, tx, a.position, []*archive.Run{a.run}, a.position.Dataset); err != nil {
			return err
		}
		if err := a.record(ctx); err != nil {
			return err
		}
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	a.position = position
	for _, p := range a.parts {
		a.keepSample(ctx, p)
	}
	return nil
}

func (a *attempt) reportSteps() {
	for i, step := range a.run.Steps {
		a.reportStanding(archive.Standing{Last: step, LastRun: a.run})
		a.report(step.Source, func(result *Result) {
			result.NewFields, result.LostFields = append(result.NewFields, step.NewFields...), append(result.LostFields, step.LostFields...)
			result.Reread = result.Reread || step.Reread
			if step.Rejected {
				step.Counts = archive.Counts{}
			} else if a.run.Held {
				step.Counts = archive.Counts{Failed: step.Failed}
			} else if result.FirstDuplicates == nil {
				result.FirstDuplicates = a.parts[i].losers
			}
			// Every step counts the failed fetches anew, so a sum would count them twice.
			failed := max(result.Failed, step.Failed)
			result.Add(step.Counts)
			result.Failed = failed
		})
	}
}
