package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/format"
)

// rewritten gives a workbook in which change has seen every part.
func rewritten(t *testing.T, file []byte, change func(name, text string) string) []byte {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string]string{}
	for _, part := range archive.File {
		body, err := part.Open()
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(body)
		if err != nil {
			t.Fatal(err)
		}
		parts[part.Name] = change(part.Name, string(text))
	}
	return zipped(parts)
}

func hiding(t *testing.T, file []byte, sheet, state string) []byte {
	t.Helper()
	return rewritten(t, file, func(_, text string) string {
		return strings.Replace(text, `name="`+sheet+`"`, `name="`+sheet+`" state="`+state+`"`, 1)
	})
}

func TestHiddenSheets(t *testing.T) {
	for _, state := range []string{"hidden", "veryHidden"} {
		file := hiding(t, workbook("", grid("a,b|1,2"), grid("a,b|3,4")), "S1", state)
		for name, want := range map[string]string{"": "2:3", "S*": "2:3", "s1": "2:1", "?1": "2:1"} {
			if got := load(Options{Name: name}, file, "a"); got != want {
				t.Errorf("%s, name %q: got %q, want %q", state, name, got, want)
			}
		}
	}
}

func TestSurvey(t *testing.T) {
	small, large := grid("a,b|1,2"), grid("c,d|1,2|3,4")
	for want, file := range map[string][]byte{
		"[] a,b":            workbook("", small, "<sheetData/>"),
		"[{name 'S2'}] c,d": workbook("", small, large),
		"[] c,d":            hiding(t, workbook("", grid("a,b|1,2|3,4|5,6"), large), "S1", "hidden"),
		"[{until '^Total$'}] a,b": workbook("", strings.Replace(grid("a,b|x,1|y,2|Total"), "</row></sheetData>",
			"<c><f>SUM(B2:B3)</f></c></row></sheetData>", 1)),
		"[{header [2, 3]} {until '^Source: clerk$'}] State,2020 Low,2020 High": workbook("",
			grid("Title|State,2020,|,Low,High|TX,1,2|OH,3,4|Source: clerk", "A1:C1", "A2:A3", "B2:C2")),
	} {
		found, err := Options{}.Survey(format.Input{Body: bytes.NewReader(file)})
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, field := range found.Root.Fields {
			names = append(names, field.From)
		}
		if got := fmt.Sprint(found.Settings, " ", strings.Join(names, ",")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	after := func(rows string) string { return strings.Replace(grid("a"), "</sheetData>", rows+"</sheetData>", 1) }
	longText := func(name, text string) string {
		if name == "xl/strings.xml" {
			return "<sst><si><t>" + strings.Repeat("x", 1<<20) + "</t></si></sst>"
		}
		return text
	}
	var inflated bytes.Buffer
	archive := zip.NewWriter(&inflated)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/_rels/workbook.xml.rels", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	if _, err := archive.Create("xl/workbook.xml"); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	for want, file := range map[string][]byte{
		"limit of 9999999":       workbook("", after(`<row r="10000000"><c><v>1</v></c></row>`)),
		"limit of 16384 columns": workbook("", after(`<row r="2"><c r="XFE2"><v>1</v></c></row>`)),
		"limit of 1000:":         workbook("", slices.Repeat([]string{""}, maxSheets+1)...),
		"limit of 64 MiB":        rewritten(t, workbook("", after("<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 65)+"</row>")), longText),
		"limit of 300 times":     inflated.Bytes(),
	} {
		if got := load(Options{}, file, "a"); !strings.Contains(got, want) {
			t.Errorf("got %.200q, want %q in it", got, want)
		}
	}
	if got := load(Options{}, workbook("", after(`<row r="9999999"><c><v>1</v></c><c r="XFD9999999"><v>2</v></c></row>`)), "a"); got != "9999999:1#" {
		t.Errorf("at the limits: got %.200q", got)
	}
}
