package metrics

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/web/webtest"
)

func start(t *testing.T) (*webtest.Site, *Metrics) {
	s := webtest.New(t, "", map[string]string{
		"datasets/d/dataset.yaml": "tables: {t: {key: [id], columns: {id: integer}}}",
		"datasets/d/s.yaml":       "mode: snapshot\nfetch: {files: {path: in.csv}}\nformat: {csv: {}}\ntables: {t: {}}\n",
		"in.csv":                  "id\n1\n2\nx\n",
	})
	m := New(s.Project, s.Queue)
	m.patience = time.Minute
	t.Cleanup(m.Close)
	m.Routes(s.Mux)
	return s, m
}

func TestMetricsFollowTheProject(t *testing.T) {
	s, m := start(t)
	m.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "other_total", Help: "Another package's."}))
	s.Expect(s.Send("", "GET", "/metrics", ""), 401)
	s.Get("/metrics", `millrace_records{source="d.s"} 0`, "!source_checked", "millrace_other_total 0", `millrace_run_duration_seconds_count{kind="run",outcome="dead"} 0`)
	s.Load()
	_, err := s.Queue.Enqueue(t.Context(), jobs.Request{})
	s.Must(err)
	body := s.Get("/metrics", `millrace_records{source="d.s"} 2`, `millrace_failures{source="d.s"} 1`, `millrace_jobs{state="queued"} 1`,
		`millrace_records_applied_total{change="added",source="d.s"} 2`, "millrace_source_checked_timestamp_seconds{",
		"millrace_process_cpu_seconds_total", "millrace_process_resident_memory_bytes", `millrace_build_info{version="1.2.3"} 1`)
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "millrace_") {
			t.Errorf("a name lacks the prefix: %s", line)
		}
	}
	s.Write("in.csv", "id\n3\n")
	s.Load()
	s.Get("/metrics", `millrace_source_held{source="d.s"} 1`, `millrace_records_applied_total{change="added",source="d.s"} 2`)
}

func TestAScrapeKeepsTheLastReadingOfWhatIsDownOrBusy(t *testing.T) {
	s, m := start(t)
	reads := 0
	m.add("other", func(ctx context.Context) (read samples, _ error) {
		switch reads++; reads {
		case 1:
			read.gauge(records, 7, "other")
			return read, nil
		case 2:
			return nil, errors.New("down")
		}
		<-ctx.Done()
		return nil, ctx.Err()
	})
	const last = `millrace_records{source="other"} 7`
	s.Get("/metrics", last, `millrace_read_failed{part="other"} 0`)
	s.Get("/metrics", last, `millrace_read_failed{part="other"} 1`)
	m.patience = 0
	s.Get("/metrics", last)
	s.Get("/metrics", last)
	if m.Close(); reads != 3 {
		t.Errorf("%d readings, want 3: scrapes share the one under way", reads)
	}
}

func TestATableInBigQueryThatFailsIsCounted(t *testing.T) {
	s, _ := start(t)
	s.Load()
	s.Write("bigquery/t.yaml", "from: d.t\nto: {table: p.d.t, key_file: absent.json, endpoint: 'http://127.0.0.1:0'}")
	s.Must(s.Project.Check())
	s.Get("/metrics", `millrace_bigquery_failed{table="bigquery/t"} 0`)
	pipe, release := s.Project.Use()
	err := pipe.SendWaiting(t.Context())
	if release(); err == nil {
		t.Fatal("it was sent without a key")
	}
	s.Get("/metrics", `millrace_bigquery_failed{table="bigquery/t"} 1`, `millrace_bigquery_rows{table="bigquery/t"} 0`, "!bigquery_sent")
}
