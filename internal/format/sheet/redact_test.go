package sheet

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/sheet/book"
	"github.com/millrace/millrace/internal/format/sheet/xlsx"
)

func TestARedactedWorkbookKeepsItsOtherRows(t *testing.T) {
	text := func(s string) format.Value { return format.Value{Text: []byte(s)} }
	kinds := []format.Value{
		text(" _x0041_ <&>\r\n\x01"), {Text: []byte("-1.5"), Kind: format.Number}, {Text: []byte("2020-03-04"), Kind: format.Time},
		book.Boolean(true), book.Boolean(false), {Text: []byte("=A1<2"), Kind: book.Uncomputed},
	}
	var file bytes.Buffer
	w := xlsx.NewWriter(&file)
	w.StartSheet("R&D", false)
	w.Row(2, []format.Value{text("Firm"), text("Quixby")})
	w.Row(3, []format.Value{{}, text("Ann")})
	w.Row(4, []format.Value{{}, text("Cy")})
	w.Row(7, kinds)
	w.EndSheet([]book.Range{{Top: 2, Bottom: 4}})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	redacted, err := new(reader).Redact(format.Input{Body: &file, TempDir: t.TempDir()}, func(raw []byte) bool { return string(raw) == "Firm,Quixby" })
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = open(format.Input{Body: bytes.NewReader(redacted), TempDir: t.TempDir()}, func(all []book.Sheet) error {
		merges, err := all[0].Merges()
		merged := newMerger(merges)
		for chunk := range all[0].Chunks() {
			_ = chunk.Rows(func(number int, cells []format.Value) error {
				got = append(got, fmt.Sprint(all[0].Name, number, merged.fill(number, cells)))
				return nil
			})
		}
		return err
	})
	want := []string{
		fmt.Sprint("R&D", 3, []format.Value{text("Firm"), text("Ann")}), fmt.Sprint("R&D", 4, []format.Value{text("Firm"), text("Cy")}), fmt.Sprint("R&D", 7, kinds),
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}
