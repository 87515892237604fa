package web

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

func init() { httpclient.FirstBackoff = time.Millisecond }

// scripted is a site whose answers are computed one at a time. It has no robots.txt, and logs the other requests.
type scripted struct {
	url string
	mu  sync.Mutex
	log []string
}

func script(t *testing.T, answer func(w http.ResponseWriter, r *http.Request) string) *scripted {
	s := &scripted{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.log = append(s.log, r.RequestURI)
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, answer(w, r))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// fixed serves pages by their path and query. A page that is "-> /path" redirects there.
func fixed(t *testing.T, pages map[string]string) *scripted {
	return script(t, func(w http.ResponseWriter, r *http.Request) string {
		page, known := pages[r.RequestURI]
		if to, moved := strings.CutPrefix(page, "-> "); moved {
			return redirect(w, to)
		} else if !known {
			w.WriteHeader(http.StatusNotFound)
		}
		return page
	})
}

func redirect(w http.ResponseWriter, to string) string {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusFound)
	return ""
}

// requests returns the log, sorted, and empties it.
func (s *scripted) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.log
	s.log = nil
	slices.Sort(log)
	return log
}

func (s *scripted) options(t *testing.T, path, more string) *Options {
	t.Helper()
	return fetchtest.HTTPOptions[Options](t, s.url+path, more)
}

// newSession reads a page as having a record for each <b>, and repeats the fetch for the years.
func newSession(t *testing.T, years ...string) *fetchtest.Session {
	session := fetchtest.NewSession(t)
	session.Env.Count = func(page []byte, _ string) (int, error) { return strings.Count(string(page), "<b>"), nil }
	for _, year := range years {
		session.Env.For = append(session.Env.For, fetch.Round{Texts: map[string]string{"year": year}})
	}
	return session
}

func refuseWebPages(head []byte) error {
	if strings.Contains(string(head), "<html") {
		return errors.New("it is a web page")
	}
	return nil
}

// records lists what each <b> holds in the pages to be read, with the page's values.
func records(session *fetchtest.Session) (all []string) {
	for _, document := range session.Saved {
		for _, rest := range strings.Split(document.Body, "<b>")[1:] {
			if text, _, closed := strings.Cut(rest, "</b>"); closed && !document.Passage {
				all = append(all, strings.TrimSpace(text+" "+string(document.Values)))
			}
		}
	}
	slices.Sort(all)
	return all
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func expectRecords(t *testing.T, session *fetchtest.Session, want ...string) {
	t.Helper()
	if expect(t, records(session), want...); len(session.Failed) > 0 {
		t.Errorf("failed: %+v", session.Failed)
	}
}

func expectFailure(t *testing.T, session *fetchtest.Session, listing bool, text string) {
	t.Helper()
	if failure := session.OnlyFailure(); failure.Listing != listing || !strings.Contains(failure.Error, text) {
		t.Errorf("got %+v, want %q with Listing %v", failure, text, listing)
	}
}
