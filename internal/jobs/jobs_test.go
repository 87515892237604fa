package jobs

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/pipeline"
)

func TestRequestsCoalesceButNoneIsLost(t *testing.T) {
	onBothEngines(t, func(s *site) {
		q, other := s.start(), s.start()
		proceed := s.stall("a")
		first := s.run(q, "d.a")
		s.awaitFetch(q, first, "a", 1)
		s.equal([]int64{s.run(q, "d.a"), s.run(other, "d.a", "d.a")}, "[2 2]")
		s.equal(s.await(q, s.run(q, "d.b"), Done).Summary.Sources[0].Added, "1")
		s.equal(s.until(other, first, func(job Job) bool { return len(job.Progress) > 0 }).Progress[0].Label, "d.a: fetching")
		s.equal(must(q.Depth(s.Context())), "map[dead:0 queued:1 retrying:0 running:1]")
		proceed()
		s.await(q, 2, Done)
		s.equal(s.fetches("a"), "2")
		s.equal(s.jobs(q, Filter{Source: "d.a", States: []State{Done}}), "[2 1]")
		s.equal(s.jobs(q, Filter{Before: 3, Limit: 1}), "[2]")

		s.ahead.Add(int64(keepFor + time.Hour))
		s.check(q.prune(s.Context()))
		s.equal(s.jobs(q, Filter{}), "[3]")
		s.equal(must(q.Totals(s.Context()))[0].Count, "3")
	})
}

func TestOnlyFailedSourcesAreRetriedUntilDead(t *testing.T) {
	t.Setenv("JOBS_TOKEN", "very-secret-value")
	onBothEngines(t, func(s *site) {
		s.source("a", "?key=${JOBS_TOKEN}", "")
		s.answer("a", refuse)
		q := s.start()
		id := s.run(q)
		for i, want := range []string{"30s", "2m0s", "8m0s", "32m0s"} {
			job := s.until(q, id, func(job Job) bool { return job.State == Retrying && job.Attempt == i+1 })
			wait := job.RetryAt.Sub(q.now())
			s.equal(wait.Round(30*time.Second), want)
			s.ahead.Add(int64(wait + time.Millisecond))
			q.nudge()
		}
		s.equal(s.await(q, id, Dead).Remaining, "[d.a]")
		stored := must(column[string](s.Context(), q.db, "select job from jobs"))[0]
		if strings.Contains(stored, "very-secret") || !strings.Contains(stored, "${JOBS_TOKEN}") {
			s.Fatalf("stored %s", stored)
		}
		s.answer("a", nil)
		must(q.Retry(s.Context(), id))
		job := s.await(q, id, Done)
		s.equal([]any{job.Error, job.Summary.Sources[0].Added, job.Summary.Sources[1].Added, s.fetches("b")}, "[ 1 1 1]")
		_, err := q.Retry(s.Context(), id)
		s.equal(errors.Is(err, ErrState), "true")
	})
}

func TestALinkThatStaysDeadIsRetriedOnce(t *testing.T) {
	onBothEngines(t, func(s *site) {
		s.write("datasets/d/a.yaml", "fetch: {web: {url: '"+s.url+"/{x}.csv', for: {x: [a, b]}}}\nformat: csv\ntables: {t: {}}")
		s.check(s.project.Check())
		s.answer("b", refuse)
		q := s.start()
		id := s.await(q, s.run(q, "d.a"), Retrying).ID
		s.equal(s.run(q, "d.a"), "1")
		s.equal(s.await(q, id, Done).Summary.NeedsAttention(), "true")
	})
}

func TestMistakesAreNotRetried(t *testing.T) {
	onBothEngines(t, func(s *site) {
		s.source("a", "?key=${JOBS_UNSET}", "")
		q := s.start()
		s.equal(s.await(q, s.run(q, "d.a"), Dead).Attempt, "1")
		s.write("models/m.sql", "select nothing from nowhere")
		s.check(s.project.Check())
		s.equal(s.await(q, s.run(q, "d.b"), Dead).Error, "failed: m")
		for _, request := range []Request{{Kind: "dance"}, {Kind: Approve}, {Kind: Reject, Sources: []string{"d.a"}}, {Hold: "x"}, {Failures: pipeline.FailureQuery{Source: "d.a"}}, {Sources: []string{"d.typo"}}} {
			_, err := q.Enqueue(s.Context(), request)
			_, mistake := errors.AsType[*config.Error](err)
			s.equal(mistake, "true")
		}
		_, err := q.Get(s.Context(), 99)
		s.equal(errors.Is(err, ErrNotFound), "true")
	})
}

func TestAFailureAfterLoadingIsRetriedOffline(t *testing.T) {
	e := entry{Job: Job{Request: Request{Kind: Run}, Attempt: 1}}
	err := errors.Join(config.Errorf("a mistake"), errors.New("the index is away"))
	e.conclude(outcome{summary: &pipeline.Summary{Sources: []*pipeline.Result{{Name: "d.a"}}}, err: err}, time.Now())
	if e.State != Retrying || !e.outstanding().Offline {
		t.Errorf("got %+v", e)
	}
}

func TestAcceptAndRebuild(t *testing.T) {
	onBothEngines(t, func(s *site) {
		s.answer("a", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("id\n2,too,many\n")) })
		q := s.start()
		s.await(q, s.run(q, "d.a"), Done)
		pipe, release := s.project.Use()
		defer release()
		for _, c := range []struct {
			request Request
			left    string
		}{{Request{Kind: Accept, Failures: pipeline.FailureQuery{Source: "d.a", Filter: load.Filter{ID: "another"}}}, "1"}, {Request{Kind: Accept}, "0"}, {Request{Kind: Rebuild}, "0"}} {
			s.await(q, must(q.Enqueue(s.Context(), c.request)).ID, Done)
			s.equal(must(pipe.Status(s.Context(), []string{"d.a"}))[0].Failures, c.left)
		}
	})
}

func TestCancelAndStop(t *testing.T) {
	onBothEngines(t, func(s *site) {
		q, other := s.start(), s.open()
		proceed := s.stall("a")
		id := s.run(q, "d.a")
		s.awaitFetch(q, id, "a", 1)
		s.equal(must(other.Cancel(s.Context(), s.run(q, "d.a"))).State, "cancelled")
		must(other.Cancel(s.Context(), id))
		s.await(q, id, Cancelled)

		must(q.Retry(s.Context(), id))
		s.awaitFetch(q, id, "a", 2)
		s.interrupt(q)
		job := must(q.Get(s.Context(), id))
		s.equal([]any{job.State, job.Attempt}, "[queued 0]")

		s.check(other.Start(s.Context()))
		s.awaitFetch(q, id, "a", 3)
		stopped := make(chan error)
		go func() { stopped <- other.Stop(context.Background()) }()
		proceed()
		s.check(<-stopped)
		s.equal(must(q.Get(s.Context(), id)).State, "done")
	})
}

func TestKilledJobsAreTakenOver(t *testing.T) {
	onBothEngines(t, func(s *site) {
		victim, other := s.open(), s.open()
		pipe, release := s.project.Use()
		defer release()
		// A process that dies leaves its claim, and loses its lock.
		die := func(id int64) (claimed *entry) {
			s.check(victim.holding(s.Context(), id, func(context.Context) (err error) {
				claimed, _, err = victim.claim(s.Context(), pipe, id)
				s.check(other.rescue(s.Context()))
				s.equal(must(other.Get(s.Context(), id)).State, "running")
				return err
			}))
			s.check(other.rescue(s.Context()))
			return claimed
		}
		killer, bystander := s.run(victim, "d.a"), s.run(victim, "d.b")
		for range maxKills {
			die(killer)
		}
		s.equal(must(other.Get(s.Context(), killer)).State, "dead")
		s.equal(victim.report(s.Context(), die(bystander), &tracker{}), "false")
		s.check(other.Start(s.Context()))
		s.equal(s.await(other, bystander, Done).Attempt, "2")
	})
}

func TestSchedules(t *testing.T) {
	const day = 24 * time.Hour
	onBothEngines(t, func(s *site) {
		q, other := s.open(), s.open()
		fireAfter := func(wait time.Duration) {
			s.ahead.Add(int64(wait))
			fired := make(chan error)
			go func() { fired <- other.fire(s.Context()) }()
			s.check(errors.Join(q.fire(s.Context()), <-fired))
		}
		s.source("a", "", "timezone: Asia/Tokyo\nschedule: 0 6 1 1 *")
		fireAfter(0)
		s.equal(must(q.Next(s.Context()))["d.a"].UTC().Format("Jan 2 15:04"), "Dec 31 21:00")
		s.equal(s.jobs(q, Filter{}), "[]")

		fireAfter(1000 * day)
		s.check(q.work(s.Context(), 1))
		fireAfter(0)
		s.equal([]any{s.jobs(q, Filter{}), s.fetches("a")}, "[[1] 1]")

		// With the state lost, the last fetch shows that a time was missed.
		must(q.db.ExecContext(s.Context(), "delete from schedules"))
		fireAfter(0)
		s.equal(s.jobs(q, Filter{}), "[2 1]")

		s.check(other.Pause(s.Context(), "d.a"))
		s.check(q.work(s.Context(), 2))
		fireAfter(1000 * day)
		s.check(q.work(s.Context(), s.run(q)))
		s.equal([]any{s.jobs(q, Filter{States: []State{Cancelled}}), s.fetches("a"), s.fetches("b"), must(q.Next(s.Context()))}, "[[2] 1 1 map[]]")
		s.check(q.work(s.Context(), s.run(q, "d.a")))
		s.equal(s.fetches("a"), "2")

		s.check(other.Resume(s.Context(), "d"))
		fireAfter(0)
		s.equal(s.jobs(q, Filter{States: []State{Queued}}), "[5]")
	})
}
