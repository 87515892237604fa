package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/millrace/millrace/internal/warehouse"
)

const runQueue = "runs"

// ticket is the River job that has some worker try to claim a job.
type ticket struct {
	Job int64 `json:"job"`
}

func (ticket) Kind() string { return "ticket" }

// nudge has the queue tended now.
func (q *Queue) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// tend does the queue's chores. Every process does them all, so that there is no leader to wait for.
func (q *Queue) tend(ctx context.Context) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	var pruned time.Time
	var told string
	for {
		round, done := q.whileInContact(ctx)
		err := q.rescue(round)
		if !q.options.OnlyWorks {
			err = errors.Join(err, q.fire(round))
		}
		if q.member == nil {
			err = errors.Join(err, q.dispatch(round))
		} else {
			err = errors.Join(err, q.assign(round), q.deleteAbandoned(round), q.sweep(round))
		}
		if now := q.now(); now.Sub(pruned) > time.Hour {
			pruned, err = now, errors.Join(err, q.prune(round))
		}
		q.complainOnce(round, err, &told)
		done()
		select {
		case <-ctx.Done():
			return
		case <-q.wake:
		case <-poll.C:
		}
	}
}

// dispatch issues a ticket for each job that may start and has none waiting to be drawn.
func (q *Queue) dispatch(ctx context.Context) error {
	ready, err := column[int64](ctx, q.db, `select id from jobs where `+mayStart+`
		and not exists (select 1 from river_job where river_job.id = jobs.ticket and river_job.state = 'available')
		order by id`, q.now().UnixMilli())
	if err != nil {
		return err
	}
	for _, id := range ready {
		if _, busy := q.mine.Load(id); busy {
			continue
		}
		if err := q.issue(ctx, id, runQueue); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) issue(ctx context.Context, id int64, queue string) error {
	// On SQLite, only an insert outside a transaction wakes this process's workers at once.
	issued, err := q.river.Insert(ctx, ticket{Job: id}, &river.InsertOpts{Queue: queue})
	if err == nil {
		_, err = q.db.ExecContext(ctx, "update jobs set ticket = $1 where id = $2", issued.Job.ID, id)
	}
	return err
}

// rescue takes back the jobs of dead processes. A worker holds its job's lock from before it claims the job
// until it has stored the outcome, so a running job whose lock is free has lost its worker.
func (q *Queue) rescue(ctx context.Context) error {
	running, err := column[int64](ctx, q.db, "select id from jobs where state = 'running'")
	for _, id := range running {
		err = errors.Join(err, q.holding(ctx, id, func(ctx context.Context) error { return q.takeBack(ctx, id) }))
	}
	return err
}

func (q *Queue) takeBack(ctx context.Context, id int64) error {
	e, err := q.change(ctx, id, func(tx *sql.Tx, e *entry) error {
		if e.State != Running {
			return ErrState
		}
		restarted, err := q.restartedSince(ctx, tx, e)
		if err != nil {
			return err
		}
		if restarted {
			e.Attempt--
			e.Error = "the database was restarted"
		} else {
			e.Kills++
			e.Error = fmt.Sprintf("its process (%s) was killed, fell silent or lost the database", e.Worker)
		}
		switch {
		case e.Cancelling:
			e.end(Cancelled, q.now())
		case e.Kills >= maxKills:
			e.Error += fmt.Sprintf(", %d times in all: see whether it runs out of memory", e.Kills)
			e.end(Dead, q.now())
		default:
			e.State = Queued
		}
		return count(ctx, tx, e, e.Started)
	})
	if errors.Is(err, ErrState) {
		return nil
	}
	if err == nil {
		q.announce(e)
	}
	return err
}

// holding does work under a job's lock, and nothing if another has that. The work's context ends if the lock is lost.
func (q *Queue) holding(ctx context.Context, id int64, work func(context.Context) error) error {
	if _, busy := q.mine.LoadOrStore(id, true); busy {
		return nil
	}
	defer q.mine.Delete(id)
	pipe, release := q.project.Use()
	defer release()
	ctx, finish := warehouse.Guard(ctx)
	defer func() { _ = finish(nil) }()
	trying, giveUp := context.WithCancel(ctx)
	defer giveUp()
	unlock, err := pipe.Warehouse.Lock(trying, fmt.Sprintf("job-%d", id), giveUp)
	if err != nil {
		if trying.Err() != nil {
			return nil
		}
		return err
	}
	defer unlock()
	return work(ctx)
}
