package embedded

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/publish/target"
)

// picker finds the values at several dotted paths in one pass over a document.
// Lists are looked through, and the path of an object stands for every value in it.
type picker struct {
	members map[string]*picker
	// paths numbers the paths that end here or above.
	paths []int
}

func newPicker(paths []string) *picker {
	root := &picker{}
	for i, path := range paths {
		p := root
		for name := range strings.SplitSeq(path, ".") {
			if p.members == nil {
				p.members = map[string]*picker{}
			}
			if p.members[name] == nil {
				p.members[name] = &picker{}
			}
			p = p.members[name]
		}
		p.paths = append(p.paths, i)
	}
	root.inherit()
	return root
}

func (p *picker) inherit() {
	for _, member := range p.members {
		member.paths = append(member.paths, p.paths...)
		member.inherit()
	}
}

// pick visits each text, number and boolean, whose text is valid as long as the document.
func (p *picker) pick(document []byte, visit func(path int, text string, number bool)) {
	p.walk(gjson.Parse(asString(document)), visit)
}

func (p *picker) walk(value gjson.Result, visit func(path int, text string, number bool)) {
	switch value.Type {
	case gjson.Null:
	case gjson.JSON:
		list := value.IsArray()
		value.ForEach(func(key, item gjson.Result) bool {
			if list {
				p.walk(item, visit)
			} else if member := p.member(key.Str); member != nil {
				member.walk(item, visit)
			}
			return true
		})
	default:
		text := value.Raw
		if value.Type == gjson.String {
			text = value.Str
		}
		for _, path := range p.paths {
			visit(path, text, value.Type == gjson.Number)
		}
	}
}

// member follows a key, which may itself have dots. It is nil if nothing there is wanted.
func (p *picker) member(key string) *picker {
	name, rest, dotted := strings.Cut(key, ".")
	switch member := p.members[name]; {
	case member != nil && dotted:
		return member.member(rest)
	case member != nil || len(p.paths) == 0:
		return member
	}
	return &picker{paths: p.paths}
}

// searched counts the fields that are ranked apart. The layout's Rest is one, the last.
func searched(layout target.Layout) int {
	count := len(layout.Search)
	if layout.Rest {
		count++
	}
	return min(count, maxSearchFields)
}

// storedColumns is the fields whose columns are written with a segment. A reader makes any other when first asked.
func storedColumns(layout target.Layout) []string {
	paths := slices.Concat(layout.Facets, layout.Totalled)
	for _, field := range layout.Fields {
		if field.Type.IsNumber() || field.Type.IsTime() {
			paths = append(paths, field.Path)
		}
		if _, names, ok := field.Link(); ok {
			paths = append(paths, names)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
