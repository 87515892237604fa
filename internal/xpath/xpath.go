// Package xpath evaluates XPath 1.0 over any tree, for XML and for web pages.
//
// A library does the work. This package makes it safe for concurrent use, keeps its floats from
// passing for exact numbers, and avoids the cases in which it would take quadratic time.
package xpath

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"

	engine "github.com/antchfx/xpath"
)

// Navigator is a place in a tree.
type Navigator interface {
	engine.NodeNavigator
	// Identity tells the node from all others in the tree.
	Identity() uint64
}

// Type is the type of an expression's result.
type Type int

// A boolean is Text.
const (
	Nodes Type = iota
	Number
	Text
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	Type Type
	// compiled holds *engine.Expr, which keep state while they are evaluated.
	compiled sync.Pool
	nearest  *nearest
}

var errInexact = errors.New("its number has more digits than XPath keeps: select the text, and compute with `expr`")

// Compile tries source on an empty document, which shows its type and any argument of the wrong one.
func Compile(source string, empty Navigator) (*Expr, error) {
	if _, err := engine.Compile(source); err != nil {
		return nil, err
	}
	e, text := &Expr{}, countedOnce(source)
	e.compiled.New = func() any { return engine.MustCompile(text) }
	sample, err := e.run(empty.Copy(), func(Navigator) {})
	switch sample.(type) {
	case nil:
		e.nearest = compileNearest(source, empty)
	case float64:
		e.Type = Number
	default:
		e.Type = Text
	}
	return e, err
}

// Evaluate visits the nodes that e selects, in any order and perhaps twice, or else returns its value.
// What is not a number gives "". It may move from.
func (e *Expr) Evaluate(from Navigator, memo *Memo, visit func(Navigator)) (string, error) {
	if e.nearest != nil {
		return "", e.nearest.evaluate(from, memo, visit)
	}
	result, err := e.run(from, visit)
	switch result := result.(type) {
	case nil:
		return "", err
	case float64:
		return spell(result)
	}
	return fmt.Sprint(result), nil
}

func (e *Expr) run(from engine.NodeNavigator, visit func(Navigator)) (result any, err error) {
	// The engine reports an argument of the wrong type by panicking.
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	compiled, _ := e.compiled.Get().(*engine.Expr)
	result = compiled.Evaluate(from)
	if matches, ok := result.(*engine.NodeIterator); ok {
		for result = nil; matches.MoveNext(); {
			visit(matches.Current().(Navigator))
		}
	}
	e.compiled.Put(compiled)
	return result, nil
}

// spell drops the digits that binary arithmetic adds to a fraction, so that 0.1 + 0.2 is 0.3.
func spell(number float64) (string, error) {
	// Past these a float has lost units, or its 15 digits leave no room for cents.
	const largestWhole, largestFraction = 1 << 53, 1e13
	switch size, whole := math.Abs(number), number == math.Trunc(number); {
	case math.IsNaN(number):
		return "", nil
	case math.IsInf(number, 0):
		return "", errors.New("it divides by zero")
	case size >= largestWhole, size >= largestFraction && !whole:
		return "", errInexact
	case !whole:
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64), nil
}
