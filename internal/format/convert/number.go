package convert

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/record"
)

// Both limits are past any float, and keep exact arithmetic quick.
const (
	maxNumberBytes = 2000
	maxExponent    = 1000
)

var (
	errNumber       = errors.New("is not a number: if it means empty, list it in `nulls`")
	errFraction     = errors.New("is not a whole number: declare the column as a decimal")
	errIntegerRange = errors.New("does not fit in a 64-bit integer: declare the column as decimal(38,0) or text")
	errFloatRange   = errors.New("is out of the range of a float")
)

// number is whole.fraction × 10^exponent. Its digits are ASCII.
type number struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

// parseBare reads a sign, digits, decimals after point and an exponent, and nothing else.
func parseBare(text []byte, point byte) (n number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	size := countDigits(text)
	n.whole, text = text[:size], text[size:]
	if len(text) > 0 && text[0] == point {
		size = 1 + countDigits(text[1:])
		n.fraction, text = text[1:size], text[size:]
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		exponent, err := strconv.Atoi(string(text[1:]))
		if err != nil || exponent > maxExponent || exponent < -maxExponent {
			return n, false
		}
		n.exponent, text = exponent, nil
	}
	return n, len(text) == 0 && len(n.whole)+len(n.fraction) > 0
}

// number reads text by the source's conventions. The result may point into text or scratch.
func (c *Converter) number(text []byte, kind format.Kind, scratch []byte) (number, error) {
	if len(text) > maxNumberBytes {
		return number{}, errNumber
	}
	point := byte('.')
	if c.DecimalComma && kind != format.Number {
		point = ','
	}
	if n, ok := parseBare(text, point); ok {
		return n, nil
	}
	return parseDecorated(text, point, scratch)
}

// scaled returns the size of n × 10^scale in 128 bits, and whether it is whole and within precision digits.
func (n *number) scaled(precision, scale int) (high, low uint64, whole, fits bool) {
	shift := scale + n.exponent - len(n.fraction)
	if size := len(n.whole) + len(n.fraction) + shift; shift >= 0 && size <= min(precision, record.NarrowDecimal) {
		for _, digit := range n.whole {
			low = low*10 + uint64(digit-'0')
		}
		for _, digit := range n.fraction {
			low = low*10 + uint64(digit-'0')
		}
		for range shift {
			low *= 10
		}
		return 0, low, true, true
	}
	var buffer [64]byte
	digits := bytes.TrimLeft(append(append(buffer[:0], n.whole...), n.fraction...), "0")
	significant := bytes.TrimRight(digits, "0")
	if len(significant) == 0 {
		return 0, 0, true, true
	}
	shift += len(digits) - len(significant)
	if shift < 0 || len(significant)+shift > precision {
		return 0, 0, shift >= 0, false
	}
	for i := range len(significant) + shift {
		var digit, carry uint64
		if i < len(significant) {
			digit = uint64(significant[i] - '0')
		}
		over, product := bits.Mul64(low, 10)
		low, carry = bits.Add64(product, digit, 0)
		high = high*10 + over + carry
	}
	return high, low, true, true
}

// appendBare spells n as strconv and big read it.
func (n *number) appendBare(to []byte) []byte {
	if n.negative {
		to = append(to, '-')
	}
	to = append(append(to, '0'), n.whole...)
	to = append(append(to, '.'), n.fraction...)
	return strconv.AppendInt(append(to, "0e"...), int64(n.exponent), 10)
}

func (c *Converter) integer(text []byte, kind format.Kind) (int64, error) {
	const int64Digits = 19
	var scratch [48]byte
	n, err := c.number(text, kind, scratch[:0])
	if err != nil {
		return 0, err
	}
	_, size, whole, fits := n.scaled(int64Digits, 0)
	switch {
	case !whole:
		return 0, errFraction
	case fits && n.negative && size <= -math.MinInt64:
		return -int64(size), nil
	case fits && size <= math.MaxInt64:
		return int64(size), nil
	}
	return 0, errIntegerRange
}

func (c *Converter) appendDecimal(row, text []byte, kind format.Kind) ([]byte, error) {
	var scratch [48]byte
	n, err := c.number(text, kind, scratch[:0])
	if err != nil {
		return row, err
	}
	high, low, whole, fits := n.scaled(c.Type.Precision, c.Type.Scale)
	switch {
	case !whole:
		return row, fmt.Errorf("has more decimal places than %s holds, and is not rounded: declare more, or use round() in `expr`", c.Type)
	case !fits:
		return row, fmt.Errorf("is too large for %s: declare more digits", c.Type)
	}
	if n.negative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high = -high - borrow
	}
	if c.Type.Precision <= record.NarrowDecimal {
		return record.AppendInt(row, int64(low)), nil
	}
	var wide [16]byte
	binary.LittleEndian.PutUint64(wide[:], low)
	binary.LittleEndian.PutUint64(wide[8:], high)
	return record.AppendBytes(row, wide[:]), nil
}

func (c *Converter) floatBits(text []byte, kind format.Kind) (int64, error) {
	var scratch, bare [48]byte
	n, err := c.number(text, kind, scratch[:0])
	if err != nil {
		return 0, err
	}
	if len(bytes.Trim(n.whole, "0"))+len(bytes.Trim(n.fraction, "0")) == 0 {
		return 0, nil // -0 too, since equal values must have equal bytes
	}
	value, err := strconv.ParseFloat(string(n.appendBare(bare[:0])), 64)
	if err != nil || value == 0 {
		return 0, errFloatRange
	}
	return int64(math.Float64bits(value)), nil
}

// Exact reads text as a number of any size, whatever the converter's type.
func (c *Converter) Exact(text []byte, kind format.Kind) (*big.Rat, error) {
	n, err := c.number(text, kind, nil)
	if err != nil {
		return nil, err
	}
	value, ok := new(big.Rat).SetString(string(n.appendBare(nil)))
	if !ok {
		return nil, errNumber
	}
	return value, nil
}
