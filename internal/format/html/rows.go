package html

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/millrace/millrace/internal/dom"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/table"
)

type tableBatch struct {
	*tableReader
	page *page
	// opened says that tables and refusal are set.
	opened  bool
	tables  []boundGrid
	refusal error
	// vacant is all that is left of a page whose records have been forgotten.
	vacant []int64

	store   *store
	record  format.Record
	element *html.Node
	cells   []format.Value
	matches []dom.Match
	failure error
}

func (b *tableBatch) open() {
	if !b.opened {
		b.opened = true
		if vacant, whole := b.page.vacancies(); whole {
			b.vacant = vacant
		} else {
			b.tables, b.refusal = b.bindAll(b.page)
		}
	}
}

// ListFields implements format.FieldLister.
func (b *tableBatch) ListFields(thorough bool, visit func(name string, read bool)) (whole bool) {
	b.open()
	seen := map[string]bool{}
	for _, t := range b.tables {
		t.binding.ListFields(thorough, func(name string, read bool) {
			if !seen[name] {
				seen[name] = true
				visit(name, read)
			}
		})
	}
	return len(b.tables) > 0
}

// Each implements format.Batch. Rows are counted on from one table to the next.
func (b *tableBatch) Each(visit func(*format.Record)) error {
	b.open()
	b.store = newStore()
	defer b.store.release()
	defer release(b.page.buffer)
	for _, position := range b.vacant {
		visit(vacancy(position))
	}
	before, parse := 0, b.parse
	for _, t := range b.tables {
		for i := t.binding.LastRow; i < len(t.rows); i++ {
			r := t.rows[i]
			if b.element = r.element; isForgotten(r.element) {
				for range t.columns {
					visit(vacancy(int64(before + i + 1)))
				}
				continue
			}
			b.readCells(r)
			if b.table.HasFooter() && r.kind != emptyRow && b.table.StartsFooter(dom.AppendText(nil, r.element), b.cells) {
				break
			}
			passed := r.kind == bannerRow || r.kind == footRow
			if err := t.binding.CheckOrder(int64(before+i+1), b.cells); err != nil && !passed {
				return err
			}
			if !passed && !b.isRecord(t, r) {
				continue
			}
			b.store.raw = appendHTML(b.store.raw[:0], r.element)
			for shape := range t.columns {
				if b.failure = b.extract(t, r, shape); passed {
					b.failure = format.ErrNotRecord
				}
				b.record = format.Record{Shape: shape, Position: int64(before + i + 1), Raw: b.store.raw, Context: b.store.hash(b.failure), Parse: parse}
				visit(&b.record)
			}
		}
		before += len(t.rows)
	}
	return b.refusal
}

func (b *tableBatch) readCells(r row) {
	b.cells = b.cells[:0]
	for _, c := range r.slots {
		var value format.Value
		if c != nil {
			value.Text = c.text
		}
		b.cells = append(b.cells, value)
	}
}

func (b *tableBatch) isRecord(t boundGrid, r row) bool {
	switch r.kind {
	case emptyRow:
		// A row of icons may still hold the links that are asked for.
		for shape, columns := range t.columns {
			for i, column := range columns {
				if name := b.attributes[shape][i]; name != "" && len(b.attributeOf(r, column, name)) > 0 {
					return true
				}
			}
		}
		return false
	case headingRow:
		// A header that the options place is the whole header.
		return len(b.options.Header) > 0 && r.has(atom.Td) && t.binding.IsRecord(b.cells)
	case bodyRow:
		return t.binding.IsRecord(b.cells) && (r.has(atom.Td) || !t.repeatsHeading(r))
	}
	return false
}

func (t boundGrid) repeatsHeading(r row) bool {
	names := r.names()
	for _, heading := range t.rows[:t.binding.LastRow] {
		if slices.Equal(heading.names(), names) {
			return true
		}
	}
	return false
}

// attributeOf gives an attribute of a cell, and of the elements in it.
func (b *tableBatch) attributeOf(r row, column int, name string) []dom.Match {
	b.matches = b.matches[:0]
	if column < 0 || column >= len(r.slots) || r.slots[column] == nil {
		return nil
	}
	top := r.slots[column].element
	for n := top; n != nil; n = dom.Next(n, top) {
		// An icon and its label often link to the same place.
		if value, found := dom.Attribute(n, name); found && (len(b.matches) == 0 || b.matches[len(b.matches)-1].Text != value) {
			b.matches = append(b.matches, dom.Match{Text: value})
		}
	}
	return b.matches
}

// extract fills the store from a row. Of one that does not fit, it takes the cells that are surely in place.
func (b *tableBatch) extract(t boundGrid, r row, shape int) error {
	s, read := b.store, table.Row{Cells: b.cells}
	s.reset()
	err := t.binding.Read(&read, shape, false)
	if err != nil && !errors.Is(err, format.ErrNotRecord) && len(b.cells) > t.binding.Width {
		err = fmt.Errorf("the row has %d cells, but the header has %d. If the header has several rows, list them in `header`", len(b.cells), t.binding.Width)
	}
	for i, column := range t.columns[shape] {
		first := len(s.values)
		switch name := b.attributes[shape][i]; {
		case column < 0 || column >= len(read.Cells):
		case name != "":
			if err := s.addColumn(b.attributeOf(r, column, name)); err != nil {
				s.slots = append(s.slots, make([]span, len(t.columns[shape])-i)...)
				return err
			}
			continue
		default:
			s.text, s.values = append(s.text, read.Cells[column].Text...), append(s.values, read.Cells[column])
		}
		s.slots = append(s.slots, span{first, len(s.values)})
	}
	return err
}

func (b *tableBatch) parse() (format.Node, error) {
	if errors.Is(b.failure, format.ErrNotRecord) {
		return nil, b.failure
	}
	root, misfit := b.store.checked(b.record.Raw)
	if misfit != nil {
		return root, misfit
	}
	return root, b.failure
}
