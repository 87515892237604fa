package csv

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/format/table"
)

// sampleBytes is how much of a document decides its delimiter and must hold its header.
const sampleBytes = 512 << 10

// delimiters are tried in this order, which breaks the tie in a table of one column.
var delimiters = []string{",", ";", "\t", "|", "^", "~", ":", "¦", "\x1f", "\x01"}

// usualDelimiters is how many of them can be trusted without a header's names.
const usualDelimiters = 4

// sample is the start of a document.
type sample struct {
	*reader
	text  []byte
	final bool
	// declared is the delimiter of a first line such as "sep=;".
	declared string
}

// layout is how one document is read.
type layout struct {
	dialect
	binding *table.Binding
	// above is the number of rows above the body.
	above int
	// looseQuotes says that the document is plainly not RFC 4180: it has quotes inside unquoted fields.
	looseQuotes bool
}

func (r *reader) newSample(text []byte, final bool) sample {
	s := sample{reader: r, text: text, final: final}
	if len(text) >= r.sampleBytes {
		s.text, s.final = text[:r.sampleBytes], false
	}
	if bytes.Contains(bytes.ToLower(text[:min(len(text), len(`"sep=`))]), []byte("sep=")) {
		if found := regexp.MustCompile(`^"?(?i:sep)=([^\r\n"])"?[,;\t ]*(?:[\r\n]|$)`).FindSubmatch(s.text); found != nil {
			s.declared = string(found[1])
		}
	}
	return s
}

// rows yields the sample's rows from the one after skip, up to row number last.
func (s sample) rows(d dialect, skip, last int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		scan := scanner{splitter: splitter{dialect: d}, recordBytes: s.recordBytes}
		scan.load(s.text, s.final)
		for number := 1; number <= last; number++ {
			record, ok := scan.next()
			if !ok && scan.at < len(scan.data) {
				// A quote is open past the sample. Taking it for a stray keeps the rows below in sight.
				scan.strayUntil = len(scan.data)
				record, ok = scan.next()
			}
			if !ok {
				return
			}
			raw := scan.data[record.start:record.end]
			if number == 1 && s.declared != "" {
				raw = nil
			}
			cells, _ := scan.split(raw)
			if number > skip && !yield(texts(cells)) {
				return
			}
		}
	}
}

// refuse names what a document is, if it plainly is not delimited text.
func (s sample) refuse() error {
	head := s.text[:min(len(s.text), 64)]
	start := strings.ToLower(string(bytes.TrimSpace(head)))
	switch {
	case strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html") || strings.HasPrefix(start, "<?xml"):
		return errors.New("this is HTML or XML, not CSV: perhaps an error page was served. Check the location, or change `format`")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is a workbook or an archive, not CSV: change `format`")
	case len(head) >= 4 && (head[0] == 0 && head[2] == 0 && head[1] != 0 || head[1] == 0 && head[3] == 0 && head[0] != 0):
		return errors.New("every second byte is NUL, as in UTF-16: set `encoding` to utf-16le or utf-16be")
	case !s.final && !bytes.ContainsAny(s.text, "\r\n"):
		return fmt.Errorf("the first line is longer than %d KiB: check `format`", s.sampleBytes>>10)
	}
	return nil
}

func (s sample) candidates() []string {
	switch {
	case s.options.Delimiter != "":
		return []string{s.options.delimiter()}
	case s.declared != "":
		return []string{s.declared}
	}
	tried := delimiters
	if s.table.Headless() && len(s.options.Fields) == 0 {
		tried = delimiters[:usualDelimiters]
	}
	return slices.DeleteFunc(slices.Clone(tried), func(delimiter string) bool {
		return delimiter == s.options.Quote || delimiter != "," && !bytes.Contains(s.text, []byte(delimiter))
	})
}

// findLayout tries each delimiter, and keeps the one under which the mapped names are found.
func (s sample) findLayout() (layout, error) {
	if err := s.refuse(); err != nil {
		return layout{}, err
	}
	var best, rival layout
	var bestRank []int
	var failure error
	last := table.MaxHeaderRow
	for _, delimiter := range s.candidates() {
		tried := layout{dialect: s.options.dialect(delimiter)}
		var err error
		if tried.binding, err = s.table.Bind(s.rows(tried.dialect, 0, last)); err != nil {
			failure = likelier(failure, err)
			continue
		}
		rank := s.rank(tried, delimiter)
		if order := slices.Compare(rank, bestRank); order > 0 {
			best, bestRank, rival = tried, rank, layout{}
		} else if order == 0 && rank[0] > 0 {
			rival = tried
		}
		if best.binding.Found > 0 && best.binding.Width > 1 && best.binding.LastRow > 0 {
			last = best.binding.LastRow
		}
	}
	switch {
	case best.binding == nil:
		return best, failure
	case rival.binding != nil:
		return best, fmt.Errorf("the fields could be separated by %q or by %q: set `delimiter`", best.delimiter, rival.delimiter)
	}
	if best.above = best.binding.LastRow; s.declared != "" {
		best.above = max(best.above, 1)
	}
	best.binding.Ragged = s.options.Ragged || best.binding.OmitsEmptyCells(s.rows(best.dialect, best.above, 2*table.MaxHeaderRow))
	best.looseQuotes = s.hasLooseQuotes(best.dialect)
	return best, nil
}

// rank orders the layouts that bind. Its first number is 0 for one that splits nothing.
func (s sample) rank(l layout, delimiter string) []int {
	usual := 0
	if slices.Contains(delimiters[:usualDelimiters], delimiter) {
		usual = 1
	}
	splits := min(l.binding.Width-1, 1)
	if !s.table.Headless() {
		return []int{splits * max(usual, min(l.binding.Found-1, 1)), min(l.binding.Found, 1), usual, -l.binding.LastRow, l.binding.Found, l.binding.Width}
	}
	fitting, previous := 0, 0
	for row := range s.rows(l.dialect, 0, table.MaxHeaderRow) {
		switch {
		case len(row) == l.binding.Width || len(row) > l.binding.Width && strings.Join(row[l.binding.Width:], "") == "":
			fitting += 3
		case len(row) > l.binding.Width && len(row) == previous:
			// Rows that have all gained a field must fail, and not be split at a sign within their text.
			fitting += 2
		case len(row) > 1 && len(row) < l.binding.Width:
			fitting++
		}
		previous = len(row)
	}
	return []int{splits * fitting, usual}
}

// likelier picks the failure of the delimiter that came nearer to a header.
func likelier(first, second error) error {
	var a, b *table.MissingError
	switch {
	case first == nil:
		return second
	case !errors.As(first, &a):
		return first
	case !errors.As(second, &b) && !errors.Is(second, table.ErrEmpty):
		return second
	case b != nil && slices.Compare([]int{b.Found, b.Width}, []int{a.Found, a.Width}) > 0:
		return second
	}
	return first
}
