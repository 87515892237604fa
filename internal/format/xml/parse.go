package xml

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
)

var (
	errTooDeep  = fmt.Errorf("elements nest more than %d deep", format.MaxDepth)
	errStrayTag = errors.New(`a "<" begins no tag, and is not written as &lt;`)
)

// parser builds a tree and checks that its source is well-formed. It reads on past bad
// characters, and stops at bad structure; either way the tree has what was read.
type parser struct {
	tree
	src []byte
	// open is the innermost element that awaits its end tag.
	open int32
	// starts has the offset of each element of src that is open.
	starts []int
	// entityBudget is how many more bytes entities may expand to.
	entityBudget int
	err          error

	// The context that the first contextNodes nodes were built from, and the state that it left.
	context      *context
	contextNodes int
	contextOpen  int32
	contextParts uint8
	contextErr   error
}

// parseRecord returns the index of the record's element, or 0 if not even that could be read.
func (p *parser) parseRecord(c *context, raw []byte) (int32, error) {
	if p.context != c {
		p.context, p.doctype, p.open, p.err = c, c.doctype, 0, nil
		p.nodes = append(p.nodes[:0], node{})
		if p.parse(c.prelude); p.err != nil {
			p.err = fmt.Errorf("around the record, %w", p.err)
		}
		p.contextNodes, p.contextOpen, p.contextParts, p.contextErr = len(p.nodes), p.open, p.nodes[p.open].parts, p.err
	}
	p.nodes, p.open, p.err, p.scratch = p.nodes[:p.contextNodes], p.contextOpen, p.contextErr, p.scratch[:0]
	p.directories, p.heads = p.directories[:0], p.heads[:0]
	p.memo.Reset()
	p.nodes[p.open].parts = p.contextParts
	if p.parse(raw); p.open != p.contextOpen {
		p.fail(fmt.Errorf("<%s> has no end tag", p.nodes[p.open].name))
	}
	for at := p.open; at > 0; at = p.nodes[at].parent {
		p.nodes[at].end = p.count()
	}
	p.nodes[0].end, p.damaged = p.count(), p.err != nil
	if len(p.nodes) == p.contextNodes {
		return 0, p.err
	}
	return int32(p.contextNodes), p.err
}

func (p *parser) count() int32 { return int32(len(p.nodes)) }

// fail keeps the first error, and returns an offset that stops the parse.
func (p *parser) fail(err error) int {
	if p.err == nil {
		p.err = err
	}
	return len(p.src)
}

func (p *parser) add(k kind, name, raw []byte, escaped bool) {
	at := len(p.nodes)
	if at == cap(p.nodes) {
		p.nodes = slices.Grow(p.nodes, at)
	}
	p.nodes = p.nodes[:at+1]
	n := &p.nodes[at]
	n.name, n.raw, n.parent, n.end = name, raw, p.open, int32(at+1)
	n.kind, n.escaped, n.null, n.parts = k, escaped, false, 0
	if parent := &p.nodes[p.open]; parent.parts <= manyParts && name != nil {
		parent.parts++
	}
}

func (p *parser) parse(src []byte) {
	p.src, p.starts, p.entityBudget = src, p.starts[:0], maxEntityBytes+entityRatio*len(src)
	for i := 0; i < len(src); {
		switch {
		case src[i] != '<':
			i = p.characters(i)
		case i+1 == len(src):
			i = p.fail(errStrayTag)
		case src[i+1] == '/':
			i = p.endTag(i)
		case classes[src[i+1]]&nameStart != 0:
			i = p.startTag(i)
		case hasPrefix(src[i:], cdataOpen):
			i = p.characters(i)
		default:
			i = p.special(i)
		}
	}
}

// characters reads text and CDATA sections into one node.
func (p *parser) characters(start int) int {
	src := p.src
	i, escaped := p.scan(p.src, start, '<')
	for hasPrefix(src[i:], cdataOpen) {
		size := specialLength(src[i:])
		if size == incomplete {
			return p.fail(errors.New("a CDATA section has no end"))
		}
		p.check(src[i : i+size])
		i, _ = p.scan(src, i+size, '<')
		escaped = true
	}
	if p.open > 0 && p.entityBudget >= 0 {
		p.add(textNode, nil, src[start:i], escaped)
	}
	return i
}

func (p *parser) check(text []byte) {
	if err := checkChars(text); err != nil {
		p.failWithin(err)
	}
}

func (p *parser) failWithin(err error) {
	if p.err == nil {
		p.fail(fmt.Errorf("in <%s>, %w", bytes.ToValidUTF8(p.nodes[p.open].name, []byte("?")), err))
	}
}

// scan checks text up to a "<" or the closing quote of an attribute.
func (p *parser) scan(src []byte, i int, closing byte) (end int, escaped bool) {
	for {
		if i = skip(src, i, plainByte); i == len(src) || src[i] == closing || src[i] == '<' {
			return i, escaped
		}
		size := 1
		var err error
		switch src[i] {
		case '&':
			size, err = p.checkReference(src[i:])
			escaped = true
		case '\r':
			escaped = true
		case '\n', '\t':
			escaped = escaped || closing != '<'
		case ']':
			if closing == '<' && hasPrefix(src[i:], cdataClose) {
				err = errors.New(`"]]>" ends no CDATA section`)
			}
		default:
			size, err = checkChar(src[i:])
		}
		if err != nil {
			p.failWithin(err)
		}
		i += size
	}
}

func (p *parser) checkReference(src []byte) (int, error) {
	_, name, size, err := reference(src)
	if name == nil {
		return size, err
	}
	entity := p.doctype.entities[string(name)]
	if entity == nil {
		return size, unknownEntity(string(name))
	}
	if p.entityBudget -= entity.size; p.entityBudget < 0 && entity.err == nil {
		// Skipping the rest keeps the value out of the tree, where it could still be expanded.
		return len(src), fmt.Errorf("entities expand to more than %d times the record's size", entityRatio)
	}
	return size, entity.err
}

func (p *parser) name(start int) (name []byte, end int) {
	src := p.src
	var seen byte
	for end = start; uint(end) < uint(len(src)) && classes[src[end]]&nameByte != 0; end++ {
		seen |= src[end]
	}
	if seen >= utf8.RuneSelf {
		p.check(src[start:end])
	}
	return src[start:end], end
}

func (p *parser) startTag(start int) int {
	if len(p.starts) == format.MaxDepth {
		return p.fail(errTooDeep)
	}
	src := p.src
	name, i := p.name(start + 1)
	p.add(elementNode, name, nil, false)
	p.open, p.starts = p.count()-1, append(p.starts, start)
	for {
		next := skip(src, i, spaceByte)
		switch rest := src[next:]; {
		case next > i && len(rest) > 0 && classes[rest[0]]&nameStart != 0:
			i = p.attribute(next)
		case hasPrefix(rest, ">"):
			p.finishTag()
			return next + 1
		case hasPrefix(rest, "/>"):
			p.finishTag()
			return p.close(next + 2)
		default:
			p.failWithin(errors.New("the start tag is malformed"))
			return len(src)
		}
	}
}

func (p *parser) attribute(start int) int {
	src := p.src
	name, i := p.name(start)
	equals := skip(src, i, spaceByte)
	i = skip(src, equals+1, spaceByte)
	if i >= len(src) || src[equals] != '=' || src[i] != '"' && src[i] != '\'' {
		p.failWithin(fmt.Errorf("the attribute %q has no quoted value", name))
		return len(src)
	}
	end, escaped := p.scan(src, i+1, src[i])
	if end == len(src) || src[end] == '<' {
		p.failWithin(fmt.Errorf(`the attribute %q holds a "<" or lacks its closing quote`, name))
		return len(src)
	}
	p.addAttribute(name, src[i+1:end], escaped)
	return end + 1
}

func (p *parser) addAttribute(name, value []byte, escaped bool) {
	k := attributeNode
	if hasPrefix(name, "xmlns") && (len(name) == len("xmlns") || name[len("xmlns")] == ':') {
		k = namespaceNode
	} else if len(name) > len(":nil") && string(name[len(name)-len(":nil"):]) == ":nil" {
		p.nodes[p.open].null = string(value) == "true" || string(value) == "1"
	}
	p.add(k, name, value, escaped)
}

// finishTag checks the open element's attributes against each other, and adds those that the DOCTYPE implies.
func (p *parser) finishTag() {
	if name := duplicateName(p.nodes[p.open+1:]); name != nil {
		p.failWithin(fmt.Errorf("the attribute %q is written twice", name))
	}
	if len(p.doctype.defaults) == 0 {
		return
	}
	for _, implied := range p.doctype.defaults[string(p.nodes[p.open].name)] {
		if p.entityBudget -= len(implied.raw); p.entityBudget < 0 {
			p.failWithin(fmt.Errorf("default attributes expand to more than %d times the record's size", entityRatio))
			return
		}
		if !slices.ContainsFunc(p.nodes[p.open+1:], func(n node) bool { return bytes.Equal(n.name, implied.name) }) {
			if end, escaped := p.scan(implied.raw, 1, implied.raw[0]); end < len(implied.raw) {
				p.addAttribute(implied.name, implied.raw[1:end], escaped)
			}
		}
	}
}

func duplicateName(attributes []node) []byte {
	const few = 64
	if len(attributes) > few {
		seen := make(map[string]bool, len(attributes))
		for _, attribute := range attributes {
			if seen[string(attribute.name)] {
				return attribute.name
			}
			seen[string(attribute.name)] = true
		}
		return nil
	}
	for i := range attributes {
		for j := range i {
			if bytes.Equal(attributes[i].name, attributes[j].name) {
				return attributes[i].name
			}
		}
	}
	return nil
}

func (p *parser) endTag(start int) int {
	name, i := p.name(start + 2)
	i = skip(p.src, i, spaceByte)
	if len(p.starts) == 0 || !bytes.Equal(name, p.nodes[p.open].name) || !hasPrefix(p.src[i:], ">") {
		p.failWithin(fmt.Errorf("the end tag %q does not match", p.src[start:min(i+1, len(p.src))]))
		return len(p.src)
	}
	return p.close(i + 1)
}

func (p *parser) close(end int) int {
	last := len(p.starts) - 1
	element := &p.nodes[p.open]
	element.raw, element.end = p.src[p.starts[last]:end], p.count()
	p.open, p.starts = element.parent, p.starts[:last]
	return end
}

// special reads a comment, a processing instruction or the DOCTYPE.
func (p *parser) special(start int) int {
	rest := p.src[start:]
	size := tokenLength(rest)
	switch {
	case size == incomplete:
	case hasPrefix(rest, "<!--"):
		p.check(rest[:size])
		p.add(commentNode, nil, rest[len("<!--"):size-len("-->")], false)
		return start + size
	case rest[1] == '?':
		return start + size
	case p.open == 0 && isDoctype(rest):
		p.doctype = parseDoctype(rest[:size])
		return start + size
	}
	p.failWithin(errStrayTag)
	return len(p.src)
}
