package json

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/format"
)

func TestRequiredKeys(t *testing.T) {
	const document = `{"id":1,"Full Name":null,"meta":null}` + "\n" + `{"id":2}` + "\n"
	optional := each("", "id", "gone")
	optional.Selectors[1].Optional = true
	alternatives := each("", "gone", "id")
	alternatives.Selectors[0].Column = "id"
	for _, c := range []struct {
		shape   *format.Shape
		missing string
	}{
		{each("", "id", "~full_name", "meta.inner", "."), ""},
		{optional, ""},
		{alternatives, ""},
		{with(each("", "id"), each("meta.list", "x")), ""},
		{each("", "id", "~title"), `no field "title" for column title; they have Full Name, id, meta`},
		{each("", "ID"), `no field "ID"`},
		{each("", "mtea.inner"), `no field "mtea.inner"`},
		{with(each("", "id"), each("list", "x")), `no field "list" for a child`},
	} {
		r, err := Options{RequireKeys: true}.Compile([]*format.Shape{c.shape})
		if err != nil {
			t.Fatal(err)
		}
		err = r.Split(format.Input{Name: "rows.jsonl", Body: strings.NewReader(document)}, func(format.Batch) error { return nil })
		if (err == nil) != (c.missing == "") || err != nil && !strings.Contains(err.Error(), c.missing) {
			t.Errorf("%v: got %v, want %q", c.shape.Selectors, err, c.missing)
		}
	}
}
