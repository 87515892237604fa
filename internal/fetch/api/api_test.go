package api

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
	"github.com/millrace/millrace/internal/testenv"
)

func TestConformance(t *testing.T) {
	fetchtest.ConformanceOfSingle(t, func(t *testing.T) fetchtest.Single {
		var extra atomic.Int32
		var spoilt atomic.Bool
		s := serve(t, func(w http.ResponseWriter, r *http.Request) string {
			skip := number(r, "skip")
			if skip > 0 && spoilt.Load() {
				w.WriteHeader(http.StatusForbidden)
			}
			return rows(skip, min(skip+2, 5+int(extra.Load())), "")
		})
		return fetchtest.Single{
			Fetcher: s.options(t, "/", "pages: {offset: skip}"), Env: counting("rows"),
			Change: func() { extra.Add(1) }, Spoil: func() { spoilt.Store(true) },
		}
	})
}

func TestEveryKindGetsEveryRecordOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []string{"offset: at", "page: p", "next_url: next", "link_header: true", "cursor: {param: at, from: end}"} {
		for _, end := range []string{"", ", total: total", ", has_more: more"} {
			for range 6 {
				total, size := random.IntN(12), 1+random.IntN(4)
				s := serve(t, func(w http.ResponseWriter, r *http.Request) string {
					from := number(r, "at") + max(0, number(r, "p")-1)*size
					to, next := min(from+size, total), "null"
					if to < total {
						next = fmt.Sprintf(`"?at=%d"`, to)
						w.Header().Set("Link", fmt.Sprintf(`</?a,b>; rel="prev"; title="rel=next <x>", </?at=%d>; rel=next`, to))
					}
					return rows(from, to, fmt.Sprintf(`"total":%d,"more":%t,"end":%d,"next":%s`, total, to < total, to, next))
				})
				session := newSession(t).Run(s.options(t, "/", "pages: {"+kind+end+"}"), "")
				if got := received(t, session); got != total || len(session.Failed) > 0 || len(session.Saved) != 1 || !session.Outcome.Paged {
					t.Errorf("%s%s: got %d of %d, and %v", kind, end, got, total, session.Failed)
				}
			}
		}
	}
}

func TestHowPagingEnds(t *testing.T) {
	const cursor = "cursor: {param: c, from: c}"
	for name, c := range map[string]struct {
		pages   string
		answers []string
		records int
		failure string
	}{
		"an error with status 200 passes":  {"page: p", []string{rows(0, 2, ""), `{"error":{"code":503}}`, rows(2, 3, ""), rows(0, 0, "")}, 3, ""},
		"an error with status 200 stays":   {"page: p", []string{rows(0, 2, ""), `{"error":{"code":503}}`}, 0, "page 2"},
		"an error beside no records":       {"page: p", []string{rows(0, 2, ""), rows(0, 0, `"errors":["busy"]`)}, 0, "busy"},
		"a cut page":                       {"page: p", []string{rows(0, 2, ""), `{"rows":[{"id":2},`}, 0, "page 2"},
		"a repeated cursor":                {cursor, []string{rows(0, 1, `"c":"k"`), rows(1, 2, `"c":"k"`)}, 2, "read already"},
		"a cursor that repeats once":       {cursor, []string{rows(0, 1, `"c":"k"`), rows(1, 2, `"c":"k"`), rows(1, 2, `"c":"l"`), rows(2, 3, "")}, 3, ""},
		"a page that repeats once":         {"page: p", []string{rows(0, 2, ""), rows(0, 2, ""), rows(2, 3, ""), rows(0, 0, "")}, 3, ""},
		"a server that moves on by itself": {cursor, []string{rows(0, 1, `"c":"k"`), rows(1, 2, `"c":"k"`), rows(2, 3, `"c":"k"`), rows(3, 4, "")}, 2, "read already"},
		"a repeated cursor at the total":   {cursor + ", total: n", []string{rows(0, 1, `"c":"k","n":2`), rows(1, 2, `"c":"k"`)}, 2, ""},
		"a link back to the start":         {"next_url: u", []string{rows(0, 2, `"u":"/?p=2"`), rows(2, 3, `"u":"/"`)}, 3, "read already"},
		"an ignored parameter":             {"offset: o", []string{rows(0, 2, `"at":1`), rows(0, 2, `"at":2`)}, 2, "repeats an earlier page"},
		"the last page again":              {"page: p", []string{rows(0, 2, ""), rows(2, 3, "")}, 3, ""},
		"more, but no cursor":              {cursor + ", has_more: m", []string{rows(0, 2, `"m":true,"c":""`)}, 2, "not where"},
		"an empty page, with more":         {cursor + ", has_more: m", []string{rows(0, 0, `"m":true,"c":1`), rows(0, 2, `"m":false`)}, 2, ""},
		"a total of what remains":          {"page: p, total: n", []string{rows(0, 1, `"n":3`), rows(1, 2, `"n":2`), rows(2, 3, `"n":1`)}, 3, ""},
		"a misspelt total":                 {"page: p, total: m", []string{rows(0, 1, `"n":3`)}, 0, "check total"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			session := newSession(t).Run(replay(t, c.answers...).options(t, "/", "pages: {"+c.pages+"}"), "")
			if got := received(t, session); got != c.records || !strings.Contains(fmt.Sprint(session.Failed), cmp.Or(c.failure, "map[]")) {
				t.Errorf("got %d records and %v; want %d and %q", got, session.Failed, c.records, c.failure)
			}
		})
	}
}

func TestNoContentEndsNumberedPages(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) string {
		if number(r, "p") > 1 {
			w.WriteHeader(http.StatusNoContent)
		}
		return rows(0, 2, "")
	})
	if session := newSession(t).Run(s.options(t, "/", "pages: {page: p}"), ""); received(t, session) != 2 || len(session.Failed) > 0 {
		t.Error(session.Failed)
	}
}

func TestWhatIsNotPublishedYet(t *testing.T) {
	var published atomic.Bool
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) string {
		if !published.Load() {
			w.WriteHeader(http.StatusNotFound)
		}
		return rows(0, 1, "")
	})
	fetchtest.Unpublished(t, fetchtest.Single{Fetcher: s.options(t, "/{year}", ""), Env: counting("rows")}, published.Store)
}

func TestRequests(t *testing.T) {
	const big = `"c":700000000000000001,"u":"/b?p=2"`
	for _, c := range []struct {
		path, more string
		want       []string
	}{
		{"/a?z=1;2&p=0", "pages: {page: p, size: {param: n, value: 9}}", []string{"/a?z=1;2&n=9&p=0", "/a?z=1;2&n=9&p=1"}},
		{"/a", "pages: {offset: $skip, start: 1}", []string{"/a?%24skip=1", "/a?%24skip=3"}},
		{"/a", "pages: {cursor: {param: c, from: c}, start: '*'}", []string{"/a?c=%2A", "/a?c=700000000000000001"}},
		{"/a", "pages: {cursor: {param: c, from: rows.*.id}}", []string{"/a", "/a?c=1"}},
		{"/a?api_key=k&year=1", "pages: {next_url: u}", []string{"/a?api_key=k&year=1", "/b?p=2&api_key=k"}},
		{"/{v}?q={v}", "", []string{"/a%22%20%26b?q=a%22%20%26b"}},
		{"/a", "body: 'q={v}', pages: {page: p}", []string{"/a q=a%22%20%26b&p=1", "/a q=a%22%20%26b&p=2"}},
		{"/a", "body: 'q=1', pages: {page: p, in: query}", []string{"/a?p=1 q=1", "/a?p=2 q=1"}},
		{"/a", `body: '{"q":"{v}"}', pages: {cursor: {param: vars.c, from: c}}`, []string{
			`/a {"q":"a\" \u0026b"}`, `/a {"q":"a\" \u0026b","vars":{"c":700000000000000001}}`,
		}},
	} {
		s, session := replay(t, rows(0, 2, big), rows(0, 0, "")), newSession(t)
		session.Env.For = []fetch.Round{{Texts: map[string]string{"v": `a" &b`}}}
		session.Run(s.options(t, c.path, c.more), "")
		if got := s.requests(); !slices.Equal(got, c.want) || len(session.Failed) > 0 {
			t.Errorf("%s: got %q and %v, want %q", c.more, got, session.Failed, c.want)
		}
	}
}

func TestAnotherOriginGetsNoCredentials(t *testing.T) {
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) string {
		if r.Header.Get("X-Key") != "" {
			t.Error("the header was sent")
		}
		return rows(1, 2, "")
	})
	s := replay(t, rows(0, 1, `"u":"`+other.URL+`/?key=hush&p=2"`))
	session := newSession(t).Run(s.options(t, "/?key=hush", "body: 'pw=hush', headers: {X-Key: hush}, pages: {next_url: u}"), "")
	if got := other.requests(); !slices.Equal(got, []string{"/?p=2"}) || received(t, session) != 2 {
		t.Error(got, session.Failed)
	}
}

func TestRoundsInTheBodyAreLocations(t *testing.T) {
	s, session := replay(t, rows(0, 0, "")), newSession(t)
	session.Env.For = []fetch.Round{{Texts: map[string]string{"y": "1"}}, {Texts: map[string]string{"y": "2"}}}
	session.Run(s.options(t, "/?from={since}", `body: '{"y":{y}}'`), "")
	if session.Saved[s.URL+"/?from={since}#y=2"].Values != "y=2" || len(session.Saved) != 2 {
		t.Error(session.Saved)
	}
}

func TestSinceWaitsForTheTotal(t *testing.T) {
	s := replay(t, rows(0, 1, `"n":1`), rows(0, 10, `"n":25,"u":null`), rows(0, 25, `"n":25`))
	options := s.options(t, "/?from={since:%Y}", "pages: {next_url: u, total: n}")
	session := newSession(t).Run(options, "")
	for year := 2001; year <= 2003; year++ {
		outcome := session.Outcome
		session = session.Next()
		session.Env.Since, session.Env.Cursor = time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC), outcome.Cursor
		if total := session.Run(options, "").Saved[options.URL].Total; total != 25 {
			t.Errorf("the total is %d", total)
		}
	}
	if got := s.requests(); !slices.Equal(got, []string{"/?from=1970", "/?from=2001", "/?from=2001", "/?from=2003"}) {
		t.Error(got)
	}
}

func TestALateFailureIsResumed(t *testing.T) {
	for _, expired := range []bool{false, true} {
		refusals := map[bool]int{false: 1, true: 2}[expired]
		s := serve(t, func(w http.ResponseWriter, r *http.Request) string {
			at := number(r, "at")
			if at == 60 && refusals > 0 {
				refusals--
				w.WriteHeader(http.StatusGone)
			}
			return rows(at, at+1, `"n":70`)
		})
		options := s.options(t, "/?from={since}", "pages: {offset: at, total: n}")
		first := newSession(t).Run(options, "")
		if s.requests(); len(first.Saved) > 0 || first.OnlyFailure().Location != options.URL {
			t.Fatal(first.Saved, first.Failed)
		}
		second := first.Next().Run(options, "")
		left, _ := filepath.Glob(filepath.Join(second.Env.TempDir, "api", "*-*"))
		asked := len(s.requests())
		if received(t, second) != 70 || asked != map[bool]int{false: 10, true: 71}[expired] || len(left) > 0 || second.Outcome.Cursor == "" {
			t.Errorf("asked %d times, left %q, and ended with %+v", asked, left, second.Outcome)
		}
		if !slices.Equal(second.Bodies(), newSession(t).Run(options, "").Bodies()) {
			t.Error("the resumed document differs from one read at once")
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"pages: {page: p, offset: o}":     "only one of",
		"pages: {next_url: u, start: 3}":  "start goes with",
		"pages: {page: p, start: x}":      "not a whole number",
		"pages: {next_url: 'a..b'}":       "not a dotted path",
		"pages: {page: p, in: body}":      "need method: POST",
		"method: GET, body: a=1":          "needs method: POST",
		"body: '{a: 1}'":                  "not valid JSON",
		"body: '[1]', pages: {page: num}": "in: query",
	} {
		err := config.Decode("s.yaml", []byte("{url: 'http://h/', "+text+"}"), &Options{}, config.Env{})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSenateReplies(t *testing.T) {
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(testenv.SharedData(t, "senate-lda-api"), name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(content), "https://lda.senate.gov", "")
	}
	s := replay(t, read("rate_limit_error.json"), read("list_filings.json"), `{"count":87,"next":null,"results":[]}`)
	session, options := fetchtest.NewSession(t), s.options(t, "/api/v1/filings/", "pages: {next_url: next, total: count}")
	session.Env = counting("results")
	if session.Run(options, ""); session.Saved[options.URL].Total != 87 || !strings.Contains(s.requests()[2], "?page=2&") {
		t.Error(session.Failed)
	}
}

func FuzzNextLink(f *testing.F) {
	f.Add(`<https://h/?a,b>; title="x"; rel="last next", </c>; rel=prev`)
	f.Fuzz(func(t *testing.T, header string) {
		if link := nextLink([]string{header}); link != "" && !strings.Contains(header, "<"+link+">") {
			t.Errorf("%q is not in %q", link, header)
		}
	})
}
