package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// A job is stored as JSON, beside the columns that it is looked up by. Times are in milliseconds.
// claims counts every start, so that a worker which has been replaced can tell.
const tables = `
create table jobs (
	id bigint primary key, state text not null, work text not null, sources text not null,
	due bigint not null, claims bigint not null default 0, ticket bigint not null default 0, job text not null);
create index jobs_by_state on jobs (state, due);
create table job_totals (kind text, state text, attempts bigint not null, seconds double precision not null, primary key (kind, state));
create table schedules (source text primary key, since bigint not null);
create table pauses (source text primary key)`

const waitingStates = "('queued', 'retrying')"

// mayStart selects the jobs that wait for nothing but a worker, at the time $1.
const mayStart = `state in ` + waitingStates + ` and due <= $1
	and not exists (select 1 from jobs twin where twin.state = 'running' and twin.work = jobs.work)`

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// entry is a job, with what only the queue needs to know of it.
type entry struct {
	Job
	// Covers has the sources that the request named when it was made.
	Covers []string `json:"covers"`
	// Kills counts the attempts that ended with their process.
	Kills int `json:"kills,omitempty"`
	// Loaded means that only a step after loading failed, so that nothing need be fetched again.
	Loaded bool `json:"loaded,omitempty"`
	// In a cluster, Version is what a worker must have to take the job, and WorkerID the last one that did.
	Version  string `json:"version,omitempty"`
	WorkerID string `json:"worker_id,omitempty"`

	claims int64
}

// outstanding is the request less what earlier attempts have done.
func (e *entry) outstanding() Request {
	request := e.Request
	request.Offline = e.Offline || e.Loaded
	if len(e.Remaining) > 0 {
		request.Sources = e.Remaining
	}
	return request
}

func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		var one T
		if err := scan(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func column[T any](ctx context.Context, db querier, query string, args ...any) ([]T, error) {
	return collect(ctx, db, func(rows *sql.Rows, value *T) error { return rows.Scan(value) }, query, args...)
}

func entries(ctx context.Context, db querier, where string, args ...any) ([]entry, error) {
	return collect(ctx, db, func(rows *sql.Rows, e *entry) error {
		var text []byte
		if err := rows.Scan(&e.claims, &text); err != nil {
			return err
		}
		return json.Unmarshal(text, e)
	}, "select claims, job from jobs where "+where, args...)
}

func find(ctx context.Context, db querier, id int64) (*entry, error) {
	found, err := entries(ctx, db, "id = $1", id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("job %d: %w", id, ErrNotFound)
	}
	return &found[0], nil
}

func save(ctx context.Context, tx *sql.Tx, e *entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	// A waiting job is due to start, and a finished one ages from its end.
	due := cmp.Or(e.Finished, e.RetryAt).UnixMilli()
	_, err = tx.ExecContext(ctx, `insert into jobs (id, state, work, sources, due, claims, job) values ($1, $2, $3, $4, $5, $6, $7)
		on conflict (id) do update set state = excluded.state, work = excluded.work, due = excluded.due, claims = excluded.claims, job = excluded.job`,
		e.ID, string(e.State), e.outstanding().work(), " "+strings.Join(e.Covers, " ")+" ", due, e.claims, string(text))
	return err
}

// write is the one transaction in which jobs change, in whichever process.
func (q *Queue) write(ctx context.Context, work func(*sql.Tx) error) error {
	return q.db.Write(ctx, "jobs", work)
}

// change edits a job, unless edit fails.
func (q *Queue) change(ctx context.Context, id int64, edit func(*sql.Tx, *entry) error) (e *entry, err error) {
	err = q.write(ctx, func(tx *sql.Tx) error {
		if e, err = find(ctx, tx, id); err != nil {
			return err
		}
		if err := edit(tx, e); err != nil {
			return err
		}
		return save(ctx, tx, e)
	})
	return e, err
}

// Get returns a job, or ErrNotFound.
func (q *Queue) Get(ctx context.Context, id int64) (Job, error) {
	e, err := find(ctx, q.db, id)
	if err != nil {
		return Job{}, err
	}
	return e.Job, nil
}

// List returns jobs, the latest first.
func (q *Queue) List(ctx context.Context, filter Filter) ([]Job, error) {
	var args []any
	arg := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	where := "true"
	if len(filter.States) > 0 {
		var states []string
		for _, state := range filter.States {
			states = append(states, arg(string(state)))
		}
		where += " and state in (" + strings.Join(states, ", ") + ")"
	}
	if filter.Source != "" {
		// Unlike LIKE, this gives the _ in a name no meaning.
		where += " and replace(sources, " + arg(" "+filter.Source+" ") + ", '') <> sources"
	}
	if filter.Before > 0 {
		where += " and id < " + arg(filter.Before)
	}
	where += " order by id desc limit " + arg(cmp.Or(max(filter.Limit, 0), 100))
	found, err := entries(ctx, q.db, where, args...)
	jobs := make([]Job, len(found))
	for i := range found {
		jobs[i] = found[i].Job
	}
	return jobs, err
}

// Depth counts the jobs that are queued, running, retrying and dead. It has an entry for each of the four.
func (q *Queue) Depth(ctx context.Context) (map[State]int, error) {
	depth := map[State]int{Queued: 0, Running: 0, Retrying: 0, Dead: 0}
	states, err := column[State](ctx, q.db, "select state from jobs where state in ('queued', 'running', 'retrying', 'dead')")
	for _, state := range states {
		depth[state]++
	}
	return depth, err
}

// Totals counts all attempts so far, by any process.
func (q *Queue) Totals(ctx context.Context) ([]Total, error) {
	return collect(ctx, q.db, func(rows *sql.Rows, t *Total) error { return rows.Scan(&t.Kind, &t.State, &t.Count, &t.Seconds) },
		"select kind, state, attempts, seconds from job_totals order by kind, state")
}

func count(ctx context.Context, tx *sql.Tx, e *entry, now time.Time) error {
	_, err := tx.ExecContext(ctx, `insert into job_totals values ($1, $2, 1, $3) on conflict (kind, state)
		do update set attempts = job_totals.attempts + 1, seconds = job_totals.seconds + excluded.seconds`,
		string(e.Kind), string(e.State), max(now.Sub(e.Started), 0).Seconds())
	return err
}

// prune spares the latest job, from which the next takes its ID.
func (q *Queue) prune(ctx context.Context) error {
	_, err := q.db.ExecContext(ctx, `delete from jobs where state in ('done', 'dead', 'cancelled') and id < (select max(id) from jobs)
		and (due < $1 or id <= (select max(id) from jobs) - $2)`, q.now().Add(-keepFor).UnixMilli(), keepAtMost)
	if err != nil {
		return err
	}
	// River would keep a killed worker's ticket for ever.
	_, err = q.db.ExecContext(ctx, `delete from river_job where kind = 'ticket' and state = 'running'
		and id not in (select ticket from jobs where state in ('queued', 'running', 'retrying'))`)
	return err
}
