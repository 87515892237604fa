package cli

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

const (
	// measuredRows is how many rows decide a table's widths. The rest are printed as they come.
	measuredRows = 1000
	// widestColumn keeps one long value from padding every other row. No value is cut.
	widestColumn = 80
)

// table prints aligned columns for people to read, with control characters escaped.
type table struct {
	out     io.Writer
	right   []bool
	widths  []int
	pending [][]string
	started bool
	err     error
}

func newTable(out io.Writer, header ...string) *table {
	t := &table{out: out, right: make([]bool, len(header)), widths: make([]int, len(header))}
	t.add(header...)
	return t
}

// alignRight marks columns, counted from 0, as numbers.
func (t *table) alignRight(columns ...int) {
	for _, column := range columns {
		t.right[column] = true
	}
}

// add takes one cell for each column. An error in writing is kept for flush.
func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = printable(cell)
	}
	if t.started {
		t.write(row)
		return
	}
	for i, cell := range row {
		t.widths[i] = max(t.widths[i], widthOf(cell))
	}
	if t.pending = append(t.pending, row); len(t.pending) > measuredRows {
		t.start()
	}
}

// flush prints the rows that are still held.
func (t *table) flush() error {
	if !t.started {
		t.start()
	}
	return t.err
}

func (t *table) start() {
	rule := make([]string, len(t.widths))
	for i, width := range t.widths {
		rule[i] = strings.Repeat("-", width)
	}
	t.write(t.pending[0])
	t.write(rule)
	for _, row := range t.pending[1:] {
		t.write(row)
	}
	t.pending, t.started = nil, true
}

func (t *table) write(row []string) {
	for i, cell := range row {
		if padding := strings.Repeat(" ", max(0, t.widths[i]-widthOf(cell))); t.right[i] {
			row[i] = padding + cell
		} else {
			row[i] = cell + padding
		}
	}
	if t.err == nil {
		_, t.err = io.WriteString(t.out, strings.TrimRight(strings.Join(row, "  "), " ")+"\n")
	}
}

// widthOf measures no further than widestColumn, since a cell may hold megabytes.
func widthOf(cell string) int {
	const measuredBytes = 16 * widestColumn
	return min(widestColumn, runewidth.StringWidth(cell[:min(len(cell), measuredBytes)]))
}

// printable escapes the characters with which a publisher's text could steer a terminal or reorder a line.
func printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if (r < ' ' || r > '~') && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// counted is a number and a noun that takes s in the plural.
func counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.FormatInt(count, 10) + " " + noun
}
