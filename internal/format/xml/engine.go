package xml

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/xpath"
)

// expression is a selector that needs the XPath engine.
type expression struct {
	source    string
	qualified bool
	// absolute says that the result is the same from every node.
	absolute bool
	*xpath.Expr
}

func compileExpression(ts tokens, source string) (*expression, error) {
	if err := ts.checkSyntax(); err != nil {
		return nil, err
	}
	e := &expression{source: source, qualified: ts.calls("name", "lang") ||
		slices.ContainsFunc(ts, func(t token) bool { return t.kind == nameToken && strings.Contains(t.text, ":") })}
	e.absolute = ts.absolutePath()
	if e.qualified {
		ts = ts.inAnyNamespace()
	}
	var err error
	e.Expr, err = xpath.Compile(ts.String(), &navigator{tree: &tree{nodes: []node{{end: 1}}}})
	return e, err
}

// checkSyntax catches the mistakes at which the engine would stop reading without a word.
func (ts tokens) checkSyntax() error {
	var closers []string
	for i, t := range ts {
		operator := slices.Contains(strings.Fields("/ // | + - = != < <= > >= * and or div mod , [ ] ( )"), t.text)
		switch {
		case t.text == "[":
			closers = append(closers, "]")
		case t.text == "(":
			closers = append(closers, ")")
		case len(closers) > 0 && t.text == closers[len(closers)-1]:
			closers = closers[:len(closers)-1]
		case t.text == "]", t.text == ")", t.text == "$", t.text == "," && len(closers) == 0,
			t.text == "namespace::", t.kind == functionToken && t.text == "processing-instruction",
			ts[:i].endsOperand() && !operator:
			return fmt.Errorf("%q is unexpected", t.text)
		}
	}
	if len(closers) > 0 {
		return errors.New("a bracket is not closed")
	}
	return nil
}

// inAnyNamespace rewrites the name tests that the engine would take too strictly once it sees prefixes.
func (ts tokens) inAnyNamespace() tokens {
	ts = slices.Clone(ts)
	for i, t := range ts {
		if t.kind != nameToken || t.text == "*" {
			continue
		}
		if prefix, found := strings.CutSuffix(t.text, "*"); found {
			ts[i].text = "*[starts-with(name(), '" + prefix + "')]"
		} else if !strings.Contains(t.text, ":") {
			ts[i].text = "*[local-name() = '" + t.text + "']"
		}
	}
	return ts
}

// evaluate returns a format.Value, or nodes as []int32 in document order.
func (e *expression) evaluate(t *tree, at int32) (any, error) {
	var nodes []int32
	text, err := e.Evaluate(&navigator{tree: t, at: at, qualified: e.qualified}, &t.memo, func(match xpath.Navigator) {
		nodes = append(nodes, match.(*navigator).at)
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the XPath %q cannot be evaluated: %w", e.source, err)
	case !utf8.ValidString(text):
		return nil, fmt.Errorf("the XPath %q gives text that is not UTF-8", e.source)
	case e.Type == xpath.Text:
		return format.Value{Text: []byte(text)}, nil
	case text != "":
		return format.Value{Text: []byte(text), Kind: format.Number}, nil
	}
	return sortedSet(nodes), nil
}

func appendResult(to []format.Value, t *tree, result any) []format.Value {
	nodes, ok := result.([]int32)
	if !ok {
		return append(to, result.(format.Value))
	}
	for _, at := range nodes {
		to = append(to, format.Value{Text: t.text(at)})
	}
	return to
}
