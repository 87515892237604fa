package server

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/reload"
	"github.com/millrace/millrace/internal/web"
)

const (
	writeKey     = "write-key-0123456789"
	eventsSource = "fetch: {events: {key: " + writeKey + "}}\ntables: {t: {}}"
)

// serve starts a server as the command does, and returns a function that stops it.
func serve(t *testing.T, dir, token string) (url string, project *reload.Project, stop func()) {
	project, err := reload.Open(t.Context(), dir, reload.Options{Standby: true})
	must(t, err)
	url, cancel, stopped := startWith(t, project, token)
	return url, project, func() {
		cancel()
		must(t, <-stopped)
		must(t, project.Close())
	}
}

func eventsProject(t *testing.T) (dir string) {
	t.Setenv("MILLRACE_WAREHOUSE", "")
	t.Setenv("MILLRACE_ARCHIVE", "")
	dir = t.TempDir()
	write(t, dir, "millrace.yaml", "name: test")
	write(t, dir, "datasets/d/dataset.yaml", "tables: {t: {key: [id], columns: {id: text}}}")
	write(t, dir, "datasets/d/s.yaml", eventsSource)
	return dir
}

func expect(t *testing.T, method, url, token string, want int) {
	t.Helper()
	if status, body := ask(t, method, url, token); status != want {
		t.Errorf("%s %s gave %d, want %d: %s", method, url, status, want, body)
	}
}

func TestLoopbackNeedsTheServersOwnTokenAndSigningOutLasts(t *testing.T) {
	dir := eventsProject(t)
	url, _, stop := serve(t, dir, "")
	expect(t, "GET", url+"/api/runs", "", 401)
	path := filepath.Join(dir, ".millrace", "token")
	kept, err := os.ReadFile(path)
	must(t, err)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the token's mode is %v", info.Mode())
	}
	own := strings.TrimSpace(string(kept))
	expect(t, "GET", url+"/api/runs", own, 200)

	// Each visit names one host, as browsers behind a proxy do.
	visit := func(method, path string, cookies []*http.Cookie) *http.Response {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, nil)
		must(t, err)
		request.Host = "localhost"
		for _, cookie := range cookies {
			request.AddCookie(cookie)
		}
		response, err := http.DefaultTransport.RoundTrip(request)
		must(t, err)
		must(t, response.Body.Close())
		return response
	}
	stays, leaves := visit("GET", web.SignInLink(own), nil).Cookies(), visit("GET", web.SignInLink(own), nil).Cookies()
	visit("POST", "/signout", leaves)
	stop()
	url, _, stop = serve(t, dir, "")
	defer stop()
	if in, out := visit("GET", "/api/runs", stays).StatusCode, visit("GET", "/api/runs", leaves).StatusCode; in != 200 || out != 401 {
		t.Errorf("after a restart, a session gets %d and one that signed out %d", in, out)
	}
}

func TestARestartWithABrokenEditOnlyCollectsUntilItIsMended(t *testing.T) {
	dir := eventsProject(t)
	_, _, stop := serve(t, dir, token)
	stop()
	write(t, dir, "datasets/d/s.yaml", "fetch: [")
	url, project, stop := serve(t, dir, token)
	defer stop()
	expect(t, "POST", url+"/v1/events", writeKey, 202)
	expect(t, "POST", url+"/api/runs", token, 503)
	expect(t, "GET", url+"/search", token, 503)

	write(t, dir, "datasets/d/s.yaml", eventsSource)
	must(t, project.Check())
	for status := 503; status == 503; {
		status, _ = ask(t, "POST", url+"/api/runs?wait=60", token)
	}
	if _, body := ask(t, "GET", url+"/api/failures", token); !strings.Contains(body, `"d.s"`) {
		t.Errorf("the empty event did not reach the source: %s", body)
	}
}

func TestEventsAreNotAcknowledgedIntoAnotherArchive(t *testing.T) {
	loaded := func() (dir string) {
		dir = eventsProject(t)
		url, project, stop := serve(t, dir, token)
		defer stop()
		expect(t, "POST", url+"/v1/events", writeKey, 202)
		pipe, release := project.Use()
		defer release()
		_, err := pipe.Run(t.Context(), pipeline.Request{})
		must(t, err)
		return dir
	}
	dir := loaded()
	for archive, want := range map[string]int{t.TempDir(): 503, filepath.Join(loaded(), "archive"): 503, "": 202} {
		t.Setenv("MILLRACE_ARCHIVE", archive)
		url, _, stop := serve(t, dir, token)
		expect(t, "POST", url+"/v1/events", writeKey, want)
		stop()
	}
}
