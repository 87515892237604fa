package fetchers

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
)

func TestEveryKindRunsTheConformanceSuite(t *testing.T) {
	for field := range reflect.TypeFor[Options]().Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		kind := path.Base(field.Type.Elem().PkgPath())
		tests, _ := filepath.Glob(filepath.Join("..", kind, "*_test.go"))
		if !slices.ContainsFunc(tests, func(name string) bool {
			code, _ := os.ReadFile(name)
			return strings.Contains(string(code), "\tfetchtest.Conformance")
		}) {
			t.Errorf("package %s calls neither fetchtest.Conformance nor fetchtest.ConformanceOfSingle", kind)
		}
	}
}

func TestRounds(t *testing.T) {
	now := time.Date(2024, 3, 10, 12, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"{year: 2022..now}", "{year}/{year:%y}", "2022/22 2023/23 2024/24"},
		{"{year: now-1 .. now+1}", "{year}", "2023 2024 2025"},
		{"{n: 08..11}", "{n}", "08 09 10 11"},
		{"{n: [1..2, 2, x, a..b, 007]}", "{n}", "1 2 x a..b 007"},
		{"{cycle: {from: 2019, every: 2}}", "{cycle}", "2019 2021 2023"},
		{"{year: 2020..2021, q: [a, b]}", "{year}{q}", "2020a 2020b 2021a 2021b"},
		{"{w: {from: 2024-01-15, to: now, every: month}}", "{w.start}/{w.end}", "2024-01-15/2024-01-31 2024-02-01/2024-02-29 2024-03-01/2024-03-31"},
		{"{w: {from: 2023-11-30, to: 2024-01-01, every: quarter}}", "{w:%m}-{w.end:%d.%H:%M}", "11-31.23:59 01-01.23:59"},
		{"{w: {from: 2024-03-03, every: week}}", "{w.next}", "2024-03-10 2024-03-17"},
		{"{w: {from: 2023-06-01, every: year}}", "{w.end}", "2023-12-31 2024-12-31"},
	} {
		var names For
		if err := config.Decode("s.yaml", []byte(c[0]), &names, config.Env{}); err != nil {
			t.Fatal(err)
		}
		rounds, err := combine(names, time.Time{}, now)
		var got []string
		for _, round := range rounds {
			got = append(got, round.Fill(c[1], nil))
		}
		if err != nil || strings.Join(got, " ") != c[2] {
			t.Errorf("%s gives %q, %v; want %s", c[0], got, err, c[2])
		}
	}
}

func TestOnlyTheEndOfARangeToNowIsRecent(t *testing.T) {
	for text, want := range map[string]string{
		"{n: 2021..now}": "2024", "{n: 2021..now+1}": "2024 2025", "{n: 2021..2024}": "", "{n: {from: 2019, every: 2}}": "2023",
		"{n: 2023..now, q: [a, b]}": "2024 2024", "{n: {from: 2024-01-01, every: month}}": "2024-03-01", "{n: {from: 2024-01-01, to: 2024-03-10, every: month}}": "",
	} {
		var names For
		if err := config.Decode("s.yaml", []byte(text), &names, config.Env{}); err != nil {
			t.Fatal(err)
		}
		rounds, err := combine(names, time.Time{}, time.Date(2024, 3, 10, 12, 0, 0, 0, time.UTC))
		var got []string
		for _, round := range rounds {
			if round.Recent {
				got = append(got, round.Texts["n"])
			}
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, %v; want %s", text, got, err, want)
		}
	}
}

func bind(text string) (fetch.Fetcher, error) {
	var options Options
	if err := config.Decode("s.yaml", []byte(text), &options, config.Env{}); err != nil {
		return nil, err
	}
	var binder Binder
	fetcher, err := binder.Bind(options, nil)
	if err == nil {
		err = binder.Unused()
	}
	return fetcher, err
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"{api: 'http://h/{n}', for: {n: 9..1}}":                                "ends before it starts",
		"{api: 'http://h/{n}', for: {n: 1999..today}}":                         "not a range of whole numbers",
		"{api: 'http://h/{n}', for: {n: 2020-01-01..now}}":                     "every: month",
		"{api: 'http://h/{n}', for: {n: []}}":                                  "takes a list",
		"{api: 'http://h/{n}', for: {n: 1..999999999999}}":                     "more than 100000 times",
		"{api: 'http://h/{n}{m}', for: {n: 1..1000, m: 1..1000}}":              "more than 100000 times",
		"{api: 'http://h/{n}', for: {n: {from: 2020-01-01}}}":                  "need every",
		"{api: 'http://h/{yaer}', for: {year: 1}}":                             `did you mean "year"`,
		"{api: 'http://h/{year}'}":                                             "{year} has no value",
		"{api: {url: 'http://h/', for: {year: 1}}}":                            "never uses {year}",
		"{api: 'http://h/', since: 2020-01-01}":                                "never uses {since}",
		"{api: 'http://h/{since}', since: 1/2/2020}":                           "not a date",
		"{api: 'http://h/{since}', for: {since: 1}}":                           "choose another name",
		"{command: [x, '{w.stop}'], for: {w: {from: 2020-01-01, every: day}}}": "{w.stop} has no value",
		"{command: [awk, '{print}', '{n}'], for: {n: 1}}":                      "<nil>",
	} {
		if _, err := bind(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSinceStartsEachNewLocation(t *testing.T) {
	run := func(session *fetchtest.Session, values string) string {
		fetcher, err := bind("{command: [echo, '{n}', '{since:%Y}'], since: 2015-06-01, for: {n: " + values + "}}")
		if err != nil || !fetcher.(fetch.Incremental).Incremental() {
			t.Fatalf("got %v, want an incremental fetcher", err)
		}
		return strings.Join(session.Run(fetcher, t.TempDir()).Bodies(), "")
	}
	first := fetchtest.NewSession(t)
	got := run(first, "[a]")
	second := first.Next()
	second.Env.Since = time.Date(2021, 2, 3, 0, 0, 0, 0, time.UTC)
	if got += run(second, "[a, b]"); got != "a 2015\na 2021\nb 2015\n" {
		t.Error(got)
	}
}

type formatted struct{}

func (formatted) Format() string { return "json: {}" }
func (formatted) Fetch(context.Context, fetch.Env, fetch.Session) (fetch.Outcome, error) {
	return fetch.Outcome{}, nil
}

func TestRepeatingKeepsTheFormat(t *testing.T) {
	formatter, ok := repeat(formatted{}, nil, time.Now()).(fetch.Formatter)
	if !ok || formatter.Format() != "json: {}" {
		t.Error("the format is lost")
	}
}
