package jinja_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/jinja"
)

var model = config.Pos{File: "m.sql", Line: 1}

type names map[string]any

func (n names) Lookup(name string) (any, bool) {
	value, ok := n[name]
	return value, ok
}

type lenient struct{ names }

func (lenient) Lenient() bool { return true }

func render(text string, scope jinja.Scope) (string, error) {
	template, err := jinja.Parse(model, text)
	if err != nil {
		return "", err
	}
	return template.Render(scope)
}

func parse(t testing.TB, file, text string) *jinja.Template {
	t.Helper()
	template, err := jinja.Parse(config.Pos{File: file}, text)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

// recorded gives templates and what Jinja2 3.1 made of them with dbt's settings: nil where it failed.
func recorded(t testing.TB) (cases [][2]*string) {
	data, err := os.ReadFile("testdata/jinja2.json")
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestAgreesWithJinja2(t *testing.T) {
	for _, c := range recorded(t) {
		got, err := render(*c[0], nil)
		if c[1] == nil && err == nil {
			t.Errorf("%s gave %q, want an error", *c[0], got)
		} else if c[1] != nil && (err != nil || got != *c[1]) {
			t.Errorf("%s gave %q, %v; want %q", *c[0], got, err, *c[1])
		}
	}
}

func withMacros(t testing.TB) names {
	scope := names{
		"return": jinja.Func(func(a jinja.Args) (any, error) { return nil, jinja.Return(a.Positional[0]) }),
		"broken": jinja.Func(func(jinja.Args) (any, error) { return nil, io.ErrUnexpectedEOF }),
	}
	for _, m := range parse(t, "macros.sql", `{% macro pair(a) %}x{% for i in [1] %}{{ return([a, i]) }}{% endfor %}{% endmacro %}
{% macro inner() %}{{ broken() }}{% endmacro %}
{% macro outer() %}{{ inner() }}{% endmacro %}
{% macro forever() %}{{ forever() }}{% endmacro %}
{% test positive(model) %}from {{ model }}{% endtest %}`).Macros() {
		scope[m.Name] = m.Bind(scope)
	}
	return scope
}

func TestMacrosReturnValues(t *testing.T) {
	got, err := render("{{ pair(2)|sum }} {{ test_positive('t') }}", withMacros(t))
	if got != "3 from t" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := render("{{ outer() }}", withMacros(t)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the cause is lost from %v", err)
	}
}

func TestErrorsSayWhere(t *testing.T) {
	for text, want := range map[string]string{
		"\n{{ outer() }}":                         "macros.sql:2: unexpected EOF\n  called from macros.sql:3\n  called from m.sql:2",
		"\n{{ pair(1, 2) }}":                      "takes at most 1 arguments, not 2\n  called from m.sql:2",
		"\n{{ [1,\n nope()] }}":                   "m.sql:3: 'nope' is undefined",
		"\n{% if 1 %}\n\n":                        "m.sql:2: this if is never closed with endif",
		"{% if 1 %}\n{% endfor %}":                "m.sql:2: unexpected endfor: the if on line 1 needs its endif",
		"\n{{ ref('a' }}\n":                       "m.sql:2: expected ',' or ')'",
		"\n{% include 'a' %}":                     "m.sql:2: {% include %} is not supported",
		"\n{{ 1|nope }}":                          "m.sql:2: unknown filter 'nope'",
		"{{ return(1) }}":                         "m.sql:1: return() can only be used inside a macro",
		"{{ forever() }}":                         "macros.sql:4: macro forever calls itself more than 2000 levels deep",
		"{{ range(10**9) }}":                      "limit of 100000 items",
		"{{ 'a' * 10**12 }}":                      "limit of 32 MB",
		"{{ [1] * 10**12 }}":                      "limit of 1000000 items",
		"{{ 9 ** 999999999 }}":                    "64-bit",
		"{{ " + strings.Repeat("(", 9999) + " }}": "limit of 500 levels",
		"{% set r = range(9999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}": "limit of 10000000 loop passes",
	} {
		_, err := render(text, withMacros(t))
		if placed := (*config.Error)(nil); !errors.As(err, &placed) || !strings.Contains(placed.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

func TestLenientScope(t *testing.T) {
	if got, err := render("a{{ rows.columns[0].values()[1:] }}b", lenient{}); got != "ab" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRenderMapped(t *testing.T) {
	text, lines, err := parse(t, "m.sql", "{# a\nb -#}\nselect\n{%- for i in [1, 2] %}\n {{ 'x\\ny' }}\n{%- endfor %}\nfrom t").RenderMapped(nil)
	if want := []int{3, 5, 5, 5, 5, 7}; err != nil || !reflect.DeepEqual(lines, want) {
		t.Errorf("%q has lines %v, %v; want %v", text, lines, err, want)
	}
}

func TestBlocks(t *testing.T) {
	got := parse(t, "m.sql", "{% docs a %}text{% enddocs %}\n{% snapshot b %} {{ c }} {% endsnapshot %}{% materialization d, default %}{% endmaterialization %}").Blocks()
	second := config.Pos{File: "m.sql", Line: 2}
	want := []jinja.Block{
		{Kind: "docs", Name: "a", At: model, Text: "text"},
		{Kind: "snapshot", Name: "b", At: second, Text: " {{ c }} "},
		{Kind: "materialization", Name: "d", At: second},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestRenderValue(t *testing.T) {
	for text, want := range map[string]any{
		"{{ v }}":                      map[string]any{"a": []any{int64(1)}},
		"{{ 1 }}{{ 2 }}":               "12",
		"{% if 0 %}{{ 1 }}{% endif %}": "",
		"{{ 'True'|as_bool }}":         true,
		"{{ '5'|as_number }}":          int64(5),
		"{{ 5|as_text }}":              "5",
		"{{ '2024-12-31'|as_native }}": "2024-12-31",
	} {
		got, err := parse(t, "m.yml", text).RenderValue(names{"v": jinja.FromGo(map[string][]int{"a": {1}})})
		if err != nil || jinja.Repr(got) != jinja.Repr(jinja.FromGo(want)) {
			t.Errorf("%s gave %#v, %v", text, got, err)
		}
	}
}

func TestBindArguments(t *testing.T) {
	scope := names{"f": jinja.Func(func(a jinja.Args) (any, error) {
		values, err := a.Bind("f", "a", "b?")
		return jinja.NewList(values...), err
	})}
	for text, want := range map[string]string{
		"f(1)": "[1, None]", "f(b=1, a=2)": "[2, 1]", "f()": "needs the argument 'a'",
		"f(1, a=1)": "given 'a' twice", "f(c=1)": "no argument 'c'", "f(1, 2, 3)": "at most 2",
	} {
		got, err := jinja.Eval(model, text, scope)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(jinja.String(got), want) {
			t.Errorf("%s gave %v, want %s", text, got, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, c := range recorded(f) {
		f.Add(*c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := render(text, nil)
		if placed := (*config.Error)(nil); err != nil && (!errors.As(err, &placed) || placed.At.File != model.File || placed.At.Line < 1) {
			t.Errorf("the error has no place: %v", err)
		}
	})
}

func BenchmarkParseAndRenderTwice(b *testing.B) {
	scope := withMacros(b)
	for b.Loop() {
		template := parse(b, "m.sql", `{% set methods = ['card', 'coupon', 'transfer', 'gift'] %}
select id, {% for m in methods -%}
  sum(case when method = '{{ m }}' then amount end) as {{ m | lower }}_{{ pair(1)[0] }}{{ ',' if not loop.last }}
{% endfor %} {{ test_positive('payments') }} group by 1`)
		for range 2 {
			if _, err := template.Render(scope); err != nil {
				b.Fatal(err)
			}
		}
	}
}
