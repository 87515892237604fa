package killtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/events"
	"github.com/millrace/millrace/internal/testenv"
)

const patience = 2 * time.Minute

func TestAcknowledgedEventsAreLoadedExactlyOnce(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "millrace")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/millrace/millrace/cmd/millrace").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// A round mostly waits, so the 50 kills on DuckDB are shared between two servers, and all run at once.
	var servers sync.WaitGroup
	defer servers.Wait()
	for seed := range uint64(2) {
		servers.Go(func() { t.Run("duckdb", func(t *testing.T) { killUnderLoad(t, newServer(t, binary), 25, seed) }) })
	}
	t.Run("postgres", func(t *testing.T) {
		killUnderLoad(t, newServer(t, binary, "MILLRACE_WAREHOUSE="+testenv.Postgres(t)), 8, 2)
	})
}

func killUnderLoad(t *testing.T, s *server, kills int, seed uint64) {
	load := startLoad(t, s)
	random := rand.New(rand.NewPCG(1, seed))
	for round := range kills {
		kill := s.start()
		// Most kills follow an acknowledgement. The rest fall on the recovery from the last one.
		if round%5 != 4 {
			load.awaitAcknowledgement(t)
		}
		// However slow the machine, some kills must fall on a server that has caught up.
		if round%6 == 2 {
			s.await(fmt.Sprintf("select (max(object::bigint) >= %d)::int from d.events", load.emitted.Load()), "1")
		}
		// From milliseconds to over a second, to reach every step of a load.
		time.Sleep(time.Duration(random.Int64N(int64(25*time.Millisecond) << random.IntN(7))))
		kill()
	}
	before := s.row("select count(*) from d.events")

	// One more kill, so that the last events too are found from the disk alone.
	kill := s.start()
	total := load.finish(t)
	kill()
	defer s.start()()

	const query = "select count(*), count(distinct id), count(distinct object), min(object::bigint), max(object::bigint) from d.events"
	want := fmt.Sprintf("%d,%[1]d,%[1]d,1,%[1]d", total)
	s.await(query, want)
	// A repeat that is still waiting must not change the table, or be set aside.
	s.check(s.command("run").Run())
	if got := s.row(query); got != want {
		t.Errorf("after a run: got %s, want %s", got, want)
	}
	t.Logf("%d events, of which %s were loaded between kills; %d failed sends", total, before, load.failures.Load())
}

// load is several clients that between them emit events numbered from 1.
type load struct {
	clients           []*events.Client
	emitted, failures atomic.Int64
	acknowledged      chan struct{}
	stop              func()
}

func startLoad(t *testing.T, s *server) *load {
	ctx, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	l := &load{acknowledged: make(chan struct{}), stop: func() { cancel(); workers.Wait() }}
	for range 4 {
		client, err := events.New("http://127.0.0.1", key, events.Options{
			HTTPClient: &http.Client{Transport: s},
			OnError:    func(error) { l.failures.Add(1) },
		})
		s.check(err)
		t.Cleanup(func() { client.Close(ctx) })
		l.clients = append(l.clients, client)
		workers.Go(func() { l.emit(ctx, client) })
	}
	return l
}

// emit keeps a request in flight for as long as the server is up.
func (l *load) emit(ctx context.Context, client *events.Client) {
	for ctx.Err() == nil {
		for range 10 {
			n := l.emitted.Add(1)
			client.Emit("user:1", "counted", strconv.FormatInt(n, 10), map[string]any{"n": n})
		}
		// Each Flush cuts the backoff short, so the load resumes as soon as the server does.
		for delivered := false; !delivered && ctx.Err() == nil; {
			attempt, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
			delivered = client.Flush(attempt) == nil
			cancel()
		}
		select {
		case l.acknowledged <- struct{}{}:
		default:
		}
	}
}

func (l *load) awaitAcknowledgement(t *testing.T) {
	select {
	case <-l.acknowledged:
	case <-time.After(patience):
		t.Fatal("the server acknowledges nothing")
	}
}

// finish returns the number of events, once all are acknowledged.
func (l *load) finish(t *testing.T) int64 {
	l.stop()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var total int64
	for _, client := range l.clients {
		if err := client.Close(ctx); err != nil {
			t.Fatal(err)
		}
		total += client.Stats().Acknowledged
	}
	if total != l.emitted.Load() {
		t.Fatalf("%d of %d events were acknowledged", total, l.emitted.Load())
	}
	return total
}
