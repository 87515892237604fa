package collect

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/web"
)

type writerFunc func([]delivery.Delivery) error

func (f writerFunc) Put(_ context.Context, deliveries []delivery.Delivery) error {
	return f(deliveries)
}

func collector(t *testing.T, put writerFunc) *Collector {
	c := New(t.Logf)
	c.Configure([]Source{
		{Name: "d.web", Keys: []string{"old", "new"}, Origins: []string{"https://example.org"}, NewWriter: func() Writer { return put }},
		{Name: "d.billing", Keys: []string{"private"}, NewWriter: func() Writer { return put }},
	})
	return c
}

func send(c *Collector, method, query, body string, headers ...string) *httptest.ResponseRecorder {
	mux := web.NewMux(web.Options{Token: "the-operators-token"})
	c.Routes(mux)
	r := httptest.NewRequestWithContext(context.Background(), method, "http://localhost/v1/events"+query, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	mux.ServeHTTP(w, r)
	return w
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestSendersWaitWhileAKeyIsNotSet(t *testing.T) {
	put := func() Writer { return writerFunc(func([]delivery.Delivery) error { return nil }) }
	c := New(t.Logf)
	c.Configure([]Source{{Name: "d.web", NewWriter: put}, {Name: "d.billing", Keys: []string{"private"}, NewWriter: put}})
	for query, want := range map[string]int{"?key=unknown": 503, "?key=private": 202, "": 401} {
		if w := send(c, http.MethodPost, query, "a"); w.Code != want {
			t.Errorf("%q: got %d, want %d", query, w.Code, want)
		}
	}
}

func TestWire(t *testing.T) {
	const key, gz, site = "Authorization: Bearer new", "Content-Encoding: gzip", "Origin: https://example.org"
	large := strings.Repeat("x", maxInflated+1)
	for name, test := range map[string]struct {
		query, body string
		headers     []string
		status      int
		kept        string
	}{
		"plain":               {"", "a", []string{key}, 202, "a"},
		"old key":             {"", "a", []string{"Authorization: bearer old"}, 202, "a"},
		"empty":               {"", "", []string{key}, 202, ""},
		"no key":              {"", "a", nil, 401, ""},
		"operators' token":    {"", "a", []string{"Authorization: Bearer the-operators-token"}, 401, ""},
		"gzip":                {"", zipped("a") + zipped("b"), []string{key, gz}, 202, "ab"},
		"beacon":              {"?key=new", zipped("a"), []string{site, "Sec-Fetch-Site: cross-site"}, 202, "a"},
		"foreign site":        {"", "a", []string{key, "Origin: https://example.com"}, 403, ""},
		"another source's":    {"?key=private", "a", []string{site}, 403, ""},
		"not gzip":            {"", "a", []string{key, gz}, 400, ""},
		"cut gzip":            {"", zipped("abc")[:20], []string{key, gz}, 400, ""},
		"brotli":              {"", "a", []string{key, "Content-Encoding: br"}, 400, ""},
		"largest":             {"", large[:maxSent], []string{key}, 202, large[:maxSent]},
		"too large":           {"", large[:maxSent+1], []string{key}, 413, ""},
		"largest inflated":    {"", zipped(large[1:]), []string{key, gz}, 202, large[1:]},
		"too large, inflated": {"", zipped(large), []string{key, gz}, 413, ""},
	} {
		kept := ""
		c := collector(t, func(deliveries []delivery.Delivery) error {
			kept = string(deliveries[0].Body)
			return nil
		})
		if w := send(c, http.MethodPost, test.query, test.body, test.headers...); w.Code != test.status || kept != test.kept {
			t.Errorf("%s: got %d %s, and kept %.20q", name, w.Code, w.Body, kept)
		}
	}
}

func TestPreflight(t *testing.T) {
	for origin, want := range map[string]string{"https://example.org": "https://example.org", "https://example.org.example.com": "", "null": ""} {
		w := send(collector(t, nil), http.MethodOptions, "", "", "Origin: "+origin)
		if got := w.Header().Get("Access-Control-Allow-Origin"); got != want || (w.Code == http.StatusNoContent) != (want != "") {
			t.Errorf("%s: got %d, allowing %q", origin, w.Code, got)
		}
	}
}

func TestAPageMaySendHeadersOfItsOwn(t *testing.T) {
	const asked = "authorization,x-retry-count"
	w := send(collector(t, nil), http.MethodOptions, "", "", "Origin: https://example.org", "Access-Control-Request-Headers: "+asked)
	if got := w.Header().Get("Access-Control-Allow-Headers"); got != asked {
		t.Errorf("allowed %q", got)
	}
}

func TestAFullDiskOrABacklogRefusesUntilItPasses(t *testing.T) {
	var trouble error
	c := collector(t, func([]delivery.Delivery) error { return trouble })
	expect := func(status int) {
		t.Helper()
		if w := send(c, http.MethodPost, "?key=new", "a"); w.Code != status || (w.Header().Get("Retry-After") != "") != (status == 503) {
			t.Errorf("got %d %v, want %d", w.Code, w.Header(), status)
		}
	}
	trouble = syscall.ENOSPC
	expect(503)
	trouble = nil
	c.SetBacklog("d.web", maxBacklog-1)
	expect(202)
	expect(503)
	c.SetBacklog("d.web", 0)
	expect(202)
	if stats := c.Stats()[0]; stats.Requests != 2 || stats.Unavailable != 2 {
		t.Errorf("got %+v", stats)
	}
}

func TestRequestsDuringAWriteShareTheNextAndItsFate(t *testing.T) {
	const waiting = 10
	began, verdicts := make(chan int), make(chan error)
	c := collector(t, func(deliveries []delivery.Delivery) error {
		began <- len(deliveries)
		return <-verdicts
	})
	var senders sync.WaitGroup
	defer senders.Wait()
	accept := func(want int) {
		senders.Go(func() {
			if w := send(c, http.MethodPost, "?key=new", "a"); w.Code != want {
				t.Errorf("got %d, want %d", w.Code, want)
			}
		})
	}
	accept(http.StatusAccepted)
	<-began
	for range waiting {
		accept(http.StatusServiceUnavailable)
	}
	for q, joined := c.queues["d.web"], false; !joined; runtime.Gosched() {
		q.mu.Lock()
		joined = q.next != nil && len(q.next.deliveries) == waiting
		q.mu.Unlock()
	}
	verdicts <- nil
	if size := <-began; size != waiting {
		t.Errorf("the second write has %d requests", size)
	}
	verdicts <- syscall.EIO
}
