package explorer

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testenv"
)

func TestFromASearchToTheOriginal(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"duckdb", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			warehouse := ""
			if engine == "postgres" {
				warehouse = testenv.Postgres(t)
			}
			s := newSite(t, warehouse)
			s.get("/search").has("Nothing to search yet", "not built")
			s.run()

			found := s.get("/search?q=wend").has("3 records", "<mark>Wendle</mark>", "2 spellings", "Watch this search")
			s.get(found.link("/search?filter", "Quillon Partners LLP")).has("2 records", "Firm: Quillon Partners LLP ×")
			client := s.get(found.link("/entities", "Wendle Tiles Inc")).has(
				"As Client", "12,000.50 Amount in all", "2019–2021", "Amount by year",
				"Marrow Advisers LLC 1 9,000 Quillon Partners LLP 2 3,000.50", "WENDLE TILES, INC. 1 mention ·").lacks("As Firm")
			s.get(client.link("/entities", "Quillon")).has("As Firm", "Wendle Tiles Inc 2 3,000.50 Harbel Foods Ltd 1 -5")
			s.get(s.get("/search?q=bread").link("/records", "Harbel")).has("Note bread")
			s.get("/records/filings/a2").has("&lt;script&gt;")

			s.Write("in/filings.html", strings.Replace(filings, "1000.50,roofs,Ann;Bob", "1500,roofs,Ann;Cy", 1))
			s.run()
			record := s.get(s.get("/search?q=roofs").link("/records", "Wendle")).has("Amount 1,500", "People Name Ann Cy").lacks("Entities")
			s.get(record.link("/records", "Versions")).has("1000.50", "<ins>1500.00</ins>", "Cy</ins>", "Bob</del>").lacks("Ann</ins>")
			original := s.get(record.link("/records", "Original")).has("in/filings.html", "1500,roofs")
			first := s.get(original.link("/records", "Version 1")).has("1000.50,roofs")
			download := s.get(first.link("/records", "Download"))
			if h := download.Header(); download.Body.String() != filings || h.Get("Content-Type") != "application/octet-stream" ||
				h.Get("Content-Disposition") != "attachment; filename=filings.html.txt" {
				t.Errorf("the download is %v %q", h, download.Body)
			}
		})
	}
}

func TestThePublicSeesOnlyPublicIndexes(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.run()
	private := s.get("/search?q=unlisted").link("/entities", "Unlisted")
	before := []string{s.get("/search?q=nightjar").link("/entities", "Nightjar"), s.get("/search?q=wendle").link("/entities", "Wendle")}
	s.Write("entities/orgs.overrides.yaml", "- merge: [Wendle Tiles Inc, Nightjar Holdings]")
	s.run()

	// The private spelling is now the entity's name.
	merged := s.get("/search?q=wendle").link("/entities", "Nightjar Holdings")
	gone := slices.DeleteFunc(before, func(address string) bool { return address == merged })[0]
	if to := s.ask(gone, true, http.StatusFound).Header().Get("Location"); to != merged {
		t.Errorf("%s leads to %s, want %s", gone, to, merged)
	}
	for _, address := range []string{"/search", "/search?q=wendle", merged, merged + "?index=tips&all=1", "/records/filings/a2", "/search.csv"} {
		s.public(address).has("W").lacks("Nightjar", "hush", "Tips", "in tips", "/watches", "filings.html", "Versions", "mention")
	}
	s.public(merged).has("<h1>Wendle Tiles Inc</h1>", "WENDLE TILES, INC.")
	for _, text := range []string{"nightjar", "wendle+nightjar", "unlisted"} {
		s.public("/search?q=" + text).has("No records match").lacks("/entities/")
	}
	s.public("/search?filter=_entities.orgs.client=" + filepath.Base(private)).lacks("Unlisted")
	for _, address := range []string{private, "/search?index=tips", "/search.csv?index=tips", "/records/tips/1"} {
		s.ask(address, false, http.StatusNotFound)
	}
	for _, below := range []string{"versions", "original", "download"} {
		s.ask("/records/filings/a2/"+below, false, http.StatusUnauthorized)
	}

	// An edit that opens and narrows an index shows nothing until it is published.
	s.Write("indexes/tips.yaml", "from: d.tips\nid: id\nwhere: id = '4'\npublic: true")
	s.Write("indexes/filings.yaml", filingsIndex+"where: amount > 0")
	s.reload()
	s.ask("/records/tips/1", false, http.StatusNotFound)
	s.public("/search").lacks("Harbel")
	s.run()
	s.public(private).has("Unlisted")
	s.public(merged).lacks("Nightjar")
}

func TestAPublicIDCannotBeAHashOfWhatIsHidden(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.Write("datasets/e/dataset.yaml", "tables: {t: {columns: {a: text, b: text}}, kids: {parent: t, columns: {c: text}}}")
	for index, want := range map[string]string{
		"from: d.tips\ncolumns: [about]":                            `leaves out "id"`,
		"from: d.tips\ncolumns: [about]\nid: about":                 "",
		"from: d.tips\ncolumns: [id]":                               "",
		"from: d.tips\nfacets: [_rid]":                              "not shown _rid",
		"from: d.people":                                            "needs an id without _rid",
		"from: models.tips\nid: [about, _rid]":                      "needs an id without _rid",
		"from: e.t\ncolumns: [a]":                                   `leaves out "b"`,
		"from: e.t":                                                 `leaves out "kids"`,
		"from: e.t\nembed: {k: {from: e.kids, join: {_rid: _rid}}}": "",
	} {
		s.Write("indexes/tips.yaml", index+"\npublic: true")
		if err := s.Project.Check(); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", index, err, want)
		}
	}
}

func TestThePublicGetsNoRID(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.Write("models/told.sql", "select _rid, about from d.tips where id = '4'")
	const index = "from: models.told\nid: about\nembed: {again: {from: models.told, join: {about: about}}, flat: {from: models.told, join: {about: about}, as: flat}}\n"
	s.Write("indexes/tips.yaml", index)
	s.run()
	s.Write("indexes/tips.yaml", index+"public: true")
	s.run()

	const record, table = "/records/tips/Unlisted%20Mining%20Corp", "/search.csv?index=tips"
	rid := regexp.MustCompile(`[0-9a-f-]{36}`).FindString(s.get(table).Body.String())
	s.get(record).has("Versions")
	s.get("/search?index=tips&filter=again._rid=" + rid).has("1 record")
	for _, address := range []string{record, table, "/search?index=tips"} {
		s.public(address).has("Unlisted").lacks(rid, "_rid")
	}
	for _, field := range []string{"_rid", "again._rid", "flat__rid"} {
		s.ask("/search?index=tips&filter="+field+"="+rid, false, http.StatusBadRequest)
		s.ask(table+"&sort="+field, false, http.StatusBadRequest)
	}
}

func TestPagesWithoutTheWarehouse(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	var more strings.Builder
	for i := range 30 {
		fmt.Fprintf(&more, "b%02d,Harbel Foods Ltd,,2022-01-01,%d,buns,,\n", i, 100+i)
	}
	s.Write("in/filings.html", filings+more.String())
	s.run()
	s.Write("indexes/remote.yaml", "from: d.tips\nto: http://127.0.0.1:1/tips")
	s.reload()
	s.Must(os.WriteFile(filepath.Join(s.Dir, ".millrace", "warehouse.duckdb"), []byte("unreadable"), 0o644))

	largest := s.get(s.get("/search?q=buns").has("search server").link("/search", "Largest")).has(">129<").lacks(">109<")
	s.get(largest.link("/search", "Next")).has(">109<", "21–30 of 30").lacks(">129<")
	harbel := s.get(largest.link("/entities", "Harbel")).has("31 records")
	s.get("/search?q=" + url.QueryEscape(script)).has("1 record")
	for _, mistake := range []string{"page=0", "page=501", "sort=internal", "filter=day=soon", "filter=x", "q=" + strings.Repeat("a", 1001)} {
		s.ask("/search?"+mistake, true, http.StatusBadRequest)
	}
	for _, absent := range []string{"/entities/orgs/999", "/entities/orgs/x", "/entities/x/1", "/records/filings/x", "/records/remote/1"} {
		s.ask(absent, true, http.StatusNotFound)
	}

	s.ask("/search.csv?sort=internal", true, http.StatusBadRequest)
	for address, want := range map[string]int{"/search.csv": 34, harbel.link("/search.csv", "Download"): 31, largest.link("/search.csv", "Download"): 30} {
		if rows, err := csv.NewReader(s.get(address).Body).ReadAll(); err != nil || len(rows) != want+1 {
			t.Errorf("%s has %d rows and a header, want %d: %v", address, len(rows)-1, want, err)
		}
	}
	s.get("/search.csv").has(",'=cmd|x,", ",-5.00,", "Ann; Bob", "client.orgs_id")
}

func TestAnotherRowsAmountIsNotAnEntitys(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.Write("indexes/filings.yaml", `from: entities.orgs
id: id
embed: {work: {from: d.filings, join: {firm: name}}}
amount: work.amount`)
	s.run()
	s.get(s.get("/search?q=harbel").link("/entities", "Harbel")).has("As Work client", "Wendle Tiles Inc 1 ").lacks("2,995.50", "in all")
}
