package xml

import (
	"bytes"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/xpath"
)

type kind uint8

const (
	documentNode kind = iota
	elementNode
	textNode
	commentNode
	attributeNode
	namespaceNode
)

// node is one entry of a tree. An element is followed by its attributes, then by its descendants.
type node struct {
	name []byte
	// raw is a value as written, or the whole of an element.
	raw    []byte
	parent int32
	// end is the index after the node's last descendant.
	end int32
	// directory is an index in tree.directories, and parts counts attributes and children as far as manyParts.
	directory int32
	parts     uint8
	kind      kind
	// escaped says that raw differs from the text that it stands for.
	escaped bool
	// null says that an element has xsi:nil.
	null bool
}

func (n *node) inTag() bool { return n.kind >= attributeNode }

// tree is a document, or one record of it, in document order. Node 0 is the document.
// Its memory is reused from record to record.
type tree struct {
	nodes   []node
	doctype *doctype
	// scratch holds the values that had to be unescaped or joined.
	scratch []byte
	// damaged says that the source is not well-formed, so its bytes cannot be trusted to be UTF-8.
	damaged bool
	// directories are made when first needed, in the memory of heads and links.
	directories  []directory
	heads, links []int32
	memo         xpath.Memo
}

// firstChild returns the index after an element's attributes.
func (t *tree) firstChild(at int32) int32 {
	child := at + 1
	for child < t.nodes[at].end && t.nodes[child].inTag() {
		child++
	}
	return child
}

// text returns a node's string value.
func (t *tree) text(at int32) []byte {
	text := t.uncheckedText(at)
	if t.damaged && !utf8.Valid(text) {
		// A mangled key could be taken for another record's.
		return nil
	}
	return text
}

func (t *tree) uncheckedText(at int32) []byte {
	n := &t.nodes[at]
	if n.null {
		return nil
	}
	if n.kind == elementNode && n.end == at+2 && t.nodes[at+1].kind == textNode {
		n = &t.nodes[at+1]
	}
	start := len(t.scratch)
	switch {
	case n.kind == commentNode:
		return normalizeLines(n.raw)
	case n.kind <= elementNode:
		for i := at + 1; i < n.end; i++ {
			if inner := &t.nodes[i]; inner.kind == textNode {
				t.scratch = t.doctype.unescape(t.scratch, inner.raw, false)
			}
		}
	case n.escaped:
		t.scratch = t.doctype.unescape(t.scratch, n.raw, n.inTag())
	default:
		return n.raw[:len(n.raw):len(n.raw)]
	}
	return t.scratch[start:len(t.scratch):len(t.scratch)]
}

// namespace returns the URI of a node's namespace.
func (t *tree) namespace(at int32) []byte {
	prefix, _, prefixed := bytes.Cut(t.nodes[at].name, []byte(":"))
	declaration := "xmlns"
	if prefixed {
		declaration += ":" + string(prefix)
	} else if t.nodes[at].kind != elementNode {
		return nil
	}
	for ; at > 0; at = t.nodes[at].parent {
		for i := at + 1; i < t.nodes[at].end && t.nodes[i].inTag(); i++ {
			if string(t.nodes[i].name) == declaration {
				return t.text(i)
			}
		}
	}
	return nil
}
