package publish_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

const family = `from: d.filings
embed:
  people:
    from: d.people
    join: {_rid: _rid}
    embed:
      jobs: {from: d.jobs, join: {_rid: _rid, _parent_index: _index}}
      firm: {from: d.clients, join: {id: name}, as: object, where: "city <> 'c0'"}
  client: {from: d.clients, join: {id: client}, as: flat}
`

func manyFilings(count int) string {
	filings := make([]string, count)
	for i := range filings {
		filings[i] = fmt.Sprintf(`{"id":%d,"people":[{"name":"p%[1]d"}]}`, 1000+i)
	}
	return strings.Join(filings, ",")
}

func TestWorkFollowsChange(t *testing.T) {
	onBothEngines(t, func(s *site) {
		many := manyFilings(4000)
		s.load(`{"id":1,"client":"a"},{"id":2},`+many, `{"id":"a","city":"Oslo"}`)
		x := s.index(family + "id: id")
		x.sync("+4002 -0 !0 rebuilt")
		if x.sync("+0 -0 !0"); x.meter.begun > 0 {
			s.Error("nothing had changed, yet a transaction began")
		}

		s.load(`{"id":1,"client":"a"},{"id":3},`+many, `{"id":"a","city":"Rome"}`)
		if x.sync("+2 -1 !0"); x.meter.rows > 400 {
			s.Errorf("three changes read %d rows", x.meter.rows)
		}

		x.Resend = []string{"3", "it's no number"}
		result, err := x.try()
		s.must(err)
		s.equal(fmt.Sprint(result.Sent, result.Unknown), "1 [it's no number]")
		x.Resend = nil

		_, err = s.pipe.Rebuild(s.Context(), nil)
		s.must(err)
		x.sync("+0 -0 !0")
		x.define(family + "id: id\nwhere: id <> 1")
		x.sync("+0 -1 !0")
		x.define(family + "id: id\nfacets: [code]")
		x.sync("+4002 -0 !0 rebuilt")
		x.define(family + "id: id\nfacets: [code]\npublic: true")
		x.sync("+4002 -0 !0 rebuilt")
		x.engine.generation = ""
		x.sync("+4002 -0 !0 rebuilt")

		bases, _ := filepath.Glob(filepath.Join(x.Dir, "base-*"))
		s.equal(fmt.Sprint(len(bases)), "1")
		for _, file := range []string{bases[0], filepath.Join(x.Dir, "head")} {
			s.must(os.Truncate(file, 20))
			x.Resend = []string{"3"}
			x.sync("+4002 -0 !0 rebuilt")
		}
	})
}

func TestAKeyCanBeRenamedOnceItIsIndexed(t *testing.T) {
	onBothEngines(t, func(s *site) {
		s.load(`{"id":1}`, `{"id":"a","city":"Oslo"}`)
		s.index("from: d.clients\nid: id").sync("+1 -0 !0 rebuilt")
		tx, err := s.pipe.Warehouse.Begin(s.Context())
		s.must(err)
		defer tx.Rollback()
		s.must(tx.Define(s.Context(), warehouse.Table{Schema: "d", Name: "clients", Columns: []schema.Column{{Name: "code"}}}))
	})
}

func TestAMaterializedViewCanBeIndexed(t *testing.T) {
	onBothEngines(t, func(s *site) {
		kind := map[string]string{"postgres": "materialized view", "duckdb": "view"}[s.pipe.Warehouse.Engine()]
		s.exec("create schema m", "create "+kind+" m.v as select 1 as id")
		s.index("from: m.v\nid: id").sync("+1 -0 !0 rebuilt")
	})
}

// Values are few, so that IDs collide and rows often change back.
func TestAnyHistoryOfChangesAndKillsEndsAsAFreshIndex(t *testing.T) {
	onBothEngines(t, func(s *site) {
		random := rand.New(rand.NewPCG(1, 2))
		value := func(prefix string) string {
			if random.IntN(6) == 0 {
				return "null"
			}
			return fmt.Sprintf(`"%s%d"`, prefix, random.IntN(3))
		}
		filings, clients := map[int]string{99: `{"id":99}`}, map[int]string{99: `{"id":"last"}`}
		list := func(rows map[int]string) string { return strings.Join(slices.Sorted(maps.Values(rows)), ",") }
		definitions := []string{family, family + "id: [code, client]\nwhere: client <> 'k1' or client is null"}
		indexes := []*index{s.index(definitions[0]), s.index(definitions[1])}
		for range 20 {
			for range 1 + random.IntN(3) {
				switch id := random.IntN(6); random.IntN(7) {
				case 0:
					delete(filings, id)
				case 1:
					delete(clients, id%3)
				case 2, 3:
					clients[id%3] = fmt.Sprintf(`{"id":"k%d","city":%s}`, id%3, value("c"))
				default:
					filings[id] = fmt.Sprintf(`{"id":%d,"code":%s,"client":%s,"people":[{"name":%s,"jobs":[{"title":%s}]}]}`,
						id, value("x:"), value("k"), value("k"), value("t"))
				}
			}
			s.load(list(filings), list(clients))
			for i, x := range indexes {
				x.engine.life = random.IntN(12) - 6
				_, err := x.try()
				if errors.Is(err, errKilled) {
					continue
				}
				s.must(err)
				fresh := s.index(definitions[i])
				_, err = fresh.try()
				s.must(err)
				s.equal(x.contents(), fresh.contents())
				s.equal(x.rejections(), fresh.rejections())
			}
		}
	})
}

func TestAKillFollowedByRowsChangingBack(t *testing.T) {
	onBothEngines(t, func(s *site) {
		const before, after = `{"id":1,"code":"a"},{"id":2}`, `{"id":1,"code":"b"},{"id":3}`
		s.load(before, `{"id":"a"}`)
		x := s.index("from: d.filings")
		x.sync("+2 -0 !0 rebuilt")
		want := x.contents()
		for life := 1; life <= 5; life++ {
			s.load(after, `{"id":"a"}`)
			x.engine.life = life
			if _, err := x.try(); !errors.Is(err, errKilled) {
				s.Fatalf("step %d: %v", life, err)
			}
			s.load(before, `{"id":"a"}`)
			x.sync("+2 -1 !0")
			s.equal(x.contents(), want)
		}
	})
}
