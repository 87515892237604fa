package html

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/table"
	"github.com/millrace/millrace/internal/testenv"
)

const report = `<table><tr><td>Home<td>About</table>
<table class=data><tr><td colspan=4><table><tr><td>1<td>2</table>
<tr><th rowspan=2>Name<th colspan=2>Fees<th>
<tr><th>Due<th>Paid<th>Case<br>No.
<tr><td colspan=4>North
<tr><td rowspan=2><a href=/ash>Ash</a><td>1<td>2<td>a
<tr><td colspan=2>3<td><table><tr><td>b<td>c</table>
<tr><th rowspan=2>Name<th colspan=2>Fees<th>
<tr><th>Due<th>Paid<th>Case<br>No.
<tr><td>&nbsp;<td><td><td>
<tr><th>Birch<td>5<td>6<td>d
<tfoot><tr><td>Total<td>9<td>11<td></table>`

func TestTables(t *testing.T) {
	shape, want := each("", "~name", "Fees Due", "Paid", "Case No.", "Name @href"), "Ash,1,2,a,/ash|Ash,3,3,b c,/ash|Birch,5,6,d,"
	expect(t, read(t, tables(".data"), report, shape), want)
	expect(t, read(t, tables("table"), report+report, shape), want+"|"+want)
	expect(t, read(t, tables(".data"), report, each("", "Name", "Town")), "!!column Town: the header (row 3)…")
	expect(t, read(t, tables("#none"), report, shape), "!!nothing matches `table`…")

	plain, ab := "<table><tr><td>A<td>B<tr><td>1<td>2<tr><td>End<td>4</table>", each("", "A", "B")
	o := tables("table")
	expect(t, read(t, o, plain+"<table><tr><td>5<td>6</table>", ab), "!!table 2 of the 2…")
	expect(t, read(t, o, "<table><tr><th>A<th>B<tr><td>1<td>2<td>3</table>", ab), "!the row has 3 cells, but the header has 2…")
	expect(t, read(t, o, "<table><thead><tr><th>A<th>B<tr><td>1<td>2</table>", ab), "1,2")
	expect(t, read(t, o, "<table><tr><th>A<th>B<tr><th>B<th>A<td><tr><td>2<td>1</table>", ab), "!!there is a second header at row 2…")
	o.Until.Value = "^End"
	expect(t, read(t, o, plain, ab), "1,2")
	o.Header, o.Fields = []table.HeaderRow{table.NoHeader}, []string{"B", "A"}
	expect(t, read(t, o, plain, ab), "B,A|2,1")
	o = tables("table")
	o.AllowEmpty = true
	expect(t, read(t, o, "<table><tr><td colspan=2>No results</table>", ab), "")
}

func TestSectionsAndFootAreCounted(t *testing.T) {
	var skipped []int64
	err := visitAll(t, tables(".data"), format.Input{Body: strings.NewReader(report)}, []*format.Shape{each("", "Name")}, func(r *format.Record) {
		if _, err := r.Parse(); errors.Is(err, format.ErrNotRecord) {
			skipped = append(skipped, r.Position)
		}
	})
	if err != nil || !slices.Equal(skipped, []int64{4, 11}) {
		t.Errorf("skipped rows %v, %v", skipped, err)
	}
}

// surveyed reads a page as its survey says to.
func surveyed(t *testing.T, page string) (*format.Survey, []string) {
	t.Helper()
	found, err := Options{}.Survey(format.Input{Body: strings.NewReader(page)})
	if err != nil {
		t.Fatal(err)
	}
	var selectors []string
	for _, field := range found.Root.Fields {
		selectors = append(selectors, field.From)
	}
	return found, read(t, tables(strings.Trim(found.Settings[0].Value, "'")), page, each("", selectors...))
}

func TestSurvey(t *testing.T) {
	found, records := surveyed(t, report)
	expect(t, []string{fmt.Sprint(found.Settings)}, "[{table 'table.data'}]")
	expect(t, records, "Ash,1,2,a,/ash|Ash,3,3,b c,/ash|Birch,5,6,d,")
}

func TestRealTables(t *testing.T) {
	for name, want := range map[string]int{"fdic_banklist": 506, "ohio_example": 50, "txctapp15_example": 2} {
		page, err := os.ReadFile(filepath.Join(testenv.SharedData(t, "html"), name+".html"))
		if err != nil {
			t.Fatal(err)
		}
		found, records := surveyed(t, string(page))
		if len(records) != want || strings.Contains("|"+strings.Join(records, "|"), "|!") {
			t.Errorf("%s: %d records from %.300q on, under %+v %+v", name, len(records), records[0], found, found.Root)
		}
	}
}

func TestRealOpinionsAgreeWithAnotherExtraction(t *testing.T) {
	stem := filepath.Join(testenv.SharedData(t, "html"), "ohio_example")
	page, pageErr := os.ReadFile(stem + ".html")
	listed, listErr := os.ReadFile(stem + ".compare.json")
	var opinions []map[string]any
	if err := json.Unmarshal(listed, &opinions); err != nil || pageErr != nil || len(opinions) == 0 {
		t.Fatal(err, pageErr, listErr)
	}
	records := read(t, tables("#MainContent_gvResults"), string(page), each("", "Case No.", "Case Caption @href"))
	for _, opinion := range opinions {
		if want := fmt.Sprintf("%s,%s", opinion["docket_numbers"], opinion["download_urls"]); !slices.Contains(records, want) {
			t.Errorf("no record is %s", want)
		}
	}
}

func TestRealDisclosure(t *testing.T) {
	file, err := os.Open(filepath.Join(testenv.SharedData(t, "massachusetts-html"), "2024e_disc.html.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	page, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	o := tables("[id$=grdvClientPaidToEntity]")
	o.Until.Value = "^Total"
	expect(t, read(t, o, string(page), each("", "Amount")), "$7,500.00|$22,500.00|$15,000.00|$12,500.00")
}

func TestARowReadsItsSectionTitle(t *testing.T) {
	page := "<table><tr><td colspan=2>North<tr><td>a<td>1<tr><td colspan=2>South<tr><td>b<td>2<tr><td>c<td>3</table>"
	expect(t, read(t, Options{}, page, each("//tr[td[2]]", "./preceding-sibling::tr[td/@colspan][1]", "./td[1]")), "North,a|South,b|South,c")
}
