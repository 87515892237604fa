package httpclient

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace/millrace/internal/state"
	"github.com/millrace/millrace/internal/testenv"
)

// process returns a client that shares nothing with others but the database.
func process(t *testing.T, database, start, rate string) *Client {
	db, err := state.Open(t.Context(), database, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	client := newClient(t, start)
	if err := client.rate.UnmarshalText([]byte(rate)); err != nil {
		t.Fatal(err)
	}
	client.Share(&state.Paces{Open: func(context.Context) (*state.DB, error) { return db, nil }})
	return client
}

func TestProcessesShareAHostsRateAndItsPause(t *testing.T) {
	database := testenv.Postgres(t)
	var mu sync.Mutex
	var times []time.Time
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if times = append(times, time.Now()); r.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	var clients []*Client
	for range 3 {
		client := process(t, database, server.URL, "25/s")
		// Connecting takes time, which must not pass for spacing.
		if err := client.limiter.Wait(t.Context(), "other", Unpaced); err != nil {
			t.Fatal(err)
		}
		clients = append(clients, client)
	}
	began := time.Now()
	var requests sync.WaitGroup
	for _, client := range slices.Repeat(clients, Parallel) {
		requests.Go(func() {
			if _, _, err := get(t, client, Request{}); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
	for i, at := range times {
		if earliest := time.Duration(i) * 40 * time.Millisecond; at.Sub(began) < earliest {
			t.Errorf("request %d came after %s, before its turn at %s", i, at.Sub(began), earliest)
		}
	}

	busy := Request{URL: clients[0].Start().JoinPath()}
	busy.URL.Path = "/busy"
	if err := clients[0].attempt(t.Context(), busy, nil); !errors.Is(err, StatusError(http.StatusTooManyRequests)) {
		t.Fatal(err)
	}
	if _, _, err := get(t, process(t, database, server.URL, "unlimited"), Request{}); err != nil {
		t.Fatal(err)
	}
	if pause := times[len(times)-1].Sub(times[len(times)-2]); pause < time.Second {
		t.Errorf("another process waited %s of the second that the server asked for", pause)
	}
}

// memoryPaces has one host.
type memoryPaces struct {
	mu      sync.Mutex
	pace    string
	queries int
	err     error
}

func (m *memoryPaces) Read(context.Context, string) (string, time.Time, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queries++
	return m.pace, time.Now(), m.err
}

func (m *memoryPaces) Swap(_ context.Context, _, old, pace string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.queries++; m.pace != old {
		return false, nil
	}
	m.pace = pace
	return true, nil
}

func TestSharedTurns(t *testing.T) {
	type waiter func(l Limiter, spacing, want time.Duration)
	for name, story := range map[string]func(t *testing.T, a, b Limiter, paces *memoryPaces, wait waiter){
		"turns alternate": func(_ *testing.T, a, b Limiter, _ *memoryPaces, wait waiter) {
			wait(a, time.Second, 0)
			wait(b, time.Minute, time.Second)
			wait(a, Unpaced, 0)
			wait(a, time.Second, time.Minute)
		},
		"a pause voids a reserved turn": func(_ *testing.T, a, b Limiter, _ *memoryPaces, wait waiter) {
			wait(a, time.Second, 0)
			time.AfterFunc(time.Second/2, func() { a.Report("h", http.StatusTooManyRequests, 5*time.Second) })
			wait(b, time.Second, 5500*time.Millisecond)
		},
		"unlimited is free until the host complains": func(t *testing.T, a, b Limiter, paces *memoryPaces, wait waiter) {
			for range 1000 {
				wait(b, 0, 0)
				b.Report("h", http.StatusOK, 0)
			}
			if paces.queries != 1 {
				t.Errorf("%d queries", paces.queries)
			}
			a.Report("h", http.StatusTooManyRequests, 0)
			time.Sleep(trustFor)
			wait(b, 0, 0)
			wait(b, 0, slowdowns[http.StatusTooManyRequests].least)
			for range 100 {
				b.Report("h", http.StatusOK, 0)
			}
			wait(b, 0, 0)
		},
		"without the database each keeps the rate": func(_ *testing.T, a, _ Limiter, paces *memoryPaces, wait waiter) {
			paces.err = errors.New("down")
			wait(a, time.Second, 0)
			wait(a, time.Second, time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				paces := &memoryPaces{}
				a, b := &sharedLimiter{paces: paces, alone: &localLimiter{}}, &sharedLimiter{paces: paces, alone: &localLimiter{}}
				story(t, a, b, paces, func(l Limiter, spacing, want time.Duration) {
					t.Helper()
					began := time.Now()
					if err := l.Wait(t.Context(), "h", spacing); err != nil || time.Since(began) != want {
						t.Errorf("waited %s, want %s: %v", time.Since(began), want, err)
					}
				})
			})
		})
	}
}

func TestAHandoverKeepsWhatAHostFirstResolvedTo(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) {
		t.Error("a host that had been public was reached at a private address")
	})
	run, worker := newClient(t, server.URL), newClient(t, server.URL)
	run.guard.reaches.Store(run.guard.start, public)
	ctx := (&Options{}).Scrubbing(t.Context(), "")
	if err := worker.TakeOver(ctx, run.HandOver(ctx), nil); err != nil {
		t.Fatal(err)
	}
	_, _, err := get(t, worker, Request{})
	if _, refused := errors.AsType[privateError](err); !refused {
		t.Errorf("got %v", err)
	}
}
