package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/warehouse"
)

// reportEvery is how often progress is stored, and so how soon a cancellation is noticed.
const reportEvery = 250 * time.Millisecond

// work makes one attempt at a job, if it may start.
func (q *Queue) work(ctx context.Context, id int64) error {
	claimed := false
	err := q.holding(ctx, id, func(ctx context.Context) error {
		pipe, release := q.project.Use()
		defer release()
		e, request, err := q.claim(ctx, pipe, id)
		if claimed = err == nil; claimed && e.State == Running {
			e, err = q.attempt(ctx, pipe, e, request)
		}
		if err == nil {
			q.announce(e)
		}
		return err
	})
	if claimed {
		q.nudge()
	}
	if errors.Is(err, ErrState) || errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// claim marks a job as running and says what to do, or cancels it if all its sources are paused.
func (q *Queue) claim(ctx context.Context, pipe *pipeline.Pipeline, id int64) (e *entry, request Request, err error) {
	e, err = q.change(ctx, id, func(tx *sql.Tx, e *entry) error {
		request = e.outstanding()
		running, err := entries(ctx, tx, "state = 'running'")
		if err != nil {
			return err
		}
		if e.State == Running || e.State.Final() || e.RetryAt.After(q.now()) || e.Version != q.version(pipe) || slices.ContainsFunc(running, e.waitsFor) {
			return ErrState
		}
		paused, err := pauses(ctx, tx)
		if err != nil {
			return err
		}
		if e.Kind == Run && !request.Offline && (e.Scheduled || e.State == Retrying || len(request.Sources) == 0) {
			all, _ := sourceNames(pipe.Project, request.Sources) // The run reports a name that is gone.
			if active := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return paused[name] }); len(active) < len(all) {
				if request.Sources = active; len(active) == 0 {
					e.Notes = []string{"Not run: its sources are paused."}
					e.end(Cancelled, q.now())
					return nil
				}
			}
		}
		if q.member != nil {
			e.WorkerID = q.member.id
		}
		e.claims++
		e.Attempt++
		e.State, e.Worker, e.Started, e.RetryAt, e.Progress, e.Notes = Running, q.name, q.now(), time.Time{}, nil, nil
		return nil
	})
	return e, request, err
}

// waitsFor reports whether a running job keeps e from starting. Jobs on their last life take turns,
// so that one which kills its process does not take its neighbours to the grave.
func (e *entry) waitsFor(running entry) bool {
	return running.outstanding().work() == e.outstanding().work() || min(e.Kills, running.Kills) >= maxKills-1
}

// attempt carries out a claimed job and stores the outcome. The end of ctx is a shutdown, or the loss of the job's lock.
func (q *Queue) attempt(ctx context.Context, shared *pipeline.Pipeline, claimed *entry, request Request) (*entry, error) {
	storing := context.WithoutCancel(ctx)
	running, stop := context.WithCancel(ctx)
	defer stop()
	tracker := &tracker{secrets: shared.Project.Secrets}
	pipe := q.pooled(shared)
	pipe.Progress, pipe.Latest = tracker, q.latest

	var reporting sync.WaitGroup
	reporting.Go(func() {
		defer stop()
		for running.Err() == nil && q.report(storing, claimed, tracker) {
			select {
			case <-running.Done():
			case <-time.After(reportEvery):
			}
		}
	})
	summary, failure := perform(running, pipe, request)
	stop()
	reporting.Wait()
	interrupted := failure != nil && (ctx.Err() != nil || errors.Is(failure, warehouse.ErrLockLost) || warehouse.CheckLocks(ctx) != nil)

	return q.change(storing, claimed.ID, func(tx *sql.Tx, e *entry) error {
		if !e.stillClaimed(claimed) {
			return ErrState
		}
		e.Progress, e.Notes = tracker.snapshot()
		e.conclude(outcome{summary: summary, err: failure, interrupted: interrupted, secrets: pipe.Project.Secrets}, q.now())
		return count(storing, tx, e, q.now())
	})
}

func (q *Queue) latest() *project.Project { return q.current().Project }

func (e *entry) stillClaimed(claimed *entry) bool {
	return e.State == Running && e.claims == claimed.claims
}

// report stores any new progress, and says whether to go on: not if the job was cancelled or taken over.
// A database that is away for a moment is no reason to stop.
func (q *Queue) report(ctx context.Context, claimed *entry, tracker *tracker) bool {
	ctx, done := q.whileInContact(ctx)
	defer done()
	steps, notes := tracker.snapshot()
	e, err := find(ctx, q.db, claimed.ID)
	if err != nil {
		return !errors.Is(err, ErrNotFound)
	}
	if !slices.Equal(steps, e.Progress) || !slices.Equal(notes, e.Notes) {
		_, _ = q.change(ctx, claimed.ID, func(_ *sql.Tx, e *entry) error {
			if !e.stillClaimed(claimed) {
				return ErrState
			}
			e.Progress, e.Notes = steps, notes
			return nil
		})
	}
	return e.stillClaimed(claimed) && !e.Cancelling
}

func perform(ctx context.Context, pipe *pipeline.Pipeline, request Request) (summary *pipeline.Summary, err error) {
	defer func() {
		// River would swallow it, and the job would seem to have lost its process.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in Millrace: %v", fault)
		}
	}()
	switch request.Kind {
	case Approve:
		return pipe.ApproveHold(ctx, request.Sources[0], request.Hold)
	case Reject:
		return pipe.RejectHold(ctx, request.Sources[0], request.Hold)
	case Rebuild:
		return pipe.Rebuild(ctx, request.Sources)
	case Accept:
		return pipe.AcceptFailures(ctx, request.Failures)
	default:
		return pipe.Run(ctx, pipeline.Request{Sources: request.Sources, Offline: request.Offline})
	}
}

func (q *Queue) announce(e *entry) {
	text := fmt.Sprintf("Job %d (%s) is %s", e.ID, strings.Join(append([]string{string(e.Kind)}, e.Sources...), " "), e.State)
	if e.Error != "" {
		text += ": " + e.Error
	}
	q.note("%s", text)
}
