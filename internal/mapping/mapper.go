package mapping

import (
	"math"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/mapping/expression"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

// Mapper maps records, reusing its memory. It serves one goroutine.
type Mapper struct {
	plan     *Plan
	document *Document
	result   Result
	tables   []Rows
	// rows holds the current row of each tablePlan.
	rows     []row
	values   []format.Value
	machine  expression.Machine
	operands []any
	fields   []expression.Cell
	texts    texts

	key, field, content []byte
}

// row is the working memory of one tablePlan.
type row struct {
	cells []cell
	// index is the current row's _index.
	index int64
	nodes []format.Node
	// whole holds the texts that are being cut into pieces.
	whole []format.Value
	piece piece
}

// NewMapper returns a Mapper for one goroutine.
func (p *Plan) NewMapper() *Mapper {
	m := &Mapper{plan: p, tables: make([]Rows, len(p.dataset.Tables)), rows: make([]row, p.tableCount)}
	var prepare func([]*tablePlan)
	prepare = func(tables []*tablePlan) {
		for _, t := range tables {
			m.rows[t.id].cells = make([]cell, len(t.columns))
			prepare(t.children)
		}
	}
	prepare(p.roots)
	return m
}

// Map turns one record of a root shape into rows. An error is a *FieldError, and fails this record alone.
// The Result beside it has the record's Key, if that could be read, and no rows.
func (m *Mapper) Map(shape int, node format.Node, doc *Document) (*Result, error) {
	t := m.plan.roots[shape]
	m.document, m.texts.bytes = doc, m.texts.bytes[:0]
	m.result = Result{Version: math.MinInt64, Rows: m.tables}
	m.clearRows()
	if failure := m.mapRoot(t, node); failure != nil {
		m.clearRows()
		m.result.Deletion = false
		_ = m.identify(t) // the first failure is the one to report
		if redact := m.plan.Redact; redact != nil {
			failure.Value, failure.Reason = redact(failure.Value), redact(failure.Reason)
		}
		return &m.result, failure
	}
	return &m.result, nil
}

func (m *Mapper) clearRows() {
	for i := range m.tables {
		m.tables[i] = Rows{Data: m.tables[i].Data[:0]}
	}
}

func (m *Mapper) mapRoot(t *tablePlan, node format.Node) (failure *FieldError) {
	kept, failure := m.fill(t, node)
	if failure != nil {
		return failure
	}
	if !kept {
		m.result.Skipped = true
		return nil
	}
	if t.removeWhen != nil {
		if m.result.Deletion, failure = m.holds(t.removeWhen, t); failure != nil {
			return failure
		}
	}
	if failure := m.identify(t); failure != nil || m.result.Deletion {
		return failure
	}
	if failure := m.write(t, node); failure != nil {
		return failure
	}
	m.result.Content = m.contentOf(t)
	return nil
}

// fill makes a row's cells, and reports whether the row is kept.
func (m *Mapper) fill(t *tablePlan, node format.Node) (bool, *FieldError) {
	cells := m.rows[t.id].cells
	if found := m.read(t, node, cells); !found && t.origin.kind == parentNode && t.selects {
		return false, nil
	}
	for _, index := range t.computed {
		if cells[index].err == nil {
			m.compute(t, t.columns[index], &cells[index])
		}
	}
	if t.where == nil {
		return true, nil
	}
	return m.holds(t.where, t)
}

// write converts the current row, and then maps its children.
func (m *Mapper) write(t *tablePlan, node format.Node) (failure *FieldError) {
	current, rows := &m.rows[t.id], &m.tables[t.index]
	data := rows.Data
	for i, column := range t.columns[:len(t.table.Columns)] {
		if value := &current.cells[i]; column.converter.Type.Kind == schema.Text && len(value.text) > 0 && value.err == nil {
			data = record.AppendBytes(data, value.text)
		} else if data, failure = t.appendField(data, column, value); failure != nil {
			return failure
		}
	}
	if t.depth > 0 {
		data = record.AppendInt(data, current.index)
	}
	if t.depth > 1 {
		data = record.AppendInt(data, m.rows[t.parent.id].index)
	}
	rows.Data = data
	rows.Count++

	before := 0
	for i, child := range t.children {
		if i == 0 || child.index != t.children[i-1].index {
			before = m.tables[child.index].Count
		}
		if failure := m.mapChildren(child, node, before); failure != nil {
			return failure
		}
	}
	return nil
}

func (t *tablePlan) appendField(to []byte, column *columnPlan, value *cell) ([]byte, *FieldError) {
	switch {
	case value.err != nil:
		return to, value.err
	case len(value.text) == 0:
		return record.AppendNull(to), nil
	}
	to, err := column.converter.Append(to, value.text, value.kind)
	if err != nil {
		return to, t.failure(column, value.text, err.Error())
	}
	return to, nil
}

// mapChildren maps the rows of one child mapping. before counts the table's rows under earlier parents.
func (m *Mapper) mapChildren(t *tablePlan, parent format.Node, before int) *FieldError {
	switch t.origin.kind {
	case parentNode:
		return m.mapChild(t, parent, before)
	case pieces:
		return m.mapPieces(t, parent, before)
	}
	current := &m.rows[t.id]
	current.nodes = parent.Children(t.origin.place, current.nodes[:0])
	for _, node := range current.nodes {
		if failure := m.mapChild(t, node, before); failure != nil {
			return failure
		}
	}
	return nil
}

func (m *Mapper) mapPieces(t *tablePlan, parent format.Node, before int) *FieldError {
	current := &m.rows[t.id]
	current.whole = parent.Values(t.origin.place, current.whole[:0])
	current.piece.spans = *t.origin.spans
	for _, whole := range current.whole {
		if m.isBlank(whole.Text) {
			continue
		}
		for rest := whole.Text; len(rest) > 0; {
			if current.piece.text, rest = t.origin.cut(rest); m.isBlank(current.piece.text) {
				continue
			}
			if failure := m.mapChild(t, &current.piece, before); failure != nil {
				return failure
			}
		}
	}
	return nil
}

func (m *Mapper) isBlank(text []byte) bool {
	text = convert.Normalize(text)
	return len(text) == 0 || m.plan.nulls.has(text)
}

func (m *Mapper) mapChild(t *tablePlan, node format.Node, before int) *FieldError {
	if kept, failure := m.fill(t, node); !kept {
		return failure
	}
	m.rows[t.id].index = int64(m.tables[t.index].Count - before)
	return m.write(t, node)
}
