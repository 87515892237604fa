package pipeline

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// attempt is one run of a dataset: it applies its targets in a transaction, judges the result, and commits or holds it.
type attempt struct {
	*dataset
	run      *archive.Run
	tables   schema.Dataset
	reshaped bool
	parts    []*part
	tests    []*guard
	// saving writes states to disk while the warehouse works.
	saving errgroup.Group
}

// part is one source's share of an attempt.
type part struct {
	*target
	reread bool
	// replay is nil for a deleted source, and changes nil if there are no new manifests.
	replay  *replay
	changes *load.Changes
	review  *load.Review
	sample  []history.Change
	losers  []load.Duplicate
}

func (d *dataset) attempt(ctx context.Context, targets []*target) error {
	a := &attempt{dataset: d, run: &archive.Run{
		Number: d.log.Last() + 1, ID: strings.ToLower(rand.Text()), Time: time.Now().UTC().Truncate(time.Microsecond),
	}}
	a.tables, a.reshaped = d.tablesFor(targets)
	defer a.close()
	for _, t := range targets {
		reread, err := d.mustReread(ctx, t)
		if err != nil {
			return err
		}
		p := &part{target: t, reread: reread}
		a.parts = append(a.parts, p)
		if err := a.readAhead(ctx, p); err != nil {
			return err
		}
	}
	if err := a.testLive(ctx); err != nil {
		return err
	}

	tx, err := d.Warehouse.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	position, err := load.Advance(ctx, tx, d.position, []*archive.Run{a.run}, a.tables)
	if err != nil {
		return err
	}
	if err := a.applyAndJudge(ctx, tx); err != nil {
		return err
	}
	switch {
	case d.dryRun:
	case a.run.Held:
		err = a.hold(ctx, tx)
	default:
		err = a.commit(ctx, tx, position)
	}
	if err == nil {
		a.reportSteps()
	}
	return err
}

// readAhead does what it can before the transaction, so that the warehouse is held briefly.
func (a *attempt) readAhead(ctx context.Context, p *part) (err error) {
	if p.definition.id == "" {
		return nil
	}
	if p.reread || a.sendsEarly() {
		p.replay, err = a.replayTo(ctx, p.definition, nil)
		return err
	}
	if p.replay, err = a.replayTo(ctx, p.definition, p.standing.Loads); err != nil {
		return err
	}
	return a.prepare(ctx, p, nil)
}

// sendsEarly reports whether this is a dataset's first load into a server, which can take in rows while they are being read.
func (a *attempt) sendsEarly() bool {
	return len(a.log) == 0 && a.position.Vacant && a.Warehouse.Engine() == "postgres"
}

func (a *attempt) prepare(ctx context.Context, p *part, early *load.Early) (err error) {
	if after := p.standing.Applied(); p.through > after {
		if p.changes, err = p.replay.prepare(ctx, archive.Load{Run: a.run, After: after, Through: p.through}, early); err != nil {
			return err
		}
	}
	if !a.dryRun {
		a.saving.Go(p.replay.save)
	}
	return nil
}

func (a *attempt) applyAndJudge(ctx context.Context, tx warehouse.Tx) (err error) {
	for _, p := range a.parts {
		if p.review, err = load.BeginReview(ctx, tx, a.position.Dataset, p.name, p.reread, a.cannotBeHeld()); err != nil {
			return err
		}
	}
	if a.reshaped {
		if err := a.reshapeEdited(ctx, tx, a.tables); err != nil {
			return err
		}
	}
	if err := a.indexBySource(ctx, tx, a.tables); err != nil {
		return err
	}
	for _, p := range a.parts {
		if err := a.apply(ctx, tx, p); err != nil {
			return err
		}
		step, err := a.judge(ctx, p)
		if err != nil {
			return err
		}
		a.run.Steps = append(a.run.Steps, step)
	}
	failed, err := a.testChange(ctx, tx)
	if err != nil {
		return err
	}
	a.run.Steps[0].Objections = append(a.run.Steps[0].Objections, failed...)
	blocker := slices.IndexFunc(a.run.Steps, func(s archive.Step) bool { return len(s.Objections) > 0 && !s.Approved || s.Rejected })
	a.run.Held = blocker >= 0
	for i := range a.run.Steps {
		if step := &a.run.Steps[i]; a.run.Held && (len(step.Objections) == 0 && !step.Rejected || step.Approved) {
			step.Objections = append(step.Objections, fmt.Sprintf("the tables change for all sources at once, and %s.%s is held", a.name, a.run.Steps[blocker].Source))
		}
	}
	return nil
}

// cannotBeHeld reports whether the attempt only adds records, which no test judges.
func (a *attempt) cannotBeHeld() bool {
	return len(a.tests) == 0 && !slices.ContainsFunc(a.parts, func(p *part) bool {
		return p.reread || p.rejected || p.changes == nil || p.changes.Changed+p.changes.Removed > 0
	})
}

func (a *attempt) apply(ctx context.Context, tx warehouse.Tx, p *part) error {
	if p.reread || p.replay == nil {
		if err := load.Erase(ctx, tx, a.tables, p.name); err != nil {
			return err
		}
	}
	if p.reread && p.replay != nil {
		edited := "the mapping has"
		if a.reshaped {
			edited = "the dataset's tables have"
		}
		a.Progress.Note("%s.%s: %s changed, so the archive is read again", a.name, p.name, edited)
		if _, err := p.replay.replay(ctx, tx, p.standing.Loads); err != nil {
			return err
		}
		if err := a.prepare(ctx, p, nil); err != nil {
			return err
		}
	} else if a.sendsEarly() {
		if err := a.prepare(ctx, p, &load.Early{Tx: tx, Run: a.run.Number}); err != nil {
			return err
		}
	}
	if p.changes == nil {
		return load.ForgetHeldFailures(ctx, tx, a.name, p.name)
	}
	return p.changes.Apply(ctx, tx, a.run.Number)
}

func (a *attempt) judge(ctx context.Context, p *part) (archive.Step, error) {
	step := archive.Step{Source: p.name, Through: p.through, Definition: p.definition.id, Reread: p.reread, Approved: p.approved, Rejected: p.rejected, Policy: a.policy(p.limit)}
	var verdict load.Verdict
	var err error
	if p.replay != nil {
		step.Incomplete = p.replay.state.Incomplete
	}
	if p.changes != nil {
		step.Drift = p.changes.Drift
		if p.losers, err = p.changes.FirstDuplicates(); err != nil {
			return step, err
		}
	}
	switch {
	case p.reread:
		verdict, err = p.review.JudgeReread(ctx, a.tables, p.changes, p.limit)
		if err == nil && p.replay != nil {
			err = p.review.ObjectToRevived(ctx, &verdict, p.replay.source, p.replay.manifests)
		}
		if err == nil && len(verdict.Objections) == 0 && p.replay != nil && p.replay.failsMore {
			err = p.review.ObjectToLostHistory(ctx, &verdict, a.tables)
		}
	case p.changes != nil:
		verdict, err = p.review.JudgeStep(ctx, p.changes, a.run.Number, p.limit)
	}
	step.Counts, step.Objections = verdict.Counts, verdict.Objections
	return step, err
}

func (a *attempt) close() {
	_ = a.saving.Wait() // Only a commit needs the states.
	for _, p := range a.parts {
		if p.changes != nil {
			p.changes.Close()
		}
		if p.replay != nil {
			p.replay.close()
		}
	}
}
