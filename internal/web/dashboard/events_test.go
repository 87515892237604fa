package dashboard

import (
	"testing"
	"time"

	"github.com/millrace/millrace/internal/delivery"
)

func TestEventsAreShown(t *testing.T) {
	s := start(t)
	s.Write("datasets/d/s.yaml", "fetch: {events: {key: write-key-0123456789}}\nsilent_after: 1m\ntables: {t: {}}")
	s.Must(s.Project.Check())
	pipe, release := s.Project.Use()
	defer release()
	body := `{"id":"1","n":1,"subject":"a","verb":"b","object":"c","emitted_at":"2027-01-02T03:04:05Z","service":"<script>"}` + "\n{}"
	s.Must(pipe.Archive.Inbox("d", "s").NewWriter().Put(t.Context(), []delivery.Delivery{{Arrived: time.Now().Add(-5 * time.Minute), Body: []byte(body)}}))
	s.Load()
	s.Must(pipe.ObserveEvents(t.Context()))
	s.shows("/", "Invalid in the hour", "&lt;script&gt; in d.s: has sent no event since")
	s.shows("/sources/d.s", "<strong>1</strong><span>invalid in the last hour", "Longest lag", "&lt;script&gt; <span")
}
