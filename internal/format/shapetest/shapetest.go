// Package shapetest builds shapes and shows their nodes, for the tests of formats.
package shapetest

import (
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
)

// Each builds a shape. A selector that starts with "~" is implicit.
func Each(path string, selectors ...string) *format.Shape {
	s := &format.Shape{Each: format.Each{Path: path}}
	for _, text := range selectors {
		name, implicit := strings.CutPrefix(text, "~")
		s.Selectors = append(s.Selectors, format.Selector{Text: config.Text{Value: name}, Column: name, Implicit: implicit})
	}
	return s
}

// With gives a shape its children.
func With(parent *format.Shape, children ...*format.Shape) *format.Shape {
	parent.Children = children
	return parent
}

// Show writes columns apart by ",", a column's matches by "+", and each child row between two brackets.
func Show(n format.Node, s *format.Shape, brackets string) string {
	var columns []string
	for i := range s.Selectors {
		var matches []string
		for _, v := range n.Values(i, nil) {
			matches = append(matches, string(v.Text))
		}
		columns = append(columns, strings.Join(matches, "+"))
	}
	texts := []string{strings.Join(columns, ",")}
	for i, child := range s.Children {
		for _, row := range n.Children(i, nil) {
			texts = append(texts, brackets[:1], Show(row, child, brackets), brackets[1:])
		}
	}
	return strings.Join(texts, "")
}
