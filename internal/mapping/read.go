package mapping

import (
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
)

// cell is a column's text before conversion. Empty text is NULL.
type cell struct {
	text []byte
	kind format.Kind
	// err waits until the cell is needed, since a row that is skipped or deleted does not fail by it.
	err *FieldError
}

// read fills a row's cells up to their cleaners, and reports whether the node had any text for them.
func (m *Mapper) read(t *tablePlan, node format.Node, cells []cell) (found bool) {
	for i, column := range t.columns {
		value := &cells[i]
		if len(column.selectors) == 0 {
			*value = column.constant
		} else {
			m.selectText(t, column, node, value)
			found = found || len(value.text) > 0 || value.err != nil
		}
		implied := column.implied != nil && len(column.selectors) > 0
		if implied {
			_, corrected := column.corrections[string(value.text)]
			implied = !corrected
		}
		if value.err == nil && (column.corrections != nil || column.cleaners != nil) {
			m.tidy(column, value)
		}
		if implied && value.err == nil && len(value.text) > 0 {
			m.placePoint(t, column, value)
		}
	}
	return found
}

// selectText takes the first of a column's selectors that has any text.
func (m *Mapper) selectText(t *tablePlan, column *columnPlan, node format.Node, value *cell) {
	*value = cell{}
	for _, selector := range column.selectors {
		m.values = node.Values(selector, m.values[:0])
		present, joined := false, false
		for i := range m.values {
			text := convert.Normalize(m.values[i].Text)
			present = present || len(text) > 0
			switch {
			case len(text) == 0 || column.nulls.has(text):
			case value.text == nil:
				value.text, value.kind = text, m.values[i].Kind
			case column.first:
				return
			case column.join != nil:
				if !joined {
					value.text = value.text[:len(value.text):len(value.text)] // the first append must copy the format's memory
				}
				value.text, value.kind, joined = append(append(value.text, column.join...), text...), format.String, true
			default:
				value.err = t.failure(column, value.text, "is one of several matches: set `many: first` or `many: join`, or use a child table")
				return
			}
		}
		if present {
			return
		}
	}
}

// tidy applies `map` and `clean`.
func (m *Mapper) tidy(c *columnPlan, value *cell) {
	if corrected, ok := c.corrections[string(value.text)]; ok {
		*value = corrected
	}
	for _, cleaner := range c.cleaners {
		if len(value.text) > 0 {
			value.text = convert.Normalize(m.texts.asBytes(cleaner(m.texts.asString(value.text))))
		}
	}
}
