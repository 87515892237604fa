package table

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// footerRows is the most rows that a footer is taken to have.
	footerRows = 200
	// rememberedLabels bounds the memory spent on making sure that `until` matches no record.
	rememberedLabels = 100_000
	labelLength      = 40
)

var (
	totalPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^((grand|sub|overall)[- ]?)?(totals?|totaal|totale|sum|summe|gesamt|insgesamt)\s*:?$`)
	})
	notePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^([*†©#]|[-_=\x60]{3}|(sources?|notes?|footnotes?|quelle|stand)\s*[:.]|(generated|printed|exported|created|last updated|data as of|end of (report|file))\b|\(?\d+ (rows?|records?)\b|page \d)`)
	})
	digitRuns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9]+`) })
)

// body gathers what is known of the rows below the header.
type body struct {
	// tail holds the last rows, which may yet prove to be the footer. The counts leave them out.
	tail []line
	// leading is the first column that records usually fill, and breadth how many they fill.
	leading, breadth int
	leadingKind      kind

	rows, lone, gaps int
	used             []bool
	labels           map[string]bool
	totals           totals
	// closed says that a total with no label has ended the records.
	closed bool
}

func (b *body) add(l line) {
	if b.tail = append(b.tail, l); len(b.tail) > footerRows {
		b.accept()
	}
}

// accept takes the first row of the tail for a record.
func (b *body) accept() {
	l := b.tail[0]
	b.tail = b.tail[1:]
	total := b.isTotal(l) || mayBeSubtotal(l)
	b.totals.add(l, b.leading, b.closed)
	if len(b.labels) < rememberedLabels || (total || l.filled == 1) && len(b.labels) < 2*rememberedLabels {
		b.labels[labelPattern(l)] = true
	}
	if l.filled == 1 {
		b.lone++
	}
	if l.gap && b.rows > 0 {
		b.gaps++
	}
	b.rows++
	for len(b.used) <= l.last {
		b.used = append(b.used, false)
	}
	for field := range l.cells[:l.last+1] {
		b.used[field] = b.used[field] || l.cell(field) != ""
	}
}

// cutFooter accepts rows until the rest are a footer, and gives the pattern for `until`, if there is one.
func (b *body) cutFooter() string {
	remarks := len(b.tail)
	for remarks > 0 && b.mayBeRemark(b.tail[remarks-1]) {
		remarks--
	}
	for ; len(b.tail) > 0; remarks-- {
		l := b.tail[0]
		if remarks <= 0 && b.rows > 0 && (b.closed || b.opensFooter(l)) {
			pattern, figure := labelPattern(l), kindOf(l.label()) == number
			if figure && b.totals.isDistinct(l, b.leading) {
				// The sum will change, so it is left to `omit`.
				b.closed = true
			} else if !b.labels[pattern] && (len(b.labels) < rememberedLabels || !figure) {
				return pattern
			}
		}
		b.accept()
	}
	return ""
}

func (b *body) mayBeRemark(l line) bool {
	return l.filled == 1 || 2*l.filled <= b.breadth || mentionsTotal(l) || l.first > b.leading && onlyFigures(l, l.first) ||
		l.filled == 2 && notePattern().MatchString(l.label())
}

func (b *body) opensFooter(l line) bool {
	apart := l.gap && b.gaps == 0
	switch {
	case b.isTotal(l):
		return true
	case mentionsTotal(l):
		return apart || l.first > b.leading
	case l.filled > 2 || l.filled == 2 && b.breadth <= 2 || kindOf(l.label()) == number && l.filled == 1:
		return false
	case notePattern().MatchString(l.label()):
		return b.breadth > 1 && (b.lone == 0 || len(l.label()) > labelLength/2) && (l.filled == 1 || apart) || apart
	}
	// Otherwise a record may simply be sparse, so a note must read as a sentence or be out of place.
	spaces := strings.Count(l.cell(l.last), " ")
	misplaced := l.first == b.leading && b.leadingKind != words && kindOf(l.label()) == words
	return b.breadth > 1 && (l.filled == 1 && (misplaced && spaces > 0 || spaces >= 7 && b.lone == 0) || apart && spaces >= 3)
}

// isTotal is true of a row that is named as a total and nothing else, or that shows the sum of the rows above.
func (b *body) isTotal(l line) bool {
	if mentionsTotal(l) {
		return totalPattern().MatchString(l.label()) || b.addsUp(l)
	}
	return l.first > b.leading && onlyFigures(l, l.first) && b.addsUp(l)
}

func (b *body) addsUp(l line) bool { return b.rows > 1 && b.totals.all.shownBy(l, 0) }

// mentionsTotal is true of a label with a word for a total, followed by figures alone.
func mentionsTotal(l line) bool { return labelsTotal(l, l.first) }

// mayBeSubtotal also allows the label to follow the name and the code of a group.
func mayBeSubtotal(l line) bool {
	return mentionsTotal(l) || labelsTotal(l, l.first+1) || labelsTotal(l, l.first+2)
}

func labelsTotal(l line, field int) bool {
	const longestLabel = 500
	if l.last <= field || len(l.cell(field)) > longestLabel {
		return false
	}
	label := strings.ToLower(l.cell(field))
	if !strings.Contains(label, "tota") && !strings.Contains(label, "sum") && !strings.Contains(label, "gesamt") {
		return false
	}
	return slices.ContainsFunc(strings.Fields(label), isTotalWord) && onlyFigures(l, field+1)
}

func onlyFigures(l line, from int) bool {
	return !slices.ContainsFunc(l.cells[from:], func(text string) bool {
		k := kindOf(text)
		return k != blank && k != void && k != number && strings.TrimSpace(text) != l.label()
	}) && kindOf(l.cell(l.last)) != words
}

// labelPattern matches a row's first text, and in words any other digits, since a footer's date changes.
func labelPattern(l line) string {
	label, end := l.label(), "$"
	if cut := strings.IndexAny(label, "\r\n"); cut >= 0 {
		label, end = label[:cut], ""
	}
	if utf8.RuneCountInString(label) > labelLength {
		label, end = string([]rune(label)[:labelLength]), ""
	}
	pattern := regexp.QuoteMeta(label)
	if strings.Contains(label, " ") && kindOf(label) == words {
		pattern = digitRuns().ReplaceAllLiteralString(pattern, `\d+`)
	}
	return "^" + pattern + end
}
