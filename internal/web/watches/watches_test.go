package watches

import (
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/web/webtest"
)

type site struct{ *webtest.Site }

func (s *site) publish(rows string) {
	s.Write("in.csv", "id,firm\n"+rows)
	s.Load()
}

func start(t *testing.T) *site {
	s := &site{webtest.New(t, "", map[string]string{
		"datasets/d/dataset.yaml": "tables: {t: {key: [id], columns: {id: text, firm: text}}}",
		"datasets/d/s.yaml":       "fetch: {files: {path: in.csv}}\nformat: {csv: {}}\ntables: {t: {}}",
		"entities/firms.yaml":     "kind: organization\nnames: [d.t.firm]",
		"indexes/t.yaml":          "from: d.t\nid: id\ntitle: firm\npublic: true",
	})}
	(&Pages{Project: s.Project}).Routes(s.Mux)
	s.publish("1,Acme\n")
	return s
}

// ask sends "METHOD PATH", with the token unless it is for a feed.
func (s *site) ask(request, form string, status int) *httptest.ResponseRecorder {
	s.Helper()
	method, path, _ := strings.Cut(request, " ")
	token := webtest.Token
	if strings.HasPrefix(path, "/feeds/") {
		token = ""
	}
	w := s.Send(token, method, path, form)
	s.Expect(w, status)
	return w
}

func (s *site) feedOf(home string) string {
	return regexp.MustCompile(`/feeds/\w+`).FindString(s.ask("GET "+home, "", http.StatusOK).Body.String())
}

func TestAWatchHasAPageAndARevocableFeed(t *testing.T) {
	s := start(t)
	home := s.ask("POST /watches", "index=t&q=acme", http.StatusSeeOther).Header().Get("Location")
	if again := s.ask("POST /watches", "index=t&q=+acme&filter=", http.StatusSeeOther).Header().Get("Location"); again != home {
		t.Errorf("the same search gave %s and %s", home, again)
	}
	s.ask("POST /watches", "entity=firms&id=1", http.StatusSeeOther)
	s.publish("1,Acme\na/b?,Acme <script>]]>&\x01\uffff\n")

	for _, path := range []string{"/watches", home} {
		if body := s.ask("GET "+path, "", http.StatusOK).Body.String(); !strings.Contains(body, "Acme &lt;script&gt;]]&gt;&amp;") {
			t.Errorf("%s lacks the title as text: %s", path, body)
		}
	}
	address := s.feedOf(home)
	var got feed
	s.Must(xml.Unmarshal(s.ask("GET "+address, "", http.StatusOK).Body.Bytes(), &got))
	if len(got.Entries) != 1 || got.Entries[0].Title != "Added: Acme <script>]]>&\ufffd\ufffd" || got.Entries[0].Links[0].Href != "http://localhost/records/t/a%2Fb%3F" {
		t.Errorf("the feed is %+v", got)
	}
	edit, err := os.ReadFile(filepath.Join(s.Dir, "archive/watches/0000000001.json"))
	if s.Must(err); strings.Contains(string(edit), strings.TrimPrefix(address, "/feeds/")) {
		t.Error("the archive has the feed's secret")
	}
	s.Expect(s.Send("", http.MethodGet, home, ""), http.StatusUnauthorized)

	s.ask("POST "+home+"/renew", "", http.StatusSeeOther)
	s.ask("GET "+address, "", http.StatusNotFound)
	address = s.feedOf(home)
	s.ask("GET "+address, "", http.StatusOK)
	s.ask("POST "+home+"/revoke", "", http.StatusSeeOther)
	s.ask("GET "+address, "", http.StatusNotFound)
	s.ask("POST "+home+"/remove", "", http.StatusSeeOther)
	s.ask("GET "+home, "", http.StatusNotFound)
	s.ask("POST "+home+"/renew", "", http.StatusNotFound)
}

func TestWhatCannotBeWatchedIsRefused(t *testing.T) {
	s := start(t)
	for form, want := range map[string]string{
		"":                       "either an entity",
		"entity=firms&id=x":      "numeric id",
		"entity=firms&id=9":      "no entity with the ID 9",
		"entity=%25s%22&id=1":    "no entity",
		"index=../t":             "../t",
		"index=t&filter=nope%3D": "FIELD=VALUE",
		"index=t&filter=no%3D1":  "no field",
	} {
		if body := s.ask("POST /watches", form, http.StatusBadRequest).Body.String(); !strings.Contains(body, want) {
			t.Errorf("%s: the answer is %s", form, body)
		}
	}
	if body := s.ask("GET /watches", "", http.StatusOK).Body.String(); !strings.Contains(body, "Nothing is watched yet") {
		t.Errorf("the list is %s", body)
	}
}
