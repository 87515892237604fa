package export

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"

	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/testenv"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/engines"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, location string) warehouse.Warehouse {
	store := must(engines.Open(location, t.TempDir()))
	t.Cleanup(func() { store.Close() })
	return store
}

func TestDuckDBReadsParquetBack(t *testing.T) {
	const query = `select * from (values
		(null::bigint, null::numeric, null::decimal(5,2), null::decimal(18,2), null::decimal(30,4), null::float8, null::bool,
			null::date, null::timestamp, null::timestamptz, null::text),
		(700000000000000001, 1.125, -0.05, 1234567890123456.78, -12345678901234567890123456.7891, 0.1, true,
			date '1899-12-31', timestamp '1969-12-31 23:59:59.000001', timestamptz '2020-03-04 05:06:07+02', ''),
		(-1, 2.375, 1.00, 2.00, 3.0000, 4, false, date '2020-03-04', null, null, '=é')) as v(z, y, x, w, v, u, t, s, r, q, p)`
	for _, engine := range []string{"duckdb", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			reader := open(t, filepath.Join(t.TempDir(), "w.duckdb"))
			store := reader
			if engine == "postgres" {
				store = open(t, testenv.Postgres(t))
			}
			var file bytes.Buffer
			must(Write(t.Context(), &file, must(store.Query(t.Context(), query)), Parquet))
			path := filepath.Join(t.TempDir(), "rows.parquet")
			must(0, os.WriteFile(path, file.Bytes(), 0o600))
			tx := must(reader.Begin(t.Context()))
			got := must(warehouse.Strings(t.Context(), tx, "select *, p is null from read_parquet("+schema.Literal(path)+")"))
			tx.Rollback()
			want := must(warehouse.Strings(t.Context(), store, "select *, p is null from ("+query+") as q"))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

func column(t schema.Type, values ...string) Result {
	return Result{Columns: []schema.Column{{Name: "=c", Type: t}}, Each: func(visit func([][]byte) error) error {
		for _, value := range values {
			if err := visit([][]byte{[]byte(value)}); err != nil {
				return err
			}
		}
		return nil
	}}
}

func TestCells(t *testing.T) {
	for _, c := range []struct {
		kind        schema.Kind
		value, want string
	}{
		{schema.Integer, "-999999999999999", "<v>-999999999999999</v>"},
		{schema.Integer, "1000000000000001", ">1000000000000001</t>"},
		{schema.Decimal, "1.5000000000000000", "<v>1.5000000000000000</v>"},
		{schema.Float, "NaN", ">NaN</t>"},
		{schema.Date, "2020-03-04", "<v>43894</v>"},
		{schema.Date, "1900-02-28", ">1900-02-28</t>"},
		{schema.TimestampTZ, "2020-03-04T12:00:00Z", `s="5"><v>43894.5</v>`},
		{schema.Timestamp, "2020-03-04T12:00:00.000001", ".000001</t>"},
		{schema.Text, "=1<\x1b_x0041_", ">=1&#60;_x001B__x005F_x0041_</t>"},
	} {
		if got := string(appendCell(nil, []byte(c.value), schema.Type{Kind: c.kind})); !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, without %s", c.value, got, c.want)
		}
	}
}

func TestNoPartOfATextStartsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1;=2": "'=1;'=2", "a\r\n@b": "a\r\n'@b", `a;"+1`: `a;"'+1`, "a; b-c\nd=e": "a; b-c\nd=e", "": "",
	} {
		if got := Guard(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestRowsContinueOnFurtherSheets(t *testing.T) {
	var file bytes.Buffer
	must(0, writeXLSX(&file, column(schema.Type{}, "a", "b", "c", "d", "e"), 3))
	archive := must(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
	for sheet, rows := range map[string]int{"1": 3, "2": 3, "3": 2} {
		text := string(must(io.ReadAll(must(archive.Open("xl/worksheets/sheet" + sheet + ".xml")))))
		if strings.Count(text, "<row ") != rows || !strings.Contains(text, ">=c</t>") {
			t.Errorf("sheet %s is %s", sheet, text)
		}
	}
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	out := bufio.NewWriter(io.Discard)
	for _, err := range []error{
		XLSX(out, column(schema.Type{}, strings.Repeat("é", cellCharacters), strings.Repeat("😀", cellCharacters/2+1))),
		Parquet(out, column(schema.Type{Kind: schema.Date}, "2020-03-04", "infinity")),
		Parquet(out, column(schema.Type{Kind: schema.Decimal, Precision: 38}, "0.5", strings.Repeat("9", 38))),
	} {
		if err == nil || !strings.HasPrefix(err.Error(), "row 2, column =c: ") {
			t.Errorf("got %v", err)
		}
	}
}
