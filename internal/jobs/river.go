package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/state"
	"github.com/millrace/millrace/internal/warehouse"
)

// unheard turns off a listener that would poll many times a second. River then wakes its own workers directly.
type unheard struct{ *riversqlite.Driver }

func (unheard) SupportsListener() bool { return false }

func (q *Queue) connect(ctx context.Context, pipe *pipeline.Pipeline) error {
	if err := q.db.Migrate(ctx, "jobs", tables); err != nil {
		return err
	}
	driver, queues, err := q.driver(ctx, pipe)
	if err != nil {
		return err
	}
	// What would stop River also stops the tending, which reports it once, and without secrets.
	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return err
	}
	if err := migrate(ctx, migrator, pipe.Warehouse); err != nil {
		return err
	}
	if err := q.refuseLaterRiver(ctx, migrator.AllVersions()); err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, drawn *river.Job[ticket]) error {
		q.complain(ctx, q.work(ctx, drawn.Args.Job))
		return nil
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, drawn *river.Job[taskTicket]) error {
		q.complain(ctx, q.workTask(ctx, drawn.Args.Task))
		return nil
	}))
	q.river, err = river.NewClient(driver, &river.Config{
		Queues:            queues,
		Workers:           workers,
		Logger:            quiet,
		JobTimeout:        -1,
		MaxAttempts:       1,
		PollOnly:          q.member == nil,
		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: pollEvery,
	})
	return err
}

// migrate locks only if it has work to do: a process that is paused while it starts would keep all others from starting.
func migrate(ctx context.Context, migrator *rivermigrate.Migrator[*sql.Tx], locks warehouse.Warehouse) error {
	if found, err := migrator.Validate(ctx, nil); err == nil && found.OK {
		return nil
	}
	// River's migrations take several transactions, and no lock.
	ctx, finish := warehouse.Guard(ctx)
	unlock, err := locks.Lock(ctx, "jobs-migration", nil)
	if err == nil {
		defer unlock()
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return finish(err)
}

// refuseLaterRiver looks for migrations that this River lacks, which it would itself pass over.
func (q *Queue) refuseLaterRiver(ctx context.Context, known []rivermigrate.Migration) error {
	var applied int
	err := q.db.QueryRowContext(ctx, "select max(version) from river_migration").Scan(&applied)
	if last := known[len(known)-1].Version; err == nil && applied > last {
		return fmt.Errorf("a newer Millrace wrote the queue (version %d, and this one knows %d): upgrade Millrace", applied, last)
	}
	return err
}

// driver prepares what differs between the engines, and returns the queues that this process draws from.
func (q *Queue) driver(ctx context.Context, pipe *pipeline.Pipeline) (_ riverdriver.Driver[*sql.Tx], queues map[string]river.QueueConfig, err error) {
	jobs, tasks := q.slots()
	if q.db.Engine == "sqlite" {
		q.db.SetMaxOpenConns(1)
		return unheard{riversqlite.New(q.db.DB)}, map[string]river.QueueConfig{runQueue: {MaxWorkers: jobs}}, nil
	}
	q.db.SetMaxOpenConns(mostConnections)
	q.db.SetMaxIdleConns(mostConnections)
	q.db.SetConnMaxIdleTime(10 * time.Second)
	if err := q.db.Migrate(ctx, "cluster", clusterTables); err != nil {
		return nil, nil, err
	}
	pulse, err := state.Open(ctx, pipe.Project.Warehouse, pipe.Project.StateDir())
	if err != nil {
		return nil, nil, err
	}
	q.member = newMember(pulse)
	if q.listeners, err = q.db.Listeners(ctx); err != nil {
		return nil, nil, err
	}
	if jobs > 0 {
		queues = map[string]river.QueueConfig{runsOf(q.member.id): {MaxWorkers: jobs}, tasksOf(q.member.id): {MaxWorkers: tasks}}
	}
	return riverdatabasesql.NewWithPgxListener(q.db.DB, q.listeners), queues, nil
}

// slots says how many jobs and tasks this process takes at once. Tasks may wait on a network, so few cores still get several.
func (q *Queue) slots() (jobs, tasks int) {
	if q.options.Workers == NoWorkers {
		return 0, 0
	}
	return cmp.Or(q.options.Workers, 8), max(4, runtime.GOMAXPROCS(0))
}
