package infer

import (
	"archive/zip"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/schema"
)

func readText(t *testing.T, text string, hints Hints) (*Result, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return Read(t.Context(), Document{Name: "file", Open: open, TempDir: t.TempDir()}, hints)
}

func TestTypes(t *testing.T) {
	// Each case is a column's name and then its values, in a file delimited by semicolons.
	for column, want := range map[string]string{
		"n|1|-2":                              "integer",
		"n|1|02":                              "text",
		"n|+44|+1":                            "text",
		"n|2025550143|4155550100":             "text",
		"n|4111111111111111|1":                "text",
		"n|12E3|7":                            "text",
		"zip|90210|10001":                     "text",
		"n|$5|($1,200)":                       "decimal(18,2)",
		"n|$5|€5":                             "text",
		"amount|1.5|2":                        "decimal(18,2)",
		"n|1.5e-3|2":                          "decimal(18,4)",
		"n|1.5e-300|2":                        "float",
		"n|12345678901234.567|1.5":            "decimal(38,3)",
		"n|1.234|2":                           "text",
		"n|1.234|2,5":                         "decimal(18,1)",
		"n|1|N/A|-0-":                         "integer",
		"n|N/A|":                              "text",
		"n|Yes|no":                            "boolean",
		"n|Y|N":                               "text",
		"n|NO|NO":                             "text",
		"n|03/04/2020|04/03/2020":             "text",
		"n|03/04/2020|25/03/2020":             "date %d/%m/%Y",
		"n|3/25/2020 1:05 PM|2020-01-02":      "timestamp %Y-%m-%d %m/%d/%Y %I:%M %p",
		"n|03/25/2020|25/03/2020":             "text",
		"n|03/25/20|03/26/20":                 "text",
		"n|2020-02-30|2020-01-01":             "text",
		"n|4 March 2020|2020-01-01":           "date",
		"n|2015-04-14-04:00|2015-04-14-09:30": "text",
		"n|20200304|20200305":                 "integer",
		"filed_date|20200304|20200325":        "date %Y%m%d",
		"filed_date|03042020|04032020":        "text",
		"n|2020-01-01T10:00Z":                 "timestamptz",
		"n|2020-01-01T10:00Z|2020-01-01 9:00": "text",
	} {
		found, err := readText(t, "id;"+strings.ReplaceAll(column, "|", "\n1;")+"\n", Hints{Layout: Layout{Settings: []format.Setting{{Key: "header", Value: "1"}}}})
		if err != nil {
			t.Fatal(column, err)
		}
		got := found.Root.Columns[1]
		if spelled := strings.TrimSpace(got.Type.String() + " " + strings.Join(got.Formats, " ")); spelled != want {
			t.Errorf("%s: got %s (%s), want %s", column, spelled, got.Remark, want)
		}
	}
}

func TestOnlyAnAmountMayLaterHaveCents(t *testing.T) {
	found, err := readText(t, "fee,payment_no,fee_id\n5,1001,7\n6,1002,8\n", Hints{})
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range found.Root.Columns {
		if strings.Contains(column.Remark, "cents") != (column.Name == "fee") {
			t.Errorf("%s has the remark %q", column.Name, column.Remark)
		}
	}
}

func TestLateValuesCount(t *testing.T) {
	var text strings.Builder
	text.WriteString("id,ward,seat\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "%d,%d,%d\n", i, i%50, i)
	}
	found, err := readText(t, text.String()+"100000,12B,0\n", Hints{})
	if err != nil {
		t.Fatal(err)
	}
	id, ward, seat := found.Root.Columns[0], found.Root.Columns[1], found.Root.Columns[2]
	if ward.Type.Kind != schema.Text || !strings.Contains(ward.Remark, "12B") || !id.Unique || seat.Unique {
		t.Errorf("ward is %s (%s); unique: id %v, seat %v", ward.Type, ward.Remark, id.Unique, seat.Unique)
	}
}

func TestWrongEncoding(t *testing.T) {
	for text, want := range map[string]string{
		"id,name\n1,Ann\n2,Ren\xe9e\n":            "--encoding windows-1252",
		"a\x00,\x00b\x00\n\x001\x00,\x002\x00":    "--encoding utf-16le",
		"<r><a n='Ren\xe9e'/><a n='Ann'/></r>":    "--encoding windows-1252",
		"{\"n\":\"Ann\"}\n{\"n\":\"Ren\xe9e\"}\n": "--encoding windows-1252",
	} {
		if _, err := readText(t, text, Hints{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func zipOf(members ...[2]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, member := range members {
		if w, err := archive.Create(member[0]); err == nil {
			fmt.Fprint(w, member[1])
		}
	}
	archive.Close()
	return file.String()
}

func TestListThatRepeatsInOneMemberOnly(t *testing.T) {
	const form = "<form><a>1</a><b>1</b><c>1</c><d>1</d><e>1</e><f>1</f><g>1</g>%s</form>"
	const issue = "<issue><code>X</code><who>Ann</who><who>Bo</who></issue>"
	file := zipOf([2]string{"1.xml", fmt.Sprintf(form, issue)}, [2]string{"2.xml", fmt.Sprintf(form, issue+issue)})
	found, err := readText(t, file, Hints{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, table := range found.Root.All() {
		got = append(got, fmt.Sprintf("%s %dx%d", table.Name, table.Rows, len(table.Columns)))
	}
	if want := []string{"form 2x7", "issue 3x1", "who 6x1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMembersThatShareALayout(t *testing.T) {
	file := zipOf([2]string{"codes.csv", "code,word\n1,a\n"}, [2]string{"a.csv", "id,name\n1,Ann\n"}, [2]string{"b[1].csv", "name,id\nBo,2\n"})
	found, err := readText(t, file, Hints{})
	if err != nil || found.Root.Rows != 2 || !strings.Contains(strings.Join(found.Notes, ""), "codes.csv") {
		t.Fatalf("got %+v, %v", found, err)
	}
}

func TestNames(t *testing.T) {
	var fields []format.Field
	for _, name := range []string{"Fee $", "Fee %", "Fee", "fee", "fee_2", "#", "", "_Année", "ClientID", "Имя", "xmin", "Order"} {
		fields = append(fields, format.Field{Name: name})
	}
	var got []string
	for _, column := range nameColumns(fields) {
		got = append(got, column.Name)
	}
	want := strings.Fields("fee_dollars fee_percent fee_3 fee fee_2 number column_7 annee client_id имя xmin_2 order")
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnyNameIsDistinctAndQuotedSafely(t *testing.T) {
	pieces := []string{"a", "A", "_", " ", "2", "${HOME}", "$", ": ", "#", "\n", `"`, `\`, "é", "名", "null", "-", ",", "}", "\u2028", "\x01", strings.Repeat("я", 31)}
	random := rand.New(rand.NewPCG(1, 2))
	fields := make([]format.Field, 1000)
	for i := range fields {
		for range 1 + random.IntN(4) {
			fields[i].Name += pieces[random.IntN(len(pieces))]
		}
	}
	taken := map[string]bool{}
	for i, column := range nameColumns(fields) {
		if name := column.Name; taken[name] || name == "" || name[0] == '_' || schema.Identifier(name) != name {
			t.Errorf("%q is named %q", fields[i].Name, name)
		}
		taken[column.Name] = true
		var decoded config.Map[string]
		line := fmt.Sprintf("{%s: %s}", QuoteTemplate(column.Name), Quote(fields[i].Name))
		if err := config.Decode("", []byte(line), &decoded, config.Env{}); err != nil || decoded[0].Key != column.Name || decoded[0].Value != fields[i].Name {
			t.Errorf("%s reads back as %v, %v", line, decoded, err)
		}
	}
}

func TestXMLSchemaDates(t *testing.T) {
	for values, want := range map[string]string{
		"2015-04-14-04:00 2015-04-15Z 2015-04-16": "date[%Y-%m-%d %Y-%m-%d%z]",
		"2015-04-14+05:30 2015-04-15+05:30":       "date[%Y-%m-%d%z]",
		"2015-04-14 2015-04-15":                   "date[]",
		"2015-04-14-0001 2015-04-14-0002":         "text[]",
		"2015-04-14-04:00 2015-04-14-09:17":       "text[]",
	} {
		found, err := readText(t, "<r><a on='"+strings.ReplaceAll(values, " ", "'/><a on='")+"'/></r>", Hints{})
		if err != nil {
			t.Fatal(values, err)
		}
		if on := found.Root.Columns[0]; fmt.Sprintf("%s%v", on.Type, on.Formats) != want {
			t.Errorf("%s: got %s %v, want %s", values, on.Type, on.Formats, want)
		}
	}
}

func TestEach(t *testing.T) {
	const (
		xml  = `<x:r xmlns:x="u"><big a="1"/><big a="2"/><big a="3"/><old><x:firm b="1"/></old><new><x:firm c="2"/></new></x:r>`
		json = `{"data": [{"a": 1, "tags": [{"b": 1}, {"b": 2}]}, {"a": 2, "tags": [{"c": 3}]}], "meta": {"firms": {"x": {"d": 1}}}}`
	)
	for _, c := range []struct{ text, each, want string }{
		{xml, "x:firm", "2 rows: b c"},
		{xml, "new/firm", "1 rows: c"},
		{xml, "/r/old/firm", "1 rows: b"},
		{xml, "firms", `did you mean "firm"`},
		{json, "data.tags", "3 rows: b c"},
		{json, "data.*.tags.*", "3 rows: b c"},
		{json, "meta.firms.*", "1 rows: key d"},
		{json, "meta.firms.x", "1 rows: d"},
		{json, ".", "1 rows: meta_firms_x_d"},
		{json, "date", `did you mean "data"`},
		{"a,b\n1,2\n", "a", "for XML and JSON"},
	} {
		found, err := readText(t, c.text, Hints{Each: c.each})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(found.Root.Rows, " rows:")
			for _, column := range found.Root.Columns {
				got += " " + column.Name
			}
		}
		if got != c.want && (err == nil || !strings.Contains(got, c.want)) {
			t.Errorf("%s: got %s, want %s", c.each, got, c.want)
		}
	}
}
