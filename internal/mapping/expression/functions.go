package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
)

// replacement returns the exact version of a builtin, if it has one, and the most arguments that it takes.
func (l library) replacement(name string) (f function, most int) {
	switch name {
	case "int":
		return l.numeric(truncate), 1
	case "float":
		return l.numeric(func(n *big.Rat) *big.Rat { return n }), 1
	case "abs":
		return l.numeric(func(n *big.Rat) *big.Rat { return new(big.Rat).Abs(n) }), 1
	case "floor":
		return l.numeric(floor), 1
	case "ceil":
		return l.numeric(ceil), 1
	case "round":
		return strict(l.round), 2
	case "sum":
		return strict(l.sum), 1
	case "mean":
		return l.mean, maxIndex
	case "sort":
		return strict(l.sort), 2
	case "min":
		return l.extreme(-1), maxIndex
	case "max":
		return l.extreme(1), maxIndex
	case "string":
		return strict(toString), 1
	case "join":
		return strict(join), 2
	case "fromJSON":
		return strict(fromJSON), 1
	case "date":
		return strict(func(args ...any) (any, error) { return l.moment(args[0], nil) }), 1
	}
	return nil, 0
}

// takes reports whether a builtin can be called with count arguments, as far as it declares.
func takes(f *builtin.Function, count int) bool {
	if f.Fast != nil {
		return count == 1
	}
	return len(f.Types) == 0 || slices.ContainsFunc(f.Types, func(t reflect.Type) bool { return t.IsVariadic() || t.NumIn() == count })
}

// adapt gives a builtin the arguments that it knows, and passes nil on.
func adapt(f *builtin.Function) function {
	var wantsText []bool
	for i := 0; len(f.Types) > 0 && i < f.Types[0].NumIn(); i++ {
		wantsText = append(wantsText, f.Types[0].In(i).Kind() == reflect.String)
	}
	return strict(func(args ...any) (any, error) {
		for i, arg := range args {
			if _, plain := arg.(string); !plain && i < len(wantsText) && wantsText[i] {
				args[i] = text(arg)
			} else {
				args[i] = native(arg)
			}
		}
		switch {
		case f.Fast != nil:
			return f.Fast(args[0]), nil
		case f.Safe != nil:
			value, _, err := f.Safe(conf.DefaultMemoryBudget, args...)
			return value, err
		}
		return f.Func(args...)
	})
}

func (l library) numeric(f func(*big.Rat) *big.Rat) function {
	return strict(func(args ...any) (any, error) {
		number, err := l.number(args[0])
		if err != nil {
			return nil, err
		}
		return fromRat(f(number)), nil
	})
}

func floor(n *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(n.Num(), n.Denom())) }

func ceil(n *big.Rat) *big.Rat {
	below := floor(new(big.Rat).Neg(n))
	return below.Neg(below)
}

// round takes halves away from zero.
func (l library) round(args ...any) (any, error) {
	places, whole := 0, true
	if len(args) > 1 {
		places, whole = args[1].(int)
	}
	if n, ok := l.fixed(args[0]); ok && whole && places >= 0 {
		return n.round(places).value(), nil
	}
	number, err := l.number(args[0])
	if err != nil {
		return nil, err
	}
	var unit any = 1
	if len(args) > 1 {
		if unit, err = l.power(big.NewRat(1, 10), args[1]); err != nil {
			return nil, err
		}
	}
	size, _ := l.number(unit) // it was computed, so it is a number
	units := new(big.Rat).Quo(number, size)
	units.Add(units, big.NewRat(int64(number.Sign()), 2))
	return fromRat(units.Mul(truncate(units), size)), nil
}

// items spreads the lists among args, and leaves out nil as SQL's aggregates do.
func items(args ...any) []any {
	var all []any
	for _, arg := range args {
		if list := reflect.ValueOf(arg); list.Kind() == reflect.Slice {
			for i := range list.Len() {
				all = append(all, list.Index(i).Interface())
			}
		} else {
			all = append(all, arg)
		}
	}
	return slices.DeleteFunc(all, func(item any) bool { return item == nil })
}

func (l library) sum(args ...any) (total any, err error) {
	total = 0
	for _, item := range items(args...) {
		if total, err = l.compute("+", total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func (l library) mean(args ...any) (any, error) {
	total, err := l.sum(args...)
	if count := len(items(args...)); err == nil && count > 0 {
		return l.compute("/", total, count)
	}
	return nil, err
}

// sort orders as < does, where the builtin would order a column of numbers or dates as text.
func (l library) sort(args ...any) (_ any, err error) {
	list := items(args[0])
	slices.SortStableFunc(list, func(a, b any) int {
		order, failure := l.compare(a, b)
		err = cmp.Or(err, failure)
		return order
	})
	if len(args) > 1 && args[1] == "desc" {
		slices.Reverse(list)
	} else if len(args) > 1 && args[1] != "asc" {
		return nil, &ValueError{text(args[1]), errors.New("is not asc or desc")}
	}
	return list, err
}

func (l library) extreme(direction int) function {
	return func(args ...any) (best any, err error) {
		for _, item := range items(args...) {
			order := direction
			if best != nil {
				if order, err = l.compare(item, best); err != nil {
					return nil, err
				}
			}
			if order == direction {
				best = item
			}
		}
		return best, nil
	}
}

func toString(args ...any) (any, error) { return text(args[0]), nil }

func toNative(args ...any) (any, error) { return native(args[0]), nil }

func join(args ...any) (any, error) {
	var parts []string
	for _, item := range items(args[0]) {
		parts = append(parts, text(item))
	}
	if len(args) == 1 {
		return strings.Join(parts, ""), nil
	}
	return strings.Join(parts, text(args[1])), nil
}

// fromJSON keeps numbers exact, where the builtin would pass them through a float.
func fromJSON(args ...any) (any, error) {
	source := text(args[0])
	if !json.Valid([]byte(source)) {
		return nil, &ValueError{source, errors.New("is not valid JSON")}
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return exactNumbers(value), err
}

func exactNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if number, err := new(convert.Converter).Exact([]byte(v), format.Number); err == nil {
			return fromRat(number)
		}
	case []any:
		for i, item := range v {
			v[i] = exactNumbers(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = exactNumbers(item)
		}
	}
	return value
}

func dateReader(source string) (function, error) {
	layout, err := convert.ParseLayout(source)
	in := library{&convert.Converter{Layouts: []convert.Layout{layout}}}
	return func(args ...any) (any, error) { return in.moment(text(args[0]), nil) }, err
}

func matches(pattern *regexp.Regexp) function {
	return func(args ...any) (any, error) { return args[0] != nil && pattern.MatchString(text(args[0])), nil }
}

// extract gives the pattern's first group, or its whole match if it has none, or nil.
func extract(pattern *regexp.Regexp) function {
	return func(args ...any) (any, error) {
		match := pattern.FindStringSubmatch(text(args[0]))
		if match == nil || match[min(1, len(match)-1)] == "" {
			return nil, nil
		}
		return match[min(1, len(match)-1)], nil
	}
}
