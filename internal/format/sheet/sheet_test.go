package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/table"
)

// workbook makes an xlsx of sheets S1, S2 and so on. Styles 1 to 4 are a date, a date and time, a time and a ZIP code.
func workbook(properties string, sheets ...string) []byte {
	parts := map[string]string{
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="USD #,##0"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>` +
			`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="21"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
		"xl/strings.xml": `<sst><si><r><t>a &amp; </t></r><r><t>b_x000D__x005F_x0041_</t></r><rPh><t>no</t></rPh></si></sst>`,
	}
	tabs, links := "", `<Relationship Id="a" Type="x/styles" Target="styles.xml"/><Relationship Id="b" Type="x/sharedStrings" Target="/xl/strings.xml"/>`
	for i, sheet := range sheets {
		tabs += fmt.Sprintf(`<sheet name="S%d" r:id="r%[1]d"/>`, i+1)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="%[1]d.xml"/>`, i+1)
		parts[fmt.Sprintf("xl/%d.xml", i+1)] = `<worksheet><dimension ref="A1"/>` + sheet + "</worksheet>"
	}
	parts["xl/workbook.xml"] = "<workbook><workbookPr " + properties + "/><sheets>" + tabs + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>"
	return zipped(parts)
}

func zipped(parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, text := range parts {
		part, _ := archive.Create(name)
		_, _ = part.Write([]byte(text))
	}
	_ = archive.Close()
	return file.Bytes()
}

// grid spells rows such as "a,b|1,2", and merged ranges.
func grid(rows string, merges ...string) string {
	var xml strings.Builder
	for row := range strings.SplitSeq(rows, "|") {
		xml.WriteString("<row>")
		for text := range strings.SplitSeq(row, ",") {
			xml.WriteString(`<c t="inlineStr"><is><t>` + text + "</t></is></c>")
		}
		xml.WriteString("</row>")
	}
	tail := ""
	for _, merge := range merges {
		tail += `<mergeCell ref="` + merge + `"/>`
	}
	return "<sheetData>" + xml.String() + "</sheetData><mergeCells>" + tail + "</mergeCells>"
}

// load spells the records as "position:value,value", or the error.
func load(options Options, file []byte, names ...string) string {
	shape := &format.Shape{}
	for _, name := range names {
		shape.Selectors = append(shape.Selectors, format.Selector{Text: config.Text{Value: name}, Column: name})
	}
	reader, err := options.Compile([]*format.Shape{shape})
	if err != nil {
		return err.Error()
	}
	var records []string
	err = reader.Split(format.Input{Body: bytes.NewReader(file)}, func(batch format.Batch) error {
		return batch.Each(func(record *format.Record) {
			node, err := record.Parse()
			texts := make([]string, len(names))
			for i := range names {
				for _, value := range node.Values(i, nil) {
					texts[i] = string(value.Text) + map[format.Kind]string{format.Number: "#", format.Time: "@"}[value.Kind]
				}
			}
			if err != nil {
				texts = []string{err.Error()}
			}
			records = append(records, fmt.Sprint(record.Position, ":", strings.Join(texts, ",")))
		})
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(records, " ")
}

func TestCells(t *testing.T) {
	const uncomputed = "column a: the cell's formula was saved without its result. Open the workbook in a spreadsheet program and save it"
	const xlsxWriter = `/><calcPr calcId="124519" fullCalcOnLoad="1"`
	for _, c := range []struct{ properties, cell, want string }{
		{"", `<c><v>0.30000000000000004</v></c>`, "0.3#"},
		{"", `<c><v>3.1001E4</v></c>`, "31001#"},
		{"", `<c><v>700000000000000001</v></c>`, "700000000000000001#"},
		{"", `<c s="4"><v>501</v></c>`, "00501"},
		{"", `<c s="1"><v>59</v></c>`, "1900-02-28@"},
		{"", `<c s="1"><v>61</v></c>`, "1900-03-01@"},
		{`date1904="1"`, `<c s="1"><v>1</v></c>`, "1904-01-02@"},
		{"", `<c s="2"><v>43831.999999999</v></c>`, "2020-01-02T00:00:00@"},
		{"", `<c s="3"><v>0.75</v></c>`, "18:00:00@"},
		{"", `<c t="d"><v>2020-01-02</v></c>`, "2020-01-02@"},
		{"", `<x:c t='b'><x:v>1</x:v></x:c>`, "true"},
		{"", `<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`, "#DIV/0!"},
		{"", `<c t="s"><v>0</v></c>`, "a & b\r_x0041_"},
		{"", `<c t="str"><v><![CDATA[<row r="9">]]></v></c>`, `<row r="9">`},
		{"", `<c><f>1+1</f><v/></c>`, uncomputed},
		{"", `<c><f>1-1</f><v>0</v></c>`, "0#"},
		{xlsxWriter, `<c><f>1+1</f><v>0</v></c>`, uncomputed},
		{xlsxWriter, `<c><f>1+1</f><v>2</v></c>`, "2#"},
		{xlsxWriter, `<c><v>0</v></c>`, "0#"},
		{"", `<c s="5"><v>1500</v></c>`, "1500#"},
	} {
		sheet := strings.Replace(grid("a"), "</sheetData>", `<row r="7">`+c.cell+"</row></sheetData>", 1)
		if got := load(Options{}, workbook(c.properties, sheet), "a"); got != "7:"+c.want {
			t.Errorf("%s gives %q, want %q", c.cell, got, c.want)
		}
	}
}

func TestLayouts(t *testing.T) {
	merged := workbook("", grid("Title|State,2020,|,Low,High|TX,1,2|,3,4|Note", "A1:C1", "A2:A3", "B2:C2", "A4:A5"))
	footer := Options{Options: table.Options{Until: config.Text{Value: "^Note"}}}
	two := workbook("", grid("a,b|1,2"), grid("b,a|3,4"), grid("about"))
	for _, c := range []struct{ got, want string }{
		{load(footer, merged, "state", "2020 High"), "4:TX,2 5:TX,4"},
		{load(footer, merged, "state"), "4:TX 5:TX"},
		{load(footer, merged, "state", "low"), "4:TX,1 5:TX,3"},
		{load(Options{}, workbook("", grid("Side,a|,1|,2", "A1:A3")), "a"), "2:1 3:2"},
		{load(Options{Name: "s[12]"}, two, "a"), "2:1 10000002:4"},
		{load(Options{}, workbook("", grid("about"), grid("a,b|1,2,note")), "b"), "2:2"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	whole := workbook("", grid("a,b|1,2"), grid("a|1"))
	for want, file := range map[string][]byte{
		"set `name`":       whole,
		"cut short":        whole[:len(whole)-30],
		"inside an":        workbook("", "<sheetData><row><c>"),
		"`format` to csv":  []byte("a,b\n1,2\n"),
		"`format` to html": []byte("<table><tr>"),
		"xlsb":             zipped(map[string]string{"xl/workbook.bin": ""}),
		"ods":              zipped(map[string]string{"content.xml": ""}),
	} {
		if got := load(Options{}, file, "a"); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestRowsKeepTheirNumbersAcrossChunks(t *testing.T) {
	const rows = 40_000
	for _, numbered := range []bool{true, false} {
		var xml strings.Builder
		var want []string
		for row := 2; row < rows; row++ {
			address := map[bool]string{true: fmt.Sprintf(` r="%d"`, row)}[numbered]
			fmt.Fprintf(&xml, `<row%s><c/><c><v>%d</v></c><c t="str"><v>what else is there to say of it?</v></c></row>`, address, row)
			want = append(want, fmt.Sprintf("%d:%s,%[1]d#", row, map[bool]string{true: "top"}[row <= rows/2]))
		}
		body := strings.Replace(xml.String(), "<c/>", `<c t="str"><v>top</v></c>`, 1)
		sheet := strings.Replace(grid("a,b", fmt.Sprint("A2:A", rows/2)), "</sheetData>", body+"</sheetData>", 1)
		if got := load(Options{}, workbook("", sheet), "a", "b"); got != strings.Join(want, " ") {
			t.Errorf("numbered %v: got %.200q", numbered, got)
		}
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(grid("a,b|1,2|,3", "A2:A3"))
	f.Add(`<sheetData><row r="1"><c r="A1" t="s"><v>0</v></c></row><!-- --><row><c s="2"><f>1</f><v>1.5</v></c></row></sheetData>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		file := workbook("", sheet)
		if load(Options{}, file, "#1") != load(Options{Name: "S1"}, file, "#1") {
			t.Error("naming the only sheet changes the result")
		}
	})
}

func TestASecondHeaderInAnotherOrderFails(t *testing.T) {
	if got := load(Options{}, workbook("", grid("id,name|1,Ann|Name,ID|Bob,2")), "id", "name"); !strings.Contains(got, "second header at row 3") {
		t.Errorf("got %s", got)
	}
}
