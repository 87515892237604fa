package sheet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/sheet/book"
	"github.com/millrace/millrace/internal/format/table"
)

type batch struct {
	*page
	base int64
	rows book.Chunk

	record format.Record
	cells  []format.Value
	row    table.Row
}

// ListFields implements format.FieldLister.
func (b *batch) ListFields(thorough bool, visit func(name string, read bool)) bool {
	return b.binding.ListFields(thorough, visit)
}

// Each implements format.Batch.
func (b *batch) Each(visit func(*format.Record)) error {
	var raw, kinds []byte
	parse := b.parse
	return inSheet(b.Name, b.rows.Rows(func(number int, cells []format.Value) error {
		if number <= b.binding.LastRow || !b.binding.IsRecord(cells) {
			return nil
		}
		if err := cmp.Or(checkSize(number, cells), b.binding.CheckOrder(int64(number), cells)); err != nil {
			return err
		}
		// The line does not tell the number 1.5 from the text 1.5, which a source may read differently.
		b.cells, raw, kinds = cells, appendLine(raw[:0], cells), kinds[:0]
		for _, cell := range cells {
			kinds = append(kinds, byte(cell.Kind))
		}
		context := xxh3.HashSeed(kinds, b.context)
		for shape := range b.binding.Shapes() {
			b.record = format.Record{Shape: shape, Position: b.base + int64(number), Raw: raw, Context: context, Parse: parse}
			visit(&b.record)
		}
		return nil
	}))
}

func (b *batch) parse() (format.Node, error) {
	// A cell cannot slip sideways as it can in CSV, so one past the header is only a column with no name.
	width := min(len(b.cells), b.binding.Width)
	b.row.Cells = b.cells[:width]
	if err := b.binding.Read(&b.row, b.record.Shape, false); err != nil {
		return &b.row, err
	}
	if len(b.options.Fields) > 0 && slices.ContainsFunc(b.cells[width:], filled) {
		return &b.row, fmt.Errorf("the row has %d cells, but `fields` names %d", len(b.cells), width)
	}
	if slices.ContainsFunc(b.row.Cells, isUncomputed) {
		return &b.row, b.dropUncomputed()
	}
	return &b.row, nil
}

func isUncomputed(cell format.Value) bool { return cell.Kind == book.Uncomputed }

// dropUncomputed empties the formulas that have no result, and fails if a column reads one.
func (b *batch) dropUncomputed() (err error) {
	for i, selector := range b.roots[b.record.Shape].Selectors {
		if err == nil && slices.ContainsFunc(b.row.Values(i, nil), isUncomputed) {
			err = fmt.Errorf("column %s: the cell's formula was saved without its result. Open the workbook in a spreadsheet program and save it", selector.Column)
		}
	}
	b.row.Cells = slices.Clone(b.row.Cells)
	for i, cell := range b.row.Cells {
		if isUncomputed(cell) {
			b.row.Cells[i] = format.Value{}
		}
	}
	return err
}

// appendLine spells a row as a line of CSV.
func appendLine(line []byte, cells []format.Value) []byte {
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		if !slices.ContainsFunc(cell.Text, needsQuotes) {
			line = append(line, cell.Text...)
			continue
		}
		line = append(line, '"')
		for _, c := range cell.Text {
			if line = append(line, c); c == '"' {
				line = append(line, c)
			}
		}
		line = append(line, '"')
	}
	return line
}

func needsQuotes(c byte) bool { return c <= ',' && (c == ',' || c == '"' || c == '\r' || c == '\n') }

// stored is a book.Chunk of rows that are already parsed.
type stored struct {
	rows  []storedRow
	cells []storedCell
	texts []byte
}

type storedRow struct{ number, width int }

type storedCell struct {
	length int32
	kind   format.Kind
}

func (s *stored) add(number int, cells []format.Value) {
	s.rows = append(s.rows, storedRow{number, len(cells)})
	for _, cell := range cells {
		s.cells, s.texts = append(s.cells, storedCell{int32(len(cell.Text)), cell.Kind}), append(s.texts, cell.Text...)
	}
}

func (s *stored) size() int { return len(s.texts) + len(s.cells) }

// Rows implements book.Chunk.
func (s *stored) Rows(visit func(int, []format.Value) error) error {
	var values []format.Value
	cells, texts := s.cells, s.texts
	for _, row := range s.rows {
		values = values[:0]
		for _, cell := range cells[:row.width] {
			values, texts = append(values, format.Value{Text: texts[:cell.length:cell.length], Kind: cell.kind}), texts[cell.length:]
		}
		if err := visit(row.number, values); err != nil {
			return err
		}
		cells = cells[row.width:]
	}
	return nil
}
