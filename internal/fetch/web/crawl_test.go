package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
)

func TestValuesAreCarriedFromTheirOwnRow(t *testing.T) {
	s := fixed(t, map[string]string{
		"/":   `<ul><li><i>Ohio</i> <a href=oh></a><li><i>Utah</i> <a href=ut></a></ul>`,
		"/oh": `<table><tr><td class=d>May<td><a href=1></a><tr><td><td><a href=2></a></table>`,
		"/ut": `<table><tr><td class=d>June<td>withdrawn<tr><td><td><a href=3></a></table>`,
		"/1":  "<b>1</b>", "/2": "<b>2</b>", "/3": "<b>3</b>",
	})
	for _, second := range []string{"{links: a, carry: {day: .d}}", "{each: tr, links: a, carry: {day: .d}}"} {
		session := newSession(t).Run(s.options(t, "/", "steps: [{links: a, carry: {state: i}}, "+second+"]"), "")
		expectRecords(t, session, "1 day=May&state=Ohio", "2 day=&state=Ohio", "3 day=&state=Utah")
	}
}

func TestAnUnchangedPageTakesItsRowsNewValues(t *testing.T) {
	s := newSite(t, map[string]string{"/": "<p><i>open</i><a href=1></a>", "/1": "one"})
	step := newStep("", "a")
	step.Carry = config.Map[config.Text]{{Key: "status", Value: config.Text{Value: "i"}}}
	first := s.fetch(t, "/", step)
	s.edit(func() { s.text["/"] = "<p><i>closed</i><a href=1></a>" })
	second := first.Next().Run(s.options("/", step), "")
	if found, _ := second.Next().Previous(s.url + "/1"); found.Values != "status=closed" || len(second.Bodies()) > 0 {
		t.Errorf("got %+v after downloading %q", found, second.Bodies())
	}
}

func TestListPagesMayBeReadToo(t *testing.T) {
	s := fixed(t, map[string]string{
		"/": "<b>row 1</b><a href=1></a><link href=more>", "/more": "<b>row 2</b>", "/1": "<b>detail</b>",
	})
	session := newSession(t).Run(s.options(t, "/", "steps: [{next: link, links: a, read: true}]"), "")
	expectRecords(t, session, "detail", "row 1", "row 2")
}

func TestRoundsShareAPageOnce(t *testing.T) {
	s := fixed(t, map[string]string{
		"/2020": "<a href=a></a><a href=both></a>", "/2021": "<a href=both></a>", "/2022": "<p class=none>",
		"/a": "<b>a</b>", "/both": "<b>both</b>",
	})
	session := newSession(t, "2020", "2021", "2022").Run(s.options(t, "/{year}", "steps: [{links: a, empty: .none}]"), "")
	expectRecords(t, session, "a year=2020", "both year=2020")
	expect(t, s.requests(), "/2020", "/2021", "/2022", "/a", "/both")
}

func TestRefetch(t *testing.T) {
	s := fixed(t, map[string]string{"/": "<a href=good></a><a href=sorry></a>", "/good": "<b>1</b>", "/sorry": "Back at noon"})
	for age, want := range map[string][]string{
		"always": {"/", "/good", "/sorry"}, "never": {"/", "/sorry"}, "2d": {"/", "/sorry"}, "12h": {"/", "/good", "/sorry"},
	} {
		options := s.options(t, "/", "steps: [{links: a}], refetch: "+age)
		first := newSession(t).Run(options, "")
		yesterday := first.Saved[s.url+"/good"]
		yesterday.Checked -= 24 * 3600
		first.Saved[s.url+"/good"] = yesterday
		s.requests()
		if second := first.Next().Run(options, ""); len(second.Saved)+len(second.Kept) != 3 {
			t.Errorf("%s: saved %v and kept %q, want 3 in all", age, second.Saved, second.Kept)
		}
		expect(t, s.requests(), want...)
	}
}

func TestAnInterruptedCrawlGoesOn(t *testing.T) {
	const pages = 30
	s := script(t, func(w http.ResponseWriter, r *http.Request) string {
		if r.URL.Path == "/" {
			http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1"})
		} else if _, err := r.Cookie("visit"); err != nil {
			w.WriteHeader(http.StatusForbidden)
		}
		var n int
		if _, err := fmt.Sscanf(r.URL.Path, "/firm%d", &n); err == nil {
			return fmt.Sprintf("<b>%d</b>", n)
		}
		if _, _ = fmt.Sscanf(r.URL.Path, "/list%d", &n); n == pages-1 {
			return fmt.Sprintf("<a href=firm%d></a>", n)
		}
		return fmt.Sprintf("<a href=firm%d></a><link href=list%d>", n, n+1)
	})
	options := s.options(t, "/", "steps: [{next: link, links: a}]")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first := newSession(t)
	first.BeforeSave = func(found fetch.Found) error {
		if strings.HasSuffix(found.Location, "/list20") {
			cancel()
		}
		return nil
	}
	if _, err := options.Fetch(ctx, first.Env, first); !errors.Is(err, context.Canceled) || len(first.Failed) > 0 {
		t.Fatalf("got %v and %v", err, first.Failed)
	}
	s.requests()
	second := first.Resume().Run(options, "")
	if got := len(records(first)) + len(records(second)); got != pages || len(second.Saved)+len(second.Kept) != 2*pages {
		t.Errorf("got %d records in %d and %d pages; failed: %v", got, len(second.Saved), len(second.Kept), second.Failed)
	}
	for _, path := range s.requests() {
		if _, had := first.Saved[s.url+path]; had && path != "/" {
			t.Errorf("%s was fetched again", path)
		}
	}
}

func TestSinceSkipsNothing(t *testing.T) {
	s := script(t, func(http.ResponseWriter, *http.Request) string { return "<b>1</b>" })
	options := s.options(t, "/{year}?after={since:%Y}", "")
	second := newSession(t, "a").Run(options, "").Resume()
	second.Env.Since, second.Env.For = time.Date(2021, 2, 3, 0, 0, 0, 0, time.UTC), newSession(t, "a", "new").Env.For
	second.Run(options, "")
	expect(t, s.requests(), "/a?after=1970", "/a?after=2021", "/new?after=1970")
}

func TestRedirects(t *testing.T) {
	s := fixed(t, map[string]string{
		"/twice": "<a href=a></a><a href=b></a>", "/a": "-> /one", "/b": "-> /one", "/one": "<b>1</b>",
		"/home": "<a href=gone></a>", "/gone": "-> /home",
		"/loop": "<a href=x></a>", "/x": "-> /y", "/y": "-> /x",
	})
	const steps = "steps: [{links: a}]"
	session := newSession(t).Run(s.options(t, "/twice", steps), "")
	if expectRecords(t, session, "1"); session.Saved[s.url+"/a"].Body == "" {
		t.Errorf("the first link does not have the page: %v", session.Saved)
	}
	expectFailure(t, newSession(t).Run(s.options(t, "/home", steps), ""), false, "redirects to a list page")
	expectFailure(t, newSession(t).Run(s.options(t, "/loop", steps), ""), false, "in a loop")
}

func TestAListThatBreaksOffIsAFailure(t *testing.T) {
	for want, second := range map[string]string{
		"finds no link":   "Back at noon",
		"lost its place":  "-> /",
		"runs a script":   "<a href=1></a><link href='javascript:more()'>",
		"leaves the site": "<a href=1></a><link href='http://other.invalid/'>",
	} {
		s := fixed(t, map[string]string{"/": "page 1<a href=1></a><link href=second>", "/second": second, "/1": "<b>1</b>"})
		session := newSession(t).Run(s.options(t, "/", "steps: [{next: link, links: a}]"), "")
		expectFailure(t, session, true, want)
		expect(t, records(session), "1")
	}
}

func TestAPagerWithoutEndIsStopped(t *testing.T) {
	n := 0
	s := script(t, func(http.ResponseWriter, *http.Request) string {
		n++
		return fmt.Sprintf("month %d<a href=/1></a><link href=/?month=%d>", n, n)
	})
	expectFailure(t, newSession(t).Run(s.options(t, "/", "steps: [{next: link, links: a}]"), ""), true, "in a row")
}

func TestAnErrorPageIsTriedAgain(t *testing.T) {
	var bad atomic.Int32
	s := script(t, func(http.ResponseWriter, *http.Request) string {
		if bad.Add(-1) >= 0 {
			return "<html>Back at noon"
		}
		return "id\n1"
	})
	session := newSession(t)
	session.Env.Vet = refuseWebPages
	bad.Store(3)
	expect(t, session.Run(s.options(t, "/a.csv", ""), "").Bodies(), "id\n1")
	bad.Store(4)
	expectFailure(t, session.Next().Run(s.options(t, "/a.csv", ""), ""), false, "web page")
}

func TestAPageThatTheFormatRefusesIsTriedAgain(t *testing.T) {
	for _, errorPage := range []string{"Back at noon", strings.Repeat("Back at noon", smallBytes)} {
		var bad atomic.Int32
		s := script(t, func(http.ResponseWriter, *http.Request) string {
			if bad.Add(-1) >= 0 {
				return errorPage
			}
			return "7"
		})
		for errorPages, want := range map[int32]string{3: "7", 4: errorPage} {
			session := newSession(t)
			session.Env.Count = func(page []byte, _ string) (int, error) { return strconv.Atoi(string(page)) }
			bad.Store(errorPages)
			expect(t, session.Run(s.options(t, "/", ""), "").Bodies(), want)
		}
	}
}

func TestWhatIsNotPublishedYet(t *testing.T) {
	s := newSite(t, map[string]string{})
	fetchtest.Unpublished(t, fetchtest.Single{Fetcher: s.options("/{year}")}, func(published bool) {
		s.edit(func() { s.text["/2024"] = map[bool]string{true: "a", false: missing}[published] })
	})
}

func TestAnEncodingThatWasNotAskedForIsRefused(t *testing.T) {
	s := script(t, func(w http.ResponseWriter, _ *http.Request) string {
		w.Header().Set("Content-Encoding", "br")
		return "a"
	})
	expectFailure(t, newSession(t).Run(s.options(t, "/", ""), ""), false, "Content-Encoding: br")
}

func TestRobotsAreObeyed(t *testing.T) {
	s := newSite(t, map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /closed", "/": "<a href=open></a><a href=closed></a>", "/open": "1", "/closed": "2",
	})
	options := s.options("/", newStep("", "a"))
	expectFailure(t, newSession(t).Run(options, ""), false, "robots.txt disallows")
	s.edit(func() {
		if s.hits["/closed"] > 0 {
			t.Error("the closed page was asked for")
		}
	})
	options.Robots = new(false)
	expect(t, newSession(t).Run(options, "").Bodies(), "2", "1")
}

func TestAnEchoedSecretIsNotArchived(t *testing.T) {
	const secret = "s3cr3t/4f9a+x"
	s := script(t, func(w http.ResponseWriter, r *http.Request) string {
		if r.FormValue("key") != secret {
			w.WriteHeader(http.StatusForbidden)
		}
		w.Header().Set("ETag", `"same"`)
		page := "<b>" + r.FormValue("key") + "</b><a href='/1?" + r.URL.RawQuery + "'></a>"
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(page))
		return ""
	})
	secrets := &config.Secrets{}
	secrets.Remember("KEY", secret)
	options := s.options(t, "/?key=s3cr3t%2F4f9a%2Bx", "steps: [{links: a, carry: {echo: b}}]")
	options.Conceal(secrets)
	first := newSession(t).Run(options, "")
	expectRecords(t, first, "${KEY} echo=${KEY}")
	for location, document := range first.Saved {
		if strings.Contains(document.Body, "s3cr3t") {
			t.Errorf("%s has the secret: %s", location, document.Body)
		}
	}
	// The archived list's links have lost their key, and must not be followed.
	expectRecords(t, first.Next().Run(options, ""))
	expectRecords(t, first.Resume().Run(options, ""))
}
