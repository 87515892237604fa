package json

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/table"
)

// The keys by which an envelope is told from a record, in lower case and without underscores.
var (
	listKeys   = strings.Fields("data results result records rows items features value hits entries docs")
	pagingKeys = strings.Fields("next nextpage nexturl nextcursor nextpagetoken cursor offset page paging pagination hasmore totalcount totalresults")
)

// surveyor sketches a document's top-level values.
type surveyor struct {
	*document
	top sketch
}

func (*surveyor) takeLine([]byte) (bool, error) { return false, nil }

func (*surveyor) takeDamagedLine([]byte, error) error { return nil }

func (s *surveyor) takeValue() error {
	if s.line == 0 && s.top.objects > 0 && s.peek() == '{' {
		return s.top.absorbIfValid(&s.window)
	}
	return s.top.absorb(&s.window, s.line > 0)
}

// Survey implements format.Surveyor.
func (o Options) Survey(in format.Input) (*format.Survey, error) { return o.SurveyEach(in, "") }

// SurveyEach implements format.TreeSurveyor.
func (o Options) SurveyEach(in format.Input, each string) (*format.Survey, error) {
	d, err := openDocument(in, o.Encoding, format.BatchBytes, format.MaxRecordBytes)
	if err != nil {
		return nil, err
	}
	s := &surveyor{document: d}
	if err := d.read(s); err != nil {
		return nil, err
	}
	records, others := findRecords(&s.top)
	if each != "" {
		if records, err = followEach(&s.top, each); err != nil {
			return nil, err
		}
		others = nil
	}
	survey := &format.Survey{Root: outline(records.rows, 0)}
	survey.Root.Name, survey.Root.Each.Path = records.name, records.path
	if records.keyed {
		survey.Root.Fields = slices.Insert(survey.Root.Fields, 0, format.Field{Name: "key", From: ownKey})
	}
	if o.Encoding != "" {
		survey.Settings = []format.Setting{{Key: "encoding", Value: string(o.Encoding)}}
	}
	if records.path != "" && records.path != "." && records.path != "*" && records.path != topValue {
		survey.Notes = append(survey.Notes, fmt.Sprintf("The records are those in %s. What surrounds them is not read.", records.path))
	}
	for _, other := range others {
		survey.Notes = append(survey.Notes, fmt.Sprintf("%s holds %d more records, which a table with that `each` would read.", other.path, other.rows.count()))
	}
	return survey, nil
}

// list is a place that may hold a document's records.
type list struct {
	name, path string
	rows       *sketch
	keyed      bool
}

func findRecords(top *sketch) (records list, others []list) {
	if top.arrays > 0 {
		return findInArrays(top), nil
	}
	lists := listsIn(top, "", "")
	slices.SortStableFunc(lists, func(a, b list) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(b.rows.bytes, a.rows.bytes))
	})
	if len(lists) == 0 || !isEnvelope(top, lists) {
		return list{rows: top}, nil
	}
	return lists[0], slices.DeleteFunc(lists[1:], func(l list) bool { return l.rows.count() == 0 })
}

// followEach finds the records that a root table with this `each` would read.
func followEach(top *sketch, each string) (list, error) {
	found := list{path: each, rows: top}
	if each == topValue {
		return found, nil
	}
	steps, err := parsePath(config.Text{Value: each})
	if err != nil {
		return list{}, err
	}
	for _, step := range steps {
		from := found.rows
		found.keyed = step.all && from.objects > 0
		switch {
		case found.keyed:
			found.rows = from.anyMember()
		case step.all, step.index != none && from.arrays > 0:
			found.rows = from.elements()
		default:
			found.name, found.rows = step.key, from.under(step.key)
		}
	}
	if found.rows.objects+found.rows.arrays == 0 && (!endsInStar(steps) || found.rows.count() == 0) {
		var known []string
		for _, l := range listsIn(top, "", "") {
			known = append(known, cmp.Or(l.path, "."))
		}
		return list{}, fmt.Errorf("there is no array or object at %s: %s", each, config.Hint(each, known))
	}
	if found.rows.arrays > 0 && !endsInStar(steps) {
		found.rows = found.rows.spread()
	}
	return found, nil
}

func findInArrays(top *sketch) list {
	items := top.elements()
	switch {
	case top.arrays > 1 && top.onlyArrays() && items.scalars > 0:
		return list{path: topValue, rows: top}
	case top.count() == 1 && items.count() == 2 && items.objects == 1 && items.arrays == 1 && items.elements().onlyObjects():
		// A page's description, and then its records.
		return list{path: "1", rows: items.element}
	}
	return list{rows: top.spread()}
}

// rank puts first a list with records, and then one under a usual name.
func (l list) rank() (rank int) {
	if l.rows.count() > 0 {
		rank = 2
	}
	if slices.Contains(listKeys, fold(l.name)) {
		rank++
	}
	return rank
}

func fold(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// listsIn finds the lists of records that are reached through objects alone.
func listsIn(s *sketch, name, path string) (lists []list) {
	switch {
	case s.onlyArrays() && (s.elements().scalars == 0 || slices.Contains(listKeys, fold(name))):
		return []list{{name: name, path: path, rows: s.elements()}}
	case s.holdsRecords():
		return []list{{name: name, path: strings.TrimPrefix(path+".*", "."), rows: s.anyMember(), keyed: true}}
	}
	for _, key := range s.keys {
		lists = append(lists, listsIn(s.members[key], key, extend(path, key))...)
	}
	return lists
}

// isEnvelope tells a wrapper around the first of its lists from a record that has lists of its own.
func isEnvelope(top *sketch, lists []list) bool {
	paged := slices.ContainsFunc(top.keys, func(key string) bool { return slices.Contains(pagingKeys, fold(key)) })
	identified := slices.ContainsFunc(top.keys, func(key string) bool { return fold(key) == "id" || strings.HasSuffix(fold(key), "uuid") })
	var listed int64
	for _, l := range lists {
		listed += l.rows.bytes
	}
	usual, mostly := slices.Contains(listKeys, fold(lists[0].name)), 2*listed > top.bytes
	if top.count() > 1 {
		return !identified && (usual && paged || len(top.keys) == 1 && mostly)
	}
	return !identified && (usual || paged || mostly || len(top.keys) == 1 && listed > 0) || usual && mostly && lists[0].rows.count() > 1
}

// outline describes rows that are depth tables below the root.
func outline(rows *sketch, depth int) *format.Outline {
	o := &format.Outline{}
	byIndex := rows.onlyArrays() && rows.longest <= maxKeys
	if byIndex {
		for i := range rows.longest {
			o.Fields = append(o.Fields, format.Field{Name: "column " + strconv.Itoa(i+1), From: strconv.Itoa(i)})
		}
	}
	if rows.arrays == 0 {
		addMembers(o, rows, "", "", depth)
	}
	if len(o.Fields)+len(o.Children) == 0 && rows.count() > 0 || !byIndex && rows.scalars > 0 {
		o.Fields = append(o.Fields, format.Field{Name: "value", From: "."})
	}
	return o
}

func addMembers(o *format.Outline, s *sketch, prefix, path string, depth int) {
	const deepestTable = 2
	rivals := map[string]int{}
	for _, key := range s.keys {
		rivals[table.LooseName(key)]++
	}
	for _, key := range s.keys {
		m, name, from := s.members[key], prefix+key, extend(path, key)
		switch {
		case m.onlyObjects() && len(m.keys) > 0 && !m.isMap():
			addMembers(o, m, name+".", from, depth)
		case m.onlyArrays() && depth < deepestTable && m.elements().count() > 0 && m.element.arrays == 0:
			child := outline(m.element, depth+1)
			if m.element.objects > 0 && m.element.isMap() {
				child = &format.Outline{Fields: []format.Field{{Name: "value", From: "."}}}
			}
			child.Name, child.Each.Path = name, from
			o.Children = append(o.Children, child)
		default:
			loose := table.LooseName(key)
			o.Fields = append(o.Fields, format.Field{Name: name, From: from, Implicit: path == "" && loose != "" && rivals[loose] == 1})
		}
	}
}
