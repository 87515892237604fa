package expression

import (
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/format"
)

// Nearly all numbers are short decimals, on which big.Rat spends thirty times as long. Whatever
// does not fit here reports false and goes to big.Rat, which gives the same results.

const (
	fixedDigits = 18
	fixedLimit  = 1_000_000_000_000_000_000
)

var powersOfTen = func() (powers [fixedDigits + 1]int64) {
	for i, power := 0, int64(1); i < len(powers); i, power = i+1, power*10 {
		powers[i] = power
	}
	return powers
}()

// fixed is units / 10^places. Neither has more than fixedDigits digits.
type fixed struct {
	units  int64
	places int
}

func (l library) fixed(value any) (fixed, bool) {
	switch v := value.(type) {
	case int:
		return fixed{units: int64(v)}, -fixedLimit < v && v < fixedLimit
	case exact:
		return v.fixed, v.rat == nil
	case float64:
		var buffer [32]byte
		return parseFixed(strconv.AppendFloat(buffer[:0], v, 'f', -1, 64), true)
	case Field:
		return parseFixed(v.Text, !l.rules.DecimalComma || v.Kind == format.Number)
	case string:
		return parseFixed(v, !l.rules.DecimalComma)
	}
	return fixed{}, false
}

// parseFixed reads a minus sign, digits and decimals, which follow a point or else a comma.
func parseFixed[T string | []byte](text T, point bool) (n fixed, ok bool) {
	digits, marked := 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9 && digits < fixedDigits:
			if n.units, digits = n.units*10+int64(c-'0'), digits+1; marked {
				n.places++
			}
		case !marked && (point && c == '.' || !point && c == ','):
			marked = true
		case i > 0 || c != '-':
			return n, false
		}
	}
	if digits > 0 && text[0] == '-' {
		n.units = -n.units
	}
	return n, digits > 0
}

// value is an int if the number is whole.
func (n fixed) value() any {
	for n.places > 0 && n.units%10 == 0 {
		n.units, n.places = n.units/10, n.places-1
	}
	if n.places == 0 {
		return int(n.units)
	}
	return exact{fixed: n}
}

func (n fixed) big() *big.Rat { return big.NewRat(n.units, powersOfTen[n.places]) }

// spell needs a number that has places.
func (n fixed) spell() string {
	sign, digits := "-"[:n.units>>63&1], strconv.FormatInt(max(n.units, -n.units), 10)
	if whole := len(digits) - n.places; whole > 0 {
		return sign + digits[:whole] + "." + digits[whole:]
	}
	return sign + "0." + strings.Repeat("0", n.places-len(digits)) + digits
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low < fixedLimit
}

// aligned gives two values with the same places.
func (l library) aligned(left, right any) (a, b int64, places int, ok bool) {
	x, leftFits := l.fixed(left)
	y, rightFits := l.fixed(right)
	if !leftFits || !rightFits {
		return 0, 0, 0, false
	}
	places = max(x.places, y.places)
	a, leftFits = multiply(x.units, powersOfTen[places-x.places])
	b, rightFits = multiply(y.units, powersOfTen[places-y.places])
	return a, b, places, leftFits && rightFits
}

func (l library) computeFixed(operator string, left, right any) (n fixed, ok bool) {
	a, b, places, ok := l.aligned(left, right)
	switch {
	case !ok:
	case operator == "+":
		return fixed{a + b, places}, max(a+b, -a-b) < fixedLimit
	case operator == "-":
		return fixed{a - b, places}, max(a-b, b-a) < fixedLimit
	case operator == "*":
		product, fits := multiply(a, b)
		return fixed{product, 2 * places}, fits && 2*places <= fixedDigits
	case operator == "%" && b != 0:
		return fixed{a % b, places}, true
	case operator == "/" && b != 0:
		for places = 0; ok && places <= fixedDigits; places++ {
			if a%b == 0 {
				return fixed{a / b, places}, true
			}
			a, ok = multiply(a, 10)
		}
	}
	return fixed{}, false
}

// round takes halves away from zero. places must not be negative.
func (n fixed) round(places int) fixed {
	if places >= n.places {
		return n
	}
	unit := powersOfTen[n.places-places]
	return fixed{n.units/unit + 2*(n.units%unit)/unit, places}
}
