package pipeline

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/delivery"
)

func TestASilentServiceIsToldOfAndRecovers(t *testing.T) {
	// No column keeps the service or the time of arrival.
	const source = "fetch: {events: {key: write-key-0123456789}}\nsilent_after: {default: 1m, services: {reports: never}}"
	onBothEngines(t, "tables: {t: {key: [id], columns: {id: text}}}", source, func(s *site) {
		hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		defer hook.Close()
		s.write("millrace.yaml", "name: test\nalerts: [{webhook: '"+hook.URL+"'}]")
		s.summaries = summaries{every: 1, recent: 1}
		ctx, pipe, start := s.Context(), s.pipeline(), time.Now()
		writer := pipe.Archive.Inbox("d", "s").NewWriter()
		send := func(at time.Time, services ...string) {
			var body []byte
			for _, service := range services {
				body = fmt.Appendf(body, `{"id":"%s%d","subject":"a","verb":"b","object":"c","emitted_at":"2027-01-02T03:04:05Z","service":%[1]q}`+"\n", service, at.Unix())
			}
			s.must(writer.Put(ctx, []delivery.Delivery{{Arrived: at, Body: append(body, `{"id":"x","service":"web"}`...)}}))
		}
		load := func() {
			_, err := pipe.Run(ctx, Request{})
			s.must(err)
		}
		look := func(after time.Duration) string {
			s.must(pipe.observeEvents(ctx, start.Add(after)))
			all, err := pipe.Traffic(ctx)
			s.must(err)
			alerter, err := pipe.Alerts(ctx)
			s.must(err)
			open, err := alerter.Open(ctx)
			s.must(err)
			seen := fmt.Sprintf("%d events, %d invalid", all["d.s"].Events, all["d.s"].Invalid)
			if lag := all["d.s"].Lag(); lag >= 20*time.Second {
				seen += ", behind"
			}
			for _, problem := range open {
				if strings.Contains(problem.Title, "silent") {
					seen += "; " + problem.Title
				}
			}
			return seen
		}
		send(start.Add(-20*time.Second), "billing", "reports")
		s.equal("not loaded yet", look(time.Second), "0 events, 0 invalid, behind")
		load()
		s.equal("loaded late", look(2*time.Second), "3 events, 1 invalid, behind")
		s.equal("nothing arrives", look(2*time.Minute), "3 events, 1 invalid; billing in d.s is silent; web in d.s is silent")
		send(start.Add(3*time.Minute), "shop")
		load()
		s.equal("one is back", strings.Split(look(3*time.Minute), "invalid")[1], "; billing in d.s is silent")
		first := look(3 * time.Minute)
		s.equal("another look, with old manifests summed up", look(3*time.Minute), first)
	})
}
