package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/schema"
)

// endlessPlaces is how far a fraction such as 1/3 is spelled: past every decimal type, so that none takes it unrounded.
const endlessPlaces = 2 * schema.MaxPrecision

// Field is a column as an input. It fits in an interface without an allocation, as would a bare pointer, which the library follows.
type Field struct{ *Cell }

// Cell is a column's text, with what its declaration and its format say about it.
type Cell struct {
	Text      string
	Kind      format.Kind
	Converter *convert.Converter
}

// exact is a computed number that is not an int. It is fixed if rat is nil.
type exact struct {
	rat   *big.Rat
	fixed fixed
}

// function is what a rewritten expression calls.
type function = func(args ...any) (any, error)

// library holds the functions, which read plain text by the source's rules.
type library struct{ rules *convert.Converter }

// Spell turns a result into the text that a column converts. It is empty for nil.
func Spell(value any, column *convert.Converter) (string, format.Kind, error) {
	switch v := value.(type) {
	case nil:
		return "", format.Plain, nil
	case string:
		return v, format.String, nil
	case Field:
		if v.Converter != column && v.Converter.Type.IsTime() && column.Type.IsTime() {
			if m, err := v.Converter.Moment([]byte(v.Text), v.Kind); err == nil {
				return m.String(), format.Time, nil
			}
		}
		return v.Text, v.Kind, nil
	case bool:
		return strconv.FormatBool(v), format.JSON, nil
	case int, float64, exact:
		return text(v), format.Number, nil
	case convert.Moment:
		return v.String(), format.Time, nil
	}
	encoded, err := json.Marshal(native(value))
	return string(encoded), format.JSON, err
}

// Holds reports whether a condition's result is true. Nil is not.
func Holds(value any) (bool, error) {
	result, err := truth(value)
	return result == true, err
}

func holds(args ...any) (any, error) { return Holds(args[0]) }

// truth gives true, false or nil.
func truth(args ...any) (any, error) {
	switch args[0].(type) {
	case nil, bool:
		return args[0], nil
	}
	value, err := convert.Boolean([]byte(text(args[0])))
	if err != nil {
		return nil, &ValueError{text(args[0]), errors.New("is not true or false: compare it, as in name != nil")}
	}
	return value, nil
}

// strict makes f give nil when any argument is nil.
func strict(f function) function {
	return func(args ...any) (any, error) {
		for _, arg := range args {
			if arg == nil {
				return nil, nil
			}
		}
		return f(args...)
	}
}

func text(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case Field:
		return v.Text
	case int:
		return strconv.Itoa(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case exact:
		if v.rat == nil {
			return v.fixed.spell()
		}
		places, ends := v.rat.FloatPrec()
		if !ends {
			places += endlessPlaces
		}
		return v.rat.FloatString(places)
	case convert.Moment:
		return v.String()
	}
	return fmt.Sprint(native(value))
}

// native replaces this package's types by ones that the builtins know.
func native(value any) any {
	switch v := value.(type) {
	case Field, convert.Moment:
		return text(v)
	case exact:
		return json.Number(text(v))
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = native(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = native(item)
		}
		return object
	}
	return value
}

func isText(value any) bool {
	switch value.(type) {
	case string, Field:
		return true
	}
	return false
}

func isNumber(value any) bool {
	switch value.(type) {
	case int, float64, exact:
		return true
	}
	return false
}

// isNumeric reports whether value is a number, or comes from a column declared as one.
func isNumeric(value any) bool {
	field, ok := value.(Field)
	return ok && field.Converter.Type.IsNumber() || isNumber(value)
}

func isTime(value any) bool {
	field, ok := value.(Field)
	_, computed := value.(convert.Moment)
	return ok && field.Converter.Type.IsTime() || computed
}

// number reads value exactly. The result must not be changed.
func (l library) number(value any) (*big.Rat, error) {
	if n, ok := l.fixed(value); ok {
		return n.big(), nil
	}
	kind := format.Plain
	switch v := value.(type) {
	case int:
		return big.NewRat(int64(v), 1), nil
	case exact:
		return v.rat, nil
	case float64:
		kind = format.Number
	case Field:
		kind = v.Kind
	}
	number, err := l.rules.Exact([]byte(text(value)), kind)
	if err != nil {
		return nil, &ValueError{text(value), err}
	}
	return number, nil
}

func fromRat(number *big.Rat) any {
	if number.IsInt() && number.Num().IsInt64() {
		return int(number.Num().Int64())
	}
	return exact{rat: number}
}

// maxIndex bounds positions and counts.
const maxIndex = math.MaxInt32

func (l library) integer(value any) (int, error) {
	if n, ok := value.(int); ok && -maxIndex <= n && n <= maxIndex {
		return n, nil
	}
	number, err := l.number(value)
	if err != nil {
		return 0, err
	}
	whole, ok := fromRat(number).(int)
	if !ok || whole > maxIndex || whole < -maxIndex {
		return 0, &ValueError{text(value), errors.New("is not a position or a count")}
	}
	return whole, nil
}

// moment reads value as a date or time. Plain text may also be in the layouts of the column that it meets.
func (l library) moment(value, meets any) (convert.Moment, error) {
	if m, ok := value.(convert.Moment); ok {
		return m, nil
	}
	rules, kind := l.rules, format.Plain
	if field, ok := value.(Field); ok {
		rules, kind = field.Converter, field.Kind
	}
	m, err := rules.Moment([]byte(text(value)), kind)
	if other, ok := meets.(Field); ok && err != nil && !isTime(value) {
		m, err = other.Converter.Moment([]byte(text(value)), kind)
	}
	if err != nil {
		return m, &ValueError{text(value), err}
	}
	return m, nil
}
