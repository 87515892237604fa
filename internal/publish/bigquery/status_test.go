package bigquery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/publish/bigquery"
	"github.com/millrace/millrace/internal/stamp"
)

func (s *site) stands(want string) {
	s.Helper()
	stamps, err := stamp.All(s.Context(), s.request.Warehouse)
	must(s.T, err)
	got, err := bigquery.Stand(s.Context(), s.request.State, s.request.Options, stamps, s.now)
	if must(s.T, err); got.State != want {
		s.Fatalf("got %+v, want %s", got, want)
	}
}

func TestTheStatusFollowsTheTable(t *testing.T) {
	onBothEngines(t, func(s *site) {
		s.stands(bigquery.NeverSent)
		s.expect(bigquery.AfterRun, result{Sent: 2, Rebuilt: true})
		s.stands(bigquery.Current)
		s.change("delete from m.t where id = 1")
		s.stands(bigquery.Behind)
		s.expect(bigquery.AfterRun, result{WaitsUntil: s.now.Add(time.Hour)})
		s.now = s.now.Add(3 * time.Hour)
		s.stands(bigquery.Late)

		s.request.Options.To.KeyFile = "absent.json"
		s.expectError(bigquery.Timer, "cannot read the key file")
		s.expectError(bigquery.Timer, "it is tried again after")
		s.stands(bigquery.Failed)
		s.request.Options.To.KeyFile = "key.json"
		s.expect(bigquery.AfterRun, result{Deleted: 1})
		s.stands(bigquery.Current)
	})
}

func TestATableNeitherExpiresNorStaysDeleted(t *testing.T) {
	s := newSite(t, "duckdb")
	s.big.lifetime = time.Hour.Milliseconds()
	s.expect(bigquery.Timer, result{Sent: 2, Rebuilt: true})
	if at := s.big.tables["t"].ExpirationTime; at != 0 {
		t.Errorf("the table expires at %d", at)
	}
	_, err := s.big.db.Exec("drop table t")
	must(t, err)
	clear(s.big.tables)
	s.now = s.now.Add(24 * time.Hour)
	s.expect(bigquery.Timer, result{Sent: 2, Rebuilt: true})
}

func TestAValueThatBigQueryCannotHoldIsNamed(t *testing.T) {
	onBothEngines(t, func(s *site) {
		put := func(value string) { s.change("drop table m.t; create table m.t as select 1 as id, " + value + " as v") }
		deep := "'" + strings.Repeat("[", 501) + strings.Repeat("]", 501) + "'::json"
		for value, want := range map[string]string{
			"'infinity'::date":                 "a date outside",
			"'10000-01-01'::date":              "a date outside",
			"'0001-01-01'::date - 1":           "a date outside",
			"'-infinity'::timestamp":           "a date outside",
			"'10000-01-02'::timestamptz":       "a date outside",
			`'{"a":1,"a":2}'::json`:            "a JSON object with one key twice",
			"'[18446744073709551617]'::json":   "a number in JSON",
			"'[0.12345678901234567891]'::json": "a number in JSON",
			"'[1e-999]'::json":                 "a number in JSON",
			deep:                               "JSON that is nested",
		} {
			put(value)
			s.expectError(bigquery.AtOnce, "the column v has "+want)
		}
		if s.big.loads > 0 {
			s.Errorf("%d loads", s.big.loads)
		}
		put("'[18446744073709551615, -9223372036854775808, 67.174118, 1.50, 1E+22, 0.0]'::json")
		s.expect(bigquery.AtOnce, result{Sent: 1, Rebuilt: true})
	})
}
