package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/warehouse"
)

func (w faultyWarehouse) Compact(ctx context.Context) error {
	if file, ok := w.Warehouse.(warehouse.Compacter); ok {
		return file.Compact(ctx)
	}
	return nil
}

// sharedStringsBook has the rows a, b and c. b's name is also in a comment.
func sharedStringsBook() string {
	var texts, rows string
	for i, text := range strings.Fields("id name a Ann b Quixby c Cy") {
		texts += "<si><t>" + text + "</t></si>"
		if i%2 == 1 {
			rows += fmt.Sprintf(`<row><c t="s"><v>%d</v></c><c t="s"><v>%d</v></c></row>`, i-1, i)
		}
	}
	return zipped("[Content_Types].xml", "<Types/>", "xl/workbook.xml", `<workbook><sheets><sheet name="s" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Type="x/worksheet" Target="s.xml"/>
			<Relationship Id="2" Type="x/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/s.xml", "<worksheet><sheetData>"+rows+"</sheetData></worksheet>", "xl/t.xml", "<sst>"+texts+"</sst>", "xl/comments1.xml", "Quixby")
}

func TestForgetTakesWhatKilledWorkLeft(t *testing.T) {
	s := start(t, namedTable, updates)
	s.csv("in/a.csv", "id,name a,Ann b,Quixby")
	s.run("+2")
	s.exec("create table mine as select 7 as n; create table gone (n int); create view broken as from gone; drop table gone")
	s.exec("create view names as select name from d.t")
	store := s.pipeline().Archive
	put := func(w *archive.Writer, text string) archive.Blob {
		blob, err := w.Put(s.Context(), strings.NewReader(text), archive.Blob{})
		s.must(err)
		return blob
	}
	lost, cut := store.NewWriter(), store.NewWriter()
	put(lost, "id,name\nb,Quixby\n")
	put(lost, "id,name\nb,Quixby"+strings.Repeat(" ", 1<<20))
	put(cut, "id,name\nb,Quixby before\n")
	resumable := archive.Document{Found: fetch.Found{Location: "in/z.csv"}, Blob: put(cut, "id,name\nz,Zed\n")}
	put(cut, "id,name\nb,Quixby after\n")
	s.must(lost.Flush())
	s.must(cut.Flush())
	s.must(store.PutManifest(s.Context(), "d", "s", &archive.Manifest{
		Number: 2, Time: time.Now(), Partial: true, Feeds: []archive.Fetch{{Documents: []archive.Document{resumable}}},
	}))
	s.write(".millrace/tmp/trial-1/packs/x", "Quixby")
	dir, discard, err := s.pipeline().scratchDir("trial-")
	s.must(err)
	defer discard()
	s.write(strings.TrimPrefix(dir, s.dir)+"/x", "in use")

	s.must(s.tryForget(s.rid("b")))
	s.has("select n, name from mine, names", "7,Ann")
	s.exec("drop view broken")
	s.hasNoTraceOf("quixby")
	if s.placesOf("in use") == "" {
		t.Error("a running command's scratch folder was removed")
	}
	body, err := store.Read(s.Context(), resumable.Blob)
	s.must(err)
	text, err := io.ReadAll(body)
	s.must(err)
	s.equal("what a killed fetch goes on from", string(text), "id,name\nz,Zed\n")
	s.verifies()
}

func TestForgetErasesNothingWithoutItsLock(t *testing.T) {
	s := start(t, namedTable, updates)
	s.csv("in/a.csv", "id,name a,Ann b,Quixby")
	s.run("+2")
	pipe := s.pipeline()
	plan, err := pipe.PlanForget(s.Context(), []string{s.rid("b")})
	s.must(err)
	for _, lock := range []string{"dataset-d", "erase"} {
		pipe.Warehouse = losingWarehouse{s.house, lock}
		if err := pipe.Forget(s.Context(), plan); !errors.Is(err, warehouse.ErrLockLost) {
			t.Errorf("without %s: %v", lock, err)
		}
		if _, err := os.Stat(s.path(map[string]string{"dataset-d": "archive/forgotten", "erase": "archive/erasures"}[lock])); err == nil {
			t.Errorf("it went on without %s", lock)
		}
	}
}

// losingWarehouse loses one lock as soon as it has it.
type losingWarehouse struct {
	warehouse.Warehouse
	lock string
}

func (w losingWarehouse) Lock(ctx context.Context, name string, _ func()) (func(), error) {
	return warehouse.Track(ctx, func() bool { return name == w.lock }), nil
}

func TestForgetReachesTheInbox(t *testing.T) {
	s := start(t, sentTable, sentSource)
	writer := s.inbox().NewWriter()
	s.send(writer, 1, "a=x b=Quixby")
	s.drain()
	s.send(writer, 2, "b=Quixby c=x")
	s.must(s.tryForget(s.rid("b")))
	s.inboxHas(0)
	s.has("select id from d.t", "a c")
	s.hasNoTraceOf("quixby")
	s.verifies()
}

func TestACrawlGoesOnPastAForgottenPage(t *testing.T) {
	pages := map[string]string{
		"/1": `<title>Quixby</title><p><b>b</b><i>Quixby</i></p><a href="/2">next</a>`,
		"/2": `<p><b>a</b><i>Ann</i></p><p><b>c</b><i>Zorn</i></p><p><b>d</b><i>Yarrow</i></p><p><b>e</b><i>Eve</i></p>`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "p.html", time.Time{}, strings.NewReader(pages[r.URL.Path]))
	}))
	t.Cleanup(server.Close)
	s := start(t, namedTable, "fetch: {web: {url: '"+server.URL+"/1', steps: [{next: a}]}}\nformat: {html: {}}\nmode: snapshot\nmax_removed: 100%\n"+
		"tables: {t: {each: p, columns: {id: b, name: i}}}")
	s.run("+5")
	s.must(s.tryForget(s.rid("b"), s.rid("c")))
	s.must(s.tryForget(s.rid("d")))
	s.drain()
	s.drain()
	s.has("select id, _position from d.t", "a,1 e,4")
	s.failing()
	for _, name := range []string{"quixby", "zorn", "yarrow"} {
		s.hasNoTraceOf(name)
	}
	s.verifies()
}
