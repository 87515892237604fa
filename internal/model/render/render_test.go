package render_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/render"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newModel(name, text string, parents ...*model.Node) *model.Node {
	at := config.Pos{File: "models/" + name + ".sql", Line: 1}
	return &model.Node{
		ID: "model.shop." + name, Kind: model.Model, Name: name, Package: "shop", At: at, Text: text, Parents: parents,
		Template: must(jinja.Parse(at, text)), Relation: model.Relation{Schema: "models", Name: name},
	}
}

var macroFiles = []model.File{
	{Path: "macros/own.sql", Package: "shop", Text: `
		{% macro default__greet() %}overridden{% endmacro %}
		{% macro flavour() %}{{ return(adapter.dispatch('flavour')()) }}{% endmacro %}
		{% macro postgres__flavour() %}postgres{% endmacro %}
		{% macro default__flavour() %}default{% endmacro %}
		{% macro default__type_string() %}mine{% endmacro %}`},
	{Path: "dbt_packages/kit/macros/kit.sql", Package: "kit", Text: `
		{% macro greet() %}{{ adapter.dispatch('greet', 'kit')() }}{% endmacro %}
		{% macro default__greet() %}hello{% endmacro %}`},
}

func newRenderer(engine string, nodes ...*model.Node) *render.Renderer {
	vars := jinja.FromGo(map[string]any{"floor": 5, "list": []any{1}, "late": "{{ 1 + 1 }}", "loop": "{{ var('loop') }}"}).(*jinja.Dict)
	return must(render.New(&model.Project{
		Name: "shop", Engine: engine, Vars: vars, MacroFiles: macroFiles, Nodes: nodes, Docs: map[string]string{"note": "A note."},
	}))
}

func compile(t *testing.T, engine, text string, session render.Session) (string, error) {
	t.Helper()
	node := newModel("m", text)
	foreign := &model.Node{
		ID: "source.shop.app.users", Kind: model.Source, Name: "users",
		Relation: model.Relation{Schema: "models", Name: "Users"}, Table: &model.SourceTable{Source: "app"},
	}
	compiled, err := newRenderer(engine, node, newModel("other", "select 1"), foreign).Compile(t.Context(), node, session)
	return compiled.SQL, err
}

func TestContext(t *testing.T) {
	t.Setenv("SHOP_REGION", "north")
	for expression, want := range map[string]string{
		`this, this.include(schema=false) | string, target.type`:                                    `("models"."m", '"m"', 'duckdb')`,
		`var('floor'), var('late'), var('no', none)`:                                                `(5, '2', None)`,
		`var('list').append(2) or var('list')`:                                                      `[1]`,
		`env_var('SHOP_REGION') ~ env_var('SHOP_NO', '!')`:                                          `north!`,
		`doc('note'), execute, is_incremental(), model.name`:                                        `('A note.', True, False, 'm')`,
		`kit.greet(), flavour(), dbt.type_string()`:                                                 `('overridden', 'default', 'mine')`,
		`graph.nodes.values() | map(attribute='name') | list`:                                       `['m', 'other']`,
		`tojson(fromjson('{"b": [1, 2.5, "<é"], "a": null}'))`:                                      `{"b": [1, 2.5, "<\u00e9"], "a": null}`,
		`fromjson('{', 'bad'), fromyaml(toyaml({'a': [1]}))`:                                        `('bad', {'a': [1]})`,
		`should_store_failures(), this is mapping`:                                                  `(False, True)`,
		`zip([1, 2], 'abc') | list`:                                                                 `[(1, 'a'), (2, 'b')]`,
		`(set([1, 2, 2, 3]) - set([3])) | list`:                                                     `[1, 2]`,
		`modules.itertools.product([1, 2], [3]) | list`:                                             `[(1, 3), (2, 3)]`,
		`modules.re.sub('(a)(b)', '\\2$\\1', 'ab AB', flags=modules.re.I)`:                          `b$a B$A`,
		`modules.re.match('b', 'ab'), modules.re.search('(b)', 'ab').group(1)`:                      `(None, 'b')`,
		`modules.re.findall('\\d+', 'a1b22'), modules.re.split(',', 'a,b')`:                         `(['1', '22'], ['a', 'b'])`,
		`modules.re.sub('[\\W_]+', '-', 'café_né x'), modules.re.sub('\\W', '-', 'café_1 x')`:       `('café-né-x', 'café_1-x')`,
		`modules.re.split('\\s', 'a\xa0b'), modules.re.findall('\\\\w\\S', '\\wé')`:                 `(['a', 'b'], ['\\wé'])`,
		`modules.datetime.datetime.fromisoformat('2020-01-02T03:00:00+09:00').replace(tzinfo=none)`: `2020-01-02 03:00:00`,
		`modules.datetime.date(2024, 3, 1) - modules.datetime.timedelta(days=1)`:                    `2024-02-29`,
		`(modules.datetime.date(2024, 3, 1) - modules.datetime.date(1524, 3, 1)).days`:              `182622`,
		`modules.datetime.datetime.strptime('2020-01-02', '%Y-%m-%d').replace(hour=3).isoformat()`:  `2020-01-02T03:00:00`,
		`modules.datetime.date(2020, 1, 1) < run_started_at.date()`:                                 `True`,
		`modules.pytz.timezone('Asia/Tokyo').localize(modules.datetime.datetime(2020, 1, 2))`:       `2020-01-02 00:00:00+09:00`,
		`api.Column('a', 'numeric', numeric_precision=5, numeric_scale=2).data_type`:                `numeric(5,2)`,
		`api.Relation.create(schema='s', identifier='T').incorporate(path={'identifier': 'u'})`:     `"s"."u"`,
	} {
		if got, err := compile(t, "duckdb", "{{ ("+expression+") }}", render.Session{}); got != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
	if got := must(compile(t, "postgres", "{{ flavour() }}", render.Session{})); got != "postgres" {
		t.Errorf("dispatch on PostgreSQL chose %s", got)
	}
}

func TestMistakesAreNamedAtTheirLine(t *testing.T) {
	t.Setenv("DBT_ENV_SECRET_KEY", "hunter2hunter2")
	for expression, want := range map[string]string{
		`var('missing')`:                         "variable missing is not set",
		`var('loop')`:                            "refers to itself",
		`env_var('SHOP_NO')`:                     "SHOP_NO is not set",
		`env_var('DBT_ENV_SECRET_KEY')`:          "is a secret",
		`selected_resources`:                     "selected_resources is not supported",
		`adapter.rename_relation(this, this)`:    "adapter.rename_relation is not supported",
		`dbt_utils.no_such_macro()`:              "dbt_utils.no_such_macro is not supported",
		`dbt_utils.surrogate_key('a', 'b')`:      "write dbt_utils.generate_surrogate_key",
		`dbt_utils.dateadd('day', 1, 'a')`:       "write dbt.dateadd",
		`ref('other', version=2)`:                "version is not supported",
		`ref('other')`:                           "depends_on",
		`config.require('x')`:                    "x is required",
		`exceptions.raise_compiler_error('bad')`: "bad",
		`modules.datetime.date(2023, 2, 29)`:     "no such date",
	} {
		_, err := compile(t, "duckdb", "select\n{{ "+expression+" }}", render.Session{})
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.HasPrefix(message, "models/m.sql:2") || strings.Contains(message, "hunter2") {
			t.Errorf("%s: got %v, want %q at line 2", expression, err, want)
		}
	}
}

func TestDiscoverRunsNothing(t *testing.T) {
	node := newModel("m", `{{ config(materialized='table') }}{{ run_query('select 1') }}
		{{ ref('a') }} {{ ref("kit", "b") }}
		{{ source('s', 't') }} {{ adapter.get_columns_in_relation(this) }}{% if execute %}{{ ref('c') }}{% endif %}`)
	found := must(newRenderer("duckdb").Discover(node))
	line := func(n int) config.Pos { return config.Pos{File: node.At.File, Line: n} }
	if want := []render.Ref{{Name: "a", At: line(2)}, {Package: "kit", Name: "b", At: line(2)}}; !reflect.DeepEqual(found.Refs, want) {
		t.Errorf("refs: %v", found.Refs)
	}
	if want := []render.Source{{Source: "s", Table: "t", At: line(3)}}; !reflect.DeepEqual(found.Sources, want) {
		t.Errorf("sources: %v", found.Sources)
	}
	if got := jinja.String(found.Config[0].Values); got != "{'materialized': 'table'}" {
		t.Errorf("config: %s", got)
	}
}

func TestEphemeralModelsJoinTheQueryOnceAndKeepItsLines(t *testing.T) {
	a := newModel("a", "select 1 -- one")
	b := newModel("b", "select * from {{ ref('a') }}", a)
	a.Config.Materialized, b.Config.Materialized = "ephemeral", "ephemeral"
	m := newModel("m", "-- with care\nWITH RECURSIVE x as (from {{ ref('b') }}, {{ ref('a') }})\nfrom x", a, b)
	got := must(newRenderer("duckdb", a, b, m).Compile(t.Context(), m, render.Session{}))
	want := `-- with care
WITH RECURSIVE "__dbt__cte__a" as (
select 1 -- one
), "__dbt__cte__b" as (
select * from "__dbt__cte__a"
),
 x as (from "__dbt__cte__b", "__dbt__cte__a")
from x`
	if got.SQL != want || !reflect.DeepEqual(got.Lines, []int{1, 2, 2, 2, 2, 2, 2, 3}) {
		t.Errorf("got lines %v of\n%s", got.Lines, got.SQL)
	}
}

func TestAGenericTestSeesItsFilterAndRedirectedModel(t *testing.T) {
	a, b := newModel("a", ""), newModel("b", "")
	test := &model.Node{Kind: model.Test, Parents: []*model.Node{a, b}, Config: model.Config{Where: "id > {{ var('floor') }}"}}
	args := jinja.FromGo(map[string]any{"column_name": "id", "to": "ref('b')", "field": "key"}).(*jinja.Dict)
	test.Generic = &model.GenericTest{Name: "relationships", Args: args, Attached: a}
	session := render.Session{Redirect: func(n *model.Node) (model.Relation, bool) { return model.Relation{Name: "draft"}, n == a }}
	sql := must(newRenderer("duckdb", a, b, test).Compile(t.Context(), test, session)).SQL
	if !strings.Contains(sql, `(select * from "draft" where id > 5`) || !strings.Contains(sql, `"models"."b"`) {
		t.Error(sql)
	}
}

func TestAProjectMayNameItsOwnSchemas(t *testing.T) {
	for macro, want := range map[string]model.Relation{
		"": {Schema: "models_x", Name: "m"},
		"{% macro generate_schema_name(name, node) %}\n {{ name }}_{{ node.name }} {% endmacro %}":                      {Schema: "x_m", Name: "m"},
		"{% macro generate_alias_name(name, node) %}v_{{ dbt.default__generate_alias_name(name, node) }}{% endmacro %}": {Schema: "models_x", Name: "v_m"},
	} {
		r := must(render.New(&model.Project{Name: "shop", MacroFiles: []model.File{{Text: macro}}}))
		if got, err := r.Relation(newModel("m", ""), "x", ""); got != want {
			t.Errorf("%s: %v, %v", macro, got, err)
		}
	}
}
