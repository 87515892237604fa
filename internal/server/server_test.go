package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/reload"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, text string) {
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

// openProject makes a project with one source, which downloads site.
func openProject(t *testing.T, settings, site string) (project *reload.Project, dir string) {
	t.Setenv("MILLRACE_WAREHOUSE", "")
	dir = t.TempDir()
	write(t, dir, "millrace.yaml", "name: test\n"+settings)
	write(t, dir, "datasets/d/dataset.yaml", "tables: {t: {key: [id], columns: {id: text}}}")
	write(t, dir, "datasets/d/s.yaml", fmt.Sprintf("fetch: {web: {url: %q, rate: unlimited}}\nformat: {csv: {}}\ntables: {t: {columns: {id: id}}}", site+"/a.csv"))
	project, err := reload.Open(t.Context(), dir, reload.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, project.Close()) })
	return project, dir
}

func start(t *testing.T, project *reload.Project) (url string, stop func(), stopped <-chan error) {
	return startWith(t, project, token)
}

func startWith(t *testing.T, project *reload.Project, token string) (url string, stop func(), stopped <-chan error) {
	listener, err := Listen(t.Context(), Access{Address: "127.0.0.1:0", Token: token})
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		done <- Serve(ctx, listener, project, Options{Log: progress.Silent{}, Drain: time.Minute, Ready: func() {}})
	}()
	return listener.URL(), stop, done
}

func ask(t *testing.T, method, url, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}"))
	must(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(data)
}

func TestOnlyOperatorsSeePagesAndABrokenEdit(t *testing.T) {
	project, dir := openProject(t, "", "http://127.0.0.1")
	url, stop, stopped := start(t, project)
	write(t, dir, "millrace.yaml", "name: test\nmisspelt: 1")
	if project.Check() == nil {
		t.Error("the mistake was not noticed")
	}
	for path, want := range map[string]int{
		"/healthz": 200, "/signin": 200, "/": 401, "/runs": 401, "/failures": 401, "/catalog": 401, "/search": 401, "/watches": 401,
		"/metrics": 401, "/api/runs": 401, "/api/search": 401, "/api/openapi.json": 401,
	} {
		if status, body := ask(t, "GET", url+path, ""); status != want || strings.Contains(body, "misspelt") {
			t.Errorf("a stranger gets %d for %s: %s", status, path, body)
		}
	}
	if status, body := ask(t, "GET", url, token); status != 200 || !strings.Contains(body, "misspelt") {
		t.Errorf("an operator gets %d: %s", status, body)
	}
	stop()
	must(t, <-stopped)
}

func TestStoppingLetsARunFinish(t *testing.T) {
	asked, answer := make(chan struct{}), make(chan struct{})
	routes := http.NewServeMux()
	routes.HandleFunc("/a.csv", func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		<-answer
		_, _ = io.WriteString(w, "id\n1\n2\n")
	})
	site := httptest.NewServer(routes)
	defer site.Close()
	project, _ := openProject(t, "", site.URL)
	url, stop, stopped := start(t, project)
	if status, body := ask(t, "POST", url+"/api/runs", token); status != 202 {
		t.Fatal(status, body)
	}
	<-asked
	stop()
	close(answer)
	must(t, <-stopped)
	pipe, release := project.Use()
	defer release()
	if status, err := pipe.Status(t.Context(), nil); err != nil || status[0].Records != 2 {
		t.Errorf("after the drain: %+v, %v", status, err)
	}
}

func TestStalenessIsNoticedWithoutARun(t *testing.T) {
	told := make(chan string, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer hook.Close()
	project, dir := openProject(t, fmt.Sprintf("alerts: [{webhook: {url: %q}}]", hook.URL), hook.URL)
	write(t, dir, "models/sources.yml", `sources:
  - name: outside
    loaded_at_field: loaded
    freshness: {error_after: {count: 1, period: day}}
    tables: [{name: absent}]`)
	must(t, project.Check())
	s := &server{project: project, log: progress.Silent{}}
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		if alert := <-told; !strings.Contains(alert, "outside.absent") {
			t.Errorf("the alert is %s", alert)
		}
	}()
	s.repeat(ctx, time.Millisecond, "", alertFreshness)
}
