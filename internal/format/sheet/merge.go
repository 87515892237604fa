package sheet

import (
	"bytes"
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/sheet/book"
)

// errStop ends a walk over rows early.
var errStop = errors.New("no more rows are wanted")

// merger repeats a vertically merged cell's value in the rows below, in its first column.
type merger struct {
	// waiting is sorted by top row, and active is indexed by column.
	waiting []book.Range
	active  []repeat
	// last is the lowest row of any merge, and row the last that was seen.
	last, row int
}

type repeat struct {
	value  format.Value
	bottom int
}

func newMerger(merges []book.Range) *merger {
	m := &merger{}
	for _, merge := range merges {
		if merge.Bottom > merge.Top {
			m.waiting, m.last = append(m.waiting, merge), max(m.last, merge.Bottom)
		}
	}
	slices.SortFunc(m.waiting, func(a, b book.Range) int { return a.Top - b.Top })
	return m
}

func (m *merger) done() bool { return m.row >= m.last }

// fill must see every row until done. One with no text of its own stays empty, as it only makes the row above taller.
func (m *merger) fill(number int, cells []format.Value) []format.Value {
	m.row = number
	if len(m.active) > 0 && slices.ContainsFunc(cells, filled) {
		for column, above := range m.active {
			if number <= above.bottom && (column >= len(cells) || !filled(cells[column])) {
				cells = book.Put(cells, column, above.value)
			}
		}
	}
	for len(m.active) > 0 && m.active[len(m.active)-1].bottom <= number {
		m.active = m.active[:len(m.active)-1]
	}
	for ; len(m.waiting) > 0 && m.waiting[0].Top <= number; m.waiting = m.waiting[1:] {
		if merge := m.waiting[0]; merge.Top == number && merge.Left < len(cells) {
			m.active = append(m.active, make([]repeat, max(0, merge.Left+1-len(m.active)))...)
			m.active[merge.Left] = repeat{format.Value{Text: bytes.Clone(cells[merge.Left].Text), Kind: cells[merge.Left].Kind}, merge.Bottom}
		}
	}
	return cells
}

func filled(cell format.Value) bool { return len(bytes.TrimSpace(cell.Text)) > 0 }

// eachRow visits a sheet's rows as texts, empty rows included, until visit returns false.
func eachRow(s book.Sheet, merges []book.Range, visit func([]string) bool) error {
	merged, next := newMerger(merges), 1
	for chunk, err := range s.Chunks() {
		if err != nil {
			return err
		}
		err = chunk.Rows(func(number int, cells []format.Value) error {
			for ; next < number; next++ {
				if !visit(nil) {
					return errStop
				}
			}
			cells = merged.fill(number, cells)
			if err := checkSize(number, cells); err != nil {
				return err
			}
			row := make([]string, len(cells))
			for i, cell := range cells {
				if row[i] = string(cell.Text); isUncomputed(cell) {
					row[i] = "0" // It is most likely a figure, and so shows a row of totals for what it is.
				}
			}
			if next++; !visit(row) {
				return errStop
			}
			return nil
		})
		if errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}
