package xml

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/table"
)

// Survey implements format.Surveyor.
func (o Options) Survey(in format.Input) (*format.Survey, error) { return o.SurveyEach(in, "") }

// SurveyEach implements format.TreeSurveyor.
func (o Options) SurveyEach(in format.Input, each string) (*format.Survey, error) {
	w, err := (&reader{encoding: o.Encoding, batchBytes: format.BatchBytes}).open(in)
	if err != nil {
		return nil, err
	}
	c := &census{window: w}
	if err := c.take(); err != nil {
		return nil, err
	}
	records, others := chooseRecords(&c.top, c.offset)
	if each != "" {
		if records, others = c.top.elementsAt(each), nil; len(records) == 0 {
			return nil, fmt.Errorf("there is no element %s: %s", each, config.Hint(each, c.top.holders()))
		}
	}
	merged, found := &path{name: records[0].name}, &format.Survey{}
	var addresses []string
	count := 0
	for _, record := range records {
		merged.merge(record)
		addresses, count = append(addresses, record.address(&c.top)), count+record.count
	}
	found.Root = outline(merged, 0)
	found.Root.Each.Path = strings.Join(addresses, " | ")
	if len(records) > 1 && each == "" {
		found.Root.Fields = slices.Insert(found.Root.Fields, 0, format.Field{Name: "element", From: "local-name()"})
	}
	found.Notes = append(found.Notes, fmt.Sprintf("Each %s element is a record (%d in all).", strings.Join(addresses, " or "), count))
	for _, other := range others {
		found.Notes = append(found.Notes, fmt.Sprintf("%s (%d in all) is not loaded. Add a table with `each: %s` to load it.", other.name, other.count, other.address(&c.top)))
	}
	if outside := c.top.fieldsBeside(records); len(outside) > 0 {
		found.Notes = append(found.Notes, fmt.Sprintf("Values outside the records are not loaded: %.300s.", strings.Join(outside, ", ")))
	}
	return found, nil
}

// chooseRecords takes the largest list near the top, with those that are like it. If the document
// has many more values outside that list than an item has, it is itself one record.
func chooseRecords(top *path, size int64) (records, others []*path) {
	own, lists := top.flatten()
	if len(lists) == 0 {
		return []*path{top.single()}, nil
	}
	largest := slices.MaxFunc(lists, func(a, b *path) int { return a.weight() - b.weight() })
	item, _ := largest.flatten()
	isForm := len(own) > 3*len(item) && len(own) > 5 || len(own) > max(len(item), 3) && largest.count < 10 || len(largest.parts) == 0 && len(own) > 1
	if isForm && size < format.MaxRecordBytes {
		return []*path{top.single()}, nil
	}
	for _, list := range lists {
		if list == largest || list.resembles(largest) {
			records = append(records, list)
		} else {
			others = append(others, list)
		}
	}
	return records, others
}

// elementsAt gives the outermost elements whose path ends in the given names, or is all of them after a slash.
func (p *path) elementsAt(each string) (found []*path) {
	want := strings.Split(strings.TrimLeft(each, "/"), "/")
	for i, name := range want {
		want[i] = string(localName([]byte(name)))
	}
	absolute := strings.HasPrefix(each, "/") && !strings.HasPrefix(each, "//")
	var visit func(at *path)
	visit = func(at *path) {
		way := at.stepsFrom(p)
		if !absolute {
			way = way[max(0, len(way)-len(want)):]
		}
		if slices.Equal(way, want) {
			found = append(found, at)
			return
		}
		for _, part := range at.elements() {
			visit(part)
		}
	}
	visit(p)
	return found
}

// holders names the elements below p that have parts.
func (p *path) holders() (names []string) {
	for _, part := range p.parts {
		if len(part.parts) > 0 {
			names = append(append(names, part.name), part.holders()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// single gives the element of a document that is one record, inside any that merely wrap it.
func (p *path) single() *path {
	p = p.parts[0]
	for len(p.parts) == 1 && !p.hasText && !p.parts[0].repeats && len(p.parts[0].parts) > 0 {
		p = p.parts[0]
	}
	return p
}

// flatten gives the values and the lists that are reached through no list.
func (p *path) flatten() (values, lists []*path) {
	if p.hasText || len(p.parts) == 0 {
		values = append(values, p)
	}
	for _, part := range p.parts {
		if part.isList() && !part.isAttribute() {
			lists = append(lists, part)
			continue
		}
		innerValues, innerLists := part.flatten()
		values, lists = append(values, innerValues...), append(lists, innerLists...)
	}
	return values, lists
}

func (p *path) weight() int {
	weight := p.count
	for _, part := range p.parts {
		weight += part.weight()
	}
	return weight
}

func (p *path) resembles(other *path) bool {
	shared := 0
	for _, part := range p.parts {
		if other.byName[part.name] != nil {
			shared++
		}
	}
	return shared > 1 && 4*shared >= 3*max(len(p.parts), len(other.parts))
}

func (p *path) merge(other *path) {
	p.hasText, p.repeats = p.hasText || other.hasText, p.repeats || other.repeats
	for _, part := range other.parts {
		p.part(part.name).merge(part)
	}
}

// named counts the paths of a name below p.
func (p *path) named(name string) (count int) {
	for _, part := range p.parts {
		if count += part.named(name); part.name == name {
			count++
		}
	}
	return count
}

// stepsFrom gives the names on the way down from an ancestor.
func (p *path) stepsFrom(ancestor *path) (steps []string) {
	for ; p != ancestor; p = p.parent {
		steps = append(steps, p.name)
	}
	slices.Reverse(steps)
	return steps
}

// address is a bare name wherever that is enough.
func (p *path) address(top *path) string {
	if top.named(p.name) == 1+p.named(p.name) {
		return p.name
	}
	return "/" + strings.Join(p.stepsFrom(top), "/")
}

func (p *path) fieldsBeside(records []*path) (fields []string) {
	values, _ := p.flatten()
	for _, value := range values {
		inside := false
		for at := value; at != nil; at = at.parent {
			inside = inside || slices.Contains(records, at)
		}
		if !inside && value.hasText {
			fields = append(fields, "/"+strings.Join(value.stepsFrom(p), "/"))
		}
	}
	return fields
}

// deepestTable is the depth of grandchildren.
const deepestTable = 2

func outline(row *path, depth int) *format.Outline {
	found := &format.Outline{Name: row.name}
	var steps [][]string
	var visit func(p *path, many bool)
	visit = func(p *path, many bool) {
		way := p.stepsFrom(row)
		switch {
		case !utf8.ValidString(p.name):
			return
		case p != row && p.isList() && !p.isAttribute() && depth < deepestTable && !p.parent.isProse():
			child := outline(p, depth+1)
			if child.Each.Path = strings.Join(way, "/"); len(way) == 1 && row.named(p.name) > 1+p.named(p.name) {
				// A bare name would fall back on descendants.
				child.Each.Path = "./" + p.name
			}
			if len(way) > 1 && (!p.repeats || len(p.parent.parts) == 1) {
				child.Name = p.parent.name
			}
			found.Children = append(found.Children, child)
			return
		}
		many = many || p != row && p.repeats
		if p.hasText || len(p.parts) == 0 {
			field := format.Field{From: strings.Join(way, "/"), Many: many, Implicit: len(way) == 1 && p.standsAlone()}
			if p == row {
				field.From, way = ".", []string{p.name}
			}
			found.Fields, steps = append(found.Fields, field), append(steps, way)
		}
		for _, part := range p.parts {
			// The text of prose is read whole, with its emphasis, but any attributes within it are fields.
			if !p.isProse() || len(part.parts) > 0 || part.isAttribute() || p == row {
				visit(part, many)
			}
		}
	}
	visit(row, false)
	nameFields(found.Fields, steps)
	return found
}

// isProse is true of an element whose text runs around any elements within it.
func (p *path) isProse() bool {
	return p.hasText && p.parent != nil && !p.repeats
}

// standsAlone reports whether a column of this name could match no other part of the parent.
func (p *path) standsAlone() bool {
	if p.parent.looseNames == nil {
		p.parent.looseNames = map[string]int{}
		for _, part := range p.parent.parts {
			p.parent.looseNames[table.LooseName(part.name)]++
		}
	}
	loose := table.LooseName(p.name)
	return loose != "" && p.parent.looseNames[loose] == 1
}

// nameFields names each field by its last two steps, or by as many more as tell it from the others.
func nameFields(fields []format.Field, steps [][]string) {
	longest := 2
	for length := 2; length <= longest; length++ {
		uses := map[string]int{}
		for _, way := range steps {
			uses[lastSteps(way, length)]++
			longest = max(longest, len(way))
		}
		for i, way := range steps {
			if name := lastSteps(way, length); fields[i].Name == "" && (uses[name] == 1 || length >= len(way)) {
				fields[i].Name = name
			}
		}
	}
}

// lastSteps leaves out a step that the next one repeats, as in Client/@ClientName.
func lastSteps(way []string, count int) string {
	var words []string
	for _, step := range way[max(0, len(way)-count):] {
		step = strings.TrimPrefix(step, "@")
		if last := len(words) - 1; last >= 0 && strings.HasPrefix(strings.ToLower(step), strings.ToLower(words[last])) {
			words = words[:last]
		}
		words = append(words, step)
	}
	return strings.Join(words, " ")
}
