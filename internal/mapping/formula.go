package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/mapping/expression"
	"github.com/millrace/millrace/internal/schema"
)

var documentFields = []string{"document.name", "document.location", "document.referrer", "document.published"}

// formula is an expression whose inputs have been found.
type formula struct {
	// setting is the option that holds it.
	setting string
	at      config.Pos
	program *expression.Program
	inputs  []input
}

// input is a column of a table, or with no table one of documentFields.
type input struct {
	table *tablePlan
	index int
	// own means that the table is the formula's, and not a parent.
	own bool
	// carried names one of the document's values.
	carried string
}

func (f *formula) reads(column int) bool {
	return slices.ContainsFunc(f.inputs, func(in input) bool { return in.own && in.index == column })
}

// compileFormula returns nil for an empty source. Without a table only the document can be read.
// column is the one that the formula fills, or -1.
func (c *compiler) compileFormula(setting string, source config.Text, t *tablePlan, column int) (*formula, error) {
	if source.IsZero() {
		return nil, nil
	}
	program, err := expression.Compile(source.Value, &c.rules)
	if err != nil {
		return nil, source.At.Errorf("%s %q: %v", setting, source.Value, err)
	}
	f := &formula{setting: setting, at: source.At, program: program}
	for _, name := range program.Inputs {
		known, inputs := visibleFrom(t, column)
		if carried, ok := strings.CutPrefix(name, "document.values."); ok {
			known, inputs = append(known, name), append(inputs, input{carried: carried})
		}
		found := slices.Index(known, name)
		if found < 0 {
			hint := config.Hint(name, known)
			if t != nil && !strings.Contains(name, ".") && !strings.HasPrefix(name, "_") {
				hint += fmt.Sprintf(" (to read a field, first give it a column, such as `_%s: %s`)", strings.ToLower(name), name)
			}
			return nil, source.At.Errorf("%s %q: unknown name %q: %s", setting, source.Value, name, hint)
		}
		f.inputs = append(f.inputs, inputs[found])
		c.usesDocument = c.usesDocument || t != nil && inputs[found].table == nil
	}
	return f, nil
}

// visibleFrom lists the names that a formula can read, and what each means. The first of a name wins.
func visibleFrom(t *tablePlan, column int) (names []string, inputs []input) {
	for at, prefix := t, ""; at != nil; at, prefix = at.parent, prefix+"parent." {
		for i, other := range at.columns {
			names, inputs = append(names, prefix+other.name), append(inputs, input{table: at, index: i, own: at == t})
		}
	}
	if column >= 0 {
		names, inputs = append(names, "value"), append(inputs, input{table: t, index: column, own: true})
	}
	for i, name := range documentFields {
		names, inputs = append(names, name), append(inputs, input{index: i})
	}
	return names, inputs
}

// orderComputed puts each column that has an expr after the others that it reads.
func (t *tablePlan) orderComputed() error {
	var visit func(index int, path []string) error
	visit = func(index int, path []string) error {
		column := t.columns[index]
		if column.expr == nil || slices.Contains(t.computed, index) {
			return nil
		}
		if start := slices.Index(path, column.name); start >= 0 {
			return column.expr.at.Errorf("these columns are computed from each other: %s, %s", strings.Join(path[start:], ", "), column.name)
		}
		for _, in := range column.expr.inputs {
			if in.own && in.index != index {
				if err := visit(in.index, append(path, column.name)); err != nil {
					return err
				}
			}
		}
		t.computed = append(t.computed, index)
		return nil
	}
	for index := range t.columns {
		if err := visit(index, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *Document) field(in input) any {
	text := [...]string{d.Name, d.Location, d.Referrer, d.Published}[in.index]
	if in.carried != "" {
		text = d.Values[in.carried]
	}
	if text != "" {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return nil
}

// The types that a scratch value takes from its format or its expression.
var (
	numberType = schema.Type{Kind: schema.Decimal}
	timeType   = schema.Type{Kind: schema.Timestamp}
)

// operand is a cell as expressions see it, until the next formula is evaluated.
func (m *Mapper) operand(c *columnPlan, value *cell) any {
	if len(value.text) == 0 {
		return nil
	}
	converter := &c.converter
	if c.scratch && len(converter.Layouts) == 0 && (value.kind == format.Number || value.kind == format.Time) {
		converter = &convert.Converter{Type: numberType, DecimalComma: converter.DecimalComma, Zone: converter.Zone}
		if value.kind == format.Time {
			converter.Type = timeType
		}
	}
	m.fields = append(m.fields, expression.Cell{Text: m.texts.asString(value.text), Kind: value.kind, Converter: converter})
	return expression.Field{Cell: &m.fields[len(m.fields)-1]}
}

// evaluate runs a formula on the current rows. A failure of a column that it reads is its failure too.
func (m *Mapper) evaluate(f *formula, t *tablePlan, column string) (any, *FieldError) {
	m.operands, m.fields = m.operands[:0], m.fields[:0]
	for _, in := range f.inputs {
		if in.table == nil {
			m.operands = append(m.operands, m.document.field(in))
			continue
		}
		value := &m.rows[in.table.id].cells[in.index]
		if value.err != nil {
			return nil, value.err
		}
		m.operands = append(m.operands, m.operand(in.table.columns[in.index], value))
	}
	result, err := m.machine.Run(f.program, m.operands)
	if err != nil {
		return nil, f.failure(t, column, err)
	}
	return result, nil
}

// holds evaluates a condition.
func (m *Mapper) holds(f *formula, t *tablePlan) (bool, *FieldError) {
	result, failure := m.evaluate(f, t, "")
	if failure != nil {
		return false, failure
	}
	holds, err := expression.Holds(result)
	if err != nil {
		return false, f.failure(t, "", err)
	}
	return holds, nil
}

// compute replaces a cell by the result of its column's `expr`.
func (m *Mapper) compute(t *tablePlan, column *columnPlan, value *cell) {
	result, failure := m.evaluate(column.expr, t, column.name)
	if failure != nil {
		*value = cell{err: failure}
		return
	}
	target := &column.converter
	if field, ok := result.(expression.Field); ok && column.scratch && len(target.Layouts) == 0 {
		target = &convert.Converter{Type: field.Converter.Type} // so that a date stays one
	}
	text, kind, err := expression.Spell(result, target)
	if err != nil {
		*value = cell{err: column.expr.failure(t, column.name, err)}
		return
	}
	value.text, value.kind = convert.Normalize(m.texts.asBytes(text)), kind
}

func (f *formula) failure(t *tablePlan, column string, err error) *FieldError {
	failure := &FieldError{Table: t.table.Name, Column: column, Reason: fmt.Sprintf("`%s` failed: %v", f.setting, err)}
	if unread, ok := errors.AsType[*expression.ValueError](err); ok {
		failure.Value, failure.Reason = unread.Value, fmt.Sprintf("in `%s` %v", f.setting, unread.Cause)
	}
	return failure
}
