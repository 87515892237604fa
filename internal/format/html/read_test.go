package html

import (
	"errors"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/shapetest"
)

var each, with = shapetest.Each, shapetest.With

func tables(selector string) Options { return Options{Table: config.Text{Value: selector}} }

func visitAll(tb testing.TB, o Options, in format.Input, shapes []*format.Shape, visit func(*format.Record)) error {
	tb.Helper()
	reader, err := o.Compile(shapes)
	if err != nil {
		tb.Fatal(err)
	}
	return reader.Split(in, func(b format.Batch) error { return b.Each(visit) })
}

// read gives each record's values, or its failure after "!", or the document's after "!!".
func read(tb testing.TB, o Options, text string, shapes ...*format.Shape) []string {
	tb.Helper()
	var records []string
	err := visitAll(tb, o, format.Input{Body: strings.NewReader(text)}, shapes, func(r *format.Record) {
		if n, err := r.Parse(); errors.Is(err, format.ErrNotRecord) {
			return
		} else if err != nil {
			records = append(records, "!"+err.Error())
		} else {
			records = append(records, shapetest.Show(n, shapes[r.Shape], "[]"))
		}
	})
	if err != nil {
		return []string{"!!" + err.Error()}
	}
	return records
}

// expect takes a "…" at the end of want for any text.
func expect(t *testing.T, records []string, want string) {
	t.Helper()
	got := strings.Join(records, "|")
	if start, open := strings.CutSuffix(want, "…"); got != want && (!open || !strings.HasPrefix(got, start)) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
