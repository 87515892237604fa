package dashboard

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/jobs"
	"github.com/millrace/millrace/internal/web/page"
	"github.com/millrace/millrace/internal/web/webtest"
)

// site is a dashboard over a real project with the source d.s. No worker takes its jobs before work.
type site struct {
	*webtest.Site
	pages *Dashboard
}

func start(t *testing.T) *site {
	t.Parallel()
	s := &site{Site: webtest.New(t, "", map[string]string{
		"datasets/d/dataset.yaml": "tables: {t: {key: [id], columns: {id: text, n: integer}}}",
		"datasets/d/s.yaml":       "fetch: {files: {path: in/*}}\nformat: {csv: {}}\nmode: snapshot\nschedule: '0 6 * * *'\ntables: {t: {}}",
	})}
	s.pages = &Dashboard{Project: s.Project, Jobs: s.Queue}
	s.pages.Routes(s.Mux)
	return s
}

func (s *site) work() {
	s.pages.decisionWait = time.Minute
	s.Must(s.Queue.Start(s.Context()))
}

// load runs the project, as a command beside the server would, on a file of count rows and then more.
func (s *site) load(count int, more string) {
	s.Helper()
	var rows strings.Builder
	for id := range count {
		fmt.Fprintf(&rows, "%d,1\n", id)
	}
	s.Write("in/a.csv", "id,n\n"+rows.String()+more)
	s.Load()
}

func (s *site) send(method, path, form string, status int) *httptest.ResponseRecorder {
	s.Helper()
	w := s.Send(webtest.Token, method, path, form)
	s.Expect(w, status)
	return w
}

// post returns where an action leads.
func (s *site) post(path, form string) string {
	s.Helper()
	return s.send("POST", path, form, http.StatusSeeOther).Header().Get("Location")
}

// shows checks that a page has each text, once its figures are current, and no markup of the data's.
func (s *site) shows(path string, texts ...string) (body string) {
	s.Helper()
	for body == "" || strings.Contains(body, "warehouse is busy") {
		body = s.send("GET", path, "", http.StatusOK).Body.String()
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			s.Fatalf("%s lacks %q:\n%s", path, text, body)
		}
	}
	if strings.Contains(body, "<script>") {
		s.Fatalf("%s has a script:\n%s", path, body)
	}
	return body
}

func find(pattern, body string) string {
	return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(body)[1])
}

func TestOverviewFollowsTheArchiveAndTheProject(t *testing.T) {
	s := start(t)
	s.shows("/", "d.s has never run")
	s.load(3, "")
	s.shows("/", "All is well", "1 of 1", "<svg")
	s.shows("/sources/d.s", "healthy", "d.t", "0 6 * * *")

	s.Write("models/m.sql", "select id from {{ source('d', 't') }}")
	s.Write("tests/few.sql", "select * from {{ ref('m') }}")
	s.Write("indexes/i.yaml", "from: d.t\nid: n\nsearch: [id]")
	s.Must(s.Project.Check())
	s.load(4, "")
	s.shows("/", "fails the test few", "4 failing rows")

	s.Write("datasets/d/s.yaml", "fetch: <script>")
	_ = s.Project.Check()
	s.shows("/", "The last edit of the project is not in force")
}

func TestWorkersAreShown(t *testing.T) {
	start(t).shows("/workers", "This server works alone")

	workers := []jobs.Worker{{Name: "a:1", Serves: true, Alive: true}, {Name: "b:2", Alive: true, JobSlots: 8, Refusal: "it is older"}, {Name: "c:3", JobSlots: 8}}
	if problems := workerProblems(workers); len(problems) != 2 || problems[1].Title != "No worker takes jobs" {
		t.Errorf("got %v", problems)
	}
	shown := httptest.NewRecorder()
	workers = append(workers, jobs.Worker{Name: "d:4", Alive: true, Jobs: []int64{7}, JobSlots: 8, Tasks: 2, TaskSlots: 4})
	if err := workersPage.Render(shown, httptest.NewRequestWithContext(t.Context(), "GET", "/workers", nil), page.Page{Data: workers}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"takes no jobs", "because it is older", "silent", `href="/runs/7"`, "2 of 4"} {
		if !strings.Contains(shown.Body.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestAnIdleProjectIsReadOnce(t *testing.T) {
	s := start(t)
	s.load(1, "")
	s.shows("/")
	first := s.pages.cache.last
	s.pages.cache.moved = s.pages.cache.moved.Add(-longestLife)
	s.shows("/")
	s.shows("/sources/d.s")
	if s.pages.cache.last != first {
		t.Fatal("the warehouse was read again, though nothing had moved")
	}
}

func TestFailuresAreShownSearchedAndAccepted(t *testing.T) {
	s := start(t)
	s.Write("indexes/i.yaml", "from: d.t\nid: n\nsearch: [id]")
	s.Must(s.Project.Check())
	s.load(2, "a,<script>x\nb,two\nc,three\n,4\n")
	s.shows("/", "d.s has 4 failures", "indexes/i has 1 failure")
	s.shows("/failures", "3 causes", "5 failures", "&lt;script&gt;x</mark>", "in/a.csv, line 4")
	s.shows("/failures?page=99999999999999999999", "past the end")
	s.shows("/failures?q="+url.QueryEscape(`"><script>`), "No failure matches")
	s.shows(s.post("/failures/retry?q=two", ""), "Run d.s")

	s.work()
	const acceptButtons = `class="small"[^>]* formaction="(/failures/accept[^"]*)"`
	s.post(find(acceptButtons, s.shows("/failures?q=TWO", "1 failure<")), "")
	s.shows("/failures?accepted=1", "1 failure<", "two</mark>")
	s.post(find(acceptButtons, s.shows("/failures", "4 failures")), "")
	s.shows("/failures", "2 causes", "2 failures")
	s.shows(s.post("/failures/accept", ""), "Nothing is set aside")
	s.shows("/", "All is well")
}

func TestOnlyTheHoldOnThePageIsDecided(t *testing.T) {
	s := start(t)
	s.load(20, "")
	s.shows("/holds/d.s", "Nothing is held")
	s.load(2, "<script>,1\n")
	s.shows("/", "wait for approval")
	seen := func(texts ...string) string {
		return "hold=" + find(`name="hold" value="(\w+)"`, s.shows("/holds/d.s", texts...))
	}
	first := seen("remove 18 of the 20", "&lt;script&gt;")
	s.load(1, "")
	s.send("POST", "/holds/d.s/approve", first, http.StatusConflict)
	s.send("POST", "/holds/d.s/approve", "", http.StatusConflict)
	s.work()
	s.shows(s.post("/holds/d.s/reject", seen("remove 19")), "were rejected", "<strong>20</strong>")
	s.shows(s.post("/holds/d.s/approve", seen("Approve after all")), "healthy", "<strong>1</strong>")
}

func TestASlowDecisionLeadsToItsRun(t *testing.T) {
	s := start(t)
	s.pages.decisionWait = time.Nanosecond
	s.shows(s.post("/failures/accept?source=d.s", "back=/failures"), "Accept failures of d.s", "queued")
}

func TestRunsAreStartedCancelledAndRetried(t *testing.T) {
	s := start(t)
	s.shows("/runs", "No runs yet")
	run := s.post("/runs", "source=d.s")
	s.shows(run, "queued", "data-refresh")
	s.shows(s.post(run+"/cancel", ""), "cancelled")
	s.send("POST", run+"/cancel", "", http.StatusConflict)
	s.shows("/runs?state=queued", "No run is queued")
	s.post(run+"/retry", "")
	s.shows("/runs?state=queued", "Run d.s")
	s.shows(s.post("/sources/d.s/pause", ""), "paused", "Resume")
	if to := s.post("/sources/d.s/resume", "back=//example.org"); to != "/" {
		t.Fatalf("an action led to %s", to)
	}
	for _, path := range []string{"/runs/9", "/runs/x", "/sources/d.x", "/holds/d.x", "/failures?source=x", "/failures?source=indexes/x"} {
		s.send("GET", path, "", http.StatusNotFound)
	}
}

func TestATableInBigQueryThatFailsIsShown(t *testing.T) {
	s := start(t)
	s.load(3, "")
	s.Write("bigquery/t.yaml", "from: d.t\nto: {table: p.d.t, key_file: absent.json, endpoint: 'http://127.0.0.1:0'}")
	s.Must(s.Project.Check())
	s.shows("/", "bigquery/t", "never sent")
	pipe, release := s.Project.Use()
	err := pipe.SendWaiting(t.Context())
	if release(); err == nil {
		t.Fatal("it was sent without a key")
	}
	s.shows("/", "1 thing to look at", "bigquery/t could not be brought up to date", "cannot read the key file")
}
