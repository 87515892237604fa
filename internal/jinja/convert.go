package jinja

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

type iterable interface{ Items() []any }

type numeric interface{ Number() float64 }

func tuple(items ...any) *List { return &List{Items: items, Tuple: true} }

// Truth is Python's bool().
func Truth(v any) bool {
	switch v := v.(type) {
	case nil, Undefined:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case numeric:
		return v.Number() != 0
	case string:
		return v != ""
	case *Dict:
		return len(v.Keys()) > 0
	case *List:
		return len(v.Items) > 0
	case iterable:
		return len(v.Items()) > 0
	}
	return true
}

// Iterate lists what a for loop over v visits. The caller must not change the result.
func Iterate(v any) ([]any, error) {
	switch v := v.(type) {
	case Undefined:
		return nil, nil
	case *List:
		return v.Items, nil
	case *Dict:
		return v.Keys(), nil
	case iterable:
		return v.Items(), nil
	case string:
		if utf8.RuneCountInString(v) > maxItems {
			return nil, fmt.Errorf("cannot loop over more than %d characters", maxItems)
		}
		return stringList(strings.Split(v, "")).Items, nil
	}
	return nil, fmt.Errorf("cannot loop over %s", typeName(v))
}

func iterate(v any) []any {
	items, err := Iterate(v)
	if err != nil {
		panic(&failure{cause: err})
	}
	return items
}

func stringList(texts []string) *List {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return NewList(items...)
}

func typeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case Undefined:
		return "an undefined value"
	case bool:
		return "a boolean"
	case int64:
		return "an integer"
	case float64:
		return "a float"
	case string:
		return "a string"
	case *Dict:
		return "a dict"
	case *List:
		if v.Tuple {
			return "a tuple"
		}
		return "a list"
	case Callable:
		return "a function"
	}
	return "an object"
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func asInt(v any) (int64, bool) {
	if b, ok := v.(bool); ok {
		if b {
			return 1, true
		}
		return 0, true
	}
	n, ok := v.(int64)
	return n, ok
}

func asFloat(v any) (float64, bool) {
	if n, ok := asInt(v); ok {
		return float64(n), true
	}
	if n, ok := v.(numeric); ok {
		return n.Number(), true
	}
	x, ok := v.(float64)
	return x, ok
}

func needInt(v any) int {
	n, ok := asInt(v)
	if !ok {
		panic(mismatch("expected an integer, found %s", v))
	}
	return int(n)
}

func needFloat(v any) float64 {
	x, ok := asFloat(v)
	if !ok {
		panic(mismatch("expected a number, found %s", v))
	}
	return x
}

func needString(v any) string {
	s, ok := v.(string)
	if !ok {
		panic(mismatch("expected a string, found %s", v))
	}
	return s
}

func truncate(x float64) int64 {
	if math.IsNaN(x) || math.Abs(x) >= 1<<63 {
		panic(overflow())
	}
	return int64(x)
}

// FromGo converts Go's numbers, slices and maps, whose keys it sorts. Other values stay as they are.
func FromGo(v any) any {
	switch v := v.(type) {
	case nil, bool, int64, float64, string, *List, *Dict, Undefined, Callable, Object, fmt.Stringer:
		return v
	case []byte:
		return string(v)
	case func(Args) (any, error):
		return Func(v)
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return r.Int()
	case r.CanUint() && r.Uint() > math.MaxInt64:
		return float64(r.Uint())
	case r.CanUint():
		return int64(r.Uint())
	case r.CanFloat():
		return r.Float()
	case r.Kind() == reflect.String:
		return r.String()
	case r.Kind() == reflect.Slice:
		items := make([]any, r.Len())
		for i := range items {
			items[i] = FromGo(r.Index(i).Interface())
		}
		return NewList(items...)
	case r.Kind() == reflect.Map:
		d := &Dict{}
		for key, value := range r.Seq2() {
			d.Set(FromGo(key.Interface()), FromGo(value.Interface()))
		}
		slices.SortFunc(d.keys, func(a, b any) int { return strings.Compare(String(a), String(b)) })
		return d
	}
	return v
}
