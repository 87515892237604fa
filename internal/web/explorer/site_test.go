package explorer

import (
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/explore"
	"github.com/millrace/millrace/internal/web/webtest"
)

const (
	script = "<script>alert(1)</script>"

	filingsIndex = `from: d.filings
id: id
columns: [id, client, firm, day, amount, note]
embed: {people: {from: d.people, join: {_rid: _rid}}}
facets: [firm]
title: client
date: day
amount: amount
public: true
`
	filings = `id,client,firm,day,amount,note,people,internal
a/1,Wendle Tiles Inc,Quillon Partners LLP,2019-03-01,1000.50,roofs,Ann;Bob,hush
a2,"WENDLE TILES, INC.",Quillon Partners LLP,2021-03-01,2000,` + script + `,Ann,hush
a3,Wendle Tiles Inc,Marrow Advisers LLC,2021-06-01,9000,=cmd|x,,hush
..,Harbel Foods Ltd,Quillon Partners LLP,2021-07-01,-5,bread,,hush
`
)

// site has a public index of filings and a private one of tips, which share an entity.
type site struct{ *webtest.Site }

func newSite(t *testing.T, warehouse string) *site {
	s := &site{webtest.New(t, warehouse, map[string]string{
		"datasets/d/dataset.yaml": `tables:
  filings: {key: [id], columns: {id: text, client: text, firm: text, day: date, amount: "decimal(18,2)", note: text, internal: text}}
  people: {parent: filings, columns: {name: text}}
  tips: {key: [id], columns: {id: text, about: text}}`,
		"datasets/d/filed.yaml": `fetch: {files: {path: in/filings.html}}
format: {csv: {}}
tables: {filings: {}, people: {each: {from: people, split: ";"}, columns: {name: "."}}}`,
		"datasets/d/told.yaml": "fetch: {files: {path: in/tips.csv}}\nformat: {csv: {}}\ntables: {tips: {}}",
		"in/filings.html":      filings,
		"in/tips.csv":          "id,about\n1,Nightjar Holdings\n2,Nightjar Holdings\n3,Nightjar Holdings\n4,Unlisted Mining Corp\n",
		"entities/orgs.yaml":   "kind: organization\nnames: [d.filings.client, d.filings.firm, d.tips.about]",
		"indexes/filings.yaml": filingsIndex,
		"indexes/tips.yaml":    "from: d.tips\nid: id",
	})}
	pages := &Pages{Project: s.Project, Explorer: &explore.Explorer{}}
	pages.Routes(s.Mux)
	t.Cleanup(pages.Explorer.Close)
	return s
}

func (s *site) reload() {
	s.Helper()
	s.Must(s.Project.Check())
}

func (s *site) run() {
	s.Helper()
	s.reload()
	s.Load()
}

// answer is a response, with its page's words in text.
type answer struct {
	*httptest.ResponseRecorder
	t             *testing.T
	address, text string
}

var (
	inlineTags = regexp.MustCompile(`</?mark>`)
	tags       = regexp.MustCompile(`<[^>]*>`)
)

func words(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(inlineTags.ReplaceAllString(markup, ""), " "))), " ")
}

func (s *site) ask(address string, operator bool, status int) answer {
	s.Helper()
	token := ""
	if operator {
		token = webtest.Token
	}
	w := s.Send(token, http.MethodGet, address, "")
	a := answer{w, s.T, address, words(s.Expect(w, status))}
	if strings.HasPrefix(w.Header().Get("Content-Type"), "text/html") && strings.Contains(w.Body.String(), "<script>alert") {
		s.Fatalf("%s has a record's text as markup", address)
	}
	return a
}

func (s *site) get(address string) answer { s.Helper(); return s.ask(address, true, http.StatusOK) }

func (s *site) public(address string) answer { s.Helper(); return s.ask(address, false, http.StatusOK) }

func (a answer) has(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.text, text) && !strings.Contains(a.Body.String(), text) {
			a.t.Errorf("%s lacks %q: %s", a.address, text, a.text)
		}
	}
	return a
}

func (a answer) lacks(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.text, text) || strings.Contains(a.Body.String(), text) {
			a.t.Errorf("%s has %q: %s", a.address, text, a.text)
		}
	}
	return a
}

var links = regexp.MustCompile(`(?s)<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>`)

// link finds the first address under a path whose label starts with a text.
func (a answer) link(path, label string) string {
	a.t.Helper()
	for _, found := range links.FindAllStringSubmatch(a.Body.String(), -1) {
		if strings.HasPrefix(found[1], path) && strings.HasPrefix(words(found[2]), label) {
			return html.UnescapeString(found[1])
		}
	}
	a.t.Fatalf("%s has no link %q to %s: %s", a.address, label, path, a.text)
	return ""
}
