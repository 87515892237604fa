// Package webtest gives the tests of handlers a real project, its queue and a guard.
package webtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/testenv"
	"github.com/millrace/millrace/internal/web"
)

// Token is the operator's.
const Token = "k3Vq8zLw1xPn5RtY"

// Site is a project in a temporary folder. Its queue is not started, and its Mux has no routes.
type Site struct {
	*testing.T
	Dir     string
	Project *reload.Project
	Queue   *jobs.Queue
	Mux     *web.Mux
}

// OnBothEngines runs a test on a project of the given files, by path, in DuckDB and in PostgreSQL.
func OnBothEngines(t *testing.T, files map[string]string, test func(*Site)) {
	t.Run("duckdb", func(t *testing.T) { test(New(t, "", files)) })
	t.Run("postgres", func(t *testing.T) { test(New(t, testenv.Postgres(t), files)) })
}

// New makes a project, on DuckDB if warehouse is empty.
func New(t *testing.T, warehouse string, files map[string]string) *Site {
	s := &Site{T: t, Dir: t.TempDir()}
	// For good, since t.Setenv would keep tests from running in parallel.
	s.Must(errors.Join(os.Unsetenv("MILLRACE_WAREHOUSE"), os.Unsetenv("MILLRACE_ARCHIVE")))
	s.Write("millrace.yaml", fmt.Sprintf("name: test\nwarehouse: %q\n", cmp.Or(warehouse, ".millrace/warehouse.duckdb")))
	for name, content := range files {
		s.Write(name, content)
	}
	var err error
	s.Project, err = reload.Open(t.Context(), s.Dir, reload.Options{Version: "1.2.3"})
	s.Must(err)
	t.Cleanup(func() { s.Must(s.Project.Close()) })
	s.Queue, err = jobs.Open(t.Context(), s.Project, jobs.Options{})
	s.Must(err)
	t.Cleanup(func() {
		s.Must(s.Queue.Stop(context.Background()))
		s.Must(s.Queue.Close())
	})
	s.Mux = web.NewMux(web.Options{Token: Token, HasPublic: func() bool { return true }})
	return s
}

// Must ends the test on an error.
func (s *Site) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Write makes or replaces one of the project's files.
func (s *Site) Write(name, content string) {
	s.Helper()
	path := filepath.Join(s.Dir, name)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Must(os.WriteFile(path, []byte(content), 0o644))
}

// Load runs everything, as a command beside the server would.
func (s *Site) Load() {
	s.Helper()
	pipe, release := s.Project.Use()
	defer release()
	_, err := pipe.Run(s.Context(), pipeline.Request{})
	s.Must(err)
}

// Send makes a request, as a member of the public if token is empty. A body outside /api/ is a form.
func (s *Site) Send(token, method, address, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(s.Context(), method, "http://localhost"+address, strings.NewReader(body))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	if method == http.MethodPost && !strings.HasPrefix(address, "/api/") {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	w := httptest.NewRecorder()
	s.Mux.ServeHTTP(w, r)
	return w
}

// Expect checks an answer's status, and that its body has each text, or lacks it if that starts with "!".
func (s *Site) Expect(w *httptest.ResponseRecorder, status int, texts ...string) string {
	s.Helper()
	body := w.Body.String()
	if w.Code != status {
		s.Fatalf("status %d, want %d: %s", w.Code, status, body)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(body, text) == absent {
			s.Errorf("has %q is %t, in: %s", text, absent, body)
		}
	}
	return body
}

// Get is an operator's request that must succeed, checked as by Expect.
func (s *Site) Get(address string, texts ...string) string {
	s.Helper()
	return s.Expect(s.Send(Token, http.MethodGet, address, ""), http.StatusOK, texts...)
}
