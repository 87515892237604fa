package postgres

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/warehouse"
)

// checkLockEvery is how soon work notices the loss of its lock, if it commits nothing meanwhile.
const checkLockEvery = time.Second

// heldLock is a session that has an advisory lock, for as long as it lives.
type heldLock struct {
	mu       sync.Mutex
	session  session
	released bool
}

// checkOwnSession refuses a pooler that lends a session to others between transactions, since they would share its locks.
func (d *database) checkOwnSession(ctx context.Context, s session) error {
	backend := func(s session) (pid uint32, err error) {
		err = s.conn.QueryRow(ctx, "select pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid)
		return pid, err
	}
	// A pooler makes up the number that it greets a client with.
	first, err := backend(s)
	if err != nil || first == s.conn.PgConn().PID() {
		return err
	}
	other, err := d.connect(ctx, "select")
	if err != nil {
		return err
	}
	defer other.close()
	others, otherErr := backend(other)
	again, err := backend(s)
	if err := cmp.Or(otherErr, err); err != nil || others != first && again == first {
		return err
	}
	return errors.New("the warehouse's URL leads to a pooler in transaction mode, where locks do not hold: connect directly, or in session mode")
}

// hold watches over a lock's session until it is released.
func hold(ctx context.Context, s session) (release func()) {
	l := &heldLock{session: s}
	forget, done := warehouse.Track(ctx, l.lost), make(chan struct{})
	go func() {
		for tick := time.Tick(checkLockEvery); ; {
			select {
			case <-done:
				return
			case <-tick:
				if l.lost() && warehouse.CheckLocks(ctx) != nil {
					return
				}
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(done)
		forget()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.released = true
		// Closing would free the lock too, but only some time after this returns.
		s.tidy("select pg_advisory_unlock_all()")
		s.close()
	})
}

func (l *heldLock) lost() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return false
	}
	l.session.tidy("select")
	return l.session.conn.IsClosed()
}
