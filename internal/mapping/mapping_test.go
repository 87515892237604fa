package mapping

import (
	"errors"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/schema"
)

func TestRows(t *testing.T) {
	for _, test := range []struct {
		source string
		data   fields
		want   string
	}{
		{`{nulls: [N/A], tables: {t: {}}}`, fields{"id": " 007 ", "amount": "$1,000.50", "day": "N/A"}, "t(7,1000.5,,)"},
		{`{decimal: ",", tables: {t: {columns: {id: [a, b], amount: {value: 1.500}, day: {value: null}, note: {many: join}}}}}`, fields{"b": "1", "day": "x", "note": "a||b"}, "t(1,1.5,,a; b)"},
		{`tables: {t: {columns: {note: {many: first, map: {a: b c}, clean: [upper], expr: "value + '!'"}}}}`, fields{"id": "1", "note": "a|z"}, "t(1,,,B C!)"},
		{`tables: {t: {columns: {amount: {expr: _b + id}, _b: {expr: _a / 4}, _a: cents, note: {expr: "document.name[0:4]"}}}}`, fields{"id": "1", "cents": "1"}, "t(1,1.25,,2020)"},
		{`tables: {t: {columns: {_d: {from: d, format: "%m/%d/%Y"}, day: {expr: day ?? _d}}}}`, fields{"id": "1", "d": "3/4/2020"}, "t(1,,2020-03-04,)"},
		{
			`tables: {t: {}, c: [{each: p, where: "name != 'x'", columns: {role: {expr: parent.id}}}, {columns: {name: boss, role: {value: boss}}}, {columns: {name: none}}], g: {each: {from: tags, split: ";"}}}`,
			fields{"id": "1", "boss": "B", "p": []fields{{"name": "x"}, {"name": "y", "tags": "a; ;b"}, {"name": "z", "tags": "c"}}},
			"t(1,,,) c(y,1,0) c(z,1,1) c(B,boss,2) g(a,0,0) g(b,1,0) g(c,0,1)",
		},
		{`tables: {t: {}, c: {each: {from: f, every: 4}, columns: {name: 1-3, role: "4"}}}`, fields{"id": "1", "f": " éaP    bc"}, "t(1,,,) c(éa,P,0) c(bc,,1)"},
	} {
		f := mustCompile(t, filings(), test.source)
		for range 2 {
			if result, err := f.run(test.data); err != nil || f.show(result) != test.want {
				t.Errorf("%s\ngot %s, %v\nwant %s", test.source, f.show(result), err, test.want)
			}
		}
	}
}

func TestOutcomes(t *testing.T) {
	const key = "\x00\x00\x00\x017"
	f := mustCompile(t, filings(), `tables: {t: {where: "id != 'Total'", remove_when: "_op == 'D'", columns: {_op: op}}, c: {each: p}}`)
	if result, err := f.run(fields{"id": "Total", "note": "a|b"}); err != nil || !result.Skipped {
		t.Errorf("a total gave %+v, %v", result, err)
	}
	result, err := f.run(fields{"id": "07", "op": "D", "amount": "x", "day": "1970-01-03"})
	if err != nil || !result.Deletion || string(result.Key) != key || result.Version != 2 {
		t.Errorf("a deletion gave %+v, %v", result, err)
	}
	for want, data := range map[string]fields{
		`t.amount: "1,23" has misplaced`: {"id": "7", "amount": "1,23"},
		"`format`":                       {"id": "7", "day": "03/04/2020"},
		"`many":                          {"id": "7", "p": []fields{{"name": "a|b"}}},
		"part of the key":                {},
	} {
		result, err := f.run(data)
		if _, ok := errors.AsType[*FieldError](err); !ok || !strings.Contains(err.Error(), want) || (string(result.Key) == key) != (len(data) > 0) {
			t.Errorf("%v gave key %q, %v; want %s", data, result.Key, err, want)
		}
	}
}

func TestContentFollowsChange(t *testing.T) {
	f := mustCompile(t, filings(), `tables: {t: {}, c: {each: p}}`)
	content := func(amount, note, child string) string {
		result, err := f.run(fields{"id": "1", "amount": amount, "note": note, "p": []fields{{"name": child}}})
		if err != nil {
			t.Fatal(err)
		}
		return string(result.Content)
	}
	if base := content("1", "a", "x"); base != content("1.00", "b", "x") || base == content("2", "a", "x") || base == content("1", "a", "y") {
		t.Error("content must follow values and children, but not spelling or volatile columns")
	}
}

func TestMistakes(t *testing.T) {
	for tables, want := range map[string]string{
		`{tt: {}}`:                          `did you mean "t"`,
		`{c: {}}`:                           "child of t",
		`{t: {columns: {amont: a}}}`:        `did you mean "amount"`,
		`{t: {where: amont > 0}}`:           `did you mean "amount"`,
		`{t: {where: parent.id > 0}}`:       "unknown name",
		`{t: {columns: {id: {value: x}}}}`:  "not a number",
		`{t: {columns: {id: {clean: up}}}}`: "unknown cleaner",
		`{t: {columns: {id: {expr: note}, note: {expr: id}}}}`: "from each other",
		`{t: {columns: {day: {format: "%Y-%M-%d"}}}}`:          "no month",
		`{t: {}, c: {each: {from: f}}}`:                        "split",
		`{t: {}, c: {each: {from: f, split: ";"}}}`:            "needs a from",
	} {
		_, err := compile(filings(), "nulls: [x1]\ntables: "+tables)
		if mistake, ok := errors.AsType[*config.Error](err); !ok || mistake.At.Line != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", tables, err, want)
		}
	}
}

func TestAsOfOrders(t *testing.T) {
	f := mustCompile(t, filings(), `{as_of: document.name, tables: {t: {}}}`)
	if f.UsesDocument() {
		t.Error("as_of does not make rows depend on the document")
	}
	previous := ""
	for _, name := range []string{"9", "10", "10.5", "2019", "2019-02", "20190203", "Mar 1, 2019", "2019-03-01T01:00:00Z", "April 2019", "Aug-2019", "03000", "9999", "10000", "x"} {
		got, err := f.AsOf(Document{Name: name})
		if err != nil || got <= previous {
			t.Errorf("%s gave %q after %q, %v", name, got, previous, err)
		}
		previous = got
	}
	for _, name := range []string{"03/04/2020", "4.3.2020", "3-4-20", "03-2020", "03-04-2020.csv"} {
		if got, err := f.AsOf(Document{Name: name}); err == nil {
			t.Errorf("%s is ordered as the text %q", name, got)
		}
	}
}

func wideRow(t testing.TB) func() {
	table := declare(schema.Table{Name: "t", Key: []string{"a"}}, "a b c d e f g h i day:date amount:decimal(12,2) n:integer")
	f := mustCompile(t, schema.Dataset{Tables: []schema.Table{table}}, `tables: {t: {}}`)
	node := newNode(f.format.roots[0], fields{
		"a": "C0012345", "b": "DOE", "c": "JANE", "d": "12 Long Street", "e": "Springfield", "f": "IL", "g": "62701", "h": "Acme Widget Company",
		"day": "2020-03-04", "amount": "1234.50", "n": "2020",
	})
	return func() {
		if _, err := f.mapper.Map(0, node, nil); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPlainRowAllocatesNothing(t *testing.T) {
	if count := testing.AllocsPerRun(10, wideRow(t)); count != 0 {
		t.Errorf("%v allocations", count)
	}
}

func BenchmarkMap(b *testing.B) {
	run := wideRow(b)
	for b.Loop() {
		run()
	}
}
