package postgres_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/testenv"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/postgres"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

func open(t *testing.T) warehouse.Warehouse {
	w, err := postgres.Open(testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func fixture(t *testing.T) warehousetest.Fixture { return warehousetest.NewFixture(t, open(t)) }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// await polls a query of one boolean until it is true.
func await(f warehousetest.Fixture, query string) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		got, err := warehouse.Strings(f.Context(), f.Warehouse, query)
		if f.Must(err); got[0][0] == "true" {
			return
		}
	}
	f.Fatalf("never true: %s", query)
}

func TestConformance(t *testing.T) { warehousetest.Run(t, open) }

func TestARowWiderThanAPageSaysWhatToDo(t *testing.T) {
	f, table := fixture(t), warehouse.Table{Name: "wide"}
	var row []byte
	for i := range 1500 {
		table.Columns = append(table.Columns, schema.Column{Name: fmt.Sprint("c", i), Type: schema.Type{Kind: schema.Integer}})
		row = record.AppendInt(row, 1)
	}
	tx, err := f.Warehouse.Begin(t.Context())
	f.Must(err)
	defer tx.Rollback()
	f.Must(tx.Define(t.Context(), table))
	wantError(t, tx.Insert(t.Context(), table, warehouse.OneBatch(row, 1)), "has 1500 columns: map some")
}

func TestErrorsHidePasswords(t *testing.T) {
	server, _ := strings.CutPrefix(testenv.Postgres(t), "postgres://")
	if _, after, found := strings.Cut(server, "@"); found {
		server = after
	}
	for _, url := range []string{
		"postgres://absent:hunter2@" + server,
		"postgres://absent@" + server + "?password=hunter2",
		"postgres://absent:hunter2@" + server + "?sslmode=wrong",
		"postgres://absent:hunter2%zz@" + server,
		"postgres://absent:a@hunter2@" + server,
		"postgres://absent:1/hunter2@" + server,
	} {
		w, err := postgres.Open(url)
		if err == nil {
			_, err = w.Begin(t.Context())
			w.Close()
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestLostConnection(t *testing.T) {
	f := fixture(t)
	tx := f.Begin()
	f.Must(tx.Define(t.Context(), warehousetest.People()))
	f.Want(f.Warehouse, `select pg_terminate_backend(pid) from pg_stat_activity
		where datname = current_database() and state = 'idle in transaction' and pid <> pg_backend_pid()`, "true")
	wantError(t, tx.Insert(t.Context(), warehousetest.People(), warehousetest.Named(1, 100_000)), "lost the connection")
	f.Load(warehousetest.People(), warehousetest.Named(1, 1))
}

func TestCommitAfterFailure(t *testing.T) {
	tx := fixture(t).Begin()
	_, err := tx.Exec(t.Context(), "select 1/0")
	wantError(t, err, "division by zero")
	wantError(t, tx.Commit(t.Context()), "rolled the transaction back")
}

func TestQueryStreams(t *testing.T) {
	f := fixture(t)
	enough := errors.New("enough")
	err := warehouse.Each(t.Context(), f.Warehouse, func([][]byte) error { return enough }, "select generate_series(1, 1000000000000)")
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
	await(f, "select count(*) = 1 from pg_stat_activity where datname = current_database() and state = 'active'")
}

func TestQueryLeavesNothingInItsSession(t *testing.T) {
	f := fixture(t)
	f.Want(f.Warehouse, "select set_config('timezone', 'Asia/Tokyo', false), pg_try_advisory_lock(1)", "Asia/Tokyo", "true")
	f.Want(f.Warehouse, `select current_setting('timezone'), current_setting('client_connection_check_interval'), count(*)
		from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()`, "UTC", "1s", "0")
	_, err := f.Warehouse.Query(t.Context(), "copy (select 1) to stdout")
	wantError(t, err, "read-only")
}

func TestSpellingOfItsOwnValues(t *testing.T) {
	f := fixture(t)
	f.Want(f.Warehouse, "select 'infinity'::date, '-infinity'::timestamptz, row(1, 'a'), interval '1 day' -- note",
		"infinity", "-infinity", `{"f1":1,"f2":"a"}`, "1 day")
}
