package embedded

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/schema"
)

// buildSegment indexes documents that are in the order of their IDs.
func buildSegment(layout target.Layout, documents []target.Change) *segment {
	search, stored, rest := layout.Search, storedColumns(layout), layout.RestFinder()
	fields := newPicker(slices.Concat(search, stored))
	var columns []*columnBuilder
	for _, path := range stored {
		columns = append(columns, newColumnBuilder(layout.Type(path)))
	}
	text := newTextBuilder(searched(layout), len(documents))
	s := &segment{ids: newLists[byte](len(documents)), bodies: newLists[byte](len(documents))}
	size := 0
	for _, document := range documents {
		size += len(document.Body)
	}
	s.bodies.items = make([]byte, 0, size)
	for doc, document := range documents {
		s.ids.add([]byte(document.ID))
		s.bodies.add(document.Body)
		fields.pick(document.Body, func(path int, value string, number bool) {
			if path < len(search) {
				text.add(doc, path, value)
			} else {
				columns[path-len(search)].add(doc, value, number)
			}
		})
		rest.Each(document.Body, func(_ []byte, value gjson.Result) { text.add(doc, len(search), value.Str) })
	}
	text.finish(s)
	for _, c := range columns {
		s.stored = append(s.stored, c.finish(len(documents)))
	}
	return s
}

// inverter gathers items under keys.
type inverter[T any] struct {
	numbers map[string]uint32
	keys    []numberedKey
	// owners has each item's key, by number.
	owners []uint32
	items  []T
}

type numberedKey struct {
	text   string
	number uint32
}

func (v *inverter[T]) add(key []byte, item T) {
	number, ok := v.numbers[string(key)]
	if !ok {
		if number = uint32(len(v.keys)); number == 0 {
			v.numbers = map[string]uint32{}
		}
		v.keys = append(v.keys, numberedKey{string(key), number})
		v.numbers[v.keys[number].text] = number
	}
	v.owners, v.items = append(v.owners, number), append(v.items, item)
}

// finish sorts the keys, numbers the owners by that order, and lists each key's items as they came.
func (v *inverter[T]) finish() (keys lists[byte], items lists[T]) {
	slices.SortFunc(v.keys, func(a, b numberedKey) int { return strings.Compare(a.text, b.text) })
	keys = newLists[byte](len(v.keys))
	places := make([]uint32, len(v.keys))
	for place, key := range v.keys {
		keys.add([]byte(key.text))
		places[key.number] = uint32(place)
	}
	for i, owner := range v.owners {
		v.owners[i] = places[owner]
	}
	return keys, groupBy(v.owners, v.items, len(v.keys))
}

// groupBy is a stable counting sort of items into a list for each owner.
func groupBy[Owner uint16 | uint32, T any](owners []Owner, items []T, count int) lists[T] {
	grouped := lists[T]{make([]uint32, count+1), make([]T, len(items))}
	for _, owner := range owners {
		grouped.starts[int(owner)+1]++
	}
	for i := range count {
		grouped.starts[i+1] += grouped.starts[i]
	}
	next := slices.Clone(grouped.starts)
	for i, owner := range owners {
		grouped.items[next[owner]] = items[i]
		next[owner]++
	}
	return grouped
}

// squeeze drops, in place, each item that absorb says the one kept before it in its list has taken in.
func squeeze[T any](l lists[T], absorb func(kept *T, next T) bool) lists[T] {
	squeezed := lists[T]{make([]uint32, len(l.starts)), l.items[:0]}
	for i := range l.len() {
		for j, item := range l.at(i) {
			if j == 0 || !absorb(&squeezed.items[len(squeezed.items)-1], item) {
				squeezed.items = append(squeezed.items, item)
			}
		}
		squeezed.starts[i+1] = uint32(len(squeezed.items))
	}
	return squeezed
}

type textBuilder struct {
	splitter
	postings inverter[posting]
	lengths  [][]uint16
}

func newTextBuilder(fields, documents int) *textBuilder {
	b := &textBuilder{}
	for range fields {
		b.lengths = append(b.lengths, make([]uint16, documents))
	}
	return b
}

func (b *textBuilder) add(doc, field int, text string) {
	field = min(field, maxSearchFields-1)
	length := &b.lengths[field][doc]
	for _, w := range b.split(text) {
		b.postings.add(w.text, posting{uint16(doc), uint8(field), 1})
		if w.parts == 0 && *length < math.MaxUint16 {
			*length++
		}
	}
}

func (b *textBuilder) finish(s *segment) {
	s.words, s.postings = b.postings.finish()
	s.postings = squeeze(s.postings, func(kept *posting, next posting) bool {
		same := kept.doc == next.doc && kept.field == next.field
		if same && kept.count < math.MaxUint8 {
			kept.count++
		}
		return same
	})
	s.lengths, s.totalLengths = newLists[uint16](len(b.lengths)), make([]uint64, len(b.lengths))
	for field, lengths := range b.lengths {
		s.lengths.add(lengths)
		for _, length := range lengths {
			s.totalLengths[field] += uint64(length)
		}
	}
}

type columnBuilder struct {
	of      schema.Type
	holders inverter[uint16]
	key     []byte
}

func newColumnBuilder(of schema.Type) *columnBuilder { return &columnBuilder{of: of} }

func (b *columnBuilder) add(doc int, text string, number bool) {
	b.key = appendKey(b.key[:0], b.of, text, number)
	b.holders.add(b.key, uint16(doc))
}

func (b *columnBuilder) finish(documents int) *column {
	c := &column{}
	c.keys, c.holders = b.holders.finish()
	c.holders = squeeze(c.holders, func(kept *uint16, next uint16) bool { return *kept == next })
	c.held = groupBy(b.holders.items, b.holders.owners, documents)
	for doc := range documents {
		slices.Sort(c.held.at(doc))
	}
	return c
}
