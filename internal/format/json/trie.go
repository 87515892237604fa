package json

import (
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/table"
)

// node says what is wanted from within a value. Parsing the value fills one slot for each edge.
type node struct {
	edges []edge
	// exact gives a key's slot, and loose the slots that collect the keys with a loose name.
	exact map[string]int
	loose map[string][]int
	// indexes gives the slot of an array's element.
	indexes map[int]int
	// all is wanted of whatever `*` finds here, and rows of a child table's rows.
	all, rows *node
	// through says that some key is looked for in each element, if the value is an array.
	through bool
	// read says that a selector takes the value whole.
	read bool
}

// edge is a wanted key. One that leads nowhere collects the keys that resemble it.
type edge struct {
	step
	to *node
}

// hop is a step, compiled.
type hop struct {
	step
	from, to *node
	slot     int
}

func (n *node) add(steps []step) []hop {
	route := make([]hop, len(steps))
	for i, s := range steps {
		route[i] = hop{step: s, from: n}
		if s.all {
			n = ensure(&n.all)
		} else {
			route[i].slot = n.slot(s)
			n = n.edges[route[i].slot].to
		}
		route[i].to = n
	}
	return route
}

func ensure(n **node) *node {
	if *n == nil {
		*n = &node{}
	}
	return *n
}

func (n *node) slot(s step) int {
	slot := n.find(s.key)
	if slot == none {
		slot, n.edges = len(n.edges), append(n.edges, edge{step: s, to: &node{}})
		if n.exact == nil {
			n.exact, n.loose = map[string]int{}, map[string][]int{}
		}
		n.exact[s.key] = slot
	}
	if s.index == none {
		n.through = true
	} else if n.indexes == nil {
		n.indexes = map[int]int{s.index: slot}
	} else {
		n.indexes[s.index] = slot
	}
	return slot
}

func (n *node) find(key string) int {
	if slot, found := n.exact[key]; found {
		return slot
	}
	return none
}

// resembling gives the slots of the loose edges that a key matches, unless it is their very name.
func (n *node) resembling(key string) (slots []int) {
	if len(n.loose) == 0 {
		return nil
	}
	for _, slot := range n.loose[table.LooseName(key)] {
		if n.edges[slot].key != key {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (n *node) end(route []hop) *node {
	if len(route) == 0 {
		return n
	}
	return route[len(route)-1].to
}

// shape is a format.Shape, compiled.
type shape struct {
	trie      *node
	selectors []selector
	children  []child
	readsKey  bool
}

type selector struct {
	route []hop
	// loose is the slot to try when an implicit selector's own key is missing, or none.
	loose  int
	ownKey bool
}

type child struct {
	*shape
	route []hop
	// whole says that each match is a row, even if it is an array.
	whole bool
}

// root is a shape, and where in a document its records are.
type root struct {
	*shape
	source string
	steps  []step
	whole  bool
}

func compileRoot(from *format.Shape) (r root, err error) {
	r = root{source: from.Each.Path, whole: from.Each.Path == topValue}
	if r.steps, err = parseEach(from.Each); err != nil {
		return r, err
	}
	if r.whole {
		r.steps = nil
	}
	r.whole = r.whole || endsInStar(r.steps)
	r.shape, err = compileShape(from, &node{}, endsInStar(r.steps))
	return r, err
}

func parseEach(each format.Each) ([]step, error) {
	if len(each.Match) > 0 || each.From != "" {
		return nil, each.At.Errorf("in JSON this `each` is a dotted path, such as results or data.items")
	}
	return parsePath(config.Text{Value: each.Path, At: each.At})
}

func compileShape(from *format.Shape, trie *node, keyed bool) (*shape, error) {
	compiled := &shape{trie: trie}
	for _, given := range from.Selectors {
		s, err := compileSelector(given, trie)
		if err != nil {
			return nil, err
		}
		if s.ownKey && !keyed {
			return nil, given.At.Errorf("%s needs an `each` that ends in *", ownKey)
		}
		compiled.selectors, compiled.readsKey = append(compiled.selectors, s), compiled.readsKey || s.ownKey
	}
	for _, given := range from.Children {
		steps, err := parseEach(given.Each)
		if err != nil {
			return nil, err
		}
		c := child{route: trie.add(steps), whole: endsInStar(steps)}
		rows := trie.end(c.route)
		if !c.whole {
			rows = ensure(&rows.rows)
		}
		if c.shape, err = compileShape(given, rows, c.whole); err != nil {
			return nil, err
		}
		compiled.children = append(compiled.children, c)
	}
	return compiled, nil
}

func compileSelector(from format.Selector, trie *node) (selector, error) {
	s := selector{loose: none}
	switch {
	case from.Implicit:
		own := step{key: from.Value, index: none}
		s.route = trie.add([]step{own})
		if name := table.LooseName(from.Value); name != "" {
			s.loose = len(trie.edges)
			trie.edges, trie.loose[name] = append(trie.edges, edge{step: own}), append(trie.loose[name], s.loose)
		}
	case from.Value == ownKey:
		s.ownKey = true
		return s, nil
	default:
		steps, err := parsePath(from.Text)
		if err != nil {
			return s, err
		}
		s.route = trie.add(steps)
	}
	trie.end(s.route).read = true
	return s, nil
}
