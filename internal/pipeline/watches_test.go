package pipeline

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/state"
	"github.com/millrace/millrace/internal/watch"
)

const (
	watchedTable  = "tables: {t: {key: [id], columns: {id: text, firm: text, n: integer}}}"
	watchedSource = snapshot + "max_removed: 100%\n"
	watchedIndex  = "from: d.t\nid: id\ntitle: id\nsearch: [firm]\n"
	doubledN      = "tables: {t: {columns: {_n: n, n: {expr: 'int(_n) * 2'}}}}\n"
)

// follower reads a watch's entries as a feed reader would.
type follower struct {
	*site
	id   string
	seen map[string]bool
}

func (s *site) follow(subject watch.Subject) *follower {
	s.Helper()
	made, err := s.pipeline().AddWatch(s.Context(), subject)
	s.must(err)
	return &follower{s, made.ID, map[string]bool{}}
}

func (s *site) followFirm(name string) *follower {
	s.Helper()
	id, err := strconv.ParseInt(s.query("select entity_id from entities.firms_names where name = '"+name+"'"), 10, 64)
	s.must(err)
	return s.follow(watch.Subject{Entity: "firms", EntityID: id})
}

func (s *site) watchStore() *watch.Store {
	s.Helper()
	store, err := s.pipeline().Watches(s.Context())
	s.must(err)
	return store
}

func (f *follower) hears(want string) {
	f.Helper()
	entries, err := f.watchStore().Entries(f.Context(), f.id)
	f.must(err)
	var news []string
	for _, e := range entries {
		if !f.seen[e.ID] {
			f.seen[e.ID] = true
			news = append(news, strings.Join(append([]string{e.Headline()}, (&watch.Entry{Fields: e.Fields}).Details()...), " / "))
		}
	}
	slices.Sort(news)
	f.equal("the news", strings.Join(news, "; "), want)
}

// publishes runs, after the publisher has replaced its rows if any are given.
func (s *site) publishes(rows string) {
	s.Helper()
	if rows != "" {
		s.csv("in/a.csv", "id,firm,n "+rows)
	}
	_, err := s.tryRun()
	s.must(err)
}

func TestRereadingIsNotNewsButChangesInTheSameRunAre(t *testing.T) {
	onBothEngines(t, watchedTable, watchedSource, func(s *site) {
		if s.house.Engine() == "postgres" {
			s.write("millrace.yaml", "name: test\nwarehouse: "+s.address)
		}
		s.write("indexes/t.yaml", watchedIndex)
		s.publishes("a,Acme,1 b,Acme,1 c,Acme,1 k,Acme,1 z,Zeta,1")
		acme := s.follow(watch.Subject{Index: "t", Text: "acme"})
		s.publishes("")
		acme.hears("")
		s.publishes("a,Acme,2 c,Zeta,1 d,Acme,1 k,Acme,1 z,Zeta,2")
		acme.hears("Added: d; Changed: a / n: 1 → 2; Removed: b; Removed: c / firm: Acme → Zeta")

		s.write(sourceFile, watchedSource+doubledN)
		s.publishes("a,Acme,3 e,Acme,1 k,Acme,1 z,Zeta,2")
		acme.hears("Added: e; Changed: a / n: 4 → 6; Removed: d")
		s.write(sourceFile, watchedSource)
		s.publishes("")
		_, err := s.tryRebuild()
		s.must(err)
		acme.hears("")

		s.remove(".millrace/indexes")
		s.publishes("a,Acme,4 e,Acme,1 k,Acme,1 z,Zeta,2")
		acme.hears("Changed: a / n: 3 → 4")
		s.write("indexes/t.yaml", "from: d.t\ntitle: id\nwhere: id <> 'k'")
		s.publishes("a,Acme,5 e,Acme,1 f,Acme,1 k,Acme,1 z,Zeta,2")
		acme.hears("Added: f; Changed: a / n: 4 → 5")

		secret := func() string {
			found, err := s.watchStore().Get(s.Context(), acme.id)
			s.must(err)
			secret, err := s.watchStore().Secret(s.Context(), found)
			s.must(err)
			return secret
		}()
		if s.house.Engine() == "postgres" {
			s.exec("drop schema " + state.Schema + " cascade")
		}
		s.loseState()
		s.publishes("a,Acme,6 e,Acme,1 f,Acme,1 g,Acme,1 k,Acme,1 z,Zeta,2")
		acme.hears("Added: g; Changed: a / n: 5 → 6")
		_, err = s.watchStore().BySecret(s.Context(), secret)
		s.must(err)
	})
}

func TestAnEditOfTheKeyHidesNoRemovalFromAWatch(t *testing.T) {
	const prefixed = "tables: {t: {columns: {_id: id, id: {expr: '\"x-\" + _id'}}}}\n"
	for name, c := range map[string]struct{ table, source, index, want string }{
		"columns": {strings.Replace(watchedTable, "[id]", "[id, firm]", 1), watchedSource, "from: d.t\ntitle: id\nsearch: [firm]\n", "Changed: a (n 2,000) / n: 1,000 → 2,000; Removed: b (n 1,000)"},
		"values":  {watchedTable, watchedSource + prefixed, watchedIndex, "Changed: x-a (n 2,000) / n: 1,000 → 2,000; Removed: x-b (n 1,000)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, watchedTable, watchedSource)
			s.write("indexes/t.yaml", c.index+"amount: n")
			s.publishes("a,Acme,1000 b,Acme,1000 c,Acme,1000 y,Zeta,1000 z,Zeta,1000")
			acme := s.follow(watch.Subject{Index: "t", Text: "acme"})
			s.write("datasets/d/dataset.yaml", c.table)
			s.write(sourceFile, c.source)
			s.publishes("a,Acme,2000 c,Acme,1000 y,Zeta,1000")
			_, err := s.tryApprove()
			s.must(err)
			acme.hears(c.want)
		})
	}
}

func TestAWatchFollowsAMergeWhichIsNotNews(t *testing.T) {
	s := start(t, watchedTable, watchedSource)
	s.write("entities/firms.yaml", "kind: organization\nnames: [d.t.firm]")
	s.write("indexes/t.yaml", watchedIndex)
	s.publishes("a,Acme,1")
	s.publishes("a,Acme,1 y,Zeta,1 z,Zeta,1")
	acme, zeta := s.followFirm("Acme"), s.followFirm("Zeta")
	s.write("entities/firms.overrides.yaml", "- merge: [Acme, Zeta]")
	s.publishes("a,Acme,1 b,Acme,1 y,Zeta,1 z,Zeta,1")
	acme.hears("Added: b")
	zeta.hears("Added: b")
	s.publishes("a,Acme,2 b,Acme,1 y,Zeta,1 z,Zeta,1")
	zeta.hears("Changed: a / n: 1 → 2")
	s.remove("entities/firms.overrides.yaml")
	s.publishes("a,Acme,2 b,Acme,1 z,Zeta,1")
	zeta.hears("Removed: y")
}

func TestAnEditedModelIsNotNews(t *testing.T) {
	s := start(t, watchedTable, watchedSource)
	s.write("models/m.sql", "select id, firm, n from {{ source('d', 't') }}")
	s.write("indexes/m.yaml", "from: models.m\nid: id\ntitle: id")
	s.publishes("a,Acme,1 b,Acme,1")
	all := s.follow(watch.Subject{Index: "m"})
	s.publishes("a,Acme,2 b,Acme,1")
	all.hears("Changed: a / n: 1 → 2")
	s.write("models/m.sql", "select id, upper(firm) as firm, n from {{ source('d', 't') }}")
	s.publishes("a,Acme,3 b,Acme,1 c,Acme,1")
	all.hears("Added: c; Changed: a / n: 2 → 3")

	s.write("models/m.sql", "select firm as id, sum(n) as n from {{ source('d', 't') }} group by 1")
	s.publishes("")
	all.hears("")
	s.publishes("a,Acme,4 b,Acme,1 c,Acme,1")
	all.hears("Changed: Acme / n: 5 → 6")
}

func TestNewsIsToldOnceAndAFloodIsSummarised(t *testing.T) {
	s := start(t, watchedTable, watchedSource)
	posts := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}))
	defer hook.Close()
	s.write("millrace.yaml", "name: test\nalerts: [{webhook: '"+hook.URL+"', only: [notice], about: [watches]}]")
	s.write("indexes/t.yaml", watchedIndex)
	s.publishes("a,Acme,1")
	acme, all := s.follow(watch.Subject{Index: "t", Text: "acme"}), s.follow(watch.Subject{Index: "t"})
	told := func(want string) {
		t.Helper()
		s.equal("the notices", strconv.Itoa(len(posts)), "1")
		if post := <-posts; !strings.Contains(post, want) {
			t.Errorf("the notice lacks %q: %s", want, post)
		}
	}

	s.csv("in/a.csv", "id,firm,n a,Acme,2"+numbered(1, 60, "Zeta,1"))
	var both sync.WaitGroup
	for _, pipe := range []*Pipeline{s.pipeline(), s.pipeline()} {
		both.Go(func() {
			if _, err := pipe.Run(s.Context(), Request{}); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	acme.hears("Changed: a / n: 1 → 2")
	all.hears("60 added, 1 changed in t")
	told("News in 2 watches")

	// One command dies once the index is published, and the next once its notice is queued.
	s.csv("in/a.csv", "id,firm,n a,Acme,3"+numbered(1, 60, "Zeta,1"))
	pipe, store := s.pipeline(), s.watchStore()
	indexes := pipe.Project.Indexes
	s.must(store.Remove(s.Context(), all.id))
	j := &job{each: func(d *dataset, name string) error {
		return errors.Join(d.fetch(s.Context(), d.source(name)), d.locked(s.Context(), func() error { return d.settle(s.Context(), name) }))
	}, models: pipe.Project.LoadModels}
	_, err := pipe.eachSource(s.Context(), j)
	s.must(err)
	_, err = pipe.Publish(s.Context(), PublishRequest{})
	s.must(err)
	watches, err := store.List(s.Context())
	s.must(err)
	s.must(pipe.checkIndex(s.Context(), store, j, indexes[0], watches))
	alerter, err := pipe.Alerts(s.Context())
	s.must(err)
	if store.Tell(s.Context(), watches, func(ctx context.Context, key string, notice alert.Alert) error {
		return errors.Join(alerter.Notify(ctx, key, notice), errors.New("killed"))
	}) == nil {
		t.Error("no notice was queued")
	}
	s.publishes("")
	s.publishes("")
	acme.hears("Changed: a / n: 2 → 3")
	told("n: 2 → 3")
}

func TestAWatchThatCannotBeCheckedSaysSoOnce(t *testing.T) {
	s := start(t, watchedTable, watchedSource)
	s.write("indexes/t.yaml", watchedIndex)
	s.publishes("a,Acme,1")
	large := s.follow(watch.Subject{Index: "t", Filters: []string{"n>=2"}})
	s.write("indexes/t.yaml", watchedIndex+"columns: [id, firm]")
	s.publishes("")
	s.publishes("a,Acme,2 b,Acme,2")
	entries, err := s.watchStore().Entries(s.Context(), large.id)
	s.must(err)
	if len(entries) != 1 || !strings.Contains(entries[0].Title, `no field "n"`) {
		t.Fatalf("the entries are %v", entries)
	}
	large.seen[entries[0].ID] = true
	s.write("indexes/t.yaml", watchedIndex)
	s.publishes("a,Acme,2 b,Acme,2 c,Acme,2")
	large.hears("Added: c")
}

func TestNewsWaitsForAFailingModel(t *testing.T) {
	s := start(t, watchedTable, watchedSource)
	s.write("models/m.sql", "select id, firm, n from {{ source('d', 't') }}")
	s.write("models/m.yml", "models: [{name: m, columns: [{name: n, tests: [not_null]}]}]")
	s.write("entities/firms.yaml", "kind: organization\nnames: [d.t.firm, models.m.firm]")
	s.write("indexes/m.yaml", "from: models.m\nid: id\ntitle: id")
	s.publishes("a,Acme,1")
	acme := s.followFirm("Acme")
	s.csv("in/a.csv", "id,firm,n a,Acme,1 b,Acme,")
	if summary, _ := s.tryRun(); !slices.ContainsFunc(summary.Models, model.Result.Failed) {
		t.Fatal("no model failed")
	}
	all := s.follow(watch.Subject{Index: "m"})
	s.write("models/m.sql", "select id, firm, coalesce(n, 0) + 1 as n from {{ source('d', 't') }}")
	s.publishes("")
	acme.hears("Added: b")
	all.hears("Added: b")
}
