package embedded

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/millrace/millrace/internal/schema"
)

// A key is a value spelled so that bytes sort as values do. Its first byte is one of these.
// A number goes on with its exponent and its digits, inverted if it is negative, and so loses nothing.
const (
	negativeKey = iota + 1
	zeroKey
	positiveKey
	textKey
)

const (
	// A number with an exponent or a length past maxDigits, which is beyond any column's, is kept as text.
	maxDigits    = 1000
	exponentBias = 1 << 15
	timeKey      = "2006-01-02T15:04:05.999999999"
)

func appendKey(key []byte, of schema.Type, text string, number bool) []byte {
	if number && of.Kind != schema.Text || of.IsNumber() {
		if longer, ok := appendNumberKey(key, text); ok {
			return longer
		}
	}
	key = append(key, textKey)
	if of.IsTime() && len(text) > len(time.DateOnly) {
		text = strings.Replace(text, " ", "T", 1)
		for _, layout := range []string{timeKey, time.RFC3339, timeKey + "Z07"} {
			if moment, err := time.Parse(layout, text); err == nil {
				return moment.UTC().AppendFormat(key, timeKey)
			}
		}
	}
	return append(key, text...)
}

func appendNumberKey(key []byte, text string) (longer []byte, ok bool) {
	text, negative := strings.CutPrefix(text, "-")
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		var err error
		if exponent, err = strconv.Atoi(text[at+1:]); err != nil || exponent < -maxDigits || exponent > maxDigits {
			return key, false
		}
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if digits == "" || len(digits) > maxDigits || strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		return key, false
	}
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return append(key, zeroKey), true
	}
	start := len(key)
	key = binary.BigEndian.AppendUint16(append(key, positiveKey), uint16(exponentBias+exponent+len(digits)-len(fraction)))
	key = append(key, strings.TrimRight(digits, "0")...)
	if negative {
		key[start] = negativeKey
		invert(key[start+1:])
		key = append(key, 0xff)
	}
	return key, true
}

func invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// numberOf is zero for a key that is text.
func numberOf(key []byte) decimal.Decimal {
	if key[0] == zeroKey || key[0] == textKey {
		return decimal.Zero
	}
	sign, rest := "", key[1:]
	if key[0] == negativeKey {
		sign, rest = "-", bytes.Clone(rest[:len(rest)-1])
		invert(rest)
	}
	exponent, digits := int(binary.BigEndian.Uint16(rest))-exponentBias, rest[2:]
	return decimal.RequireFromString(sign + string(digits)).Shift(int32(exponent - len(digits)))
}

// unitsOf reads the usual amounts, which are not negative, as whole units of a scale. Adding those allocates nothing.
func unitsOf(key []byte, scale int) (units int64, ok bool) {
	const int64Digits = 18
	if key[0] != positiveKey {
		return 0, key[0] == zeroKey
	}
	length, digits := int(binary.BigEndian.Uint16(key[1:]))-exponentBias+scale, key[3:]
	if length < len(digits) || length > int64Digits {
		return 0, false
	}
	for i := range length {
		if units *= 10; i < len(digits) {
			units += int64(digits[i] - '0')
		}
	}
	return units, true
}

// valueOf spells a key as a filter would name it.
func valueOf(key []byte, of schema.Type) string {
	switch {
	case key[0] != textKey:
		return spellNumber(numberOf(key), of)
	case of.Kind == schema.TimestampTZ && bytes.ContainsRune(key, 'T'):
		return string(key[1:]) + "Z"
	}
	return string(key[1:])
}

func spellNumber(number decimal.Decimal, of schema.Type) string {
	if of.Kind == schema.Decimal {
		return number.StringFixed(max(int32(of.Scale), -number.Exponent()))
	}
	return number.String()
}
