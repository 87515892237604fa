package bigquery_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/warehouse"
)

func TestAProjectPublishesAfterRunsAndOnRequest(t *testing.T) {
	dir := t.TempDir()
	s := &site{T: t, big: newStandIn(t, dir)}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(dir, "key.json"))
	t.Setenv("MILLRACE_WAREHOUSE", "")
	t.Setenv("MILLRACE_ARCHIVE", "")
	write := func(name, text string) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	told := make(chan string, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer hook.Close()
	// Alerts are delivered before the call that raises them returns.
	tells := func(want ...string) {
		t.Helper()
		var got string
		for len(told) > 0 {
			got += <-told
		}
		if strings.Count(got, `"title"`) != min(len(want), 1) || slices.ContainsFunc(want, func(w string) bool { return !strings.Contains(got, w) }) {
			t.Fatalf("the channel got %s, want %q", got, want)
		}
	}
	write("millrace.yaml", "name: test\nalerts: [{webhook: {url: '"+hook.URL+"'}, only: [run, stale]}]")
	write("datasets/d/dataset.yaml", "tables: {people: {key: [id], columns: {id: integer, v: text}}}")
	write("datasets/d/s.yaml", "fetch: {files: {path: in.csv}}\nformat: csv\nmode: snapshot\nmax_removed: 100%\ntables: {people: {}}")
	for file, want := range map[string]string{
		"from: d.people\nto: d.t":              "project.dataset.table",
		"from: d.people\nto: p.d.t\nevery: 1m": "3m or more",
		"from: d.people\nto: p.d.t\nid: idd":   `no column "idd"`,
	} {
		write("bigquery/people.yaml", file)
		if _, err := project.Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", file, err)
		}
	}
	write("bigquery/people.yaml", "from: d.people\nto: {table: p.d.t, endpoint: '"+s.big.URL+"'}")
	loaded, err := project.Load(dir)
	must(t, err)
	pipe, err := pipeline.Open(t.Context(), loaded, progress.Silent{}, "test")
	must(t, err)
	defer pipe.Close()
	must(t, pipe.SendWaiting(t.Context()))
	run := func(rows string) *pipeline.BigQueryResult {
		write("in.csv", "id,v\n"+rows)
		summary, err := pipe.Run(t.Context(), pipeline.Request{})
		must(t, err)
		return summary.BigQuery[0]
	}

	run("1,a\n2,b\n")
	s.holds("v", "a", "b")
	if got := run("1,a\n3,ccc\n"); got.WaitsUntil.IsZero() {
		t.Errorf("the second run gave %+v", got)
	}
	must(t, pipe.SendWaiting(t.Context()))
	s.holds("v", "a", "b")

	tells()

	db, err := pipe.State(t.Context())
	must(t, err)
	_, err = db.Exec("update bigquery_tables set standing = json_set(standing, '$.Waiting', '2020-01-01T00:00:00Z')")
	must(t, err)
	must(t, pipe.SendWaiting(t.Context()))
	tells("bigquery/people is late", `"open"`)
	pipe.AlertFreshness(t.Context(), nil)
	tells()

	loaded.BigQuery[0].Options.Every = 0
	must(t, pipe.SendWaiting(t.Context()))
	s.holds("v", "a", "ccc")
	tells("bigquery/people is late", `"recovered"`)

	s.big.failing, s.big.reasons = "_apply", slices.Repeat([]string{"accessDenied"}, 2)
	loaded.BigQuery[0].Options.Where = "id = 1"
	if err := pipe.SendWaiting(t.Context()); err == nil {
		t.Fatal("the failure was not reported")
	}
	tells("bigquery/people could not be brought up to date", "it broke", `"open"`)
	if _, err := pipe.Run(t.Context(), pipeline.Request{}); err == nil {
		t.Fatal("the run did not report the failure")
	}
	tells()
	loaded.BigQuery[0].Options.Where = ""
	must(t, pipe.SendWaiting(t.Context()))
	tells("bigquery/people could not be brought up to date", `"recovered"`)

	summary, err := pipe.Publish(t.Context(), pipeline.PublishRequest{Indexes: []string{"bigquery/people"}, Everything: true})
	must(t, err)
	if got := summary.BigQuery[0].Result; got != (result{Sent: 2, Rebuilt: true}) {
		t.Errorf("publishing gave %+v", got)
	}
	loaded.BigQuery[0].Options.Every = time.Hour
	rids, err := warehouse.Strings(t.Context(), pipe.Warehouse, "select _rid from d.people where v = 'ccc'")
	must(t, err)
	plan, err := pipe.PlanForget(t.Context(), rids[0])
	must(t, err)
	must(t, pipe.Forget(t.Context(), plan))
	s.holds("v", "a")
	if _, err := pipe.Publish(t.Context(), pipeline.PublishRequest{Indexes: []string{"bigquery/peple"}}); err == nil {
		t.Error("a mistyped name was accepted")
	}
}
