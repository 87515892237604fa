package postgres_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/testenv"
	"github.com/millrace/millrace/internal/warehouse/postgres"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

func TestTheDatabasesOwnSettingsChangeNothing(t *testing.T) {
	f := fixture(t)
	f.Exec(`do $$ declare setting text; begin
		foreach setting in array array['datestyle = sql, dmy', 'timezone = "Asia/Tokyo"', 'standard_conforming_strings = off',
			'extra_float_digits = -3', 'intervalstyle = iso_8601', 'bytea_output = escape', 'client_encoding = latin1',
			'default_transaction_isolation = serializable', 'search_path = nowhere']
		loop execute format('alter database %I set %s', current_database(), setting); end loop; end $$`)
	f.Want(f.Warehouse, `select (timestamptz '2020-03-04 05:06:07')::text, length('é\n'), (0.1::float8 + 0.2)::text, interval '1 day',
		'a'::bytea, current_setting('transaction_isolation')`, "2020-03-04 05:06:07+00", "3", "0.30000000000000004", "1 day", `\x61`, "read committed")
	f.Load(warehousetest.People(), warehousetest.Named(1, 1))
}

func TestTextThatTheDatabaseCannotHoldSaysWhatToDo(t *testing.T) {
	address := testenv.Postgres(t)
	admin, err := pgx.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close(t.Context())
	name := admin.Config().Database + "_latin"
	w, err := postgres.Open(strings.Replace(address, admin.Config().Database, name, 1))
	if err != nil {
		t.Fatal(err)
	}
	f := warehousetest.NewFixture(t, w)
	_, err = admin.Exec(t.Context(), "create database "+name+" template template0 encoding 'LATIN1' locale 'C'")
	f.Must(err)
	_, err = w.Query(t.Context(), "select '東'")
	wantError(t, err, "cannot hold all text")
	_, err = admin.Exec(t.Context(), "drop database "+name+" with (force)")
	f.Must(err)
}
