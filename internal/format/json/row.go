package json

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
)

// maxRowBlock is the most rows that are allocated at once.
const maxRowBlock = 4096

// row is the format.Node of a record or a child.
type row struct {
	*parser
	shape *shape
	at    int32
	// key is what $key reads.
	key []byte
}

func (p *parser) newRow(s *shape, at int32, key []byte) *row {
	if len(p.rows) == cap(p.rows) {
		// Earlier rows are in use where they lie, so they need no copy.
		p.rows = make([]row, 0, min(2*len(p.rows)+1, maxRowBlock))
	}
	p.rows = append(p.rows, row{p, s, p.as(at, s.trie), key})
	return &p.rows[len(p.rows)-1]
}

// Values implements format.Node.
func (r *row) Values(index int, to []format.Value) []format.Value {
	s := &r.shape.selectors[index]
	if s.ownKey {
		if !utf8.Valid(r.key) {
			return to
		}
		return append(to, format.Value{Text: r.key, Kind: format.String})
	}
	// Most selectors name a member of the row itself.
	if len(s.route) == 1 && !s.route[0].all && r.opener(r.at) == '{' {
		if at := r.slot(r.at, s.route[0].slot); at != none {
			return r.appendValue(to, at)
		}
	}
	r.found = r.follow(r.at, s.route, r.found[:0])
	if len(r.found) == 0 && s.loose != none && r.opener(r.at) == '{' {
		for at := r.slot(r.at, s.loose); at != none; at = r.entries[at].next {
			r.found = append(r.found, at)
		}
		slices.Reverse(r.found)
		r.found = r.lastOfEachKey(r.found, 0)
	}
	for _, at := range r.found {
		to = r.appendValue(to, at)
	}
	return to
}

// Children implements format.Node.
func (r *row) Children(index int, to []format.Node) []format.Node {
	c := &r.shape.children[index]
	r.found = r.follow(r.at, c.route, r.found[:0])
	for _, at := range r.found {
		switch {
		case c.readsKey:
			to = append(to, r.newRow(c.shape, at, r.keyOf(at)))
		case !c.whole && r.opener(at) == '[':
			for item := r.entries[r.as(at, r.shape.trie.end(c.route))].first; item != none; item = r.entries[item].next {
				to = append(to, r.newRow(c.shape, item, nil))
			}
		case c.whole || !r.isNull(at):
			to = append(to, r.newRow(c.shape, at, nil))
		}
	}
	return to
}

func (p *parser) raw(at int32) []byte {
	e := &p.entries[at]
	return p.text[e.start:e.end:e.end]
}

func (p *parser) opener(at int32) byte { return p.text[p.entries[at].start] }

func (p *parser) isNull(at int32) bool { return p.opener(at) == 'n' }

func (p *parser) slot(at int32, slot int) int32 { return p.slots[int(p.entries[at].slots)+slot] }

// as gives an entry for the same value that was parsed with trie.
func (p *parser) as(at int32, trie *node) int32 {
	if p.entries[at].trie != trie && isContainer(p.opener(at)) {
		at, _ = p.keep(int(p.entries[at].start), trie)
	}
	return at
}

// follow appends the entries that a route leads to.
func (p *parser) follow(at int32, route []hop, to []int32) []int32 {
	for ; len(route) > 0; route = route[1:] {
		h, opener := &route[0], p.opener(at)
		if !isContainer(opener) {
			return to
		}
		at = p.as(at, h.from)
		if h.all {
			return p.followAll(at, route[1:], to)
		}
		if opener == '[' && h.index == none {
			for item := p.entries[at].first; item != none; item = p.entries[item].next {
				to = p.follow(item, route, to)
			}
			return to
		}
		if at = p.slot(at, h.slot); at == none {
			return to
		}
	}
	return append(to, at)
}

// followAll uses the end of to as a stack for the members.
func (p *parser) followAll(container int32, route []hop, to []int32) []int32 {
	start := len(to)
	for item := p.entries[container].first; item != none; item = p.entries[item].next {
		to = append(to, item)
	}
	if p.opener(container) == '{' {
		to = p.lastOfEachKey(to, start)
	}
	end := len(to)
	for i := start; i < end; i++ {
		to = p.follow(to[i], route, to)
	}
	return slices.Delete(to, start, end)
}

// lastOfEachKey drops those of members[start:] whose key comes again.
func (p *parser) lastOfEachKey(members []int32, start int) []int32 {
	if len(members)-start < 2 {
		return members
	}
	last := map[string]int32{}
	for _, at := range members[start:] {
		last[string(p.keyOf(at))] = at
	}
	kept := slices.DeleteFunc(members[start:], func(at int32) bool { return last[string(p.keyOf(at))] != at })
	return members[:start+len(kept)]
}

// keyOf is nil for an array's element.
func (p *parser) keyOf(at int32) []byte {
	start := int(p.entries[at].key)
	if start == none {
		return nil
	}
	return p.unquote(p.text[start:stringEnd(p.text, start)])
}

func (p *parser) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1 : len(quoted)-1]
	}
	return p.rewrite(appendUnquoted, quoted)
}

func (p *parser) rewrite(appendTo func(to, text []byte) []byte, text []byte) []byte {
	start := len(p.decoded)
	p.decoded = appendTo(p.decoded, text)
	return slices.Clip(p.decoded[start:])
}

func (p *parser) appendValue(to []format.Value, at int32) []format.Value {
	value := format.Value{Text: p.raw(at), Kind: format.JSON}
	switch value.Text[0] {
	case 'n':
		return to
	case '"':
		if value.Kind = format.String; p.escapes {
			value.Text = p.unquote(value.Text)
		} else {
			value.Text = slices.Clip(value.Text[1 : len(value.Text)-1])
		}
	case '{', '[':
		value.Text = p.rewrite(appendCompact, value.Text)
	case 't', 'f':
	default:
		value.Kind = format.Number
	}
	if p.flaw != nil && !utf8.Valid(value.Text) {
		return to
	}
	return append(to, value)
}
