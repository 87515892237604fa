package csv

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
)

// result is a record as a mapping sees it.
type result struct {
	line    int64
	raw     string
	context uint64
	values  []string
	err     error
}

func (r result) String() string { return fmt.Sprint(r.line, r.raw, r.context, r.values, r.err) }

func shapeOf(names ...string) []*format.Shape {
	shape := &format.Shape{}
	for _, name := range names {
		shape.Selectors = append(shape.Selectors, format.Selector{Text: config.Text{Value: name}, Column: name})
	}
	return []*format.Shape{shape}
}

func compile(t testing.TB, yaml string, names ...string) *reader {
	t.Helper()
	var options Options
	if err := config.Decode("s.yaml", []byte("{"+yaml+"}"), &options, config.Env{}); err != nil {
		t.Fatal(err)
	}
	compiled, err := options.Compile(shapeOf(names...))
	if err != nil {
		t.Fatal(err)
	}
	return compiled.(*reader)
}

func read(r *reader, body io.Reader, selectors int) (results []result, err error) {
	err = r.Split(format.Input{Body: body, Charset: "iso-8859-1"}, func(b format.Batch) error {
		return b.Each(func(record *format.Record) {
			node, err := record.Parse()
			values := make([]string, selectors)
			for i := range values {
				for _, value := range node.Values(i, nil) {
					values[i] = string(value.Text)
				}
			}
			results = append(results, result{record.Position, string(record.Raw), record.Context, values, err})
		})
	})
	return results, err
}

// summary gives "line:value|value" for each record, with "!" for the colon of one that failed.
func summary(results []result) string {
	var parts []string
	for _, r := range results {
		mark := ":"
		if r.err != nil {
			mark = "!"
		}
		parts = append(parts, fmt.Sprint(r.line, mark, strings.Join(r.values, "|")))
	}
	return strings.Join(parts, " ")
}

func TestRecords(t *testing.T) {
	for _, c := range []struct{ name, options, names, text, want string }{
		{"line ends", "", "a b", "a,b\r1,x\n2,y\r\n3,z", "2:1|x 3:2|y 4:3|z"},
		{"semicolons and decimal commas", "", "a b", "a;b\n1,5;2,5\n", "2:1,5|2,5"},
		{"tabs", "", "a b", "a\tb\n\t\"x\"\n", "2:|x"},
		{"a rare delimiter", "", "a b", "a^b\n1^x\n", "2:1|x"},
		{"a long delimiter", "delimiter: '|~|'", "a b", "a|~|b\n1|2|~|\"x|~|\"\n", "2:1|2|x|~|"},
		{"the names decide the delimiter", "", "id", "id;x, y, z\n1;a, b, c\n", "2:1"},
		{"sep line", "", "a b", "sep=!\na!b\n1!x\n", "3:1|x"},
		{"sep line without a header", "header: false, fields: [a, b]", "a b", "sep=;\n1;x\n", "2:1|x"},
		{"no header", "header: false, fields: [a, b]", "a b", "1,5;2,5\n3;4\n", "1:1,5|2,5 2:3|4"},
		{"positions", "header: false", "#2", "1|x|p\n2|y|q\n", "1:x 2:y"},
		{"one column", "", "a", "a\n1\na\n10:30\n", "2:1 3:a 4:10:30"},
		{"titles", "", "a b", "Report, 2020\n\n\"Open quote\nA,B\n1,x\n", "5:1|x"},
		{"a title that is a mapped name", "", "fees", "Fees\nid,fees\n1,5\n", "3:5"},
		{"two header rows", "header: [2, 3]", "id 2020_low 2020_high", "T\n,2020,\nid,low,high\n1,2,3\n", "4:1|2|3"},
		{"empty rows", "", "a b", "a,b\n\n,\n \"\", \n\u00a0,\n1,x,,\n\x1a", "6:1|x"},
		{"joined files", "", "a b", "\ufeffa,b\n1,x\n\x1a\n\ufeff\"A\",b\na,y\n", "2:1|x 5:a|y"},
		{"values that are names", "", "id", "id,2019,2020,a,b\n5,2020,2019,b,a\nid,2019,2020,x,y\n", "2:5 3:id"},
		{"another header as the footer", "until: ^b", "a b", "a,b\n1,x\nb,a\ny,2\n", "2:1|x"},
		{"footer", "until: ^Total", "a b", "a,b\n1,x\n,\"Total\"\nnote\n", "2:1|x"},
		{"footer after an empty row", "until: ^$", "a b", "a,b\n1,x\n\n2,y\n", "2:1|x"},
		{"quotes", "", "a b", "a,b\n \"1,\"\"\" ,5\" pipe\n\"x\r\ny\",\n3,z\n", "2:1,\"|5\" pipe 3:x\r\ny| 5:3|z"},
		{"another quote", `quote: "'"`, "a b", "a,b\n'1,2',\"\n", "2:1,2|\""},
		{"quoting off", "quote: none", "a b", "a|b|c\n1|\"WELDER|20\n2|BAKER|35", "2:1|\"WELDER 3:2|BAKER"},
		{"a stray quote", "", "a b", "a|b|c\n1|\"WELDER|20\n2|BAKER|35\n3|CLERK|50", "2!1| 3:2|BAKER 4:3|CLERK"},
		{"a stray, then a quoted field", "", "a b", "a,b,c\n1,\"W,20\n2,\"B\nC\",35\n", "2!1| 3:2|B\nC"},
		{"a stray, then inch marks", "", "a b", "a,b,c\n1,\"W,20\n2,PIPE 5\",35\n3,ROD 2\",8\n", "2!1| 3:2|PIPE 5\" 4:3|ROD 2\""},
		{"valid quoting around lines like rows", "", "a c", "a,b,c\n1,\"W,20\n2,X,30\n3,Y\",35\n4,Z,1\n", "2:1|35 5:4|1"},
		{"the same, beside other damage", "", "a c", "a,b,c\n1,\"W,20\n2,Y\",35\n3,\"Z\",1\n4,5\" x,2\n", "2:1|35 4:3|1 5:4|2"},
		{"a stray closed in another column", "", "a b", "a,b,c\np,\"q,r\ns,t,u\"\n", "2!p| 3:s|t"},
		{"a stray among words", "", "a b", "a,b,c\np,\"q,r\ns,t,u\nv,w\",x\ny,z\",x\n", "2!p| 3:s|t 4:v|w\" 5:y|z\""},
		{"an address is no stray", "", "a c", "a,b,c\n1,\"12 Main St, Apt 4\nSalem, OR\",50\n", "2:1|50"},
		{"prose is no stray", "", "a b", "a,b\n1,\"Dear all\nwell, no\"\n", "2:1|Dear all\nwell, no"},
		{"text after a quote", "", "a b", "a,b\n1,\"Bob\" Lee\n2,y\n", "2!1| 3:2|y"},
		{"cut in a row", "", "a b", "a,b,c\n1,x,p\n2,y", "2:1|x 3!2|"},
		{"cut in a key", "", "a b", "a,b\n12,x\n12", "2:12|x 3!|"},
		{"cut in a field of several lines", "", "a b", "a,b\n1,\"Dear all\nwell, n", "2!1|"},
		{"too many cells", "", "a b", "a,b\n1,Lee, Bob\n2,y\n", "2!1| 3:2|y"},
		{"too few cells", "", "a b", "a,b,c,d\n1,x,p\n2,y,q,r\n", "2!1| 3:2|y"},
		{"a header's trailing delimiter", "", "a b", "a,b,\n1,x\n", "2:1|x"},
		{"a writer that omits empty cells", "", "a c", "a,b,c,d\n1,x,p,q\n2,y\n3,y\n4,y,r\n5,y\n6,y", "2:1|p 3:2| 4:3| 5:4|r 6:5| 7!6|"},
		{"a writer that does not", "", "a", "a,b,c,d\n1,x,p,\n2,y\n3,y\n4,y\n", "2:1 3!2 4!3 5!4"},
		{"ragged", "ragged: true", "a c", "a,b,c\n1,x\n", "2:1|"},
		{"bad bytes", "", "a b", "a,b\n1,caf\xe9\n2,café\n", "2!1| 3:2|café"},
		{"encoding", "encoding: latin1", "a b", "a,b\n1,caf\xe9\n", "2:1|café"},
		{"only a header", "", "a b", "a,b", ""},
		{"empty without a header", "header: false, fields: a", "a", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			names := strings.Fields(c.names)
			results, err := read(compile(t, c.options, names...), strings.NewReader(c.text), len(names))
			if got := summary(results); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestDocumentFailures(t *testing.T) {
	for _, c := range []struct{ options, text, want string }{
		{"", "", "empty"},
		{"", ",,\n", "empty"},
		{"", "Title\nid;amounts\n1;2\n", `(row 2) has no "amount" (did you mean "amounts"?)`},
		{"", "id,Amount,AMOUNT\n", `"Amount" or "AMOUNT"`},
		{"", "id,am\xf6unt\n", "`encoding`"},
		{"", "i\x00d\x00,\x00", "`encoding`"},
		{"", "\n<!DOCTYPE html><p>id,amount", "HTML"},
		{"", "id,amount\n1,5\namount,id\n6,2\n", "second header at row 3"},
		{"", "id,amount,on\n1,5,x\n\ufeff\"Amount\",new,ID\n6,y,2\n", "second header at row 3"},
		{"", "id,amount\n1,5\nx,id,amount\n6,y,2\n", "second header at row 3"},
		{"header: 7", "id,amount\n", "before row 7"},
		{"header: false, fields: [id, amount]", "1,5;2\n", "`delimiter`"},
		{"", "id,amount\n1," + strings.Repeat("x", 3<<20), "line 2 is longer"},
		{"", "id,amount\n1,\"" + strings.Repeat("x\n", 1<<20) + "\"\n", "line 2 is longer"},
	} {
		r := compile(t, c.options, "id", "amount")
		r.recordBytes = 1 << 20
		if _, err := read(r, strings.NewReader(c.text), 2); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestAnAddedFieldDoesNotChangeTheDelimiter(t *testing.T) {
	r := compile(t, "header: false, fields: [a, b, c]", "a")
	found, err := r.newSample([]byte("1,new,x,p;q\n2,new,y,p;q\n3,new,z,p\n4,new,z,p;q\n"), true).findLayout()
	if err != nil || string(found.delimiter) != "," {
		t.Errorf("got %q, %v", found.delimiter, err)
	}
}

func TestInputErrorFailsTheDocumentEvenInTheFooter(t *testing.T) {
	for _, size := range []int{0, sampleBytes} {
		text := "a,b\n1,x\nTotal\n" + strings.Repeat("\n", size)
		body := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := read(compile(t, "until: Total", "a"), body, 1); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("with %d more bytes: got %v", size, err)
		}
	}
}

func TestStrayQuotesInLongDocuments(t *testing.T) {
	const rows = 100_000
	for row, wantFailed := range map[string]int{"2,y,5\n": 1, "2\",y,\"5\n": rows + 1} {
		r := compile(t, "", "a")
		r.recordBytes = 200 << 10
		results, err := read(r, strings.NewReader("a,b,c\n1,x,\"5\n"+strings.Repeat(row, rows)), 1)
		failed := 0
		for _, r := range results {
			if r.err != nil {
				failed++
			}
		}
		if err != nil || len(results) != rows+1 || failed != wantFailed {
			t.Errorf("%q: %d records, %d failed, %v", row, len(results), failed, err)
		}
	}
}

func TestContextFollowsTheBinding(t *testing.T) {
	context := func(header string) uint64 {
		results, err := read(compile(t, "", "a", "b"), strings.NewReader(header+"\n1,2\n"), 2)
		if err != nil {
			t.Fatal(err)
		}
		return results[0].context
	}
	if context("a,b") != context("Title\nA,B") || context("a,b") == context("b,a") || context("a,b") == context("a;b") {
		t.Error("the context must change exactly when the reading of a row does")
	}
}

func TestOptions(t *testing.T) {
	for _, yaml := range []string{"", "header: 7, until: ^T, delimiter: tab", "header: [4, 5], encoding: cp1252", "header: false, fields: [a]", "header: true"} {
		options := compile(t, yaml, "a").options
		options.Until.At = config.Pos{}
		stored, err := json.Marshal(options)
		var back Options
		if err := errors.Join(err, json.Unmarshal(stored, &back)); err != nil || !reflect.DeepEqual(back, options) {
			t.Errorf("%s: stored as %s, read back as %+v, %v", yaml, stored, back, err)
		}
	}
	for _, yaml := range []string{"header: 0", "header: [5, 4]", "header: [false, 2]", "fields: [a]", "until: '('", "quote: no", "delimiter: comma", "encoding: klingon"} {
		var mistake *config.Error
		if err := config.Decode("s.yaml", []byte(yaml), &Options{}, config.Env{}); !errors.As(err, &mistake) {
			t.Errorf("%s: got %v", yaml, err)
		}
	}
}
