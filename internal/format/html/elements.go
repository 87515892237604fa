package html

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/millrace/millrace/internal/dom"
	"github.com/millrace/millrace/internal/format"
)

// elementReader reads the elements that `each` selects, or whole pages.
type elementReader struct {
	options Options
	shapes  []*shape
	// each is nil for a shape whose record is the page.
	each    []*dom.Selector
	written []string
}

func compileElements(o Options, roots []*format.Shape) (format.Reader, error) {
	r := &elementReader{options: o}
	for _, root := range roots {
		each, err := compileEach(root.Each)
		if err != nil {
			return nil, err
		}
		compiled, err := compileShape(root)
		if err != nil {
			return nil, err
		}
		if root.Each.Path == "" {
			each = nil
		} else {
			r.written = append(r.written, strconv.Quote(root.Each.Path))
		}
		r.shapes, r.each = append(r.shapes, compiled), append(r.each, each)
	}
	return r, nil
}

func (*elementReader) Unit() string { return "record" }

func (r *elementReader) Split(in format.Input, emit func(format.Batch) error) error {
	p, err := r.options.readPage(in)
	if err != nil {
		return err
	}
	return emit(&elementBatch{elementReader: r, page: p})
}

type elementBatch struct {
	*elementReader
	page   *page
	store  *store
	record format.Record
	// element is the present record's.
	element *html.Node
	// failure is why the present record's values could not be taken.
	failure error
}

// Each implements format.Batch. It visits one shape's records after another's.
func (b *elementBatch) Each(visit func(*format.Record)) error {
	b.store = newStore()
	defer b.store.release()
	defer release(b.page.buffer)
	vacant, whole := b.page.vacancies()
	if whole {
		for _, position := range vacant {
			visit(vacancy(position))
		}
		return nil
	}
	found := make([][]dom.Match, len(b.shapes))
	if len(b.written) > 0 {
		if err := b.page.parse(); err != nil {
			return err
		}
		if err := b.page.SelectAll(b.each, b.page.Root, found); err != nil {
			return err
		}
	}
	var position int64
	passVacant := func() {
		for ; len(vacant) > 0 && vacant[0] == position+1; vacant = vacant[1:] {
			position++
			visit(vacancy(position))
		}
	}
	passVacant()
	parse := b.parseElement
	for i, each := range b.each {
		if each == nil {
			// The page's bytes decide every value, so one that was seen before is never parsed.
			position++
			b.record = format.Record{Shape: i, Position: position, Raw: b.page.text, Parse: b.parsePage}
			if b.page.Page != nil {
				b.element = b.page.Root
			}
			visit(&b.record)
			passVacant()
		}
		for _, match := range onlyNodes(found[i]) {
			if isForgotten(match.Node) && !isPage(match.Node) {
				continue
			}
			position++
			b.element = match.Node
			b.record = format.Record{Shape: i, Position: position, Raw: b.raw(match.Node), Parse: parse}
			b.extract(match.Node)
			b.record.Context = b.store.hash(b.failure)
			visit(&b.record)
			passVacant()
		}
	}
	if position == 0 && len(vacant) == 0 && len(b.shapes) > 0 {
		return b.options.nothingMatches(b.page, fmt.Sprintf("`each` (%s)", strings.Join(b.written, ", ")))
	}
	return nil
}

func isPage(n *html.Node) bool {
	return n.Type == html.DocumentNode || n.DataAtom == atom.Html || n.DataAtom == atom.Body
}

func (b *elementBatch) raw(element *html.Node) []byte {
	if isPage(element) {
		return b.page.text
	}
	b.store.raw = appendHTML(b.store.raw[:0], element)
	return b.store.raw
}

func (b *elementBatch) extract(element *html.Node) {
	s, sh := b.store, b.shapes[b.record.Shape]
	s.reset()
	b.failure = s.extract(b.page, sh, element, 0, 0)
	// An error page has a body too. Beside other shapes, this one may be meant for other pages.
	if b.failure == nil && isPage(element) && len(b.shapes) == 1 && len(sh.selectors) > 0 && len(s.values) == 0 && len(s.nodes) == 1 {
		b.failure = b.options.nothingMatches(b.page, "any column's `from`")
	}
}

func (b *elementBatch) parsePage() (format.Node, error) {
	if err := b.page.parse(); err != nil {
		return nil, err
	}
	b.extract(b.page.Root)
	return b.parseElement()
}

func (b *elementBatch) parseElement() (format.Node, error) {
	if b.failure != nil {
		return nil, b.failure
	}
	return b.store.checked(b.record.Raw)
}
