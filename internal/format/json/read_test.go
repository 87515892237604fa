package json

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/shapetest"
)

var each, with = shapetest.Each, shapetest.With

func compile(tb testing.TB, batchBytes int, shapes ...*format.Shape) *reader {
	tb.Helper()
	compiled, err := Options{}.Compile(shapes)
	if err != nil {
		tb.Fatal(err)
	}
	r := compiled.(*reader)
	r.batchBytes = batchBytes
	return r
}

// readAll gives each record as "position:values", with "!" for ":" if it failed.
func readAll(r *reader, body io.Reader, shapes ...*format.Shape) (records []string, err error) {
	err = r.Split(format.Input{Body: body}, func(b format.Batch) error {
		return b.Each(func(record *format.Record) {
			n, err := record.Parse()
			text := fmt.Sprint(record.Position, map[bool]string{true: ":", false: "!"}[err == nil])
			if n != nil {
				text += shapetest.Show(n, shapes[record.Shape], "<>")
			}
			records = append(records, text)
		})
	})
	return records, err
}

func read(tb testing.TB, document string, batchBytes int, shapes ...*format.Shape) string {
	tb.Helper()
	records, err := readAll(compile(tb, batchBytes, shapes...), strings.NewReader(document), shapes...)
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(records, " ")
}
