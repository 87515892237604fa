// Package dom parses web pages as browsers do, selects in them with CSS or XPath,
// and gives an element's text as a reader sees it.
package dom

import (
	"fmt"
	"io"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/millrace/millrace/internal/xpath"
)

// Page is a parsed page. It is not safe for concurrent use.
type Page struct {
	Root *html.Node
	// order numbers the nodes, once some XPath's matches need sorting.
	order map[*html.Node]int
	// absolute keeps the matches of the paths that start at the root, which every record would find again.
	absolute map[*Selector][]Match
	memo     xpath.Memo
}

// Parse builds the tree of a page in UTF-8. The parser refuses more than 512 open elements.
func Parse(text io.Reader) (*Page, error) {
	// No script runs here, so what is inside <noscript> counts.
	root, err := html.ParseWithOptions(text, html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, fmt.Errorf("the page cannot be parsed: %w", err)
	}
	return &Page{Root: root}, nil
}

// Next gives the node after n among the descendants of top, in the page's order, or nil.
// It stays out of templates, whose content is not part of the page.
func Next(n, top *html.Node) *html.Node {
	if n.FirstChild != nil && (n.DataAtom != atom.Template || n == top) {
		return n.FirstChild
	}
	for ; n != top; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Attribute finds an element's attribute by its name.
func Attribute(n *html.Node, name string) (value string, found bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

func (p *Page) place(n *html.Node) int {
	if p.order == nil {
		p.order = map[*html.Node]int{}
		for each := range p.Root.Descendants() {
			p.order[each] = len(p.order) + 1
		}
	}
	return p.order[n]
}
