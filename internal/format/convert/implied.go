package convert

import (
	"bytes"
	"errors"
	"strings"
)

var errImplied = errors.New("is not digits with an optional sign, as `implied_decimals` needs: if it means empty, list it in `nulls`")

// overpunches are the digits 0 to 9 with a plus sign, with a minus sign, and with the minus sign of COBOL on ASCII machines.
const overpunches = "{ABCDEFGHI" + "}JKLMNOPQR" + "pqrstuvwxy"

// AppendImplied spells digits, whose last places are decimals, as a format.Number. The sign may lead,
// trail, or be punched over the first or last digit. Text is not empty. A written point is an
// error unless it has just that many decimals, since it could then be meant in two ways.
func AppendImplied(to, text []byte, places int) ([]byte, error) {
	last := len(text) - 1
	negative, punchedAt, punch := false, -1, 0
	switch {
	case text[0] == '-' || text[0] == '+':
		negative, text = text[0] == '-', bytes.TrimLeft(text[1:], " ")
	case text[last] == '-' || text[last] == '+':
		negative, text = text[last] == '-', bytes.TrimRight(text[:last], " ")
	case text[last] > '9':
		punchedAt = last
	case text[0] > '9':
		punchedAt = 0
	}
	if punchedAt >= 0 {
		if punch = strings.IndexByte(overpunches, text[punchedAt]); punch < 0 {
			return to, errImplied
		}
		negative = punch >= 10
	}
	out := to
	if negative {
		out = append(out, '-')
	}
	point := len(text) - places
	written := places > 0 && point > 0 && text[point-1] == '.'
	if point <= 0 {
		out = append(out, "0."...)
		for range -point {
			out = append(out, '0')
		}
	}
	for i, c := range text {
		if i == punchedAt {
			c = '0' + byte(punch%10)
		}
		if written && i == point-1 {
			continue
		}
		if c < '0' || c > '9' {
			return to, errImplied
		}
		if i == point && i > 0 {
			out = append(out, '.')
		}
		out = append(out, c)
	}
	if len(text) == 0 {
		return to, errImplied
	}
	return out, nil
}
