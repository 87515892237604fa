package xml

import (
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/xpath"
)

// shape is a compiled format.Shape.
type shape struct {
	// each finds a child shape's nodes from its parent's.
	each      selector
	selectors []selector
	children  []*shape
	// usesEngine says that a selector here or below has an expression.
	usesEngine bool
}

func compileShape(from *format.Shape, depth int, needs *reach) (*shape, error) {
	compiled := &shape{}
	for _, given := range from.Selectors {
		s := selector{field: namedStep(elementNode, given.Value)}
		if !given.Implicit {
			var err error
			if s, _, err = compileSelector(given.Text, depth, needs); err != nil {
				return nil, err
			}
		}
		compiled.selectors = append(compiled.selectors, s)
		compiled.usesEngine = compiled.usesEngine || s.expression != nil
	}
	for _, given := range from.Children {
		child, err := compileChild(given, depth, needs)
		if err != nil {
			return nil, err
		}
		compiled.children = append(compiled.children, child)
		compiled.usesEngine = compiled.usesEngine || child.usesEngine || child.each.expression != nil
	}
	return compiled, nil
}

func compileChild(from *format.Shape, depth int, needs *reach) (*shape, error) {
	path, err := eachPath(from.Each)
	if err != nil {
		return nil, err
	}
	each, depth, err := compileSelector(path, depth, needs)
	if err != nil {
		return nil, err
	}
	if err := requireNodes(each.expression); err != nil {
		return nil, invalid(path, err)
	}
	if ts := tokenize(path.Value); len(ts) == 1 && ts.plainName(0) {
		each.descendant = ts[0].text
	}
	// A row outside the record is kept with all its content, as a record is.
	child, err := compileShape(from, max(depth, 0), needs)
	if err != nil {
		return nil, err
	}
	child.each = each
	return child, nil
}

func eachPath(each format.Each) (config.Text, error) {
	if len(each.Match) > 0 {
		return config.Text{}, each.At.Errorf("`match` is for fixed width: in XML, `each` is an element's name or an XPath")
	}
	if each.Path == "" {
		each.Path = "."
	}
	return config.Text{Value: each.Path, At: each.At}, nil
}

// compileSelector also returns the least depth of the selector's matches.
func compileSelector(text config.Text, depth int, needs *reach) (selector, int, error) {
	ts := tokenize(text.Value)
	if steps, ok := plainSteps(ts); ok {
		return selector{steps: steps}, needs.follow(ts, depth, text.Value), nil
	}
	e, err := compileExpression(ts, text.Value)
	if err != nil {
		return selector{}, 0, invalid(text, err)
	}
	s := selector{expression: e}
	for _, t := range ts {
		if t.kind == nameToken {
			s.mentions = append(s.mentions, t.text)
		}
	}
	return s, needs.follow(ts, depth, text.Value), nil
}

func requireNodes(e *expression) error {
	if e != nil && e.Type != xpath.Nodes {
		return errors.New("`each` must select elements, and this gives a value")
	}
	return nil
}

func invalid(text config.Text, err error) error {
	return text.At.Errorf("%q is not a usable XPath: %v", text.Value, err)
}

// rows hands out the format.Nodes of one record at a time, from reused memory.
type rows struct {
	tree  *tree
	all   []row
	found []int32
	// constants has the results of absolute paths. It is nil unless all records share the tree.
	constants map[*expression]any
}

// record returns the node for a record's element.
func (r *rows) record(s *shape, at int32) (format.Node, error) {
	r.all = r.all[:0]
	return r.node(s, at)
}

func (r *rows) node(s *shape, at int32) (format.Node, error) {
	if s.usesEngine {
		return r.evaluate(s, at)
	}
	return r.plain(s, at), nil
}

func (r *rows) plain(s *shape, at int32) *row {
	r.all = append(r.all, row{r, s, at})
	return &r.all[len(r.all)-1]
}

// row is a node whose selectors cannot fail, and so are followed on demand.
type row struct {
	rows  *rows
	shape *shape
	at    int32
}

func (r *row) Values(selector int, to []format.Value) []format.Value {
	t := r.rows.tree
	r.rows.found = r.shape.selectors[selector].find(t, r.at, r.rows.found)
	for _, at := range r.rows.found {
		to = append(to, format.Value{Text: t.text(at)})
	}
	return to
}

func (r *row) Children(child int, to []format.Node) []format.Node {
	s := r.shape.children[child]
	r.rows.found = s.each.find(r.rows.tree, r.at, r.rows.found)
	for _, at := range r.rows.found {
		to = append(to, r.rows.plain(s, at))
	}
	return to
}

// evaluated is a node whose selectors were all evaluated beforehand, while an error could still fail its record.
type evaluated struct {
	values   [][]format.Value
	children [][]format.Node
}

func (e *evaluated) Values(selector int, to []format.Value) []format.Value {
	return append(to, e.values[selector]...)
}

func (e *evaluated) Children(child int, to []format.Node) []format.Node {
	return append(to, e.children[child]...)
}

func (r *rows) evaluate(s *shape, at int32) (format.Node, error) {
	e := &evaluated{make([][]format.Value, len(s.selectors)), make([][]format.Node, len(s.children))}
	var failure error
	for i := range s.selectors {
		if result, err := r.result(&s.selectors[i], at); err != nil {
			failure = err
		} else {
			e.values[i] = appendResult(nil, r.tree, result)
		}
	}
	for i, child := range s.children {
		result, err := r.result(&child.each, at)
		if err != nil {
			return e, err
		}
		matches, _ := result.([]int32)
		for _, match := range slices.Clone(matches) {
			n, err := r.node(child, match)
			if err != nil {
				return e, err
			}
			e.children[i] = append(e.children[i], n)
		}
	}
	return e, failure
}

func (r *rows) result(s *selector, at int32) (any, error) {
	if s.expression == nil {
		r.found = s.find(r.tree, at, r.found)
		return r.found, nil
	}
	if result, known := r.constants[s.expression]; known {
		return result, nil
	}
	result, err := s.expression.evaluate(r.tree, at)
	if err == nil && s.expression.absolute && r.constants != nil {
		r.constants[s.expression] = result
	}
	return result, err
}
