package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/spread"
)

type performer = func(context.Context, spread.Task) ([]byte, error)

// worker starts a process that does tasks with perform.
func (s *site) worker(perform performer) *Queue {
	return s.startWith(s.project, Options{OnlyWorks: true, perform: ignoringPipeline(perform)})
}

// owner starts a process that takes no tasks, but for those that come back to it.
func (s *site) owner() (*Queue, spread.Pool) {
	q := s.startWith(s.project, Options{Workers: NoWorkers, perform: ignoringPipeline(func(context.Context, spread.Task) ([]byte, error) {
		return []byte("at home"), nil
	})})
	return q, q.pooled(q.current()).Pool
}

func ignoringPipeline(perform performer) func(*pipeline.Pipeline, context.Context, spread.Task) ([]byte, error) {
	return func(_ *pipeline.Pipeline, ctx context.Context, task spread.Task) ([]byte, error) {
		return perform(ctx, task)
	}
}

func (s *site) count(q *Queue, rows string) int {
	return must(column[int](s.Context(), q.db, "select count(*) from "+rows))[0]
}

func TestTasksAreSharedOutAndCleanedUp(t *testing.T) {
	t.Parallel()
	on(t, "postgres", func(s *site) {
		q, pool := s.owner()
		s.equal([]any{pool.Size(s.Context()), string(must(pool.Do(s.Context(), spread.Task{})))}, "[0 at home]")

		var together, asking sync.WaitGroup
		together.Add(4)
		for _, name := range []string{"a", "b"} {
			s.worker(func(_ context.Context, task spread.Task) ([]byte, error) {
				if task.Kind == "fail" {
					panic("here alone")
				}
				together.Done()
				together.Wait()
				return append(task.Input, name...), nil
			})
		}
		s.equal(pool.Size(s.Context()), "2")
		results := make([]string, 4)
		for i := range results {
			asking.Go(func() { results[i] = string(must(pool.Do(s.Context(), spread.Task{Input: []byte("by ")}))) })
		}
		asking.Wait()
		s.equal(slices.Sorted(slices.Values(results)), "[by a by a by b by b]")
		s.equal(string(must(pool.Do(s.Context(), spread.Task{Kind: "fail"}))), "at home")
		s.eventually(func() bool { return s.count(q, "tasks")+s.count(q, "river_job") == 0 })
	})
}

func TestTasksEndWithTheirRunOrMoveOn(t *testing.T) {
	t.Parallel()
	on(t, "postgres", func(s *site) {
		_, pool := s.owner()
		began, ended := make(chan bool), make(chan bool, 2)
		worker := s.worker(func(ctx context.Context, _ spread.Task) ([]byte, error) {
			began <- true
			<-ctx.Done()
			ended <- true
			return []byte("unfinished"), nil
		})
		ctx, cancel := context.WithCancel(s.Context())
		go func() { <-began; cancel() }()
		_, err := pool.Do(ctx, spread.Task{})
		s.equal([]any{err, <-ended}, "[context canceled true]")

		var stopping sync.WaitGroup
		stopping.Go(func() { <-began; s.interrupt(worker) })
		s.equal(string(must(pool.Do(s.Context(), spread.Task{}))), "at home")
		stopping.Wait()
	})
}

func TestATaskThatKeepsKillingFailsItsJob(t *testing.T) {
	t.Parallel()
	on(t, "postgres", func(s *site) {
		q, pool := s.owner()
		for range maxKills + 1 {
			var worker *Queue
			started := make(chan struct{})
			worker = s.worker(func(ctx context.Context, _ spread.Task) ([]byte, error) {
				<-started
				worker.leave(s.Context())
				<-ctx.Done()
				return nil, ctx.Err()
			})
			close(started)
		}
		s.eventually(q.steady)
		_, err := pool.Do(s.Context(), spread.Task{Kind: "read"})
		s.equal([]any{errors.Is(err, errKiller), pool.Size(s.Context())}, "[true 1]")
		e := entry{Job: Job{Attempt: 1}}
		e.conclude(outcome{err: err}, time.Now())
		s.equal(e.State, "dead")
	})
}

func TestAnotherVersionRefusesJobs(t *testing.T) {
	t.Parallel()
	on(t, "postgres", func(s *site) {
		server, pool := s.owner()
		log := &tracker{}
		newer := must(reload.Open(s.Context(), s.dir, reload.Options{Progress: progress.Silent{}, Version: "2"}))
		behind := must(reload.Open(s.Context(), s.dir, reload.Options{Progress: progress.Silent{}}))
		s.Cleanup(func() { s.check(errors.Join(newer.Close(), behind.Close())) })
		elsewhere, project := *server.current(), *server.latest()
		elsewhere.Project, project.Archive = &project, s.TempDir()
		s.equal(server.version(&elsewhere) == server.version(server.current()), "false")
		s.source("a", "?edited", "")
		id := s.run(server, "d.a")
		for _, project := range []Project{newer, behind} {
			s.check(s.startWith(project, Options{OnlyWorks: true, Log: log}).work(s.Context(), id))
		}
		s.eventually(func() bool { _, notes := log.snapshot(); return len(notes) == 2 })
		for _, said := range []string{fmt.Sprint(log.snapshot()), fmt.Sprint(must(server.Workers(s.Context())))} {
			s.equal(strings.Contains(said, "it is Millrace 2") && strings.Contains(said, "files, archive or --vars differ"), "true")
		}
		s.equal([]any{must(server.Get(s.Context(), id)).State, pool.Size(s.Context())}, "[queued 1]")

		// The waiting job follows the server's next edit, and so does one worker.
		s.source("a", "?again", "")
		s.check(behind.Check())
		s.equal(s.await(server, id, Done).Attempt, "1")
	})
}

func TestAJobOutlivesARestartOfTheDatabase(t *testing.T) {
	t.Parallel()
	on(t, "crashing", func(s *site) {
		log := &tracker{secrets: s.open().latest().Secrets}
		q, proceed := s.startWith(s.project, Options{Log: log}), s.stall("a")
		id := s.run(q, "d.a")
		s.awaitFetch(q, id, "a", 1)
		s.check(s.crash())
		s.eventually(func() bool { return s.fetches("a") == 2 })
		proceed()
		s.eventually(func() bool { job, _ := q.Get(s.Context(), id); return job.State == Done })
		e := must(find(s.Context(), q.db, id))
		s.equal([]int{e.Attempt, e.Kills}, "[1 0]")
		var notes []string
		s.eventually(func() bool { _, notes = log.snapshot(); return slices.Contains(notes, "PostgreSQL is back.") })
		notes = slices.DeleteFunc(notes, func(note string) bool { return strings.HasPrefix(note, "Job ") })
		if len(notes) != 2 || !strings.HasPrefix(notes[0], "PostgreSQL is away") || strings.Contains(notes[0], "\n") || notes[1] != "PostgreSQL is back." {
			s.Fatalf("logged %q", notes)
		}
	})
}

func TestChoresDoNotWaitOnAServerThatHasStoppedAnswering(t *testing.T) {
	t.Parallel()
	on(t, "postgres", func(s *site) {
		q, other := s.startWith(s.project, Options{silence: time.Second}), s.open()
		tx := must(other.db.BeginTx(s.Context(), nil))
		defer func() { _ = tx.Rollback() }()
		waiting := func() []int {
			return must(column[int](s.Context(), other.db, "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' and query like '%from jobs%'"))
		}
		must(tx.ExecContext(s.Context(), "lock table jobs"))
		s.eventually(func() bool { return waiting()[0] == 1 })
		must(tx.ExecContext(s.Context(), "lock table workers"))
		s.eventually(func() bool { return waiting()[0] == 0 })
		s.check(tx.Rollback())
		s.await(q, s.run(q, "d.a"), Done)
	})
}
