package build_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/build"
)

const (
	asTable  = "{{ config(materialized='table') }}"
	uniqueID = "models: [{name: m, description: It's m, columns: [{name: id, description: Key, data_tests: [unique]}]}]"
)

func TestAFailedTestKeepsTheLastGoodVersion(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/a.sql", asTable+"select * from"+source)
		s.write("models/m.sql", asTable+"select * from {{ ref('a') }}")
		s.write("models/z.sql", "select * from {{ ref('m') }}")
		s.write("models/m.yml", uniqueID)
		s.run("a:success m:success unique_m_id:pass z:success")
		s.run("")
		s.load("(7, 'a'), (7, 'b')", "")
		s.run("a:success m:error unique_m_id:fail z:skipped")
		s.holds("select id from models.a", "7 7")
		s.holds("select id from models.z", "1 2")
		request := s.request()
		for _, node := range request.Nodes {
			if node.Kind == model.Test {
				query, err := build.FailingRows(s.Context(), s.w, request.Renderer, node)
				s.must(err)
				s.holds(query, "7,2")
				last, err := build.LastResults(s.Context(), s.w)
				if s.must(err); last[node.ID].Failures != 1 {
					s.Errorf("the last result is %+v", last[node.ID])
				}
			}
		}
		s.run("m:error unique_m_id:fail z:skipped")
		s.load("(7, 'a')", "")
		s.run("a:success m:success unique_m_id:pass z:success")
		s.holds("select id from models.z", "7")
		s.holds("select table_name from information_schema.tables where table_schema like 'models%'", "a m z")
	})
}

func TestOnlyWhatChangedIsBuilt(t *testing.T) {
	onBoth(t, func(s *shop) {
		macros := func(n string) string {
			return "{% macro other() %}0{% endmacro %}{% macro n() %}" + n + "{% endmacro %}"
		}
		s.write("macros/m.sql", macros("1"))
		s.write("models/e.sql", "{{ config(materialized='ephemeral') }} select {{ n() }} as n")
		s.write("models/a.sql", "select * from {{ ref('e') }}")
		s.write("models/b.sql", "select {{ var('x', 1) }} + {{ other() }} as x")
		s.write("models/c.sql", asTable+"select * from raw.t")
		s.write("tests/t.sql", "select * from {{ ref('a') }} where n > 5")
		s.run("a:success b:success c:success t:pass")
		s.write("macros/m.sql", macros("2"))
		s.run("a:success t:pass")
		s.vars = "{x: 3}"
		s.run("b:success")
		s.load("(3, 'c')", "")
		s.run("c:success")
		s.exec("drop view models.b")
		s.run("b:success")
		s.write("tests/t.sql", "{{ config(warn_if='> 0', error_if='> 1') }} select * from {{ ref('a') }}")
		s.run("t:warn")
		s.run("")
		s.exec("delete from _millrace.stamps where relation = 'raw.t'")
		s.run("c:success")
		s.run("c:success")
	})
}

func TestATestOfTwoParentsHoldsBackTheOneThatDeclaresIt(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/a.sql", asTable+"select * from"+source)
		s.write("models/b.sql", asTable+"select * from"+source+"where id < 5")
		s.write("models/a.yml", `models: [{name: a, columns: [{name: id, data_tests: [{relationships: {name: r, to: "ref('b')", field: id}}]}]}]`)
		s.run("a:success b:success r:pass")
		s.load("(3, 'a'), (9, 'b')", "")
		s.run("a:error b:success r:fail")
		s.holds("select id from models.a", "1 2")
	})
}

func TestASourcesFailedTestSkipsItsModels(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/a.sql", "select * from"+source)
		s.write("tests/t.sql", "{{ config(store_failures=true, limit=1) }} select id from"+source+"order by id")
		s.run("a:skipped t:fail")
		s.holds("select * from models_dbt_test__audit.t", "1")
	})
}

func TestErrorsGiveTheLine(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/a.sql", "{# one\ntwo #}\nselect id,\n  nope\nfrom"+source)
		s.write("models/b.sql", "select 1 as n;\n")
		s.run("a:error b:success")
		s.says("a", "models/a.sql:4: ")
	})
}

func TestHooksComeBeforeTestsAndShareTheirTransaction(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("dbt_project.yml", "name: shop\non-run-start: create table if not exists raw.log (n int)\n")
		s.write("models/m.sql", `{{ config(materialized='table', pre_hook='insert into raw.log values (1)',
			post_hook=["delete from {{ this }} where v = 'x'", "create index m_id on {{ this }} (id)", "-- nothing"]) }} select * from`+source)
		s.write("models/m.yml", uniqueID)
		s.run("m:success unique_m_id:pass")
		s.load("(1, 'a'), (1, 'x')", "")
		s.run("m:success unique_m_id:pass")
		s.load("(1, 'a'), (1, 'b')", "")
		s.run("m:error unique_m_id:fail")
		s.holds("select count(*) from raw.log", "2")
	})
}

func TestChangesOfColumnsAndKind(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/z.sql", "select * from {{ ref('m') }}")
		for _, c := range [][2]string{
			{asTable + "select * from", "1,a 2,b"}, {asTable + "select v from", "a b"}, {"select id from", "1 2"},
			{"select id + 1 as id from", "2 3"}, {"select v, id from", "a,1 b,2"}, {asTable + "select v from", "a b"},
		} {
			s.write("models/m.sql", c[0]+source)
			s.run("m:success z:success")
			s.holds("select * from models.z", c[1])
		}
	})
}

func TestPostgresKeepsWhatUsersAttach(t *testing.T) {
	t.Parallel()
	s := newShop(t, "postgres")
	s.write("models/m.sql", asTable+"select * from"+source)
	s.write("models/z.sql", "select id from {{ ref('m') }}")
	s.write("models/m.yml", uniqueID)
	s.run("m:success unique_m_id:pass z:success")
	s.holds("select obj_description('models.m'::regclass), col_description('models.m'::regclass, 1)", "It's m,Key")
	s.exec("create view raw.mine as select * from models.z; grant select on models.m, models.z to public")

	// A reader's open transaction neither delays a build nor is delayed by one.
	reader, err := s.w.Begin(t.Context())
	s.must(err)
	defer reader.Rollback()
	_, err = reader.Exec(t.Context(), "select * from raw.mine")
	s.must(err)
	s.load("(3, 'c')", "")
	s.run("m:success unique_m_id:pass z:success")
	s.write("models/m.sql", asTable+"select 1 as id union all select 1")
	s.run("m:error unique_m_id:fail z:skipped")
	reader.Rollback()

	s.write("models/m.sql", asTable+"select id from"+source)
	s.run("m:error unique_m_id:pass z:skipped")
	s.says("m", "raw.mine")
	s.holds("select * from raw.mine", "3")
	s.exec("drop view raw.mine")
	s.run("m:success unique_m_id:pass z:success")
	s.holds("select has_table_privilege('public', 'models.m', 'select'), has_table_privilege('public', 'models.z', 'select')", "true,true")
}

func TestTwoBuildsAtOnceAppendOnce(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/m.sql", "{{ config(materialized='incremental') }} select id from"+source)
		var group sync.WaitGroup
		var errs [2]error
		for i := range errs {
			request := s.request()
			group.Go(func() { _, errs[i] = build.Run(s.Context(), request) })
		}
		group.Wait()
		s.must(errors.Join(errs[:]...))
		s.holds("select * from models.m", "1 2")
	})
}

func TestAViewThatFailsShowsItsLastGoodRows(t *testing.T) {
	onBoth(t, func(s *shop) {
		const copies = "select count(*) from information_schema.tables where table_name like '%last_good%'"
		s.write("models/m.sql", "select * from"+source)
		s.write("models/z.sql", "select id from {{ ref('m') }}")
		s.run("m:success z:success")
		s.write("models/m.yml", "models: [{name: m, columns: [{name: id, data_tests: [unique]}]}]")
		s.run("m:success unique_m_id:pass z:success")
		s.load("(7, 'a'), (7, 'b')", "")
		for range 2 {
			s.run("m:error unique_m_id:fail z:skipped")
			s.holds("select * from models.z", "1 2")
		}
		s.load("(7, 'a')", "")
		s.run("m:success unique_m_id:pass z:success")
		s.exec("insert into raw.t values (8, 'b')")
		s.holds("select * from models.z", "7 8")

		s.write("tests/t.sql", "select * from"+source+"where id = 8")
		s.load("(8, 'b')", "")
		s.run("m:skipped t:fail unique_m_id:skipped z:skipped")
		s.holds("select * from models.z", "7")
		s.holds(copies, "1")
		s.load("(9, 'b')", "")
		s.write("models/m.sql", "{{ config(alias='n') }} select * from"+source)
		s.write("models/m.yml", "")
		s.run("m:success t:pass z:success")
		s.holds(copies, "0")
	})
}

func TestAViewsTestMayUseItsNameAndItsCopyGoesWithIt(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/m.sql", "select * from"+source)
		s.write("models/z.sql", "select * from"+source)
		s.write("tests/t.sql", "select m.id from {{ ref('m') }} where m.id = 7")
		s.run("m:success t:pass z:success")
		s.load("(7, 'a')", "")
		s.run("m:error t:fail z:success")
		s.holds("select id from models.m", "1 2")

		s.write("tests/t.sql", "select 1 where false")
		s.write("models/m.sql", "{{ config(enabled=false) }} select 1")
		s.load("(8, 'a')", "")
		s.run("t:pass z:success")
		s.holds("select table_name from information_schema.tables where table_schema = 'models' or table_name like '%last_good%'", "z")
	})
}
