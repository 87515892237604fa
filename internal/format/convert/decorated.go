package convert

import (
	"bytes"
	"errors"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var (
	errNotDecimalPoint = errors.New("has misplaced separators for a number like 1,234.56: if a comma starts the decimals, set `decimal: \",\"`")
	errNotDecimalComma = errors.New("has misplaced separators for a number like 1.234,56, which `decimal: \",\"` asks for")
)

// parseDecorated reads a number as accounts write it: with a currency sign, brackets, a trailing minus or grouped digits.
func parseDecorated(text []byte, point byte, scratch []byte) (number, error) {
	if !isPlainASCII(text) {
		// East Asian keyboards type digits and signs in full width.
		text = width.Fold.Bytes(text)
	}
	start := bytes.IndexAny(text, "0123456789.,")
	end := bytes.LastIndexAny(text, "0123456789.,") + 1
	if start < 0 {
		return number{}, errNumber
	}
	negative, ok := readAffixes(text[:start], text[end:])
	if !ok {
		return number{}, errNumber
	}
	digits := text[start:end]
	if bare, ok := ungroup(scratch, digits, point); ok {
		if n, ok := parseBare(bare, point); ok {
			n.negative = negative
			return n, nil
		}
	}
	switch {
	case !bytes.ContainsAny(digits, ".,") || !bytes.ContainsAny(digits, "0123456789") || bytes.ContainsFunc(digits, unicode.IsLetter):
		return number{}, errNumber
	case point == ',':
		return number{}, errNotDecimalComma
	}
	return number{}, errNotDecimalPoint
}

// readAffixes allows one sign or pair of brackets, and one currency sign, around the digits.
func readAffixes(before, after []byte) (negative, ok bool) {
	var signs, currencies, opened, closed int
	for side, affix := range [2][]byte{before, after} {
		for _, r := range string(affix) {
			switch {
			case r == '-' || r == '−':
				negative = true
				signs++
			case r == '+':
				signs++
			case r == '(' && side == 0:
				negative = true
				opened++
			case r == ')' && side == 1:
				closed++
			case r != '¢' && unicode.Is(unicode.Sc, r): // dropping a cent sign would be wrong a hundredfold
				currencies++
			case !unicode.IsSpace(r):
				return false, false
			}
		}
	}
	return negative, signs+opened <= 1 && opened == closed && currencies <= 1
}

// ungroup drops thousands separators, which must be all alike and between groups of three.
func ungroup(to, text []byte, point byte) ([]byte, bool) {
	size := countDigits(text)
	separator, length := utf8.DecodeRune(text[size:])
	groups := separator == '.' || separator == ',' || separator == '\'' || separator == '’' || unicode.Is(unicode.Zs, separator)
	if !groups || separator == rune(point) {
		return text, true
	}
	if size == 0 || size > 3 || text[0] == '0' {
		return nil, false
	}
	mark := text[size : size+length]
	to, text = append(to, text[:size]...), text[size:]
	for bytes.HasPrefix(text, mark) {
		if text = text[length:]; countDigits(text) != 3 {
			return nil, false
		}
		to, text = append(to, text[:3]...), text[3:]
	}
	return append(to, text...), true
}
