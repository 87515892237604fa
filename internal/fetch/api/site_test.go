package api

import (
	"archive/tar"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
	"github.com/millrace/millrace/internal/fetch/httpclient"
	jsonformat "github.com/millrace/millrace/internal/format/json"
)

func init() { httpclient.FirstBackoff = time.Millisecond }

// site is an API that logs each request as its path, query and body.
type site struct {
	*httptest.Server
	mu  sync.Mutex
	log []string
}

func serve(t *testing.T, answer func(w http.ResponseWriter, r *http.Request) string) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		content, _ := io.ReadAll(r.Body)
		s.log = append(s.log, strings.TrimSpace(r.RequestURI+" "+string(content)))
		_, _ = io.WriteString(w, answer(w, r))
	}))
	t.Cleanup(s.Close)
	return s
}

// replay gives the answers in turn, and the last one from then on.
func replay(t *testing.T, answers ...string) *site {
	return serve(t, func(http.ResponseWriter, *http.Request) string {
		answer := answers[0]
		if len(answers) > 1 {
			answers = answers[1:]
		}
		return answer
	})
}

// requests empties the log.
func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.log
	s.log = nil
	return log
}

func (s *site) options(t *testing.T, path, more string) *Options {
	t.Helper()
	return fetchtest.HTTPOptions[Options](t, s.URL+path, more)
}

func counting(each string) fetch.Env {
	return fetch.Env{Count: func(page []byte, _ string) (int, error) { return jsonformat.Options{}.Count(page, each) }}
}

func newSession(t *testing.T) *fetchtest.Session {
	session := fetchtest.NewSession(t)
	session.Env = counting("rows")
	session.Env.TempDir = t.TempDir()
	return session
}

// rows is a page with the records from one number up to another, and more members if given.
func rows(from, to int, more string) string {
	var records []string
	for id := from; id < to; id++ {
		records = append(records, fmt.Sprintf(`{"id":%d}`, id))
	}
	return `{"rows":[` + strings.Join(records, ",") + "]" + strings.TrimSuffix(","+more, ",") + "}"
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}

// received counts the saved records, and checks that they are 0, 1, 2 and so on.
func received(t *testing.T, session *fetchtest.Session) (count int) {
	t.Helper()
	for _, document := range session.Bodies() {
		for pages := tar.NewReader(strings.NewReader(document)); ; {
			if _, err := pages.Next(); err == io.EOF {
				break
			}
			var page struct{ Rows []struct{ ID int } }
			if err := json.NewDecoder(pages).Decode(&page); err != nil {
				t.Fatal(err)
			}
			for _, row := range page.Rows {
				if row.ID != count {
					t.Fatalf("record %d is %d", count, row.ID)
				}
				count++
			}
		}
	}
	return count
}
