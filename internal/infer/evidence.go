package infer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
)

// example is a value to show. The earliest is kept, so that timing does not change what is said.
type example struct {
	text string
	at   int64
}

func (e *example) note(text []byte, at int64) {
	const shownBytes = 40
	if e.text == "" {
		e.text, e.at = strings.ToValidUTF8(string(text[:min(len(text), shownBytes)]), ""), at
	}
}

func (e *example) merge(other example) {
	if other.text != "" && (e.text == "" || other.at < e.at) {
		*e = other
	}
}

// trial counts the values that fit one reading.
type trial struct {
	fits, misfits int64
	misfit        example
}

func (t *trial) count(fits bool, text []byte, at int64) bool {
	if fits {
		t.fits++
	} else {
		t.misfits++
		t.misfit.note(text, at)
	}
	return fits
}

// open is false once a batch has shown that the reading is not even a near miss.
func (t *trial) open() bool { return t.misfits < 4 || t.misfits < t.fits }

func (t *trial) all() bool { return t.fits > 0 && t.misfits == 0 }

func (t *trial) merge(other *trial) {
	t.fits, t.misfits = t.fits+other.fits, t.misfits+other.misfits
	t.misfit.merge(other.misfit)
}

// evidence is what a column's values say about its type.
type evidence struct {
	// values leaves out the placeholders.
	values       int64
	first        example
	placeholders []string
	// several means that a row had more than one value.
	several bool
	// point and comma are the readings with each decimal separator, which may differ for separated.
	point, comma numbers
	separated    example
	booleans     trial
	// norway counts NO, which alone is as likely a country.
	norway int64
	nested int64
	dates  [calendarCount]dates
}

// numbers is the trial of a column as numbers.
type numbers struct {
	trial
	whole, scale, significant int
	// written counts the numbers that were text, and phones those of them that are shaped like one.
	written, phones int64
	// code is a value whose spelling a number would lose.
	code     example
	exponent bool
	// currency is the one sign seen, or mixedCurrencies.
	currency rune
}

const mixedCurrencies = -1

func isPlaceholder(text []byte) bool {
	if len(text) > len("(null)") || text[0]-'0' <= 9 {
		return false
	}
	var lower [8]byte
	for i, b := range text {
		if lower[i] = b; b-'A' < 26 {
			lower[i] |= 0x20
		}
	}
	switch string(lower[:len(text)]) {
	case "-", "--", "---", "–", "—", "-0-", ".", "..", "...", "n/a", "#n/a", "na", "n.a.", "nan", "null", "(null)", "none", `\n`:
		return true
	}
	return false
}

// add weighs a value, which is normalized and not empty.
func (e *evidence) add(text []byte, kind format.Kind, at int64, calendars *calendars) {
	if isPlaceholder(text) {
		if !slices.ContainsFunc(e.placeholders, func(known string) bool { return known == string(text) }) {
			e.placeholders = append(e.placeholders, string(text))
		}
		return
	}
	e.values++
	e.first.note(text, at)
	if e.point.open() || e.comma.open() {
		e.addNumber(text, kind, at)
	}
	if e.booleans.open() {
		_, err := convert.Boolean(text)
		if e.booleans.count(err == nil && len(text) > 1 && kind != format.String, text, at) && string(text) == "NO" {
			e.norway++
		}
	}
	if kind == format.JSON && (text[0] == '{' || text[0] == '[') {
		e.nested++
	}
	for i := range e.dates {
		if e.dates[i].open() {
			e.dates[i].add(text, kind, at, &calendars[i])
		}
	}
}

func (e *evidence) addNumber(text []byte, kind format.Kind, at int64) {
	// A publisher who quotes a number in JSON means it as text.
	allowed := kind == format.Plain || kind == format.Number
	size, fits := (&convert.Converter{}).Measure(text, kind)
	e.point.add(size, fits && allowed, text, kind, at)
	if kind == format.Plain && bytes.ContainsAny(text, ".,") {
		e.separated.note(text, at)
		size, fits = (&convert.Converter{DecimalComma: true}).Measure(text, kind)
	}
	e.comma.add(size, fits && allowed, text, kind, at)
}

func (n *numbers) add(size convert.Size, fits bool, text []byte, kind format.Kind, at int64) {
	if !n.count(fits, text, at) {
		return
	}
	n.whole, n.scale, n.significant = max(n.whole, size.Whole), max(n.scale, size.Scale), max(n.significant, size.Significant)
	var exponent, marked, spaced bool
	for _, r := range string(text) {
		switch {
		case r >= '0' && r <= '9':
		case r == 'e' || r == 'E':
			exponent = true
		case r == ' ':
			spaced = true
		case r == '.' || r == ',' || r == '-' || r == '+':
			marked = true
		case unicode.Is(unicode.Sc, r):
			n.addCurrency(r)
		}
	}
	n.exponent = n.exponent || exponent
	if kind == format.Number {
		return
	}
	n.written++
	// 12E34 is a room or a parcel more often than a power of ten.
	const longestCount = 15
	if size.LeadingZero || text[0] == '+' || exponent && !marked || size.Whole > longestCount && size.Whole == len(text) {
		n.code.note(text, at)
	}
	if !marked && (size.Whole == 10 && text[0] >= '2' || size.Whole == 9 && spaced) {
		n.phones++
	}
}

func (n *numbers) addCurrency(sign rune) {
	if n.currency = cmp.Or(n.currency, sign); sign != 0 && sign != n.currency {
		n.currency = mixedCurrencies
	}
}

func (n *numbers) merge(other *numbers) {
	n.trial.merge(&other.trial)
	n.whole, n.scale, n.significant = max(n.whole, other.whole), max(n.scale, other.scale), max(n.significant, other.significant)
	n.written, n.phones, n.exponent = n.written+other.written, n.phones+other.phones, n.exponent || other.exponent
	n.code.merge(other.code)
	n.addCurrency(other.currency)
}

func (e *evidence) merge(other *evidence) {
	e.values, e.norway, e.nested = e.values+other.values, e.norway+other.norway, e.nested+other.nested
	e.several = e.several || other.several
	e.first.merge(other.first)
	e.separated.merge(other.separated)
	e.placeholders = append(e.placeholders, other.placeholders...)
	slices.Sort(e.placeholders)
	e.placeholders = slices.Compact(e.placeholders)
	e.point.merge(&other.point)
	e.comma.merge(&other.comma)
	e.booleans.merge(&other.booleans)
	for i := range e.dates {
		e.dates[i].merge(&other.dates[i])
	}
}
