package embedded

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/publish/target"
)

func named(names ...string) map[string]string {
	bodies := map[string]string{}
	for _, name := range names {
		bodies[name] = `{"name":"` + name + `"}`
	}
	return bodies
}

func TestTextIsPlainAndFolded(t *testing.T) {
	r := indexed(t, named("AT&T", "attorney", "at the", "O'Neil", "ONEIL", "L’Oréal", "Straße", "Łódź", "not", "東京電力", "1.5", "ΟΔΟΣ", "ﬁrm"))
	for text, want := range map[string]string{
		`AT&T "`: "[AT&T]", "att": "[AT&T attorney]", "o'neil (": "[O'Neil ONEIL]", "oneil": "[ONEIL O'Neil]", "NOT *": "[not]",
		"oreal": "[L’Oréal]", "l'ORE\u0301AL": "[L’Oréal]", "strasse": "[Straße]", "lodz": "[Łódź]", "電力": "[東京電力]",
		"15": "[]", "οδός": "[ΟΔΟΣ]", "FIRM": "[ﬁrm]", "a:b -": "[]", "\xff\x00not": "[not]",
	} {
		expect(t, found(t, r, Query{Text: text}), want)
	}
	expect(t, must(r.Search(t.Context(), Query{Text: "*"})).Total, "13")
}

func TestRanking(t *testing.T) {
	r := indexed(t, map[string]string{
		"a-prefix": `{"name":"Fordham Fordham"}`,
		"b-third":  `{"name":"x","people":[{"role":"Ford"}]}`,
		"c-second": `{"name":"x","notes":"Ford"}`,
		"d-longer": `{"name":"Ford Motor"}`,
		"e-short":  `{"name":"Ford"}`,
		"f":        `{"name":"x","notes":"y","people":["z"]}`,
		"g":        `{"name":"x","notes":"y","people":["z"]}`,
	})
	expect(t, found(t, r, Query{Text: "ford"}), "[e-short d-longer c-second b-third a-prefix]")
	expect(t, found(t, r, Query{Text: "ford mot"}), "[d-longer]")
	expect(t, found(t, r, Query{Text: "for motor"}), "[]")
	r = indexed(t, named("common common rare", "common rare rare", "common x", "common y"))
	expect(t, found(t, r, Query{Text: "common rare"}), "[common rare rare common common rare]")
}

func TestAnyNumberOfFieldsIsSearched(t *testing.T) {
	wide := target.Layout{Rest: true}
	for i := range 300 {
		wide.Search = append(wide.Search, "c"+strconv.Itoa(i))
	}
	dir := t.TempDir()
	commit(t, must(Open(dir).Create(t.Context(), "one", wide)), map[string]string{"a": `{"c299":"ant"}`, "b": `{"c43":"ant"}`, "c": `{"other":"ant"}`})
	r := NewReader(dir)
	defer r.Close()
	expect(t, found(t, r, Query{Text: "ant"}), "[b a c]")
}

func TestHighlights(t *testing.T) {
	r := indexed(t, map[string]string{
		"a": `{"notes":"` + strings.Repeat("x ", 50) + "Société" + strings.Repeat(" y", 50) + `","name":"<b>O'Neil</b> SOCIETY"}`,
	})
	shown := ""
	for _, highlight := range must(r.Search(t.Context(), Query{Text: "oneil soc"})).Hits[0].Highlights {
		shown += "|" + highlight.Field + ":"
		for _, fragment := range highlight.Fragments {
			if fragment.Match {
				fragment.Text = "[" + fragment.Text + "]"
			}
			shown += fragment.Text
		}
	}
	expect(t, shown, "|name:<b>[O'Neil]</b> [SOCIETY]|notes:…"+strings.Repeat("x ", 8)+"[Société]"+strings.Repeat(" y", 21)+"…")
}

func TestValuesAreExact(t *testing.T) {
	r := indexed(t, map[string]string{
		"a": `{"n":700000000000000003,"amount":12345678901234567890.10,"at":"2020-12-31T23:30:00-01:00","free":7}`,
		"b": `{"n":700000000000000001,"amount":0.20,"at":"2020-12-31T23:59:59.5Z","free":"7","name":"x"}`,
		"c": `{"n":-700000000000000001,"amount":-1e-2,"at":"2020-12-31T23:59:59Z","tags":"x"}`,
		"d": `{"n":-700000000000000003,"people.name":"x"}`,
	})
	filtered := func(f Filter) []string { return found(t, r, Query{Filters: []Filter{f}}) }
	expect(t, found(t, r, Query{Sort: Sort{Field: "n"}}), "[d c b a]")
	expect(t, found(t, r, Query{Sort: Sort{"at", true}}), "[a b c d]")
	expect(t, filtered(Filter{Field: "n", Values: []string{"700000000000000001"}}), "[b]")
	expect(t, filtered(Filter{Field: "amount", From: "-0.01", To: "0.2"}), "[b c]")
	expect(t, filtered(Filter{Field: "at", To: "2020-12-31"}), "[b c]")
	expect(t, filtered(Filter{Field: "at", Values: []string{"2021"}}), "[a]")
	expect(t, filtered(Filter{Field: "free", Values: []string{"7"}}), "[a b]")
	expect(t, filtered(Filter{Field: "name", Or: []string{"tags", "people.name"}, Values: []string{"x"}}), "[b c d]")
	expect(t, must(r.Totals(t.Context(), Query{}, nil, "amount")), "[{[] 4 12345678901234567890.29}]")
	expect(t, must(r.Totals(t.Context(), Query{}, []Group{{"at", true}}, "amount")),
		"[{[] 1 } {[2020] 2 0.19} {[2021] 1 12345678901234567890.10}]")
	expect(t, must(r.Search(t.Context(), Query{Facets: []string{"at"}, FacetLimit: 1})).Facets, "[{at [{2020-12-31T23:59:59Z 1}] 3}]")
}

func TestRefusals(t *testing.T) {
	r := indexed(t, named("a"))
	for want, q := range map[string]Query{
		"1000 characters": {Text: strings.Repeat("é", MaxQueryLength+1)},
		"64 words":        {Text: strings.Repeat("a.", MaxQueryWords+1)},
		"first 10000":     {Offset: math.MaxInt},
		"negative":        {Limit: -1},
		`no field "nam"`:  {Facets: []string{"nam"}},
		"n holds numbers": {Filters: []Filter{{Field: "n", From: "1,000"}}},
		"at holds dates":  {Filters: []Filter{{Field: "at", Values: []string{"03/04/2020"}}}},
		"1000 values":     {Filters: []Filter{{Field: "name", Values: make([]string, MaxFilterValues+1)}}},
	} {
		_, err := r.Search(t.Context(), q)
		if _, ok := errors.AsType[*QueryError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

// FuzzWords checks that a text finds itself, and is shown unchanged if it is short.
func FuzzWords(f *testing.F) {
	for _, seed := range []string{"AT&T o'neil", "U.S.A. 1.5", "e\u0301 \u0301 a.\ufe70 b", "東京.a\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		clauses, err := parseText(text)
		if err != nil || len(clauses) == 0 || len(text) > highlightWords {
			return
		}
		shown := ""
		for _, fragment := range newHighlighter(plan{snapshot: &snapshot{}, clauses: clauses}).mark(text) {
			shown += fragment.Text
		}
		expect(t, shown, text)
	})
}
