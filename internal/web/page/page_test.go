package page_test

import (
	"encoding/xml"
	"html/template"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/millrace/millrace/internal/web/page"
)

func render(source string, viewer page.Viewer, p page.Page) (*httptest.ResponseRecorder, error) {
	w, r := httptest.NewRecorder(), page.WithViewer(httptest.NewRequest(http.MethodGet, "/", nil), viewer)
	return w, page.Parse(fstest.MapFS{"a.html": {Data: []byte(source)}}, "a.html").Render(w, r, p)
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{page.Number(-1234567), "-1,234,567"},
		{page.Number("123456789012345678901.10"), "123,456,789,012,345,678,901.10"},
		{page.Number("01234"), "01234"},
		{page.Number(1e21), "1,000,000,000,000,000,000,000"},
		{page.Number(nil), ""},
		{page.Money("40000.00"), "40,000"},
		{page.Money("1234.5"), "1,234.50"},
		{page.Money("0.0004"), "0.0004"},
		{page.Money(1234.499999), "1,234.50"},
		{page.Compact(999_999), "1M"},
		{page.Compact(-1250), "-1.25k"},
		{page.Plural(1, "run"), "1 run"},
		{page.Plural(int64(1200), "match", "matches"), "1,200 matches"},
		{page.Label("état_civil"), "État civil"},
		{page.Label("_client_id"), "Client ID"},
		{page.Truncate(2, "ééé"), "éé…"},
		{page.Truncate(3, "ééé"), "ééé"},
		{page.Duration(3725 * time.Second), "1 h 2 min"},
		{page.Path("/records", "a/b", "c?d"), "/records/a%2Fb/c%3Fd"},
		{page.Query("/search?q=a&page=2&f=1&f=2", "page", "", "q", "b&c"), "/search?f=1&f=2&q=b%26c"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestComponents(t *testing.T) {
	for _, c := range []struct {
		got  template.HTML
		want string
	}{
		{page.Marked("id=x12,n=12", "12"), "id=x12,n=<mark>12</mark>"},
		{page.Marked([]byte("a\xffb\u00a0"), "zz"), `a<span class="byte">\xff</span>b<span class="byte">U+00A0</span>`},
		{page.Pages(page.Pager{URL: "/s?q=a", Page: 2, Size: 20, Total: 45}), `21–40 of 45</span><a class="button" rel="next" href="/s?page=3&amp;q=a"`},
		{page.Badge("Failed"), `"badge bad"`},
		{page.Ago(time.Now().Add(150 * time.Minute)), ">in 2 hours<"},
		{page.Ago(time.Time{}), "never"},
		{page.Empty("None", "Try `millrace run`."), "<code>millrace run</code>"},
	} {
		if !strings.Contains(string(c.got), c.want) {
			t.Errorf("%s lacks %s", c.got, c.want)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = `javascript:"'><evil>`
	points := []page.Point{{Label: hostile, Value: 1, URL: hostile}}
	w, err := render(`{{with .Text}}{{badge . .}}{{empty . .}}{{external .}}{{marked . .}}{{diff . ""}}{{diff "" .}}{{diff . .}}{{number .}}
		{{bars . $.Points}}{{line . $.Points}}{{sparkline . $.Points}}{{end}}{{facet .Facet}}{{pager .Pager}}`,
		page.Viewer{Operator: true, Problem: hostile},
		page.Page{Title: hostile, Feed: hostile, Data: map[string]any{
			"Text": hostile, "Points": points, "Pager": page.Pager{URL: hostile, Size: 1, Total: 2},
			"Facet": page.Facet{Title: hostile, Values: []page.FacetValue{{Label: hostile, URL: hostile}}},
		}})
	if err != nil {
		t.Fatal(err)
	}
	page.Error(w, httptest.NewRequest(http.MethodGet, "/", nil), http.StatusNotFound, hostile)
	for _, live := range []string{"<evil", `href="javascript`, `javascript:"`} {
		if strings.Contains(w.Body.String(), live) {
			t.Errorf("the page has %s:\n%s", live, w.Body)
		}
	}
}

func TestThePublicSeesOnlySearch(t *testing.T) {
	w, err := render("", page.Viewer{Public: true, Problem: "secret.yaml"}, page.Page{})
	if body := w.Body.String(); err != nil || !strings.Contains(body, ">Search<") || strings.Contains(body, "/runs") || strings.Contains(body, "secret") {
		t.Errorf("%v\n%s", err, body)
	}
}

func TestAFailedTemplateWritesNothing(t *testing.T) {
	if w, err := render("start {{.Missing}}", page.Viewer{}, page.Page{Data: 1}); err == nil || w.Body.Len() > 0 {
		t.Errorf("got %v and %q", err, w.Body)
	}
}

func TestStaticFilesAreCachedByHash(t *testing.T) {
	w, _ := render("", page.Viewer{}, page.Page{})
	addresses := regexp.MustCompile(`/static/\w{12}/[\w.]+`).FindAllString(w.Body.String(), -1)
	if len(addresses) != 3 {
		t.Fatalf("the page links to %v", addresses)
	}
	for _, address := range append(addresses, "/static/000000000000/style.css") {
		w := httptest.NewRecorder()
		_ = page.Static(w, httptest.NewRequest(http.MethodGet, address, nil))
		known := !strings.Contains(address, "000000000000")
		if (w.Code == http.StatusOK) != known || strings.Contains(w.Header().Get("Cache-Control"), "immutable") != known {
			t.Errorf("%s: %d %v", address, w.Code, w.Header())
		}
	}
}

func TestChartsStayInTheirBox(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	heights := regexp.MustCompile(` (?:c?y[12]?|height)="([^"]*)"`)
	for range 200 {
		size := math.Pow(10, float64(random.IntN(24)-8))
		points := make([]page.Point, random.IntN(30))
		for i := range points {
			value := []float64{0, size, -size, size * random.Float64(), math.NaN(), math.Inf(1)}[random.IntN(6)]
			points[i] = page.Point{Label: strconv.Itoa(i), Value: value, Low: -size * random.Float64(), High: size * (random.Float64() - 0.2)}
		}
		for _, draw := range []func(string, []page.Point) template.HTML{page.Bars, page.Line, page.Sparkline} {
			drawn := string(draw("title", points))
			if err := xml.Unmarshal([]byte(drawn), new(struct{})); err != nil {
				t.Fatalf("%v: %s", err, drawn)
			}
			for _, found := range heights.FindAllStringSubmatch(drawn, -1) {
				if y, err := strconv.ParseFloat(found[1], 64); err != nil || !(y >= 0 && y <= 200) {
					t.Fatalf("%s in a chart of %v", found[0], points)
				}
			}
		}
	}
}
