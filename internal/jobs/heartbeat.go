package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/process"
	"github.com/millrace/millrace/internal/state"
)

const (
	// defaultSilence is how long a process may miss its heartbeats before the others give it up.
	defaultSilence = 8 * time.Second
	beatsInSilence = 8
)

// member is a queue's part in a cluster, which is whatever shares a PostgreSQL warehouse.
type member struct {
	id string
	// pulse is a connection that nothing else can keep busy. The process counts as dead without it.
	pulse *state.DB
	// assigning is held while a worker is picked for a task.
	assigning chan struct{}
	board     board

	mu       sync.Mutex
	started  bool
	stopping bool
	// troubled is when this process was last cut off or held up. The others may then have been too.
	lastBeat, troubled time.Time
	// contact ends when a heartbeat fails, and is replaced when one arrives again.
	contact     context.Context
	loseContact context.CancelFunc

	stopBeating context.CancelFunc
	beating     sync.WaitGroup
}

func newMember(pulse *state.DB) *member {
	m := &member{id: strings.ToLower(rand.Text()[:12]), pulse: pulse, assigning: make(chan struct{}, 1)}
	m.contact, m.loseContact = context.WithCancel(context.Background())
	return m
}

// join makes the process known, and keeps it so until leave.
func (q *Queue) join(ctx context.Context) error {
	m := q.member
	m.mu.Lock()
	m.started = true
	m.mu.Unlock()
	if err := q.beat(ctx); err != nil {
		return err
	}
	ctx, m.stopBeating = context.WithCancel(ctx)
	m.beating.Go(func() {
		var told string
		for tick := time.Tick(q.options.silence / beatsInSilence); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if q.beat(ctx) == nil {
				q.complainOnce(ctx, q.evict(ctx), &told)
			}
		}
	})
	return nil
}

// retire has the others give this process no more work.
func (q *Queue) retire(ctx context.Context) {
	q.member.mu.Lock()
	q.member.stopping = true
	q.member.mu.Unlock()
	_ = q.beat(ctx) // Otherwise they take its tickets back once it has gone.
}

func (q *Queue) leave(ctx context.Context) {
	m := q.member
	m.stopBeating()
	m.beating.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = false
	ctx, cancel := context.WithTimeout(ctx, q.options.silence)
	defer cancel()
	_, _ = m.pulse.ExecContext(ctx, "delete from workers where id = $1", m.id) // Otherwise it is listed as silent for a while.
}

func (q *Queue) beat(ctx context.Context) error {
	m := q.member
	m.mu.Lock()
	defer m.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), q.options.silence/2)
	defer cancel()
	if !m.started {
		return nil
	}
	pipe := q.current()
	jobSlots, taskSlots := q.slots()
	if m.stopping {
		jobSlots, taskSlots = 0, 0
	}
	_, err := m.pulse.ExecContext(ctx, `insert into workers values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict (id) do update
		set version = excluded.version, job_slots = excluded.job_slots, task_slots = excluded.task_slots, seen = now()`,
		m.id, process.ID, q.name, !q.options.OnlyWorks, pipe.Version, q.version(pipe), jobSlots, taskSlots)
	now := time.Now()
	if err != nil || now.Sub(cmp.Or(m.lastBeat, now)) > q.options.silence/2 {
		m.troubled = now
	}
	switch lost := m.contact.Err() != nil; {
	case err != nil && !lost && !m.lastBeat.IsZero():
		m.loseContact()
		// The driver gives a line to each address that it tried.
		lines := strings.Split(err.Error(), "\n")
		q.note("PostgreSQL is away, and jobs wait for it: %s", strings.TrimSpace(lines[len(lines)-1]))
	case err == nil && lost:
		m.contact, m.loseContact = context.WithCancel(context.Background())
		q.note("PostgreSQL is back.")
	}
	m.lastBeat = now
	return err
}

// whileInContact returns a context that also ends when a heartbeat fails. A server that vanishes, as in a failover,
// closes no connection, and a query would wait a quarter of an hour for TCP to give up.
func (q *Queue) whileInContact(ctx context.Context) (_ context.Context, done func()) {
	if q.member == nil {
		return ctx, func() {}
	}
	q.member.mu.Lock()
	defer q.member.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(q.member.contact, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// steady reports whether another process's silence can be held against it.
func (q *Queue) steady() bool {
	m := q.member
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.troubled) > q.options.silence/2 && time.Since(m.lastBeat) < q.options.silence/2
}

// evict ends the connections of silent processes, which frees their locks and undoes their transactions.
// It takes no lock, since they may hold any.
func (q *Queue) evict(ctx context.Context) error {
	if !q.steady() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, q.options.silence/2)
	defer cancel()
	names, err := column[string](ctx, q.member.pulse, `select name from (
			select w.name, pg_terminate_backend(a.pid) as ended from workers w join pg_stat_activity a on right(a.application_name, 12) = w.process
			where w.seen < now() - make_interval(secs => $1) and w.process <> $2 and a.datname = current_database() offset 0
		) connections where ended group by name`, q.options.silence.Seconds(), process.ID)
	for _, name := range names {
		q.note("%s has been silent for %v, so its connections were ended and its work is taken over.", name, q.options.silence)
	}
	if err != nil {
		return fmt.Errorf("end the connections of a silent worker: %w", err)
	}
	return nil
}
