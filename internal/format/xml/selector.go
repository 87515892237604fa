package xml

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format/table"
)

// selector finds nodes from a record or a child row. One of its ways is set, or none for the node itself.
type selector struct {
	steps []step
	// field is a column's own name.
	field step
	// descendant is the name to look for at any depth when steps find nothing.
	descendant string
	expression *expression
	// mentions has the names in an expression.
	mentions []string
}

// step goes from a node to its children or attributes of one kind and name. With the kind documentNode, it goes to the parent.
type step struct {
	kind kind
	name string
	key  nameKey
	// position, unless it is 0, picks one of them.
	position int
}

// lastPosition is the position of [last()].
const lastPosition = -1

func namedStep(k kind, name string) step { return step{kind: k, name: name, key: keyOfTest(name)} }

// plainSteps reads a path that needs no engine.
func plainSteps(ts tokens) (steps []step, ok bool) {
	for i := 0; ; i++ {
		switch {
		case ts.text(i) == ".":
			i++
		case ts.text(i) == ".." && !slices.ContainsFunc(steps, func(s step) bool { return s.kind != documentNode }):
			steps, i = append(steps, step{kind: documentNode}), i+1
		case ts.plainName(i):
			next := namedStep(elementNode, ts[i].text)
			next.position, i = ts.position(i + 1)
			steps = append(steps, next)
		case ts.text(i) == "@" && ts.plainName(i+1):
			steps, i = append(steps, namedStep(attributeNode, ts[i+1].text)), i+2
		case ts.text(i) == "text" && ts.text(i+1) == "(" && ts.text(i+2) == ")":
			steps, i = append(steps, namedStep(textNode, "*")), i+3
		default:
			return nil, false
		}
		if ts.text(i) != "/" {
			return steps, i == len(ts)
		}
	}
}

// position reads [3] or [last()] if either is at i, and returns what follows it.
func (ts tokens) position(i int) (position, next int) {
	if ts.text(i) != "[" || ts.after(i) > len(ts) {
		return 0, i
	}
	next = ts.after(i)
	if written := ts[i:next].String(); written == "[ last ( ) ]" {
		return lastPosition, next
	} else if position, _ = strconv.Atoi(strings.TrimSuffix(written[len("[ "):], " ]")); position > 0 {
		return position, next
	}
	return 0, i
}

// find returns the matches of a selector without an expression, reusing the memory of found.
func (s *selector) find(t *tree, at int32, found []int32) []int32 {
	if s.field.name != "" {
		return t.findField(at, &s.field, found[:0])
	}
	if found = t.follow(at, s.steps, found[:0]); len(found) > 0 || s.descendant == "" {
		return found
	}
	for i := at + 1; i < t.nodes[at].end; i++ {
		if n := &t.nodes[i]; n.kind == elementNode && nameMatches(n.name, s.descendant) {
			found, i = append(found, i), n.end-1
		}
	}
	return found
}

func (t *tree) follow(at int32, steps []step, found []int32) []int32 {
	if len(steps) == 0 {
		return append(found, at)
	}
	next := &steps[0]
	if next.kind == documentNode {
		if at == 0 {
			return found
		}
		return t.follow(t.nodes[at].parent, steps[1:], found)
	}
	var last int32
	for p, count := t.partsOf(at, next.key), 0; p.more(); p.next() {
		if n := &t.nodes[p.at]; n.kind == next.kind && nameMatches(n.name, next.name) {
			if last, count = p.at, count+1; next.position == 0 {
				found = t.follow(last, steps[1:], found)
			} else if next.position == count {
				return t.follow(last, steps[1:], found)
			}
		} else if next.kind == attributeNode && !n.inTag() {
			break
		}
	}
	if next.position == lastPosition && last != 0 {
		return t.follow(last, steps[1:], found)
	}
	return found
}

func sortedSet(nodes []int32) []int32 {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// findField prefers an exact name to a loose one, and then an element to an attribute.
func (t *tree) findField(at int32, field *step, found []int32) []int32 {
	for _, matches := range [...]func([]byte, string) bool{nameMatches, looselyMatches} {
		for _, k := range [...]kind{elementNode, attributeNode} {
			for p := t.partsOf(at, field.key); p.more(); p.next() {
				if n := &t.nodes[p.at]; n.kind == k && matches(n.name, field.name) {
					found = append(found, p.at)
				}
			}
			if len(found) > 0 {
				return found
			}
		}
	}
	return found
}

// looselyMatches compares letters and digits alone, as a header is compared. ASCII needs no memory for that.
func looselyMatches(name []byte, field string) bool {
	name = localName(name)
	if !isASCII(name) || !isASCII(field) {
		return table.LooseName(string(name)) == table.LooseName(field)
	}
	for _, want := range field {
		if !significant(want) {
			continue
		}
		var got rune
		if got, name = nextSignificant(name); unicode.ToLower(got) != unicode.ToLower(want) {
			return false
		}
	}
	extra, _ := nextSignificant(name)
	return extra == 0
}

func isASCII[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func significant(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func nextSignificant(name []byte) (r rune, rest []byte) {
	for len(name) > 0 {
		r, size := utf8.DecodeRune(name)
		if name = name[size:]; significant(r) {
			return r, name
		}
	}
	return 0, nil
}
