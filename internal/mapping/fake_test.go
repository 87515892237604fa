package mapping

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

// fakeFormat keeps the shapes that it is given.
type fakeFormat struct {
	format.Reader
	roots []*format.Shape
}

func (f *fakeFormat) Compile(roots []*format.Shape) (format.Reader, error) {
	f.roots = roots
	return f, nil
}

// fields holds a record: a string with | between several matches, or a list of children.
type fields map[string]any

type fakeNode struct {
	values   [][]format.Value
	children [][]format.Node
}

func newNode(shape *format.Shape, data fields) *fakeNode {
	node := &fakeNode{values: make([][]format.Value, len(shape.Selectors)), children: make([][]format.Node, len(shape.Children))}
	for i, selector := range shape.Selectors {
		text, _ := data[selector.Value].(string)
		for match := range strings.SplitSeq(text, "|") {
			node.values[i] = append(node.values[i], format.Value{Text: []byte(match)})
		}
	}
	for i, child := range shape.Children {
		list, _ := data[child.Each.Path].([]fields)
		for _, item := range list {
			node.children[i] = append(node.children[i], newNode(child, item))
		}
	}
	return node
}

func (n *fakeNode) Values(i int, to []format.Value) []format.Value { return append(to, n.values[i]...) }

func (n *fakeNode) Children(i int, to []format.Node) []format.Node {
	return append(to, n.children[i]...)
}

func declare(table schema.Table, columns string) schema.Table {
	for column := range strings.FieldsSeq(columns) {
		name, kind, _ := strings.Cut(column, ":")
		declared := schema.Column{Name: name}
		_ = declared.Type.UnmarshalText([]byte(kind)) // with none it stays text
		table.Columns = append(table.Columns, declared)
	}
	return table
}

func filings() schema.Dataset {
	return schema.Dataset{Name: "d", Tables: []schema.Table{
		declare(schema.Table{Name: "t", Key: []string{"id"}, Version: "day", Volatile: []string{"note"}}, "id:integer amount:decimal(9,2) day:date note"),
		declare(schema.Table{Name: "c", Parent: "t"}, "name role"),
		declare(schema.Table{Name: "g", Parent: "c"}, "tag"),
	}}
}

type fixture struct {
	*Plan
	format fakeFormat
	mapper *Mapper
}

// compile checks the options as written, and then uses them as the archive would store them.
func compile(dataset schema.Dataset, source string) (*fixture, error) {
	var written, stored Options
	if err := config.Decode("s.yaml", []byte(source), &written, config.Env{}); err != nil {
		return nil, err
	}
	f := new(fixture)
	if _, err := Compile(dataset, written, &f.format); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(written)
	if err == nil {
		err = json.Unmarshal(encoded, &stored)
	}
	if err == nil {
		f.Plan, err = Compile(dataset, stored, &f.format)
	}
	return f, err
}

func mustCompile(t testing.TB, dataset schema.Dataset, source string) *fixture {
	t.Helper()
	f, err := compile(dataset, source)
	if err != nil {
		t.Fatal(err)
	}
	f.mapper = f.NewMapper()
	return f
}

func (f *fixture) run(data fields) (*Result, error) {
	return f.mapper.Map(0, newNode(f.format.roots[0], data), &Document{Name: "2020.csv"})
}

func (f *fixture) show(result *Result) string {
	var shown []string
	for index, rows := range result.Rows {
		columns := declare(f.dataset.Tables[index], strings.Repeat("i:integer ", f.dataset.Depth(index))).Columns
		data := rows.Data
		for range rows.Count {
			var texts []string
			for _, column := range columns {
				var value []byte
				if value, data = record.Next(data); value != nil {
					value = convert.AppendCanonical(nil, column.Type, value)
				}
				texts = append(texts, string(value))
			}
			shown = append(shown, f.dataset.Tables[index].Name+"("+strings.Join(texts, ",")+")")
		}
	}
	return strings.Join(shown, " ")
}
