package expression

import (
	"cmp"
	"errors"
	"math/big"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/vm/runtime"
)

// maxPowerBits keeps one cell from making a number that takes minutes to compute.
const maxPowerBits = 1 << 14

var (
	errZeroDivisor = errors.New("division by zero")
	errPower       = errors.New("the power is too large")
)

func not(args ...any) (any, error) {
	value, err := Holds(args[0])
	return !value, err
}

// combine finishes an `and` or an `or` whose left side was not decisive.
func combine(decisive bool) function {
	return func(args ...any) (any, error) {
		if args[0] == nil && args[1] != decisive {
			return nil, nil
		}
		return args[1], nil
	}
}

func (l library) plus(args ...any) (any, error) {
	a, b := args[0], args[1]
	if isNumber(a) || isNumber(b) || isNumeric(a) && isNumeric(b) {
		return l.compute("+", a, b)
	}
	return text(a) + text(b), nil
}

func (l library) arithmetic(operator string) function {
	return strict(func(args ...any) (any, error) { return l.compute(operator, args[0], args[1]) })
}

func (l library) numbers(left, right any) (a, b *big.Rat, err error) {
	if a, err = l.number(left); err == nil {
		b, err = l.number(right)
	}
	return a, b, err
}

func (l library) compute(operator string, left, right any) (any, error) {
	if isTime(left) || isTime(right) {
		return nil, errors.New("dates can be compared, but not computed with: do that in a model")
	}
	if n, ok := l.computeFixed(operator, left, right); ok {
		return n.value(), nil
	}
	a, b, err := l.numbers(left, right)
	if err != nil {
		return nil, err
	}
	result := new(big.Rat)
	switch operator {
	case "+":
		result.Add(a, b)
	case "-":
		result.Sub(a, b)
	case "*":
		result.Mul(a, b)
	case "/", "%":
		if b.Sign() == 0 {
			return nil, errZeroDivisor
		}
		if result.Quo(a, b); operator == "%" {
			result.Sub(a, result.Mul(truncate(result), b))
		}
	default:
		return l.power(a, right)
	}
	return fromRat(result), nil
}

func (l library) power(base *big.Rat, exponent any) (any, error) {
	times, err := l.integer(exponent)
	size := max(times, -times)
	switch {
	case err != nil:
		return nil, &ValueError{text(exponent), errors.New("is not a whole exponent")}
	case size*max(base.Num().BitLen(), base.Denom().BitLen()) > maxPowerBits:
		return nil, errPower
	case times < 0 && base.Sign() == 0:
		return nil, errZeroDivisor
	}
	n := big.NewInt(int64(size))
	result := new(big.Rat).SetFrac(new(big.Int).Exp(base.Num(), n, nil), new(big.Int).Exp(base.Denom(), n, nil))
	if times < 0 {
		result.Inv(result)
	}
	return fromRat(result), nil
}

func truncate(number *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(number.Num(), number.Denom()))
}

// compare orders two values that are not nil: as dates if either is one, else as numbers if either is one, else as text.
func (l library) compare(a, b any) (int, error) {
	switch {
	case isTime(a) || isTime(b):
		return l.compareTimes(a, b)
	case isNumeric(a) || isNumeric(b):
		if x, y, _, ok := l.aligned(a, b); ok {
			return cmp.Compare(x, y), nil
		}
		x, y, err := l.numbers(a, b)
		if err != nil {
			return 0, err
		}
		return x.Cmp(y), nil
	}
	return strings.Compare(text(a), text(b)), nil
}

func (l library) compareTimes(a, b any) (int, error) {
	x, err := l.moment(a, b)
	if err != nil {
		return 0, err
	}
	y, err := l.moment(b, a)
	if err != nil {
		return 0, err
	}
	if !x.HasOffset && !y.HasOffset {
		return cmp.Compare(x.Wall, y.Wall), nil
	}
	first, err := l.rules.Instant(x)
	if err != nil {
		return 0, &ValueError{text(a), err}
	}
	second, err := l.rules.Instant(y)
	if err != nil {
		return 0, &ValueError{text(b), err}
	}
	return cmp.Compare(first, second), nil
}

func (l library) ordering(operator string) function {
	below, same, above := operator[0] == '<', len(operator) == 2, operator[0] == '>'
	return strict(func(args ...any) (any, error) {
		order, err := l.compare(args[0], args[1])
		return order < 0 && below || order == 0 && same || order > 0 && above, err
	})
}

func (l library) equality(want bool) function {
	return func(args ...any) (any, error) {
		equal, err := l.equal(args[0], args[1])
		return equal == want, err
	}
}

// equal never gives nil, so that `name != 'Total'` keeps the rows that have no name.
func (l library) equal(a, b any) (bool, error) {
	_, leftBool := a.(bool)
	_, rightBool := b.(bool)
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil, nil
	case leftBool || rightBool:
		x, err := Holds(a)
		y, other := Holds(b)
		return x == y, cmp.Or(err, other)
	case !isNumeric(a) && !isNumeric(b) && !isTime(a) && !isTime(b):
		if isText(a) && isText(b) {
			return text(a) == text(b), nil
		}
		return reflect.DeepEqual(native(a), native(b)), nil
	}
	order, err := l.compare(a, b)
	if unread, ok := errors.AsType[*ValueError](err); ok && (isText(a) && isText(b) || !strings.ContainsAny(unread.Value, "0123456789")) {
		return text(a) == text(b), nil // a test for a placeholder, or a word where a number might be
	}
	return order == 0, err
}

func (l library) in(args ...any) (any, error) {
	needle, list := args[0], reflect.ValueOf(args[1])
	if list.Kind() != reflect.Slice {
		return needle != nil && runtime.In(native(needle), native(args[1])), nil
	}
	for i := range list.Len() {
		if found, err := l.equal(needle, list.Index(i).Interface()); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// bound reads one end of a range.
func (l library) bound(args ...any) (any, error) { return l.integer(args[0]) }

// member gives nil for an item that is not there, as for the second word of a one-word name.
func member(args ...any) (any, error) {
	owner, key := args[0], native(args[1])
	index, numbered := key.(int)
	if numbered && isText(owner) {
		owner = strings.Split(text(owner), "")
	}
	switch list := reflect.ValueOf(owner); {
	case owner == nil || key == nil:
		return nil, nil
	case list.Kind() == reflect.Map:
		return runtime.Fetch(owner, key), nil
	case list.Kind() != reflect.Slice || !numbered:
		return nil, &ValueError{text(owner), errors.New("has no fields: read JSON with fromJSON()")}
	case index >= list.Len() || index < -list.Len():
		return nil, nil
	}
	return runtime.Fetch(owner, index), nil
}

// slice cuts text by characters, so that it stays valid.
func (l library) slice(args ...any) (any, error) {
	from, err := l.integer(args[1])
	to, other := l.integer(args[2])
	if err = cmp.Or(err, other); err != nil {
		return nil, err
	}
	if reflect.ValueOf(args[0]).Kind() == reflect.Slice {
		return runtime.Slice(args[0], from, to), nil
	}
	whole := text(args[0])
	start := characterAt(whole, from)
	return whole[start:max(start, characterAt(whole, to))], nil
}

// characterAt gives the offset of a character, counted from the end if index is negative, or else the nearer end.
func characterAt(text string, index int) int {
	if index < 0 {
		index += utf8.RuneCountInString(text)
	}
	for offset := range text {
		if index--; index < 0 {
			return offset
		}
	}
	return len(text)
}
