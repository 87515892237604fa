package json

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
)

var (
	// ErrDepth refuses JSON that would exhaust a parser.
	ErrDepth = fmt.Errorf("the JSON is nested more than %d deep", format.MaxDepth)
	// ErrSurrogate refuses a string that is not Unicode.
	ErrSurrogate = errors.New(`a string has a \u escape for half of a character`)
)

// entry is where a wanted value lies. Entries refer to each other by index.
type entry struct {
	start, end int32
	// key is where the member's key starts, if it was kept by `*` or a loose edge.
	key int32
	// slots is where the slots of trie start. The members or elements kept run from first by next.
	slots, first, next int32
	// trie is what was looked for within.
	trie *node
}

// parser checks JSON, and notes what a trie wants of it. It reuses its memory.
type parser struct {
	text    []byte
	entries []entry
	slots   []int32
	keys    map[*node]*keyCache
	// stop is where the text went wrong, and expected what should be there.
	stop     int
	expected string
	depth    int
	// flaw spoils some strings, and leaves the others readable.
	flaw error
	// escapes says that some value may have a backslash.
	escapes bool

	decoded []byte
	found   []int32
	rows    []row
}

// parse reads one value. It gives none for damaged JSON, and an entry with an error for spoilt strings.
func (p *parser) parse(text []byte, trie *node) (int32, error) {
	p.reset(text)
	top, end := p.keep(skipSpace(text, 0), trie)
	if end != none && skipSpace(text, end) < len(text) {
		end = p.fail(skipSpace(text, end), "the end")
	}
	misfit := charset.Check(text)
	if end == none {
		return none, cmp.Or(misfit, p.failure())
	}
	p.flaw = cmp.Or(misfit, p.flaw)
	return top, p.flaw
}

// ErrSyntax is what AppendCompact gives for a text that is not JSON.
var ErrSyntax = errors.New("not valid JSON")

// AppendCompact checks one value in UTF-8, and appends it without its spacing.
func AppendCompact(to, text []byte) ([]byte, error) {
	p := parser{text: text}
	switch end := p.value(skipSpace(text, 0), nil, none); {
	case p.depth > format.MaxDepth:
		return to, ErrDepth
	case end == none || skipSpace(text, end) < len(text):
		return to, ErrSyntax
	case p.flaw != nil:
		return to, p.flaw
	}
	return appendCompact(to, text), nil
}

func (p *parser) reset(text []byte) {
	p.text, p.depth, p.flaw, p.escapes = text, 0, nil, false
	p.entries, p.slots, p.decoded, p.rows = p.entries[:0], p.slots[:0], p.decoded[:0], p.rows[:0]
}

// check gives the end of the valid value that starts text, or none.
func (p *parser) check(text []byte) int {
	p.reset(text)
	return p.value(0, nil, none)
}

func (p *parser) fail(at int, expected string) int {
	p.stop, p.expected = at, expected
	return none
}

// ranOut reports whether more text might have mended the last failure.
func (p *parser) ranOut() bool { return p.stop >= len(p.text) }

func (p *parser) failure() error {
	if p.depth > format.MaxDepth {
		return ErrDepth
	}
	return syntaxError(p.text, p.stop, p.expected)
}

func syntaxError(text []byte, at int, expected string) error {
	const shown = 30
	at = min(at, len(text))
	before := bytes.ToValidUTF8(text[max(0, at-shown):at], nil)
	if at == len(text) {
		return fmt.Errorf("the JSON ends after %#q, where %s should follow: it seems cut short", before, expected)
	}
	after := bytes.ToValidUTF8(text[at:min(len(text), at+shown)], []byte("?"))
	if len(before) == 0 {
		return fmt.Errorf("invalid JSON: expected %s, found %#q", expected, after)
	}
	return fmt.Errorf("invalid JSON after %#q: expected %s, found %#q", before, expected, after)
}

// keep parses a value into a new entry.
func (p *parser) keep(at int, trie *node) (kept int32, end int) {
	kept = int32(len(p.entries))
	if len(p.entries) == cap(p.entries) {
		// append would grow by a quarter, and so copy a huge record's entries five times over.
		p.entries = slices.Grow(p.entries, len(p.entries)+1)
	}
	// Filling it in place is several times quicker than copying a literal.
	p.entries = p.entries[:kept+1]
	e := &p.entries[kept]
	e.start, e.key, e.slots, e.first, e.next, e.trie = int32(at), none, 0, none, none, trie
	end = p.value(at, trie, kept)
	p.entries[kept].end = int32(end)
	return kept, end
}

// value gives the end of the value at at, or none. Without a trie it only checks.
func (p *parser) value(at int, trie *node, self int32) (end int) {
	switch c := byteAt(p.text, at); c {
	case '"':
		return p.quoted(at)
	case '{', '[':
		if p.depth++; p.depth > format.MaxDepth {
			return p.fail(at, "")
		}
		if trie != nil {
			p.entries[self].slots = int32(len(p.slots))
			for range trie.edges {
				p.slots = append(p.slots, none)
			}
		}
		if c == '{' {
			end = p.object(at, trie, self)
		} else {
			end = p.array(at, trie, self)
		}
		if end != none {
			p.depth--
		}
		return end
	case 't':
		return p.literal(at, "true")
	case 'f':
		return p.literal(at, "false")
	case 'n':
		return p.literal(at, "null")
	}
	end, ok := numberEnd(p.text, at)
	if !ok && end == at {
		return p.fail(at, "a value")
	} else if !ok {
		return p.fail(end, "a well-formed number")
	}
	return end
}

func (p *parser) literal(at int, word string) int {
	for i := range len(word) {
		if byteAt(p.text, at+i) != word[i] {
			return p.fail(at+i, word)
		}
	}
	return at + len(word)
}

func (p *parser) quoted(at int) int {
	text := p.text
	for at++; ; {
		switch at = skipPlain(text, at); byteAt(text, at) {
		case '"':
			return at + 1
		case '\\':
			r, size := escape(text[at:])
			if size == 0 && len(text)-at < escapeSize && stringEnd(text, at-1) == none {
				return p.fail(len(text), "the rest of an escape")
			} else if size == 0 {
				return p.fail(at, "a known escape")
			} else if utf16.IsSurrogate(r) {
				p.flaw = ErrSurrogate
			}
			at, p.escapes = at+size, true
		default:
			return p.fail(at, "a closing quote")
		}
	}
}

func (p *parser) object(at int, trie *node, self int32) int {
	text := p.text
	if at = skipSpace(text, at+1); byteAt(text, at) == '}' {
		return at + 1
	}
	var cache *keyCache
	var key *knownKey
	if trie != nil && len(trie.edges) > 0 {
		cache = p.cacheOf(trie)
		key = &cache.start
	}
	for last := int32(none); ; at = skipSpace(text, at+1) {
		keyAt := at
		switch {
		case byteAt(text, at) != '"':
			return p.fail(at, "a key in double quotes")
		case cache == nil:
			at = p.quoted(at)
		default:
			key, at = p.nextKey(cache, key, at)
		}
		if at == none {
			return none
		}
		if at = skipSpace(text, at); byteAt(text, at) != ':' {
			return p.fail(at, "a colon")
		}
		at = skipSpace(text, at+1)
		if key != nil && key.wanted || trie != nil && trie.all != nil {
			last, at = p.member(keyAt, at, key, self, last)
		} else {
			at = p.value(at, nil, none)
		}
		if at == none {
			return none
		}
		if at = skipSpace(text, at); byteAt(text, at) == '}' {
			return at + 1
		} else if byteAt(text, at) != ',' {
			return p.fail(at, "a comma or }")
		}
	}
}

// member keeps a wanted member of an object. A repeated key takes over its slot, so the last wins.
func (p *parser) member(keyAt, at int, key *knownKey, object, last int32) (newLast int32, end int) {
	trie, slots := p.entries[object].trie, int(p.entries[object].slots)
	within := trie.all
	if key != nil && key.slot != none {
		within = trie.edges[key.slot].to
	}
	kept, end := p.keep(at, within)
	p.entries[kept].key = int32(keyAt)
	if key != nil {
		if key.slot != none {
			p.slots[slots+key.slot] = kept
		}
		for _, slot := range key.loose {
			// Each loose slot heads a list of its own copies, the latest first.
			match := p.entries[kept]
			match.next, p.slots[slots+slot] = p.slots[slots+slot], int32(len(p.entries))
			p.entries = append(p.entries, match)
		}
	}
	if trie.all != nil {
		last = p.link(object, last, kept)
	}
	return last, end
}

func (p *parser) link(container, last, kept int32) int32 {
	if last == none {
		p.entries[container].first = kept
	} else {
		p.entries[last].next = kept
	}
	return kept
}

func (p *parser) array(at int, trie *node, self int32) int {
	text := p.text
	if at = skipSpace(text, at+1); byteAt(text, at) == ']' {
		return at + 1
	}
	for index, last := 0, int32(none); ; index, at = index+1, skipSpace(text, at+1) {
		if trie == nil {
			at = p.value(at, nil, none)
		} else {
			last, at = p.element(index, at, self, last)
		}
		if at == none {
			return none
		}
		if at = skipSpace(text, at); byteAt(text, at) == ']' {
			return at + 1
		} else if byteAt(text, at) != ',' {
			return p.fail(at, "a comma or ]")
		}
	}
}

// element keeps an array's element if it is wanted. Where several nodes want it, all but one must parse it again.
func (p *parser) element(index, at int, array, last int32) (newLast int32, end int) {
	trie := p.entries[array].trie
	within := cmp.Or(trie.rows, trie.all)
	if within == nil && trie.through && isContainer(byteAt(p.text, at)) {
		within = trie
	}
	slot, indexed := trie.indexes[index]
	if indexed {
		within = trie.edges[slot].to
	}
	if within == nil {
		return last, p.value(at, nil, none)
	}
	kept, end := p.keep(at, within)
	if indexed {
		p.slots[int(p.entries[array].slots)+slot] = kept
	}
	return p.link(array, last, kept), end
}

func isContainer(c byte) bool { return c == '{' || c == '[' }
