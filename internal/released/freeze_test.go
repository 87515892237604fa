package released

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/watch"
)

// current is the fixture that -freeze writes. Once it has been released, raise the number before freezing again.
const current = "testdata/format-1"

var freeze = flag.Bool("freeze", false, "write "+current+" with today's code")

// questions are frozen with their answers, so a fixture keeps the list that it was made with.
// History under `keep` is left out, since a rebuild drops it.
var questions = []string{
	"select id, name, capital, founded, staff, share, listed, filed, _rid, _source, _document, _position, _run from registry.firms order by id",
	"select id, name, capital, _rid, _document, _position, _run, _ended from registry.firms_history order by id, _run",
	"select name, _rid, _index from registry.officers order by name",
	"select title, _rid, _document, _position from registry.notices order by _position",
	"select id, _rid, _run from permits.permits order by id",
	"select good, price, _rid, _document, _position, _run from market.prices order by good",
	"select id, verb, emitted_at, cast(data as text) as data, _rid from site.events order by id",
	"select id, name from entities.organizations order by id",
	"select name, entity_id from entities.organizations_names order by entity_id, length(name)",
	"select total from models.capital",
}

// Go runs the tests in the order of their files, so this one comes before those that open the fixture.
func TestFreeze(t *testing.T) {
	if !*freeze {
		t.Skip("only with -freeze")
	}
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			f := newFolder(t, engine)
			f.live()
			f.save(filepath.Join(current, engine))
		})
	}
}

// live gives the project a past in which everything that can be stored has been.
func (f folder) live() {
	f.lay("1/")
	// Identical rows with no key, in a document too large for a pack.
	f.write("in/notices-1.csv", "title,unread\n"+strings.Repeat("Notice,"+strings.Repeat("x", 400_000)+"\n", 3))
	f.send("loaded")
	f.exits(0, "run")
	f.withPipeline(func(pipe *pipeline.Pipeline) {
		must(pipe.AddWatch(f.Context(), watch.Subject{Index: "firms", Text: "wendle"}))
	})
	f.lay("2/")
	f.exits(attention, "run")
	f.lay("3/")
	f.exits(attention, "run")
	f.exits(0, "forget", "--yes", strings.Fields(f.sql("select _rid from registry.firms where id = 'd'"))[1])
	f.expect("keep", f.exits(attention, "run")+f.exits(0, "trace", strings.Fields(f.sql("select _rid from market.prices where good = 'oats'"))[1]), "expired")
	f.exits(0, "pause", "site")
	f.send("waiting")
}

func (f folder) lay(stage string) {
	for _, file := range must(txtar.ParseFile("testdata/project.txtar")).Files {
		if name, ok := strings.CutPrefix(file.Name, stage); ok {
			f.write(name, string(file.Data))
		}
	}
}

// send leaves an event in the inbox, as the collector does.
func (f folder) send(id string) {
	body := fmt.Appendf(nil, `{"id":%q,"subject":"s","verb":"viewed","object":"o","emitted_at":"2020-01-02T03:04:05Z","data":{"page":1}}`, id)
	f.withPipeline(func(pipe *pipeline.Pipeline) {
		f.check(pipe.Archive.Inbox("site", "collector").NewWriter().Put(f.Context(), []delivery.Delivery{{Arrived: time.Now(), Body: body}}))
	})
}

func (f folder) save(to string) {
	answers := txtar.Archive{Comment: []byte(f.news())}
	for _, query := range questions {
		answers.Files = append(answers.Files, txtar.File{Name: query, Data: []byte(f.sql(query))})
	}
	f.check(os.MkdirAll(current, 0o755))
	f.check(os.WriteFile(to+".txtar", txtar.Format(&answers), 0o644))
	f.program("tar", "-C", f.dir, "--exclude=./target", "--exclude=./.millrace/locks", "--exclude=./.millrace/spill",
		"--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-czf", to+".tar.gz", ".")
	stored := f.program("tar", "-xzOf", to+".tar.gz")
	if f.database != "" {
		// Comments and psql's own commands are particular to one version of PostgreSQL.
		dump := regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout.*)?\n`).
			ReplaceAllString(f.program("pg_dump", "--no-owner", "--no-privileges", f.database), "")
		f.check(os.WriteFile(to+".sql", []byte(dump), 0o644))
		stored += dump
	}
	for _, local := range []string{filepath.Dir(f.dir), must(os.Getwd())} {
		if strings.Contains(stored, local) {
			f.Errorf("the fixture holds the path %s", local)
		}
	}
}
