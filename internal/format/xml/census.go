package xml

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/format"
)

// maxPaths bounds a census, since a document may use its data as names.
const maxPaths = 20_000

// path stands for all the elements, or attributes, that one path from the top reaches.
type path struct {
	// name has no prefix, and starts with "@" for an attribute.
	name   string
	parent *path
	parts  []*path
	byName map[string]*path
	count  int
	// looseNames counts the parts by their loose names, once the census is over.
	looseNames map[string]int
	// repeats says that it occurs twice in one parent, and lastParent is that parent's count when it last occurred.
	repeats    bool
	lastParent int
	hasText    bool
}

func (p *path) isAttribute() bool { return strings.HasPrefix(p.name, "@") }

func (p *path) elements() []*path {
	return slices.DeleteFunc(slices.Clone(p.parts), (*path).isAttribute)
}

func (p *path) part(name string) *path {
	found := p.byName[name]
	if found == nil {
		if p.byName == nil {
			p.byName = map[string]*path{}
		}
		found = &path{name: name, parent: p}
		p.parts, p.byName[name] = append(p.parts, found), found
	}
	return found
}

// isList is true of what repeats, and of a lone Item in Items, which will in the next document.
func (p *path) isList() bool {
	if p.repeats || p.isAttribute() {
		return p.repeats
	}
	item, holder := strings.ToLower(p.name), strings.ToLower(p.parent.name)
	return slices.Contains([]string{item + "s", item + "es", item + "list", strings.TrimSuffix(item, "y") + "ies"}, holder) && len(p.parent.elements()) == 1
}

// census counts the paths of a whole document, in memory that grows with their number alone.
type census struct {
	window
	top     path
	open    *path
	depth   int
	paths   int
	context *context
	parser  parser
	scratch []byte
}

func (c *census) take() error {
	c.open, c.context = &c.top, &context{doctype: &doctype{}}
	for {
		token, err := c.token()
		if err == nil && token != nil {
			err = c.read(token)
		}
		switch {
		case len(c.top.parts) > 0 && strings.EqualFold(c.top.parts[0].name, "html"):
			return errors.New("this is an HTML page, perhaps an error page sent in place of the data")
		case err != nil:
			return err
		case token != nil:
			c.consume(len(token))
		case c.depth > 0:
			return fmt.Errorf("%w: <%s> has no end tag", errCut, c.open.name)
		case len(c.top.parts) == 0:
			return (&survey{}).verdict(nil)
		default:
			return nil
		}
	}
}

func (c *census) read(token []byte) error {
	switch {
	case token[0] == '<' && len(token) > 1 && classes[token[1]]&nameStart != 0:
		return c.startTag(token)
	case hasPrefix(token, "</"):
		c.close(localName(token[2:skip(token, 2, nameByte)]))
	case c.depth == 0 && isDoctype(token):
		c.context = &context{doctype: parseDoctype(token)}
	case token[0] == '<' && !hasPrefix(token, cdataOpen), c.open.hasText, len(bytes.Trim(token, padding)) == 0:
	case c.depth == 0:
		return errNotXML
	default:
		c.open.hasText = true
	}
	return nil
}

// close passes over an end tag that matches nothing: its record fails when it is read.
func (c *census) close(name []byte) {
	for p, depth := c.open, c.depth; depth > 0; p, depth = p.parent, depth-1 {
		if p.name == string(name) {
			c.open, c.depth = p.parent, depth-1
			return
		}
	}
}

func (c *census) startTag(tag []byte) error {
	name := tag[1:skip(tag, 1, nameByte)]
	if c.open.repeats && c.open.name == string(localName(name)) && c.open.byName[c.open.name] == nil && c.open.count > sampledRecords {
		// Elements that have not nested so far have more likely lost an end tag.
		c.close(localName(name))
	}
	element := c.count(c.open, localName(name))
	if len(tag) > len(name)+len("</>") || len(c.context.doctype.defaults) > 0 {
		c.countAttributes(element, tag, name)
	}
	if !selfClosing(tag) {
		c.open, c.depth = element, c.depth+1
	}
	switch {
	case c.depth > format.MaxDepth:
		return errTooDeep
	case c.paths > maxPaths:
		return fmt.Errorf("the document has more than %d different paths, too many for columns: write its source by hand", maxPaths)
	}
	return nil
}

func (c *census) countAttributes(element *path, tag, name []byte) {
	if c.scratch = append(c.scratch[:0], tag...); !selfClosing(tag) {
		c.scratch = append(append(append(c.scratch, "</"...), name...), '>')
	}
	at, _ := c.parser.parseRecord(c.context, c.scratch)
	var key [64]byte
	for _, n := range c.parser.nodes[at:] {
		if n.kind == attributeNode && !isSchemaHint(n.name) {
			c.count(element, append(append(key[:0], '@'), localName(n.name)...)).hasText = true
		}
	}
}

func (c *census) count(parent *path, name []byte) *path {
	p := parent.byName[string(name)]
	if p == nil {
		p = parent.part(string(name))
		c.paths++
	}
	p.repeats = p.repeats || p.count > 0 && p.lastParent == parent.count
	p.count, p.lastParent = p.count+1, parent.count
	return p
}
