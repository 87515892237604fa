package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/spread"
	"github.com/millrace/millrace/internal/state"
)

const (
	// MaxAttempts is how often a failing run is tried before it is dead.
	MaxAttempts = 5
	// maxKills is lower, since each one takes the other jobs and the pages down with it.
	maxKills = 3
	// firstBackoff is multiplied by four with each failure.
	firstBackoff = 30 * time.Second

	keepFor    = 30 * 24 * time.Hour
	keepAtMost = 10_000

	// pollEvery is how soon the doings of other processes are noticed.
	pollEvery = time.Second
	// awaitEvery is how often a job that is waited for is looked at.
	awaitEvery = 50 * time.Millisecond

	// mostConnections bounds those of the queue itself to PostgreSQL.
	mostConnections = 6
)

// NoWorkers is the Options.Workers that leaves all jobs and tasks to other processes.
const NoWorkers = -1

// Project gives the pipeline of the project as it now stands, which stays open until it is released.
type Project interface {
	Use() (pipe *pipeline.Pipeline, release func())
}

// Fixed is a Project that is never reloaded.
type Fixed struct{ Pipeline *pipeline.Pipeline }

// Use returns the pipeline.
func (f Fixed) Use() (*pipeline.Pipeline, func()) { return f.Pipeline, func() {} }

// Options may all be left out.
type Options struct {
	// Workers is how many jobs this process runs at once: 8 by default.
	Workers int
	// OnlyWorks is for a process that fires no schedules, and whose version of the project binds no other.
	OnlyWorks bool
	// Log is told how jobs end, and of the queue's own troubles.
	Log progress.Reporter
	// Now is the clock of schedules, retries and pruning.
	Now func() time.Time

	silence time.Duration
	perform func(*pipeline.Pipeline, context.Context, spread.Task) ([]byte, error)
}

// Queue is a project's jobs and schedules. It is safe for concurrent use, also by several processes.
type Queue struct {
	project Project
	options Options
	db      *state.DB
	river   *river.Client[*sql.Tx]
	name    string
	wake    chan struct{}
	// mine has the IDs of the jobs that this process is working on.
	mine sync.Map
	// member and listeners are nil on SQLite. refusal is the last that the tending has logged.
	member    *member
	listeners *pgxpool.Pool
	refusal   string

	stopTending context.CancelFunc
	tending     sync.WaitGroup
}

// Open prepares the queue. Jobs can then be asked for and looked at, but this process runs none before Start.
func Open(ctx context.Context, project Project, options Options) (*Queue, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Log == nil {
		options.Log = progress.Silent{}
	}
	if options.perform == nil {
		options.perform = (*pipeline.Pipeline).Perform
	}
	options.silence = cmp.Or(options.silence, defaultSilence)
	pipe, release := project.Use()
	defer release()
	if (options.OnlyWorks || options.Workers == NoWorkers) && pipe.Warehouse.Engine() != "postgres" {
		return nil, config.Errorf("separate workers need PostgreSQL, and this project's warehouse is a DuckDB file: " +
			"set `warehouse` in millrace.yaml, or MILLRACE_WAREHOUSE, to a postgres:// URL. On one machine, `millrace serve` runs the jobs itself")
	}
	// The pipeline's own connection would be closed by the next reload.
	db, err := state.Open(ctx, pipe.Project.Warehouse, pipe.Project.StateDir())
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // It is only a label.
	q := &Queue{project: project, options: options, db: db, name: fmt.Sprintf("%s:%d", host, os.Getpid()), wake: make(chan struct{}, 1)}
	if err := q.connect(ctx, pipe); err != nil {
		return nil, errors.Join(fmt.Errorf("open the job queue: %w", err), q.Close())
	}
	return q, nil
}

// Start has this process fire schedules and run jobs until Stop, whatever becomes of ctx.
func (q *Queue) Start(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if q.options.Workers != NoWorkers {
		if err := q.river.Start(ctx); err != nil {
			return err
		}
	}
	if q.member != nil {
		if err := q.join(ctx); err != nil {
			return errors.Join(err, q.stopWorking(ctx))
		}
	}
	ctx, q.stopTending = context.WithCancel(ctx)
	q.tending.Go(func() { q.tend(ctx) })
	return nil
}

// Stop starts no more jobs, and waits for those that are running. When ctx ends it interrupts them, and they
// are queued again. The queue can still be read until Close.
func (q *Queue) Stop(ctx context.Context) error {
	if q.stopTending == nil {
		return nil
	}
	q.stopTending()
	q.tending.Wait()
	if q.member != nil {
		q.retire(ctx)
		defer q.leave(context.WithoutCancel(ctx))
	}
	return q.stopWorking(ctx)
}

func (q *Queue) stopWorking(ctx context.Context) error {
	if q.options.Workers == NoWorkers {
		return nil
	}
	if err := q.river.Stop(ctx); ctx.Err() == nil {
		return err
	}
	return q.river.StopAndCancel(context.WithoutCancel(ctx))
}

// Close lets go of the database. A queue that was started must be stopped first.
func (q *Queue) Close() (err error) {
	if q.listeners != nil {
		q.listeners.Close()
	}
	if q.member != nil {
		err = q.member.pulse.Close()
	}
	return errors.Join(err, q.db.Close())
}

func (q *Queue) now() time.Time { return q.options.Now().UTC() }

func (q *Queue) note(format string, args ...any) {
	q.options.Log.Note("%s", q.latest().Secrets.Redact(fmt.Sprintf(format, args...)))
}

// complain logs an error, unless it may come of losing PostgreSQL, which the heartbeat tells of once.
func (q *Queue) complain(ctx context.Context, err error) (logged bool) {
	if err == nil || ctx.Err() != nil || q.member != nil && (q.beat(ctx) != nil || !q.steady()) {
		return false
	}
	q.note("The job queue has trouble, and will try again: %v", err)
	return true
}

// complainOnce is complain for a chore that is repeated, and that keeps in told what was last said of it.
func (q *Queue) complainOnce(ctx context.Context, err error, told *string) {
	if err == nil {
		*told = ""
	} else if err.Error() != *told && q.complain(ctx, err) {
		*told = err.Error()
	}
}
