package table

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/format"
)

// Binding ties a mapping's selectors to the fields of one document.
type Binding struct {
	// Header holds the header's rows, and LastRow is the number of the last; 0 if there is none.
	Header  [][]string
	LastRow int
	// Width is the number of fields, and Found the number of selectors that have one.
	Width, Found int
	// Ragged says that a row may omit its trailing empty cells, as those of a sheet do.
	Ragged bool

	// needed leaves out the fields at the end that have neither a name nor a selector.
	needed int
	fields [][]int
	header header
	omit   *regexp.Regexp

	vocabulary *vocabulary
}

func newBinding(m match) *Binding {
	b := &Binding{Header: m.rows, LastRow: m.lastRow, Width: len(m.names), Found: m.found, fields: m.fields, header: m.header, vocabulary: newVocabulary(m.rows)}
	for field, name := range m.names {
		if name.exact != "" || m.rows == nil {
			b.needed = field + 1
		}
	}
	for _, field := range slices.Concat(m.fields...) {
		b.needed = max(b.needed, field+1)
	}
	return b
}

// Shapes is the number of root shapes, for each of which a row is visited.
func (b *Binding) Shapes() int { return len(b.fields) }

// Context hashes the binding, with whatever else the format's reading of a row depends on.
func (b *Binding) Context(dialect string) uint64 {
	omit := ""
	if b.omit != nil {
		omit = b.omit.String()
	}
	return xxh3.HashString(fmt.Sprintf("%v %d %d %t %q %s", b.fields, b.Width, b.needed, b.Ragged, omit, dialect))
}

// ListFields implements format.FieldLister, for a Batch to call. A field with no name is listed only if it is read.
func (b *Binding) ListFields(_ bool, visit func(name string, read bool)) (whole bool) {
	read := make([]bool, b.Width)
	for _, field := range slices.Concat(b.fields...) {
		if field != absent {
			read[field] = true
		}
	}
	for field, name := range b.header.names {
		if name.exact != "" || read[field] || b.Header == nil {
			visit(b.header.address(field), read[field])
		}
	}
	return true
}

func trim(cell format.Value) []byte { return bytes.TrimSpace(cell.Text) }

func filled(cell format.Value) bool { return len(trim(cell)) > 0 }

// IsRecord is false for an empty row and for a repeat of the header.
func (b *Binding) IsRecord(cells []format.Value) bool {
	return slices.ContainsFunc(cells, filled) &&
		!slices.ContainsFunc(b.Header, func(header []string) bool { return repeats(header, cells) })
}

// repeats wants two names at least, since one alone may well be a value.
func repeats(header []string, cells []format.Value) bool {
	for i := range max(len(header), len(cells)) {
		var want, got string
		if i < len(header) {
			want = strings.TrimSpace(header[i])
		}
		if i < len(cells) {
			got = string(trim(cells[i]))
		}
		if !strings.EqualFold(want, got) {
			return false
		}
	}
	return countFilled(header) > 1
}

// Fits reports whether a row has a cell for each field, and no text past the last.
func (b *Binding) Fits(cells []format.Value) bool {
	return (b.Ragged || len(cells) >= b.needed) && !b.overflows(cells)
}

func (b *Binding) overflows(cells []format.Value) bool {
	return len(cells) > b.Width && slices.ContainsFunc(cells[b.Width:], filled)
}

// Row is the format.Node of a row. A format fills one again for each record.
type Row struct {
	Cells  []format.Value
	fields []int
}

// Values implements format.Node.
func (r *Row) Values(selector int, to []format.Value) []format.Value {
	if field := r.fields[selector]; field != absent && field < len(r.Cells) {
		return append(to, r.Cells[field])
	}
	return to
}

// Children implements format.Node. Nothing is nested in a row.
func (r *Row) Children(_ int, to []format.Node) []format.Node { return to }

// Read makes row serve a shape's selectors, and fails it if its cells do not fit the fields.
// It then keeps only the cells that are surely whole and in place, so that no wrong key is read.
// An open row is one that the document ends in, with no sign that it is complete.
func (b *Binding) Read(row *Row, shape int, open bool) error {
	row.fields = b.fields[shape]
	count := len(row.Cells)
	switch {
	case b.Omits(row.Cells):
		return format.ErrNotRecord
	case b.overflows(row.Cells):
		row.Cells = row.Cells[:1]
		return fmt.Errorf("the row has %d cells, but the table has %d fields: a value may hold the `delimiter` and lack quotes, or a field has been added", count, b.Width)
	case count >= b.needed || b.Ragged && !open:
		return nil
	case open:
		row.Cells = row.Cells[:max(count-1, 0)]
		return fmt.Errorf("the document ends after %d of this row's %d cells: it seems cut short. If this is a footer, set `until`", count, b.needed)
	}
	short := &ShortRowError{cells: count, needed: b.needed, remark: isRemark(row.Cells)}
	if !short.remark {
		row.Cells = row.Cells[:1]
	}
	return short
}

// ShortRowError is the failure of a row with too few cells.
type ShortRowError struct {
	cells, needed int
	remark        bool
}

func (e *ShortRowError) Error() string {
	return fmt.Sprintf("the row has %d of %d cells. Set `until` if it starts a footer, or `ragged: true` if rows omit their last cells when empty", e.cells, e.needed)
}

// Skippable reports whether the row looks like a title, a total or a note. Its Node is
// then whole, and a mapping whose `where` rejects it may skip it instead of failing it.
func (e *ShortRowError) Skippable() bool { return e.remark }

func isRemark(cells []format.Value) bool {
	count := 0
	for _, cell := range cells {
		if !filled(cell) {
			continue
		}
		if count++; count == 1 && bytes.Contains(bytes.ToLower(cell.Text), []byte("total")) {
			return true
		}
	}
	return count <= 2
}

// OmitsEmptyCells reports whether the first rows of a body plainly come from a writer
// that drops trailing empty cells: some rows are full, many are short, and none ends empty.
func (b *Binding) OmitsEmptyCells(rows iter.Seq[[]string]) bool {
	const leastShort, leastShare = 3, 10
	full, short, previous := 0, 0, 0
	for _, row := range numbered(rows) {
		switch {
		case countFilled(row) == 0:
		case row[len(row)-1] == "":
			return false
		case len(row) >= b.needed:
			full++
		case previous+len(row) == b.needed+1:
			// These are the halves of a row that an unquoted line end broke.
			short, previous = short-1, 0
			continue
		case len(row) > 1:
			short++
		}
		if previous = len(row); previous >= b.needed {
			previous = 0
		}
	}
	return full > 0 && short >= leastShort && short*leastShare >= full+short
}
