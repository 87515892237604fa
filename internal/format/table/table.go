package table

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
)

// Table is a mapping's selectors, compiled. It is safe for concurrent use.
type Table struct {
	options     Options
	until, omit *regexp.Regexp
	shapes      [][]selector
}

// Compile checks the shapes that a mapping wants from a table of rows.
func Compile(options Options, roots []*format.Shape) (*Table, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	t := &Table{options: options}
	// Validate has compiled both.
	t.until, _ = Footer(options.Until)
	t.omit, _ = options.omitted()
	for _, root := range roots {
		if each := root.Each; each.Path != "" || len(each.Match) > 0 || each.From != "" {
			return nil, each.At.Errorf("in a table of rows every row is a record: remove `each`")
		}
		if len(root.Children) > 0 {
			return nil, root.Children[0].Each.At.Errorf("a row has nothing nested in it: cut children from a field, as in `each: {from: officials, split: \";\"}`")
		}
		selectors := make([]selector, len(root.Selectors))
		for i, from := range root.Selectors {
			selectors[i] = newSelector(from)
		}
		t.shapes = append(t.shapes, selectors)
	}
	return t, t.checkFields()
}

// checkFields finds the mistakes that need no document, since the options give the names.
func (t *Table) checkFields() error {
	if !t.options.headless() {
		return nil
	}
	m := t.match([][]string{t.options.Fields})
	if m.ambiguous != nil {
		return m.ambiguousAt.Errorf("%v", m.ambiguous)
	}
	for _, s := range m.missing {
		if s.position == 0 || len(t.options.Fields) > 0 {
			return s.At.Errorf("column %s: `fields` has no %q (%s). Add it there, correct `from`, select by position, as \"#1\", or write `value: null` if this source lacks it", s.Column, s.Value, m.nearest(s))
		}
	}
	return nil
}

// Headless reports whether the options say that there is no header.
func (t *Table) Headless() bool { return t.options.headless() }

// HasFooter reports whether `until` is set.
func (t *Table) HasFooter() bool { return t.until != nil }

// StartsFooter reports whether `until` matches a row, as written or at its first filled cell.
func (t *Table) StartsFooter(raw []byte, cells []format.Value) bool {
	first := slices.IndexFunc(cells, filled)
	return t.until != nil && (t.until.Match(raw) || first >= 0 && t.until.Match(trim(cells[first])))
}

// ErrEmpty is Bind's error for a document in which no row has text.
var ErrEmpty = errors.New("the document is empty: it lacks even a header. Fetch it again or, if this source never has one, set `header: false`")

// MissingError is Bind's error when no row holds the mapped names.
type MissingError struct {
	// Found is how many of the names the likeliest row holds, and Width how many cells.
	Found, Width int
	message      string
}

func (e *MissingError) Error() string { return e.message }

// Bind finds the header among a document's first rows, empty ones included, and binds
// the selectors to it. It takes no more rows than it needs, and at most MaxHeaderRow.
func (t *Table) Bind(rows iter.Seq[[]string]) (*Binding, error) {
	var m match
	switch {
	case t.options.headless():
		m = t.match([][]string{t.fields(rows)})
		m.rows = nil
	case len(t.options.Header) > 0 && t.options.Header[0] > 0:
		if m = t.fixed(rows); m.rows == nil {
			return nil, fmt.Errorf("the document ends before row %d, which `header` names", slices.Max(t.options.Header))
		}
	default:
		if m = t.search(rows); m.rows == nil {
			return nil, ErrEmpty
		}
	}
	if err := m.failure(); err != nil {
		return nil, err
	}
	b := newBinding(m)
	b.omit = t.omit
	return b, nil
}

// fields are those of the options, or else as many blank names as most rows have cells.
func (t *Table) fields(rows iter.Seq[[]string]) []string {
	if len(t.options.Fields) > 0 {
		return t.options.Fields
	}
	counts, usual := map[int]int{}, 0
	for _, row := range numbered(rows) {
		if countFilled(row) == 0 {
			continue
		}
		if counts[len(row)]++; counts[len(row)] > counts[usual] {
			usual = len(row)
		}
	}
	return make([]string, usual)
}

func (t *Table) fixed(rows iter.Seq[[]string]) match {
	var chosen [][]string
	for number, row := range numbered(rows) {
		if slices.Contains(t.options.Header, HeaderRow(number)) {
			chosen = append(chosen, row)
		}
		if len(chosen) == len(t.options.Header) {
			m := t.match(chosen)
			m.lastRow = number
			return m
		}
	}
	return match{}
}

// search gives the first row that holds the mapped names, or else the likeliest row.
// A lone cell may be a title, so it is the header only if no wider row qualifies.
func (t *Table) search(rows iter.Seq[[]string]) (best match) {
	bestFilled := 0
	for number, row := range numbered(rows) {
		filled := countFilled(row)
		if filled == 0 {
			continue
		}
		m := t.match([][]string{row})
		m.lastRow = number
		if len(m.missing) == 0 && m.found > 0 && filled > 1 {
			return m
		}
		rank := []int{-len(m.missing), m.found, min(filled, 2)}
		if best.rows == nil || slices.Compare(rank, []int{-len(best.missing), best.found, min(bestFilled, 2)}) > 0 {
			best, bestFilled = m, filled
		}
	}
	return best
}

func numbered(rows iter.Seq[[]string]) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		number := 0
		for row := range rows {
			if number++; !yield(number, row) || number == MaxHeaderRow {
				return
			}
		}
	}
}

func countFilled(row []string) (count int) {
	for _, text := range row {
		if strings.TrimSpace(text) != "" {
			count++
		}
	}
	return count
}

// match is the outcome of trying some rows as the header.
type match struct {
	header
	rows        [][]string
	lastRow     int
	fields      [][]int
	found       int
	missing     []selector
	ambiguous   error
	ambiguousAt config.Pos
}

func (t *Table) match(rows [][]string) match {
	m := match{header: newHeader(rows), rows: rows}
	for _, selectors := range t.shapes {
		fields, served := make([]int, len(selectors)), map[string]bool{}
		for i, s := range selectors {
			var err error
			if fields[i], err = m.find(s); err != nil && m.ambiguous == nil {
				m.ambiguous, m.ambiguousAt = err, s.At
			}
			if fields[i] != absent {
				served[s.Column] = true
				m.found++
			}
		}
		for _, s := range selectors {
			if !served[s.Column] && !s.Optional {
				served[s.Column] = true
				m.missing = append(m.missing, s)
			}
		}
		m.fields = append(m.fields, fields)
	}
	return m
}

func (m match) failure() error {
	text := strings.Join(slices.Concat(m.rows...), " ")
	err := charset.Check([]byte(text))
	switch {
	case err != nil:
		err = fmt.Errorf("row %d: %w", m.lastRow, err)
	case len(m.missing) > 0:
		s, place := m.missing[0], "the rows have"
		if m.lastRow > 0 {
			place = fmt.Sprintf("the header (row %d) has", m.lastRow)
		}
		err = fmt.Errorf("column %s: %s no %q (%s). If it was renamed, list the old name and the new in `from`; or set `optional: true` if documents may lack it%s",
			s.Column, place, s.Value, m.nearest(s), m.otherMissing())
	default:
		return m.ambiguous
	}
	return &MissingError{Found: m.found, Width: len(m.names), message: err.Error()}
}

func (m match) otherMissing() string {
	var columns []string
	for _, s := range m.missing[1:] {
		columns = append(columns, s.Column)
	}
	if len(columns) == 0 {
		return ""
	}
	return ". Also missing: " + strings.Join(columns, ", ")
}

// nearest offers the header that s most likely means.
func (m match) nearest(s selector) string {
	var known []string
	for field := range m.names {
		known = append(known, fmt.Sprintf("%.100s", m.address(field)))
	}
	return config.Hint(s.Value, known)
}
