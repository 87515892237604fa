package jobs

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/pipeline"
)

// Only the database's clock is used here. A task outlives no run, so a crash may as well empty its table.
const clusterTables = `
create table workers (
	id text primary key, process text not null, name text not null, serves boolean not null,
	millrace text not null, version text not null, job_slots bigint not null, task_slots bigint not null,
	started timestamptz not null default now(), seen timestamptz not null default now());
create unlogged table tasks (
	id text primary key, owner text not null, worker text not null, version text not null, ticket bigint not null,
	kind text not null, input bytea, state text not null default 'waiting', seen timestamptz, result bytea)`

// Worker is a process that serves the project or works its jobs.
type Worker struct {
	ID       string    `json:"id"`
	Name     string    `json:"name" jsonschema:"Its host and process number."`
	Serves   bool      `json:"serves" jsonschema:"It is a server, and not only a worker."`
	Alive    bool      `json:"alive" jsonschema:"It is connected, and its heartbeats arrive."`
	Refusal  string    `json:"refusal,omitempty" jsonschema:"Why it refuses the servers' jobs."`
	Millrace string    `json:"millrace" jsonschema:"Its version of Millrace."`
	Version  string    `json:"version" jsonschema:"A digest of that, the project's files, the archive's location and the models' variables."`
	Started  time.Time `json:"started"`
	Seen     time.Time `json:"seen"`

	Jobs      []int64 `json:"jobs,omitempty" jsonschema:"The runs that it is working on."`
	JobSlots  int     `json:"job_slots"`
	Tasks     int     `json:"tasks" jsonschema:"How many batches of runs it has been given."`
	TaskSlots int     `json:"task_slots"`

	// tickets counts those for jobs that it has yet to draw.
	tickets int
}

// version is the same for processes that would do a job alike. Alone, a process has no need of it.
func (q *Queue) version(pipe *pipeline.Pipeline) string {
	if q.member == nil {
		return ""
	}
	// Machines may reach one bucket with different settings.
	archive, _, _ := strings.Cut(pipe.Project.Archive, "?")
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", pipe.Version, pipe.Digest, pipe.Project.Vars, strings.TrimRight(archive, "/"))))
}

func (q *Queue) current() *pipeline.Pipeline {
	pipe, release := q.project.Use()
	defer release()
	return pipe
}

// Workers lists the processes, with those that fell silent in the last ten minutes. It needs PostgreSQL to find any.
func (q *Queue) Workers(ctx context.Context) ([]Worker, error) {
	if q.member == nil {
		return nil, nil
	}
	// A killed process loses its connections at once, long before its silence tells.
	workers, err := collect(ctx, q.db, func(rows *sql.Rows, w *Worker) error {
		return rows.Scan(&w.ID, &w.Name, &w.Serves, &w.Millrace, &w.Version, &w.JobSlots, &w.TaskSlots, &w.Started, &w.Seen, &w.Alive, &w.Tasks, &w.tickets)
	}, `select id, name, serves, millrace, version, job_slots, task_slots, started, seen,
			seen > now() - make_interval(secs => $1) and process in (select right(application_name, 12) from pg_stat_activity),
			(select count(*) from tasks where worker = workers.id and state in ('waiting', 'running')),
			(select count(*) from river_job where state = 'available' and queue = 'runs-' || workers.id)
		from workers order by not serves, name, started`, q.options.silence.Seconds())
	if err != nil {
		return nil, err
	}
	running, err := entries(ctx, q.db, "state = 'running' order by id")
	for i := range workers {
		w := &workers[i]
		w.Started, w.Seen, w.Refusal = w.Started.UTC(), w.Seen.UTC(), w.refusal(workers)
		for _, e := range running {
			if e.WorkerID == w.ID {
				w.Jobs = append(w.Jobs, e.ID)
			}
		}
	}
	return workers, err
}

func (w Worker) refusal(all []Worker) (reason string) {
	for _, server := range all {
		switch {
		case !server.Serves || !server.Alive || !w.Alive:
		case server.Version == w.Version:
			return ""
		case server.Millrace != w.Millrace:
			reason = fmt.Sprintf("it is Millrace %s, and the server %s is %s", w.Millrace, server.Name, server.Millrace)
		default:
			reason = "its project's files, archive or --vars differ from those of the server " + server.Name
		}
	}
	return reason
}

func (w Worker) takes(version string) bool { return w.Alive && w.Version == version && w.TaskSlots > 0 }

// idlest returns the least busy of the workers that suit, this process if it is among those, or nil if none suits.
func (q *Queue) idlest(workers []Worker, suits func(Worker) bool) (idlest *Worker) {
	load := func(w *Worker) float64 { return float64(len(w.Jobs)+w.tickets+w.Tasks) / float64(w.TaskSlots) }
	for i := range workers {
		if w := &workers[i]; suits(*w) && (idlest == nil || load(w) < load(idlest) || load(w) == load(idlest) && w.ID == q.member.id) {
			idlest = w
		}
	}
	return idlest
}

// sweep deletes what dead processes have left, and the tickets of tasks that are over.
func (q *Queue) sweep(ctx context.Context) error {
	if q.member == nil || !q.steady() {
		return nil
	}
	_, err := q.db.ExecContext(ctx, "delete from tasks where owner not in (select id from workers where seen > now() - make_interval(secs => $1))", q.options.silence.Seconds())
	for _, statement := range []string{
		"delete from workers where seen < now() - interval '10 minutes' and process not in (select right(application_name, 12) from pg_stat_activity where application_name is not null)",
		`delete from river_job where kind = 'task' and id not in (select ticket from tasks)
			and (state <> 'running' or attempted_at < now() - interval '10 minutes')`,
		"delete from river_job where kind = 'ticket' and state = 'available' and queue not in (select 'runs-' || id from workers)",
	} {
		_, failure := q.db.ExecContext(ctx, statement)
		err = errors.Join(err, failure)
	}
	return err
}

// tellRefusal logs each change in whether this process refuses jobs, and returns the reason.
func (q *Queue) tellRefusal(workers []Worker, before string) string {
	i := slices.IndexFunc(workers, func(w Worker) bool { return w.ID == q.member.id && w.Alive })
	if i < 0 || !slices.ContainsFunc(workers, func(w Worker) bool { return w.Serves && w.Alive }) {
		return before
	}
	reason := workers[i].Refusal
	if reason != before && reason != "" {
		q.note("This worker refuses jobs, and leaves them for others: %s. Give it the same version.", reason)
	} else if reason != before {
		q.note("This worker has the server's version, and takes jobs again.")
	}
	return reason
}
