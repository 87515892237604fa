package xml

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/format/table"
)

// manyParts is the number of attributes and children past which an element is given a directory.
// Without one, each of 300 columns would pass over all 300 elements.
const manyParts = 32

// directory is a hash table of an element's parts. Its chains run through tree.links, in document order, and end at 0.
type directory struct {
	of    int32
	heads []int32
}

// nameKey is the same for all names that match, even loosely. It is anyName for what a directory cannot find.
type nameKey uint32

const anyName nameKey = 0

func keyOfTest(name string) nameKey {
	if name == "*" || strings.Contains(name, ":") {
		return anyName
	}
	return keyOf([]byte(name))
}

func keyOf(name []byte) nameKey {
	if name = localName(name); !isASCII(name) {
		name = []byte(table.LooseName(string(name)))
	}
	hash := uint32(1)
	for _, c := range name {
		if c|0x20-'a' < 26 || c-'0' < 10 || c >= 0x80 {
			hash = (hash ^ uint32(c|0x20)) * 0x9e3779b1
		}
	}
	return nameKey(max(1, hash^hash>>15))
}

// parts steps through those attributes and children of an element that may have a name.
type parts struct {
	*tree
	at, end int32
	chained bool
}

func (t *tree) partsOf(parent int32, key nameKey) parts {
	n := &t.nodes[parent]
	if n.parts > manyParts && key != anyName {
		heads := t.directoryOf(parent)
		return parts{t, heads[int(key)&(len(heads)-1)], n.end, true}
	}
	return parts{t, parent + 1, n.end, false}
}

func (p *parts) more() bool { return p.at > 0 && p.at < p.end }

func (p *parts) next() {
	if p.chained {
		p.at = p.links[p.at]
	} else {
		p.at = p.nodes[p.at].end
	}
}

func (t *tree) directoryOf(parent int32) []int32 {
	n := &t.nodes[parent]
	// The node may have its number from an earlier record.
	if int(n.directory) < len(t.directories) && t.directories[n.directory].of == parent {
		return t.directories[n.directory].heads
	}
	t.links = slices.Grow(t.links[:cap(t.links)], max(0, len(t.nodes)-cap(t.links)))[:len(t.nodes)]
	var last int32
	count := 0
	for i := parent + 1; i < n.end; i = t.nodes[i].end {
		if t.nodes[i].name != nil {
			t.links[i], last, count = last, i, count+1
		}
	}
	start := len(t.heads)
	t.heads = append(t.heads, make([]int32, 1<<bits.Len(uint(count)))...)
	heads := t.heads[start:]
	for last != 0 {
		head := &heads[int(keyOf(t.nodes[last].name))&(len(heads)-1)]
		t.links[last], *head, last = *head, last, t.links[last]
	}
	n.directory, t.directories = int32(len(t.directories)), append(t.directories, directory{parent, heads})
	return heads
}
