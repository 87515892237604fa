package mapping

import (
	"slices"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/schema"
)

func (c *columnPlan) compileImplied(options Column) error {
	c.implied = options.ImpliedDecimals
	switch {
	case c.implied == nil:
	case *c.implied < 0 || *c.implied > schema.MaxPrecision:
		return options.At.Errorf("implied_decimals of column %s is a number from 0 to %d", c.name, schema.MaxPrecision)
	case !c.scratch && !c.converter.Type.IsNumber():
		return options.At.Errorf("implied_decimals is for numbers, and column %s is %s", c.name, c.converter.Type)
	}
	return nil
}

// placePoint applies `implied_decimals`. A value written in the mapping, such as by `map`, has its point already.
func (m *Mapper) placePoint(t *tablePlan, column *columnPlan, value *cell) {
	start := len(m.texts.bytes)
	var err error
	if m.texts.bytes, err = convert.AppendImplied(m.texts.bytes, value.text, *column.implied); err != nil {
		value.err = t.failure(column, value.text, err.Error())
		return
	}
	value.text, value.kind = slices.Clip(m.texts.bytes[start:]), format.Number
}
