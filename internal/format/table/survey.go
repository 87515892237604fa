package table

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
)

// Survey finds the header, the fields and the footer of a table that has no mapping, under the options that are set.
// It takes every row, empty ones included, numbered as Bind numbers them, and keeps the slices.
// The Settings are among header, fields, until and omit.
func Survey(options Options, rows iter.Seq[[]string]) (*format.Survey, error) {
	t, err := Compile(options, nil)
	if err != nil {
		return nil, err
	}
	s := surveyor{Table: t, found: &format.Survey{Root: &format.Outline{}}}
	number, gap := 0, false
	for cells := range rows {
		number++
		l := newLine(number, cells)
		if l.gap, gap = gap, l.filled == 0; number <= MaxHeaderRow {
			s.first = append(s.first, cells)
			if l.filled > 0 {
				s.head = append(s.head, l)
			}
		} else if l.filled > 0 && len(s.head) > 0 {
			s.start()
			s.add(l)
		}
	}
	if len(s.head) == 0 {
		return nil, ErrEmpty
	}
	s.start()
	return s.finish()
}

type surveyor struct {
	*Table
	found *format.Survey
	first [][]string
	head  head
	// titles, header and legend are parts of head.
	titles, header, legend []line
	body                   *body
	inFooter               bool
}

// start settles the header, once.
func (s *surveyor) start() {
	if s.body != nil {
		return
	}
	from, to := s.headerRows()
	s.titles, s.header = s.head[:from], s.head[from:to]
	if end := s.head.legendEnd(from); to > from && end > to {
		if len(s.options.Header) == 0 {
			to = from + 1
		}
		s.header, s.legend, to = s.head[from:to], s.head[to:end], end
	}
	s.body = &body{labels: map[string]bool{}, breadth: 1, totals: totals{forms: map[totalForm]*sightings{}}}
	if records := s.head[to:]; len(records) > 0 {
		s.body.breadth = records.breadth()
		s.body.leading = slices.MinFunc(records, func(a, b line) int { return a.first - b.first }).first
		s.body.leadingKind = s.head.below(max(to-1, 0), s.body.leading).kind
	}
	for _, l := range s.head[to:] {
		s.add(l)
	}
}

func (s *surveyor) headerRows() (from, to int) {
	switch given := s.options.Header; {
	case s.Headless():
		return 0, 0
	case len(given) > 0 && given[0] > 0:
		for _, l := range s.head {
			if l.number < int(given[0]) {
				from++
			}
			if l.number <= int(given[len(given)-1]) {
				to++
			}
		}
		return from, to
	}
	if from, to = s.head.findHeader(); to == 0 && len(s.options.Header) > 0 {
		return 0, 1
	}
	return from, to
}

func (s *surveyor) add(l line) {
	if s.inFooter = s.inFooter || s.until != nil && s.until.MatchString(l.label()); s.inFooter {
		return
	}
	if s.omit != nil && s.omit.MatchString(omitLine(l.cells)) {
		return
	}
	if !slices.ContainsFunc(s.header, func(h line) bool { return h.filled > 1 && slices.Equal(h.cells, l.cells) }) {
		s.body.add(l)
	}
}

func (s *surveyor) set(key, value string) {
	s.found.Settings = append(s.found.Settings, format.Setting{Key: key, Value: value})
}

func (s *surveyor) note(text string, args ...any) {
	s.found.Notes = append(s.found.Notes, fmt.Sprintf(text, args...))
}

func (s *surveyor) finish() (*format.Survey, error) {
	until := ""
	if s.until == nil {
		until = s.body.cutFooter()
	}
	footer := s.body.tail
	for until == "" && len(s.body.tail) > 0 {
		s.body.accept()
	}
	if len(s.header) == 0 {
		s.nameFields()
	} else if err := s.readHeader(); err != nil {
		return nil, err
	}
	if until != "" {
		s.set("until", Quote(until))
		s.note("%s taken for a footer and not loaded, from %s on. Remove `until` to load it.", rowsAre(footer), quoteRow(footer[0]))
	}
	if until != "" && kindOf(footer[0].label()) == number {
		s.note("Some records look like that total, so `until` holds its sum. Change it when the sum changes.")
	}
	if s.omit == nil {
		s.chooseOmitted()
	}
	return s.found, nil
}

func (s *surveyor) chooseOmitted() {
	v := s.body.totals.verdict()
	if len(s.legend) > 0 {
		var labels []string
		for _, l := range s.legend {
			labels = append(labels, regexp.QuoteMeta(omitText(l.label())))
		}
		v.patterns = slices.Insert(v.patterns, 0, `^\|*`+anyOf(labels)+`(\||$)`)
		s.note("%s taken to describe the columns and skipped, from %s on. Remove `omit` to load them.", rowsAre(s.legend), quoteRow(s.legend[0]))
	}
	if v.omitted > 0 {
		s.note("Rows that show the sum of those above are skipped (%d in all), like row %d, %s. Remove `omit` to load them.",
			v.omitted, v.firstOmitted.number, quoteRow(v.firstOmitted))
	}
	if v.loaded > 0 {
		s.note("Rows that may be totals, but do not add up, are loaded (%d in all), like row %d, %s. If they are, list them in `omit`.",
			v.loaded, v.firstLoaded.number, quoteRow(v.firstLoaded))
	}
	for i, pattern := range v.patterns {
		v.patterns[i] = Quote(pattern)
	}
	if len(v.patterns) > 0 {
		s.set("omit", "["+strings.Join(v.patterns, ", ")+"]")
	}
}

// nameFields serves a table without a header.
func (s *surveyor) nameFields() {
	names := s.options.Fields
	if len(names) == 0 {
		counts := map[int]int{}
		width := len(s.body.used)
		for _, l := range s.head {
			if counts[len(l.cells)]++; 5*counts[len(l.cells)] > 4*len(s.head) {
				width = len(l.cells)
			}
		}
		for field := range width {
			names = append(names, "column_"+strconv.Itoa(field+1))
		}
		if !s.Headless() {
			s.set("header", "false")
			s.note("No header was found: row %d, %s, looks like the rows below it, and is loaded. Name the fields in `fields`.", s.head[0].number, quoteRow(s.head[0]))
		}
		s.set("fields", "["+strings.Join(names, ", ")+"]")
	}
	s.listFields(newHeader([][]string{names}), names)
}

func (s *surveyor) readHeader() error {
	var rows [][]string
	var numbers []string
	for _, l := range s.header {
		if given := s.options.Header; len(given) == 0 || given[0] < 0 || slices.Contains(given, HeaderRow(l.number)) {
			rows, numbers = append(rows, l.cells), append(numbers, strconv.Itoa(l.number))
		}
		if err := charset.Check([]byte(strings.Join(l.cells, " "))); err != nil {
			return fmt.Errorf("row %d: %w", l.number, err)
		}
	}
	s.listFields(newHeader(rows), joinRows(rows))
	switch {
	case len(s.options.Header) > 0 && s.options.Header[0] > 0:
	case len(rows) > 1:
		s.set("header", "["+strings.Join(numbers, ", ")+"]")
		s.note("%s read together as the header.", rowsAre(s.header))
	case !s.foundByNames():
		s.set("header", numbers[0])
	}
	if len(s.titles) > 0 {
		s.note("%s above the header and not loaded, starting with %s.", rowsAre(s.titles), quoteRow(s.titles[0]))
	}
	return nil
}

// listFields leaves out the columns that have neither a name nor a value.
func (s *surveyor) listFields(h header, names []string) {
	for field, heading := range h.names {
		found := format.Field{Name: strings.Join(strings.Fields(names[field]), " "), From: h.address(field)}
		if heading.exact == "" {
			if field >= len(s.body.used) || !s.body.used[field] {
				continue
			}
			found.Name = "column_" + strconv.Itoa(field+1)
		} else {
			only, err := h.only(selector{name: newName(LooseName(found.Name))}, h.names, name.resembles)
			found.Implicit = err == nil && only == field
		}
		s.found.Root.Fields = append(s.found.Root.Fields, found)
	}
}

// foundByNames reports whether a mapping of every field would find this header with no `header`.
func (s *surveyor) foundByNames() bool {
	var selectors []selector
	for _, field := range s.found.Root.Fields {
		from := format.Selector{Column: field.From}
		from.Value = field.From
		selectors = append(selectors, newSelector(from))
	}
	mapped := Table{shapes: [][]selector{selectors}}
	binding, err := mapped.Bind(slices.Values(s.first))
	return err == nil && binding.LastRow == s.header[0].number
}

func rowsAre(lines []line) string {
	if len(lines) == 1 {
		return fmt.Sprintf("Row %d is", lines[0].number)
	}
	return fmt.Sprintf("Rows %d to %d are", lines[0].number, lines[len(lines)-1].number)
}

func quoteRow(l line) string { return fmt.Sprintf("%.60q", strings.ToValidUTF8(l.label(), "?")) }

// Quote spells a text in YAML, for a format.Setting.
func Quote(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
