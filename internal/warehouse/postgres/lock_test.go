package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testenv"
	"github.com/millrace/millrace/internal/warehouse"
)

func TestALostLockEndsItsWork(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := Open(testenv.Postgres(t))
	check(err)
	defer w.Close()
	for _, commits := range []bool{true, false} {
		outer, finish := warehouse.Guard(t.Context())
		release, err := w.Lock(outer, "dataset", nil)
		check(err)
		ctx, finishInner := warehouse.Guard(outer)
		tx, err := w.Begin(ctx)
		check(err)
		check(warehouse.CheckLocks(ctx))
		_, err = tx.Exec(t.Context(), `create table stale (); select pg_terminate_backend(pid, 10000) from pg_locks
			where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())`)
		check(err)
		if commits {
			err = tx.Commit(context.WithoutCancel(ctx))
		} else {
			<-ctx.Done()
			err = ctx.Err()
		}
		tx.Rollback()
		release()
		if err := finish(finishInner(err)); !errors.Is(err, warehouse.ErrLockLost) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := warehouse.Strings(t.Context(), w, "select 1 from stale"); err == nil {
		t.Error("the work was committed")
	}
}

func TestAPoolerMustKeepSessions(t *testing.T) {
	const pooler = "/usr/sbin/pgbouncer"
	testenv.Require(t, pooler)
	for mode, want := range map[string]string{"session": "<nil>", "transaction": "transaction mode"} {
		address, err := url.Parse(testenv.Postgres(t))
		server, serverErr := testenv.NewServer()
		if err := errors.Join(err, serverErr); err != nil {
			t.Fatal(err)
		}
		password, _ := address.User.Password()
		settings := filepath.Join(server.Dir, "pooler.ini")
		err = os.WriteFile(settings, fmt.Appendf(nil, "[databases]\n* = host=%s port=%s user=%s password='%s'\n"+
			"[pgbouncer]\nlisten_addr=127.0.0.1\nlisten_port=%s\nunix_socket_dir=\nauth_type=any\npool_mode=%s\n",
			address.Hostname(), address.Port(), address.User.Username(), cmp.Or(password, "none"), server.Port, mode), 0o644)
		listens := func() error {
			conn, err := net.Dial("tcp", server.Address())
			if err != nil {
				return err
			}
			return conn.Close()
		}
		if err := errors.Join(err, server.Start(listens, pooler, settings)); err != nil {
			t.Fatal(err)
		}
		address.Host = server.Address()
		w, err := Open(address.String())
		if err != nil {
			t.Fatal(err)
		}
		release, err := w.Lock(t.Context(), "dataset", nil)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", mode, err)
		}
		if err == nil {
			release()
		}
		_ = w.Close()
	}
}
