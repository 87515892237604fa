package json

import (
	"cmp"
	"errors"
	"regexp"
	"sync"
	"unicode/utf8"
)

// maxKeys is more columns than a table can have. Objects with more keys between them are maps.
const maxKeys = 2000

// sketch sums up all the values that were seen at one path.
type sketch struct {
	scalars, objects, arrays, nulls int
	// bytes is the values' size, and longest the length of the longest array.
	bytes   int64
	longest int
	keys    []string
	members map[string]*sketch
	element *sketch
	// merged stands for every member once there are too many keys.
	merged *sketch
}

func (s *sketch) count() int { return s.scalars + s.objects + s.arrays + s.nulls }

func (s *sketch) onlyObjects() bool { return s.objects > 0 && s.scalars+s.arrays == 0 }

func (s *sketch) onlyArrays() bool { return s.arrays > 0 && s.scalars+s.objects == 0 }

func (s *sketch) elements() *sketch {
	if s.element == nil {
		s.element = &sketch{}
	}
	return s.element
}

func (s *sketch) member(key []byte) *sketch {
	if s.merged == nil && len(s.keys) > maxKeys {
		s.merged, s.keys, s.members = s.anyMember(), nil, nil
	}
	if s.merged != nil {
		return s.merged
	}
	m := s.members[string(key)]
	if m == nil {
		if m = (&sketch{}); !utf8.Valid(key) {
			return m
		}
		if s.members == nil {
			s.members = map[string]*sketch{}
		}
		s.keys, s.members[string(key)] = append(s.keys, string(key)), m
	}
	return m
}

// anyMember sums up the members, whatever their keys.
func (s *sketch) anyMember() *sketch {
	if s.merged != nil {
		return s.merged
	}
	all := &sketch{}
	for _, key := range s.keys {
		all.merge(s.members[key])
	}
	return all
}

// spread sums up the arrays' elements, and the values that are not arrays.
func (s *sketch) spread() *sketch {
	all, lone := &sketch{}, *s
	lone.arrays, lone.element, lone.longest = 0, nil, 0
	all.merge(s.elements())
	all.merge(&lone)
	return all
}

// under sums up the values at a key, which is also looked for through arrays.
func (s *sketch) under(key string) *sketch {
	all := &sketch{}
	for ; s != nil; s = s.element {
		if m := cmp.Or(s.members[key], s.merged); m != nil {
			all.merge(m)
		}
	}
	return all
}

func (s *sketch) merge(other *sketch) {
	s.scalars, s.objects, s.arrays, s.nulls = s.scalars+other.scalars, s.objects+other.objects, s.arrays+other.arrays, s.nulls+other.nulls
	s.bytes, s.longest = s.bytes+other.bytes, max(s.longest, other.longest)
	for _, key := range other.keys {
		s.member([]byte(key)).merge(other.members[key])
	}
	if other.merged != nil {
		s.merged, s.keys, s.members = s.anyMember(), nil, nil
		s.merged.merge(other.merged)
	}
	if other.element != nil {
		s.elements().merge(other.element)
	}
}

// absorb consumes a value. Unless it is known to be valid, damaged elements are passed over, as a run would fail them alone.
func (s *sketch) absorb(w *window, valid bool) (err error) {
	opener, start := w.peek(), w.offset()
	switch opener {
	case '{':
		s.objects++
		err = w.items(func(key []byte, _ int) error { return s.member(key).absorb(w, valid) })
	case '[':
		s.arrays++
		err = w.items(func(_ []byte, index int) error {
			if s.longest = max(s.longest, index+1); valid {
				return s.elements().absorb(w, true)
			}
			return s.elements().absorbIfValid(w)
		})
	case 'n':
		s.nulls++
		err = w.skipScalar()
	default:
		s.scalars++
		err = w.skipScalar()
	}
	s.bytes += w.offset() - start
	return err
}

func (s *sketch) absorbIfValid(w *window) error {
	value, err := w.extent()
	switch {
	case errors.Is(err, errTooLarge):
		return s.absorb(w, false)
	case err != nil:
		return err
	case w.parser.check(value) == len(value):
		return s.absorb(w, true)
	}
	w.at += len(value)
	return nil
}

// dataKey matches numbers, dates, codes that are mostly digits, hashes, UUIDs, URLs and mail addresses.
var dataKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?\d[-\d/.:TZ ]*|[A-Z]{1,4}-?\d{4,}|[-\da-fA-F]{16,}|https?://.*|.+@.+\..+)$`)
})

// isMap reports whether the objects' keys are data, and not the names of fields.
func (s *sketch) isMap() bool {
	const manyKeys, rarity = 50, 20
	data, uses := 0, 0
	for _, key := range s.keys {
		if uses += s.members[key].count(); dataKey().MatchString(key) {
			data++
		}
	}
	return s.merged != nil || data > 0 && data == len(s.keys) || len(s.keys) > manyKeys && uses*rarity < len(s.keys)*s.objects
}

// holdsRecords reports whether the objects are maps whose members are records.
func (s *sketch) holdsRecords() bool {
	const fewest = 3
	if !s.onlyObjects() {
		return false
	}
	all := s.anyMember()
	if !all.onlyObjects() {
		return false
	}
	uses := 0
	for _, m := range all.members {
		uses += m.count()
	}
	alike := len(all.keys) > 0 && 3*uses >= 2*len(all.keys)*all.objects
	return s.isMap() || s.objects == 1 && len(s.keys) >= fewest && alike
}
