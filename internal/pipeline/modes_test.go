package pipeline

import (
	"archive/zip"
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/fetch"
)

const deletions = "tables: {t: {columns: {_op: op}, remove_when: \"_op == 'D'\"}}\n"

func TestUnderUpdatesAbsenceMeansNothing(t *testing.T) {
	s := start(t, plainTable, updates)
	s.csv("in/a.csv", "id,n 1,1 2,2")
	s.csv("in/b.csv", "id,n 3,3")
	s.run("+3")
	s.run("")
	s.csv("in/a.csv", "id,n 2,5")
	s.remove("in/b.csv")
	s.run("~1")
	s.has("select id, n, _position, _run > 1 from d.t", "1,1,2,false 2,5,2,true 3,3,2,false")
	s.has("select id, n, _ended, _run from d.t_history", "2,2,changed,1")
}

func TestWinnerIsByVersionThenRunThenLocationThenPosition(t *testing.T) {
	s := start(t, "tables: {t: {key: [id], version: v, columns: {id: text, v: integer, n: integer}}}", updates)
	s.csv("in/a.csv", "id,v,n version,2,1 location,1,1 position,1,1 position,1,2")
	s.csv("in/b.csv", "id,v,n version,1,2 location,1,2 run,1,1")
	s.run("+4 =3")
	s.rows("location,2 position,2 run,1 version,1")
	// Only `run` takes a new value in a.csv, so its `location` is no newer than b.csv's.
	s.csv("in/a.csv", "id,v,n version,1,9 location,1,1 run,1,2")
	s.run("~1 =2")
	s.rows("location,2 position,2 run,2 version,1")
}

func TestAsOfOutranksArrival(t *testing.T) {
	s := start(t, plainTable, updates+"as_of: document.name[2:12]")
	s.csv("in/a-2020-02-01.csv", "id,n 1,2")
	s.run("+1")
	s.csv("in/z-2020-01-01.csv", "id,n 1,1 2,1")
	s.run("+1 =1")
	s.rows("1,2 2,1")
}

func TestDeletionCompetesAndIsRemembered(t *testing.T) {
	s := start(t, plainTable, updates+deletions+"as_of: document.name[0:4]")
	s.csv("in/2020.csv", "id,n,op"+numbered(1, 20, "1,A"))
	s.run("+20")
	s.csv("in/2022.csv", "id,n,op"+numbered(1, 21, ",D"))
	s.run("-20")
	s.csv("in/2021.csv", "id,n,op 1,2,A 21,2,A")
	s.run("=2")
	s.csv("in/2023.csv", "id,n,op 1,3,A")
	s.run("+1")
	s.rows("1,3")
}

func TestVolatileColumnIsNoChangeButAChildIs(t *testing.T) {
	s := start(t, "tables: {t: {key: [id], volatile: [seen], columns: {id: text, seen: integer}}, tags: {parent: t, columns: {tag: text}}}",
		snapshot+"tables: {t: {}, tags: {each: {from: tags, split: ';'}, columns: {tag: '.'}}}")
	s.csv("in/a.csv", "id,seen,tags 1,1,x 2,1,x")
	s.run("+2")
	s.csv("in/a.csv", "id,seen,tags 1,2,x 2,2,x;y")
	s.run("~1")
	s.has("select id, seen, tag from d.t join d.tags using (_rid)", "1,1,x 2,2,x 2,2,y")
}

func TestIncompleteSnapshotRemovesNothing(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,1 2,2")
	s.write("in/b.gz", gzipped("id,n\n3,3\n4,4\n"))
	s.run("+4")
	s.csv("in/a.csv", "id,n 1,5")
	s.write("in/b.gz", cut("id,n\n3,9\n"))
	s.run("~1 !1 incomplete")
	s.rows("1,5 2,2 3,3 4,4")
	s.write("in/b.gz", gzipped("id,n\n3,3\n"))
	s.run("-2")
	s.rows("1,5 3,3")
	s.failing()
}

func TestWinnerThatFailsKeepsItsLastGoodVersion(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,1")
	s.write("in/b.gz", gzipped("id,n\n1,2\n"))
	s.run("+1 =1")
	s.csv("in/a.csv", "id,n 1,1 2,2")
	s.write("in/b.gz", cut("id,n\n1,3\n"))
	s.run("+1 =1 !1 incomplete")
	s.rows("1,2 2,2")
	s.write("in/b.gz", gzipped("id,n\n1,oops\n"))
	s.run("!1")
	s.rows("1,2 2,2")
	s.remove("in/b.gz")
	s.run("~1")
	s.rows("1,1 2,2")
}

func TestFailureUnderUpdatesEndsWithALaterReading(t *testing.T) {
	s := start(t, plainTable, updates+deletions+"as_of: document.name[0:4]")
	s.csv("in/2019.csv", "id,n,op same,1,A deleted,1,A")
	s.run("+2")
	s.csv("in/2021.csv", "id,n,op same,x,A deleted,x,A earlier,x,A")
	s.run("!3")
	s.csv("in/2020.csv", "id,n,op earlier,1,A")
	s.csv("in/2022.csv", "id,n,op same,1,A deleted,,D")
	s.run("+1 -1")
	s.failing("in/2021.csv, line 4")
}

func zipped(namesAndTexts ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.Create(namesAndTexts[i])
		_, _ = member.Write([]byte(namesAndTexts[i+1]))
	}
	_ = w.Close()
	return packed.String()
}

func TestAcceptedMemberCompletesASnapshot(t *testing.T) {
	s := start(t, plainTable, snapshot)
	publish := func(data string) { s.write("in/a.zip", zipped("README.txt", "Read me.\n", "t.csv", data)) }
	publish("id,n\n1,1\n2,2\n3,3\n")
	s.run("+3 !1 incomplete")
	s.has("select _position from d.t where id = '1'", "10000000002")
	publish("id,n\n1,1\n2,2\n")
	s.run("!1 incomplete")
	s.expect(s.tryAccept, "-1")
	publish("id,n\n1,1\n")
	s.run("-1")
	s.rows("1,1")
}

func TestAcceptedDocumentStaysAtItsLastGoodVersion(t *testing.T) {
	s := start(t, plainTable, snapshot)
	s.csv("in/a.csv", "id,n 1,1 2,2")
	s.write("in/b.gz", gzipped("id,n\n3,3\n"))
	s.run("+3")
	s.csv("in/a.csv", "id,n 1,1")
	s.write("in/b.gz", cut("id,n\n3,4\n"))
	s.run("!1 incomplete")
	s.expect(s.tryAccept, "-1")
	s.rows("1,1 3,3")
}

func TestKeylessRowsAreAllKept(t *testing.T) {
	for source, ids := range map[string]string{updates: "2", snapshot: "3"} {
		s := newSite(t, "duckdb", "tables: {t: {columns: {id: text, n: integer}}}", source)
		s.csv("in/a.csv", "id,n x,1 x,1 y,1")
		s.csv("in/b.csv", "id,n x,1")
		s.run("+4")
		// One x moves to the other file, which is a change only under updates.
		s.csv("in/a.csv", "id,n y,1 x,1")
		s.csv("in/b.csv", "id,n x,1 x,1")
		s.run(map[string]string{updates: "+1 -1"}[source])
		s.rows("x,1 x,1 x,1 y,1")
		s.has("select count(*) from d.t where id = 'x' and _run = 1", ids)
	}
}

func TestLatestIsTheNewVersionOfTheOneBefore(t *testing.T) {
	s := start(t, plainTable, "mode: snapshot\nfetch: {files: {path: in/*, latest: true}}\nformat: {csv: {}}")
	s.csv("in/1.csv", "id,n 0,0")
	s.csv("in/2.csv", "id,n 1,1 2,2 3,3")
	s.run("+3")
	s.csv("in/3.csv", "id,n 1,1 2,oops")
	s.run("-1 !1")
	s.rows("1,1 2,2")
}

func TestSnapshotFeedRemovesOnlyWhatWasLastSeenBeforeIt(t *testing.T) {
	s := start(t, plainTable, "format: {csv: {}}\nas_of: document.name[0:4]\n"+
		"feeds: {full: {mode: snapshot, fetch: {files: {path: full/*, latest: true}}}, daily: {fetch: {files: {path: log/*}}}}")
	s.csv("full/2020.csv", "id,n kept,1 dropped,1 newer,1")
	s.csv("log/2021.csv", "id,n before,1 kept,2")
	s.csv("log/2023.csv", "id,n after,1 newer,3")
	s.run("+5 =2")
	s.csv("full/2022.csv", "id,n kept,4 newer,2")
	s.run("~1 -2 =1")
	s.rows("after,1 kept,4 newer,3")
}

// pages is an API that gives its rows in pages.
type pages struct {
	rows  string
	total int64
	down  bool
}

func (p pages) Fetch(ctx context.Context, _ fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	if p.down {
		session.Fail(fetch.Failure{Location: "api", Error: "status 503"})
		return fetch.Outcome{Paged: true}, nil
	}
	body := strings.NewReader("id,n\n" + strings.ReplaceAll(p.rows, " ", "\n"))
	return fetch.Outcome{Paged: true}, session.Save(ctx, fetch.Found{Location: "api", Total: p.total}, body)
}

func TestPagedSnapshotRemovesWhatTwoCompleteOnesInARowLack(t *testing.T) {
	s := start(t, plainTable, snapshot)
	for _, day := range []struct {
		api  pages
		want string
	}{
		{pages{rows: "1,1 2,2 3,3", total: 3}, "+3"},
		{pages{rows: "1,1 2,2", total: 2}, ""},
		{pages{rows: "1,1 2,2 3,3", total: 3}, ""},
		{pages{rows: "1,1 2,2", total: 2}, ""},
		{pages{rows: "1,1 2,2 2,2", total: 3}, "=1 incomplete"},
		{pages{rows: "1,1 2,2", total: 2}, ""},
		{pages{down: true}, "!1 incomplete"},
		{pages{down: true}, "!1 incomplete"},
		{pages{down: true}, "!1 incomplete"},
		{pages{rows: "1,1 2,2", total: 2}, ""},
		{pages{rows: "1,1 2,2", total: 2}, "-1"},
	} {
		s.fetcher = day.api
		s.run(day.want)
	}
	s.loseState()
	s.expect(s.tryRebuild, "+2")
	s.rows("1,1 2,2")
}

func TestTheFirstDuplicatesAreNamed(t *testing.T) {
	s := start(t, plainTable, updates)
	s.csv("in/a.csv", "id,n"+numbered(1, 5, "1"))
	s.csv("in/b.csv", "id,n"+numbered(2, 5, "2"))
	var named []string
	for _, d := range s.run("+5 =4").Sources[0].FirstDuplicates {
		named = append(named, s.query("select id from d.t where _rid = '"+d.RID+"'")+": "+d.Loser+" to "+d.Winner)
	}
	s.equal("the duplicates", strings.Join(named, "; "),
		"2: in/a.csv, line 3 to in/b.csv, line 2; 3: in/a.csv, line 4 to in/b.csv, line 3; 4: in/a.csv, line 5 to in/b.csv, line 4")
}
