package table

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// rememberedTotals bounds the labels that are kept for one pattern.
const rememberedTotals = 100

// footnotePattern matches the cell that withoutFootnote drops.
const footnotePattern = `(\|([^| ]+ ){3}[^|]+\|*)?`

// totals finds the rows that show the sum of those above them, and the patterns for `omit` that match no other row.
type totals struct {
	// all sums every record so far, and group those since the last total.
	all, group tally
	forms      map[totalForm]*sightings
}

type tally struct {
	rows int
	sums []float64
}

func (t *tally) add(l line) {
	t.rows++
	for len(t.sums) <= l.last {
		t.sums = append(t.sums, 0)
	}
	for field, text := range l.cells[:l.last+1] {
		if value, ok := digitsOf(text); ok {
			t.sums[field] += value
		}
	}
}

// shownBy reports whether a row has one of the sums, in a field from the given one on.
func (t *tally) shownBy(l line, from int) bool {
	tolerance := 1e-9
	if mayBeSubtotal(l) {
		// A row that is called a total may have been summed before its parts were rounded.
		tolerance = 1e-4
	}
	for field := from; field < len(t.sums); field++ {
		if value, ok := digitsOf(l.cell(field)); ok && t.sums[field] != 0 && math.Abs(value-t.sums[field]) <= tolerance*math.Abs(value) {
			return true
		}
	}
	return false
}

// totalForm is where a total has its label, and a pattern for it. With no label, field is that of the first figure.
type totalForm struct {
	field int
	label string
}

// sightings are the rows of one form.
type sightings struct {
	rows  int
	first line
	// labels counts each label's rows, and is negative once one of them was no sum.
	labels map[string]int
	// doubted says that a row was no sum, and proven that a match was more than a repeat of one record.
	doubted, proven bool
	footnoted       bool
}

// withoutFootnote drops a sentence that follows a labelled total's figures.
func withoutFootnote(l line) (line, bool) {
	if text := l.cell(l.last); l.filled < 3 || strings.Count(omitText(text[:min(len(text), 200)]), " ") < 3 {
		return l, false
	}
	if bare := newLine(l.number, l.cells[:l.last]); mayBeSubtotal(bare) {
		return bare, true
	}
	return l, false
}

// formOf is false for a row that cannot be a total. Records start at the leading field.
func formOf(l line, leading int) (totalForm, bool) {
	field := l.last
	for field >= l.first && !strings.ContainsFunc(l.cells[field], unicode.IsLetter) {
		field--
	}
	if field < l.first {
		return totalForm{field: l.first}, l.first > leading
	}
	if field > l.first+2 || !labelsTotal(l, field) {
		return totalForm{}, false
	}
	parts := strings.Split(omitText(l.cell(field)), " ")
	for i, word := range parts {
		if parts[i] = regexp.QuoteMeta(word); !isTotalWord(word) {
			parts[i] = `[^|]+`
		}
	}
	return totalForm{field, strings.Join(slices.Compact(parts), " ")}, true
}

// add takes the next row. One that is known to be a total need not add up.
func (t *totals) add(l line, leading int, known bool) {
	l, footnoted := withoutFootnote(l)
	form, ok := formOf(l, leading)
	if ok && t.weigh(l, form, known, footnoted) || mayBeSubtotal(l) && t.group.shownBy(l, l.first) {
		t.group = tally{}
		return
	}
	t.all.add(l)
	t.group.add(l)
}

// weigh reports whether a row is to stay out of the sums.
func (t *totals) weigh(l line, form totalForm, known, footnoted bool) bool {
	seen := t.forms[form]
	if seen == nil {
		seen = &sightings{first: l, labels: map[string]int{}}
		t.forms[form] = seen
	}
	label := omitText(l.cell(form.field))
	sums := known || t.group.shownBy(l, form.field) || t.all.shownBy(l, form.field)
	seen.rows++
	seen.footnoted = seen.footnoted || footnoted
	seen.doubted = seen.doubted || !sums
	seen.proven = seen.proven || sums && (known || t.group.rows != 1 || isTotalWord(label))
	if count, listed := seen.labels[label]; form.label != "" && (listed || len(seen.labels) < rememberedTotals) {
		if seen.labels[label] = count + 1; !sums || count < 0 {
			seen.labels[label] = -1
		}
	}
	if form.label == "" {
		return !seen.doubted
	}
	return sums || isTotalWord(label)
}

// isDistinct reports whether no record so far has the form of a row.
func (t *totals) isDistinct(l line, leading int) bool {
	form, ok := formOf(l, leading)
	return ok && (t.forms[form] == nil || !t.forms[form].doubted)
}

// verdict is what becomes of the rows that look like totals.
type verdict struct {
	patterns        []string
	omitted, loaded int
	// firstOmitted and firstLoaded are examples.
	firstOmitted, firstLoaded line
}

func (t *totals) verdict() (v verdict) {
	forms := slices.SortedFunc(maps.Keys(t.forms), func(a, b totalForm) int { return t.forms[a].first.number - t.forms[b].first.number })
	for _, form := range forms {
		seen := t.forms[form]
		pattern, rows := seen.pattern(form)
		if rows > 0 {
			if v.omitted == 0 {
				v.firstOmitted = seen.first
			}
			v.patterns, v.omitted = append(v.patterns, pattern), v.omitted+rows
		}
		if form.label != "" && rows < seen.rows {
			if v.loaded == 0 {
				v.firstLoaded = seen.first
			}
			v.loaded += seen.rows - rows
		}
	}
	return v
}

// pattern matches the rows that are sums, whatever their figures, and says how many they are.
func (s *sightings) pattern(form totalForm) (pattern string, rows int) {
	label, rows := form.label, s.rows
	switch {
	case !s.proven, label == "" && s.doubted:
		return "", 0
	case label == "":
		return fmt.Sprintf(`^\|{%d}[^|\pL]\PL*$`, form.field), rows
	case s.doubted || len(s.labels) == 1:
		// Only several groups show that the words around "Total" vary.
		var sure []string
		rows = 0
		for _, text := range slices.Sorted(maps.Keys(s.labels)) {
			if s.labels[text] > 0 {
				sure, rows = append(sure, regexp.QuoteMeta(text)), rows+s.labels[text]
			}
		}
		label = anyOf(sure)
	}
	pattern = "^" + strings.Repeat(`[^|]*\|`, form.field) + label + `\|\PL*`
	if s.footnoted {
		pattern += footnotePattern
	}
	return pattern + "$", rows
}

func anyOf(patterns []string) string {
	if len(patterns) == 1 {
		return patterns[0]
	}
	return "(" + strings.Join(patterns, "|") + ")"
}

func isTotalWord(word string) bool { return totalPattern().MatchString(strings.Trim(word, "()")) }
