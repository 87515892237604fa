package xml

import (
	"slices"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/xpath"
)

// root is a shape of record.
type root struct {
	*shape
	source string
	// patterns find the records in a stream, and expression in a whole document.
	patterns   []*pattern
	expression *expression
	climbs     bool
}

// pattern is a step of a root's `each`, which is tested on each element as it streams past.
type pattern struct {
	root int
	name string
	// anyDepth says that the element need not be a child of the previous step's.
	anyDepth  bool
	predicate *expression
	// needsContent says that the start tag is not enough for the predicate.
	needsContent bool
	next         *pattern
}

// compileRoot adds to needs what the shape's selectors reach for.
func compileRoot(index int, from *format.Shape, needs *reach) (*root, error) {
	path, err := eachPath(from.Each)
	if err != nil {
		return nil, err
	}
	r := &root{source: path.Value}
	paths := tokenize(path.Value).alternatives()
	var union tokens
	for i := range paths {
		paths[i] = absolute(paths[i])
		union = append(append(union, token{text: "|"}), paths[i]...)
	}
	if r.expression, err = compileExpression(union[1:], path.Value); err == nil {
		err = requireNodes(r.expression)
	}
	if err != nil {
		return nil, invalid(path, err)
	}
	for _, ts := range paths {
		if p := compilePattern(index, ts, path.Value); p != nil {
			r.patterns = append(r.patterns, p)
		} else {
			needs.whole = path.Value
		}
	}
	needs.climbs = false
	r.shape, err = compileShape(from, 0, needs)
	r.climbs = needs.climbs
	return r, err
}

// absolute makes a relative path start at any depth, and "." mean the root element.
func absolute(ts tokens) tokens {
	switch {
	case len(ts) == 1 && ts.text(0) == ".":
		return tokenize("/*")
	case ts.text(0) == "." && (ts.text(1) == "/" || ts.text(1) == "//"):
		return absolute(ts[2:])
	case ts.startsStep(0):
		return slices.Concat(tokenize("//"), ts)
	}
	return ts
}

// compilePattern returns nil for a path that cannot stream.
func compilePattern(root int, ts tokens, source string) *pattern {
	if ts.text(0) != "/" && ts.text(0) != "//" || !ts.plainName(1) {
		return nil
	}
	p := &pattern{root: root, name: ts[1].text, anyDepth: ts[0].text == "//"}
	end := 2
	for ; ts.text(end) == "["; end = ts.after(end) {
		predicate := ts[end+1 : ts.after(end)-1]
		if !local(predicate) {
			return nil
		}
		p.needsContent = p.needsContent || readsContent(predicate)
	}
	if end > 2 {
		var err error
		if p.predicate, err = compileExpression(slices.Concat(tokenize("self::*"), ts[2:end]), source); err != nil {
			return nil
		}
	}
	if end < len(ts) {
		if p.next = compilePattern(root, ts[end:], source); p.next == nil {
			return nil
		}
	}
	return p
}

// local reports whether a predicate depends on nothing but its element: not on what surrounds it, nor on its position.
func local(predicate tokens) bool {
	var needs reach
	needs.follow(predicate, 0, "predicate")
	e, err := compileExpression(predicate, "")
	if err != nil || needs.climbs || needs.whole != "" || predicate.calls("position", "last") {
		return false
	}
	return e.Type != xpath.Number
}

func readsContent(predicate tokens) bool {
	for i, t := range predicate {
		attribute := t.text == "@" || predicate.text(i-1) == "@"
		readsContext := t.kind == functionToken && predicate.text(i+2) == ")" && t.text != "name" && t.text != "local-name"
		if predicate.startsStep(i) && !attribute || readsContext {
			return true
		}
	}
	return false
}
