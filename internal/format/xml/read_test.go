package xml

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/shapetest"
)

var each, with = shapetest.Each, shapetest.With

type outcome struct {
	format.Record
	values string
	err    error
}

func readAll(tb testing.TB, body io.Reader, batchBytes int, shapes ...*format.Shape) ([]outcome, error) {
	tb.Helper()
	compiled, err := Options{}.Compile(shapes)
	if err != nil {
		tb.Fatal(err)
	}
	compiled.(*reader).batchBytes = batchBytes
	var batches []format.Batch
	err = compiled.Split(format.Input{Body: body}, func(b format.Batch) error {
		batches = append(batches, b)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var all []outcome
	for _, b := range batches {
		err := b.Each(func(r *format.Record) {
			n, err := r.Parse()
			o := outcome{Record: *r, err: err}
			if o.Parse = nil; n != nil {
				o.values = shapetest.Show(n, shapes[r.Shape], "[]")
			}
			all = append(all, o)
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// read gives a document's records apart by spaces, with "!" before each that failed.
func read(tb testing.TB, document string, shapes ...*format.Shape) string {
	tb.Helper()
	all, err := readAll(tb, strings.NewReader(document), format.BatchBytes, shapes...)
	if err != nil {
		return fmt.Sprint("error: ", err)
	}
	var records []string
	for _, o := range all {
		if o.err != nil {
			o.values = "!" + o.values
		}
		records = append(records, o.values)
	}
	return strings.Join(records, " ")
}
