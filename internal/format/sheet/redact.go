package sheet

import (
	"bytes"
	"slices"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/sheet/book"
	"github.com/millrace/millrace/internal/format/sheet/xlsx"
)

// Redact implements format.Redactor. The copy is an xlsx of the cells' values alone, since a row may also be in the
// shared strings, a comment, a link, a chart or a pivot table's cache.
func (*reader) Redact(in format.Input, unwanted func([]byte) bool) ([]byte, error) {
	var out bytes.Buffer
	found := false
	err := open(in, func(all []book.Sheet) error {
		w := xlsx.NewWriter(&out)
		for _, s := range all {
			w.StartSheet(s.Name, s.Hidden)
			merges, err := copyRows(s, w, func(raw []byte) bool {
				drop := unwanted(raw)
				found = found || drop
				return drop
			})
			if err != nil {
				return inSheet(s.Name, err)
			}
			w.EndSheet(merges)
		}
		return w.Close()
	})
	if err != nil || !found {
		return nil, err
	}
	return out.Bytes(), nil
}

// copyRows returns the copy's merged cells. One that starts in an unwanted row moves down to the first other that reads it.
func copyRows(s book.Sheet, w *xlsx.Writer, unwanted func([]byte) bool) ([]book.Range, error) {
	all, err := s.Merges()
	if err != nil {
		return nil, err
	}
	starting := map[int][]book.Range{}
	for _, m := range all {
		starting[m.Top] = append(starting[m.Top], m)
	}
	var merges, orphans []book.Range
	var raw []byte
	merged := newMerger(all)
	visit := func(number int, own []format.Value) error {
		cells := merged.fill(number, slices.Clone(own))
		if err := checkSize(number, cells); err != nil {
			return err
		}
		if raw = appendLine(raw[:0], cells); unwanted(raw) {
			orphans = append(orphans, starting[number]...)
			delete(starting, number)
			return nil
		}
		if slices.ContainsFunc(own, filled) {
			for _, m := range orphans {
				if m.Top = number; number <= m.Bottom && m.Left < len(cells) {
					own, merges = book.Put(own, m.Left, cells[m.Left]), append(merges, m)
				}
			}
			orphans = nil
		}
		w.Row(number, own)
		return nil
	}
	for chunk, err := range s.Chunks() {
		if err == nil {
			err = chunk.Rows(visit)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(merges, slices.DeleteFunc(slices.Clone(all), func(m book.Range) bool { return starting[m.Top] == nil })...), nil
}
