package html

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/millrace/millrace/internal/dom"
	"github.com/millrace/millrace/internal/format"
)

// forgottenMark is the attribute of an element that was a record. On the <html> element it lists the positions that
// records had, since `each` may not select what is left of them. On the <body> it says that nothing else is left.
const forgottenMark = "_forgotten"

func isForgotten(n *html.Node) bool {
	_, marked := dom.Attribute(n, forgottenMark)
	return marked
}

// vacancy stands where a forgotten record was, so that a page still has as many as its publisher said.
func vacancy(position int64) *format.Record {
	return &format.Record{Position: position, Raw: []byte(forgottenMark), Parse: func() (format.Node, error) { return nil, format.ErrNotRecord }}
}

func childElement(n *html.Node, kind atom.Atom) *html.Node {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && child.DataAtom == kind {
			return child
		}
	}
	return &html.Node{}
}

// vacancies gives the positions that the page lists, in order, and whether it is nothing else.
func (p *page) vacancies() (positions []int64, whole bool) {
	if !bytes.Contains(p.text, []byte(" "+forgottenMark+`="`)) || p.parse() != nil {
		return nil, false
	}
	root := childElement(p.Root, atom.Html)
	list, _ := dom.Attribute(root, forgottenMark)
	for word := range strings.FieldsSeq(list) {
		if position, err := strconv.ParseInt(word, 10, 32); err == nil && position > 0 {
			positions = append(positions, position)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions), isForgotten(childElement(root, atom.Body))
}

func listPositions(positions []int64) string { return strings.Trim(fmt.Sprint(positions), "[]") }

// standIn is all that is left of a page with no other record, whose title and headings are likely to be about the same.
func standIn(records int) []byte {
	positions := make([]int64, records)
	for i := range positions {
		positions[i] = int64(i + 1)
	}
	return fmt.Appendf(nil, `<!doctype html><html %[1]s="%[2]s"><body %[1]s=""></body></html>`, forgottenMark, listPositions(positions))
}

// render starts with a byte-order mark, which overrules whatever else names an encoding.
func (p *page) render() ([]byte, error) {
	out := bytes.NewBufferString("\ufeff")
	err := html.Render(out, p.Root)
	return out.Bytes(), err
}

// empty leaves an element its name, its spans and its place among its siblings.
func empty(n *html.Node) {
	for n.FirstChild != nil {
		n.RemoveChild(n.FirstChild)
	}
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key != "colspan" && a.Key != "rowspan" })
}

func mark(n *html.Node, value string) {
	n.Attr = append(slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == forgottenMark }), html.Attribute{Key: forgottenMark, Val: value})
}

// census is what a page holds of some unwanted records.
type census struct {
	records, others int
	elements        []*html.Node
	positions       []int64
}

// takeCensus reads a batch, which keeps in element that of its present record.
func takeCensus(batch format.Batch, element **html.Node, unwanted func([]byte) bool) (c census, _ error) {
	err := batch.Each(func(record *format.Record) {
		c.records++
		if unwanted(record.Raw) {
			c.elements, c.positions = append(c.elements, *element), append(c.positions, record.Position)
		} else if _, err := record.Parse(); !errors.Is(err, format.ErrNotRecord) {
			c.others++
		}
	})
	return c, err
}

// Redact implements format.Redactor.
func (r *elementReader) Redact(in format.Input, unwanted func([]byte) bool) ([]byte, error) {
	p, err := r.options.readPage(in)
	if err != nil {
		return nil, err
	}
	if err := p.parse(); err != nil {
		return nil, err
	}
	earlier, _ := p.vacancies()
	b := &elementBatch{elementReader: r, page: p}
	c, err := takeCensus(b, &b.element, unwanted)
	if err != nil || len(c.elements) == 0 {
		return nil, err
	}
	if c.others == 0 || slices.ContainsFunc(c.elements, isPage) {
		return standIn(c.records), nil
	}
	for _, element := range c.elements {
		empty(element)
		mark(element, "")
	}
	mark(childElement(p.Root, atom.Html), listPositions(append(earlier, c.positions...)))
	return p.render()
}

// Redact implements format.Redactor. A cell that reaches down into a row which stays is that row's too, and is kept.
func (r *tableReader) Redact(in format.Input, unwanted func([]byte) bool) ([]byte, error) {
	p, err := r.options.readPage(in)
	if err != nil {
		return nil, err
	}
	b := &tableBatch{tableReader: r, page: p}
	c, err := takeCensus(b, &b.element, unwanted)
	if err != nil || len(c.elements) == 0 {
		return nil, err
	}
	if c.others == 0 {
		return standIn(c.records), nil
	}
	for _, tr := range c.elements {
		tr.Attr = nil
		mark(tr, "")
	}
	for _, t := range b.tables {
		t.emptyForgotten()
	}
	return p.render()
}

func (g *grid) emptyForgotten() {
	shared := map[*html.Node]bool{}
	for _, r := range slices.Backward(g.rows) {
		if !isForgotten(r.element) {
			for _, c := range r.slots {
				if c != nil {
					shared[c.element] = true
				}
			}
			continue
		}
		for _, n := range slices.Collect(r.element.ChildNodes()) {
			if n.DataAtom != atom.Td && n.DataAtom != atom.Th {
				r.element.RemoveChild(n)
			} else if !shared[n] {
				empty(n)
			}
		}
	}
}
