// Package metrics serves /metrics for Prometheus.
package metrics

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/web"
)

// patience is how long a scrape waits for new readings before it answers with the last ones.
const patience = 250 * time.Millisecond

// Metrics is a server's metrics. It is safe for concurrent use.
type Metrics struct {
	// Registerer takes other packages' collectors, and puts millrace_ before their names. They must not block.
	prometheus.Registerer

	registry *prometheus.Registry
	readings []*reading
	patience time.Duration

	// Readings outlast the scrape that asked for them, and end with the Metrics.
	life    context.Context
	stop    context.CancelFunc
	readers sync.WaitGroup
}

// New reads nothing until the first scrape.
func New(project *reload.Project, queue *jobs.Queue) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), patience: patience}
	m.life, m.stop = context.WithCancel(context.Background())
	m.Registerer = prometheus.WrapRegistererWithPrefix("millrace_", m.registry)
	m.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	m.add("queue", func(ctx context.Context) (samples, error) { return readQueue(ctx, project, queue) })
	m.add("archive", func(ctx context.Context) (samples, error) { return readArchive(ctx, project) })
	m.add("events", func(ctx context.Context) (samples, error) { return readEvents(ctx, project) })
	m.add("bigquery", func(ctx context.Context) (samples, error) { return readBigQuery(ctx, project) })
	m.add("warehouse", (&counts{project: project}).read)
	return m
}

func (m *Metrics) add(part string, read func(context.Context) (samples, error)) {
	r := &reading{part: part, read: read}
	m.readings = append(m.readings, r)
	m.MustRegister(r)
}

// Routes adds /metrics.
func (m *Metrics) Routes(mux *web.Mux) {
	expose := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	mux.Operator("GET /metrics", func(w http.ResponseWriter, r *http.Request) error {
		m.refresh(r.Context())
		expose.ServeHTTP(w, r)
		return nil
	})
}

func (m *Metrics) refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, m.patience)
	defer cancel()
	var pending []<-chan struct{}
	for _, r := range m.readings {
		pending = append(pending, r.begin(m.life, &m.readers))
	}
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// Close ends the readings under way. It is called after the last scrape, and before the project and the queue close.
func (m *Metrics) Close() {
	m.stop()
	m.readers.Wait()
}
