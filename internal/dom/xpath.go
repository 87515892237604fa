package dom

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/millrace/millrace/internal/xpath"
)

// path is an XPath expression.
type path struct {
	*xpath.Expr
	// absolute says that the matches are the same from every node, and ordered
	// that the engine finds each once and in the page's order.
	absolute, ordered, givesElements bool
}

func compilePath(source string) (p *path, err error) {
	p = &path{}
	empty := &html.Node{Type: html.DocumentNode}
	// The engine stops without a word at what it cannot read, unless it still awaits a bracket.
	for _, text := range []string{"(" + source + ")", "/*[" + source + "]", source} {
		if p.Expr, err = xpath.Compile(text, &navigator{root: empty, node: empty}); err != nil {
			return nil, err
		}
	}
	steps := outside(source, "[", "]")
	p.absolute = p.Type == xpath.Nodes && strings.HasPrefix(strings.TrimLeft(steps, "( "), "/") && !strings.Contains(steps, "|")
	p.ordered = regexp.MustCompile(`^\.(/@?[\w*-]+\[?)+$`).MatchString(steps)
	p.givesElements = p.Type == xpath.Nodes && !regexp.MustCompile(`/@[^/]*$`).MatchString(steps)
	return p, nil
}

func (p *Page) follow(s *Selector, from *html.Node) ([]Match, error) {
	if matches, known := p.absolute[s]; known {
		return matches, nil
	}
	var places []navigator
	text, err := s.path.Evaluate(&navigator{root: p.Root, node: cmp.Or(from, p.Root)}, &p.memo, func(match xpath.Navigator) {
		places = append(places, *match.(*navigator))
	})
	if err != nil {
		return nil, fmt.Errorf("the XPath %q cannot be evaluated: %w", s.Written, err)
	}
	if text != "" || s.path.Type == xpath.Text {
		return []Match{{Text: text, Number: s.path.Type == xpath.Number}}, nil
	}
	matches := p.matchesAt(places, s.path.ordered)
	if s.path.absolute {
		if p.absolute == nil {
			p.absolute = map[*Selector][]Match{}
		}
		p.absolute[s] = matches
	}
	return matches, nil
}

func (p *Page) matchesAt(places []navigator, ordered bool) []Match {
	if !ordered {
		slices.SortFunc(places, func(a, b navigator) int {
			return cmp.Or(p.place(a.node)-p.place(b.node), a.attribute-b.attribute)
		})
		places = slices.Compact(places)
	}
	matches := make([]Match, len(places))
	for i, place := range places {
		if place.attribute > 0 {
			matches[i].Text = place.Value()
		} else {
			matches[i].Node = place.node
		}
	}
	return matches
}
