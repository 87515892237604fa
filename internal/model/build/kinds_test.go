package build_test

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/model/parse"
)

func TestIncrementalModelsHaveOneRowForEachKey(t *testing.T) {
	for _, strategy := range []string{"delete+insert", "merge"} {
		t.Run(strategy, func(t *testing.T) {
			onBoth(t, func(s *shop) {
				s.write("models/m.sql", "{{ config(materialized='incremental', unique_key=['id', 'k'], incremental_strategy='"+strategy+"') }}"+
					"select id, 1 as k, v from"+source)
				s.write("tests/t.sql", "select * from {{ ref('m') }} where v = 'bad'")
				s.run("m:success t:pass")
				for _, v := range []string{"x", "y"} {
					s.load("(2, '"+v+"'), (null, '"+v+"')", "")
					s.run("m:success t:pass")
				}
				s.load("(1, 'bad')", "")
				s.run("m:error t:fail")
				s.load("(null, 'p'), (null, 'q')", "")
				s.run("m:error t:skipped")
				s.says("m", "(id, k) = (NULL, 1)")
				s.holds("select id, v from models.m", ",y 1,a 2,y")
				s.load("(9, 'z')", "rebuilt")
				s.run("m:success t:pass")
				s.holds("select id, v from models.m", "9,z")
			})
		})
	}
}

func TestOnSchemaChange(t *testing.T) {
	onBoth(t, func(s *shop) {
		write := func(outputs string) {
			for _, mode := range []string{"ignore", "fail", "append_new_columns", "sync_all_columns"} {
				s.write("models/"+mode+".sql", "{{ config(materialized='incremental', unique_key='id', on_schema_change='"+mode+"') }} select "+outputs)
			}
		}
		write("1 as id, 2 as old")
		s.run("append_new_columns:success fail:success ignore:success sync_all_columns:success")
		write("cast(5 as bigint) as id, 6 as new")
		s.run("append_new_columns:success fail:error ignore:error sync_all_columns:success")
		s.holds("select * from models.append_new_columns", "1,2, 5,,6")
		s.holds("select * from models.sync_all_columns", "1, 5,6")
		write("1 as id, 3 as old, 4 as new")
		s.run("append_new_columns:success fail:error ignore:success sync_all_columns:success")
		s.holds("select * from models.ignore", "1,3")
	})
}

func TestSnapshots(t *testing.T) {
	onBoth(t, func(s *shop) {
		for name, settings := range map[string]string{
			"c": "strategy='check', check_cols='all', hard_deletes='new_record'",
			"i": "strategy='check', check_cols=['v'], hard_deletes='invalidate'",
			"t": "strategy='timestamp', updated_at='at_'",
		} {
			s.write("snapshots/"+name+".sql", "{% snapshot "+name+" %}{{ config(unique_key='id', "+settings+") }}"+
				"select *, timestamp '2020-01-01' + length(v) * interval '1 day' as at_ from"+source+"{% endsnapshot %}")
		}
		for _, rows := range []string{"(1, 'a'), (2, 'b')", "(1, 'aa')", "(1, 'aa')", "(1, 'aa'), (2, 'b')"} {
			s.load(rows, rows)
			s.run("c:success i:success t:success")
		}
		s.holds("select id, v, dbt_valid_to is null, dbt_is_deleted from models.c",
			"1,a,false,False 1,aa,true,False 2,b,false,False 2,b,false,True 2,b,true,False")
		s.holds("select id, v, dbt_valid_to is null from models.i", "1,a,false 1,aa,true 2,b,false 2,b,true")
		s.holds("select v, cast(dbt_valid_from as date), cast(dbt_valid_to as date) from models.t", "a,2020-01-02,2020-01-03 aa,2020-01-03, b,2020-01-02,")
	})
}

func TestSeeds(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("dbt_project.yml", "name: shop\nseeds: {shop: {s: {+column_types: {code: text}}}}\n")
		s.write("seeds/s.csv", "\ufeffn;price;zip;day;at;ok;code\r\n1;12345678901234567.1;007;2020-01-02;2020-01-02T03:04:05;TRUE;1\r\n\r\n 2;0.25;\"a;b\";null;;false;2\r\n")
		s.write("seeds/empty.csv", "a,b\n")
		s.run("empty:success s:success")
		s.holds(`select n + 1, price, zip, day + 1 > day, "at", not ok, length(code) from models.s`,
			"2,12345678901234567.10,007,true,2020-01-02T03:04:05,false,1 3,0.25,a;b,,,true,1")
		s.write("seeds/s.csv", "a,b\n1,2\n1,2,3\n")
		s.run("s:error")
		s.says("s", "seeds/s.csv:3: ")
	})
}

func TestMergedColumnsAndAnEndForCurrentVersions(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.settings = map[string]any{"merge_exclude_columns": "kept", "dbt_valid_to_current": "timestamp '9999-12-31'"}
		s.write("models/m.sql", "{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }} select *, v as kept from"+source)
		s.write("snapshots/c.sql", "{% snapshot c %}{{ config(unique_key='id', strategy='check', check_cols='all') }} select * from"+source+"{% endsnapshot %}")
		s.run("c:success m:success")
		s.load("(1, 'x')", "")
		s.run("c:success m:success")
		s.holds("select * from models.m", "1,x,a 2,b,b")
		s.holds("select v from models.c where dbt_valid_to = '9999-12-31'", "b x")
	})
}

func TestContracts(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("models/m.yml", `models: [{name: m, config: {materialized: table, contract: {enforced: true}},
  constraints: [{type: check, expression: id < 9}], columns: [
  {name: id, data_type: int, constraints: [{type: primary_key}]},
  {name: v, data_type: string, constraints: [{type: unique}]}, {name: n, data_type: "numeric(9,2)"}]}]`)
		s.write("models/m.sql", "select 1.5 as n, * from"+source)
		s.load("(1, null), (2, null)", "")
		s.run("m:success")
		for rows, broken := range map[string]string{"(null, 'a')": "primary_key (id)", "(1, 'a'), (2, 'a')": "unique (v)", "(9, 'a')": "check (id < 9)"} {
			s.load(rows, "")
			s.run("m:error")
			s.says("m", broken)
		}
		s.write("models/m.sql", "select v as id, v, 1 as extra from"+source)
		s.run("m:error")
		s.says("m", "extra is not declared; id is ")
		s.says("m", "n is missing")
		s.holds("select * from models.m", "1,,1.50 2,,1.50")
	})
}

func TestTextIsNeverCut(t *testing.T) {
	onBoth(t, func(s *shop) {
		write := func(outputs string) {
			for _, mode := range []string{"fail", "ignore", "sync_all_columns"} {
				s.write("models/"+mode+".sql", "{{ config(materialized='incremental', unique_key='k', on_schema_change='"+mode+"') }} select "+outputs)
			}
			s.write("snapshots/c.sql", "{% snapshot c %}{{ config(unique_key='k', strategy='check', check_cols='all') }} select "+outputs+"{% endsnapshot %}")
			s.run("c:success fail:success ignore:success sync_all_columns:success")
		}
		write("cast('ab' as varchar(2)) as k")
		write("cast('abcd' as varchar(4)) as k")
		write("cast('a' as varchar(1)) as k")
		for _, name := range []string{"c", "fail", "ignore", "sync_all_columns"} {
			s.holds("select k from models."+name, "a ab abcd")
		}
	})
}

func TestSeedsKeepTheTextThatDbtKeeps(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.write("dbt_project.yml", "name: shop\nseeds: {+column_types: {code: varchar(2)}}\n")
		s.write("seeds/s.csv", "code,name,n\nab,Null,null\ncd,Lee,1\n")
		s.run("s:success")
		s.holds("select * from models.s", map[string]string{"duckdb": "ab,Null, cd,Lee,1", "postgres": "ab,, cd,Lee,1"}[s.w.Engine()])
		if s.w.Engine() == "postgres" {
			s.write("seeds/s.csv", "code,name\nabc,Lee\n")
			s.run("s:error")
			s.says("s", `seeds/s.csv:2: "abc" is too long`)
		}
	})
}

func TestMergeSettingsAreNeverPassedOver(t *testing.T) {
	s := newShop(t, "duckdb")
	write := func(settings string) {
		s.write("models/m.sql", "{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge', "+settings+") }} select * from"+source)
	}
	write("merge_update_columns=['v']")
	s.run("m:success")
	for settings, want := range map[string]string{"merge_update_columns=['w']": `names "w"`, "merge_update_columns=['v'], merge_exclude_columns=['v']": "keep one"} {
		write(settings)
		s.run("m:error")
		s.says("m", want)
	}
	write("merge_update_condition='false'")
	if _, _, err := parse.Load(parse.Options{Dir: s.dir, Name: "shop", Engine: "duckdb"}); err == nil || !strings.Contains(err.Error(), "merge_update_condition") {
		t.Errorf("got %v", err)
	}
}
