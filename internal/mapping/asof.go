package mapping

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/mapping/expression"
)

const (
	asOfLayout = "2006-01-02T15:04:05.000000Z"
	// asOfDigits is the width to which numbers are padded.
	asOfDigits = 38
)

var (
	yearOrMonth    = regexp.MustCompile(`^[1-9]\d{3}([-/]\d\d?)?$`)
	yearLast       = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{4}|^\d\d?[-/](\d\d?[-/]\d\d|\d{4})\b`)
	unsignedNumber = regexp.MustCompile(`^(\d+)(\.\d+)?$`)
)

// AsOf evaluates `as_of` for a document, as a text that orders bytewise. It is empty if the source has no `as_of`.
func (p *Plan) AsOf(doc Document) (string, error) {
	if p.asOf == nil {
		return "", nil
	}
	var operands []any
	for _, in := range p.asOf.inputs {
		operands = append(operands, doc.field(in))
	}
	result, err := new(expression.Machine).Run(p.asOf.program, operands)
	if err != nil {
		return "", fmt.Errorf("`as_of` failed for %s: %w", doc.Name, err)
	}
	text, _, err := expression.Spell(result, &p.rules)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return "", fmt.Errorf("`as_of` gives no date for %s: mend the expression, or leave the file out", doc.Name)
	}
	if yearLast.MatchString(text) {
		return "", fmt.Errorf("`as_of` gives %q for %s, which does not sort as a date: give its layout, as in date(text, '%%m/%%d/%%Y')", text, doc.Name)
	}
	return p.sortable(text), nil
}

func (p *Plan) sortable(text string) string {
	date := text
	if yearOrMonth.MatchString(text) {
		date = strings.Replace(text, "/", "-", 1) + "-01"
		if len(text) == len("2006") {
			date += "-01"
		}
	}
	moment, err := p.rules.Moment([]byte(date), format.Plain)
	if err != nil && unicode.IsLetter(rune(text[0])) {
		moment, err = p.rules.Moment([]byte("1 "+text), format.Plain) // March 2020
	}
	if err == nil {
		return time.UnixMicro(p.instant(moment)).UTC().Format(asOfLayout)
	}
	if parts := unsignedNumber.FindStringSubmatch(text); parts != nil {
		return sortableNumber(strings.TrimLeft(parts[1], "0"), strings.TrimRight(parts[2], "0."))
	}
	return text
}

// sortableNumber keeps a serial number in order as it passes through 1000 to 9999, which read as years.
func sortableNumber(whole, fraction string) string {
	padded := strings.Repeat("0", max(asOfDigits-len(whole), 0)) + whole + fraction
	switch {
	case len(whole) > len("9999"):
		return ":" + padded // a colon sorts after every digit
	case len(whole) == len("9999"):
		return whole + "-01-01T00:00:00.000000Z" + fraction
	}
	return padded
}

// instant needs only to order documents, so a time whose zone does not settle it counts as UTC.
func (p *Plan) instant(moment convert.Moment) int64 {
	if instant, err := p.rules.Instant(moment); err == nil && moment.HasClock {
		return instant
	}
	return moment.Wall
}
