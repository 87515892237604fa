package bigquery_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/publish/bigquery"
)

// syncUntil kills a sync at the first request that is chosen, after serving it. It reports whether there was one.
func (s *site) syncUntil(chosen func(r *http.Request) bool) (killed bool) {
	s.Helper()
	ctx, kill := context.WithCancel(s.Context())
	defer kill()
	s.big.intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if !chosen(r) {
			serve.ServeHTTP(w, r)
			return
		}
		serve.ServeHTTP(httptest.NewRecorder(), r)
		kill()
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	defer s.big.intercept(nil)
	_, err := s.sync(ctx, bigquery.AtOnce)
	if ctx.Err() == nil {
		must(s.T, err)
	}
	return ctx.Err() != nil
}

func isUpload(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/upload/") }
func isQuery(r *http.Request) bool  { return r.URL.Path == "/bigquery/v2/projects/p/jobs" }

func TestARepeatAfterAKillIsRecognised(t *testing.T) {
	s := newSite(t, "duckdb")
	for i, step := range []func(*http.Request) bool{isUpload, isUpload, isQuery} {
		s.change(fmt.Sprintf("update m.t set v = '%d'", i))
		if !s.syncUntil(step) {
			t.Fatal("nothing was killed")
		}
		_, err := s.sync(t.Context(), bigquery.AfterRun)
		must(t, err)
		if s.agrees(); s.big.loads != i+1 || s.big.queries != i+1 {
			t.Fatalf("%d loads and %d queries for %d batches", s.big.loads, s.big.queries, i+1)
		}
	}
}

func TestAKillAtEveryRequest(t *testing.T) {
	onBothEngines(t, func(s *site) {
		random := rand.New(rand.NewPCG(1, 2))
		change := func() {
			s.change(fmt.Sprintf("delete from m.t where id = %d; insert into m.t values (%d, '%d')", random.IntN(3), random.IntN(3), random.IntN(2)))
		}
		for life, killed := int64(1), true; killed; life++ {
			s.change("create table m.earlier as select * from m.t")
			change()
			s.change(fmt.Sprintf("insert into m.t values (2, 'life %d')", life))
			var seen atomic.Int64
			killed = s.syncUntil(func(*http.Request) bool { return seen.Add(1) == life })
			if random.IntN(2) == 0 {
				s.change("delete from m.t; insert into m.t select * from m.earlier")
			}
			s.change("drop table m.earlier")
			got, err := s.sync(s.Context(), bigquery.AtOnce)
			must(s.T, err)
			if s.agrees(); got.Rebuilt && life > 1 {
				s.Fatalf("a kill at request %d had everything sent again", life)
			}
		}
	})
}

func TestAFailedJobIsTriedAgain(t *testing.T) {
	s := newSite(t, "duckdb")
	s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: true})
	for _, job := range []string{"_load", "_apply"} {
		s.change("update m.t set v = '" + job + "'")
		s.big.failing, s.big.reasons = job, []string{"quotaExceeded"}
		s.expectError(bigquery.AtOnce, "it broke")
		s.expectError(bigquery.AfterRun, "it broke; it is tried again after")
		s.now = s.now.Add(time.Hour)
		s.expect(bigquery.AfterRun, result{Sent: 2})
		s.agrees()
	}
	s.change("update m.t set v = 'unseen'")
	s.big.failing, s.big.reasons = "_load", []string{"backendError"}
	s.syncUntil(isUpload)
	s.expect(bigquery.AfterRun, result{Sent: 2})
	s.agrees()
}

func TestLostAnswersAreAskedForAgain(t *testing.T) {
	s := newSite(t, "duckdb")
	var seen atomic.Int64
	s.big.intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if seen.Add(1)%2 == 0 {
			serve.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		serve.ServeHTTP(w, r)
	})
	s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: true})
	if s.agrees(); s.big.loads != 1 {
		t.Errorf("%d loads", s.big.loads)
	}
}

func TestAPausedWorkerCannotApplyOldRows(t *testing.T) {
	s := newSite(t, "postgres")
	s.request.Warehouse = unlocked{s.request.Warehouse}
	s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: true})
	for i, step := range []func(*http.Request) bool{isUpload, isQuery} {
		paused, woken, ended := make(chan struct{}), make(chan struct{}), make(chan error)
		s.big.intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if step(r) {
				s.big.intercept(nil)
				close(paused)
				<-woken
			}
			serve.ServeHTTP(w, r)
		})
		s.change("update m.t set v = 'old'")
		go func() { _, err := s.sync(t.Context(), bigquery.AtOnce); ended <- err }()
		<-paused
		s.change(fmt.Sprintf("update m.t set v = 'new %d'", i))
		got, err := s.sync(t.Context(), bigquery.AtOnce)
		close(woken)
		if stale := <-ended; err != nil || got.Sent != 2 || stale == nil || !strings.Contains(stale.Error(), "taken over") {
			t.Fatalf("the new worker gave %+v and %v, and the paused one %v", got, err, stale)
		}
		s.agrees()
		s.expect(bigquery.AtOnce, result{})
	}
}

func TestAJobThatFailsInPassingIsRepeatedAtOnce(t *testing.T) {
	s := newSite(t, "duckdb")
	s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: true})
	for _, job := range []string{"_load", "_apply"} {
		s.change("update m.t set v = '" + job + "'")
		s.big.failing, s.big.reasons = job, []string{"jobBackendError", "rateLimitExceeded"}
		s.expect(bigquery.AtOnce, result{Sent: 2})
		s.agrees()
	}
	s.big.reasons = []string{"internalError", "internalError", "internalError"}
	s.expectError(bigquery.Everything, "(internalError): it broke")
}

func TestARateLimitIsWaitedOutThoughItsStatusIs400(t *testing.T) {
	s := newSite(t, "duckdb")
	s.big.intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if !isQuery(r) {
			serve.ServeHTTP(w, r)
			return
		}
		s.big.intercept(nil)
		http.Error(w, `{"error": {"code": 400, "errors": [{"reason": "jobRateLimitExceeded"}]}}`, http.StatusBadRequest)
	})
	s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: true})
}

func TestAnotherAccountTakesOverABatch(t *testing.T) {
	s := newSite(t, "duckdb")
	s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: true})
	for i, step := range []func(*http.Request) bool{isUpload, isQuery} {
		s.change(fmt.Sprintf("update m.t set v = '%d'", i))
		s.syncUntil(step)
		s.big.writeKey(t, s.request.Dir, fmt.Sprintf("other%d@p.example", i))
		s.expect(bigquery.AtOnce, result{Sent: 2, Rebuilt: i == 1})
		s.agrees()
	}
}
