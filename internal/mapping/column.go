package mapping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/schema"
)

// columnPlan makes one value of a row.
type columnPlan struct {
	name      string
	converter convert.Converter
	selectors []int
	constant  cell
	first     bool
	// join is the separator of several matches, or nil.
	join        []byte
	nulls       textSet
	corrections map[string]cell
	cleaners    []func(string) string
	implied     *int
	expr        *formula
	scratch     bool
}

// textSet holds normalized texts.
type textSet struct {
	texts map[string]bool
	// lengths has a bit for each length modulo 64, which rules out most texts without hashing them.
	lengths uint64
}

func newTextSet(texts []string) textSet {
	set := textSet{texts: make(map[string]bool, len(texts))}
	for _, text := range texts {
		if normal := convert.Normalize([]byte(text)); len(normal) > 0 {
			set.texts[string(normal)] = true
			set.lengths |= 1 << (len(normal) % 64)
		}
	}
	return set
}

func (s *textSet) has(text []byte) bool {
	return s.lengths&(1<<(uint(len(text))%64)) != 0 && s.texts[string(text)]
}

func (t *tablePlan) columnNames() []string {
	names := make([]string, len(t.columns))
	for i, column := range t.columns {
		names[i] = column.name
	}
	return names
}

func (c *compiler) compileColumns(t *tablePlan, mapping Table, in scope) error {
	for _, declared := range t.table.Columns {
		column := &columnPlan{name: declared.Name, converter: c.rules}
		column.converter.Type = declared.Type
		t.columns = append(t.columns, column)
	}
	for _, entry := range mapping.Columns {
		switch {
		case t.table.Index(entry.Key) >= 0:
		case strings.HasPrefix(entry.Key, "_"):
			t.columns = append(t.columns, &columnPlan{name: entry.Key, converter: c.rules, scratch: true})
		default:
			return entry.At.Errorf("table %s has no column %q: %s", t.table.Name, entry.Key, config.Hint(entry.Key, t.columnNames()))
		}
	}
	for i, column := range t.columns {
		options, _ := mapping.Columns.Get(column.name)
		options.At = cmp.Or(options.At, mapping.At)
		if err := c.compileColumn(t, i, options, in); err != nil {
			return err
		}
		t.selects = t.selects || len(column.selectors) > 0
	}
	return t.orderComputed()
}

func (c *compiler) compileColumn(t *tablePlan, index int, options Column, in scope) (err error) {
	column := t.columns[index]
	if column.expr, err = c.compileFormula("expr", options.Expr, t, index); err != nil {
		return err
	}
	if err := column.compileLayouts(options.Format); err != nil {
		return err
	}
	if err := column.compileCleaners(options.Clean); err != nil {
		return err
	}
	if err := column.compileImplied(options); err != nil {
		return err
	}
	column.nulls = c.nulls
	if len(options.Nulls) > 0 {
		column.nulls = newTextSet(slices.Concat(c.options.Nulls, options.Nulls))
	}
	if len(options.Map) > 0 {
		column.corrections = make(map[string]cell, len(options.Map))
	}
	for _, entry := range options.Map {
		column.corrections[string(convert.Normalize([]byte(entry.Key)))] = column.literal(entry.Value)
	}
	column.first = options.Many == "first"
	if options.Many == "join" || options.Many == "" && options.Join != "" {
		column.join = []byte(cmp.Or(options.Join, "; "))
	}
	switch {
	case options.Value.Set:
		return column.compileConstant(options)
	case len(options.From) > 0:
	case column.expr != nil && !column.expr.reads(index):
		return nil
	case in.shape == nil && len(t.table.Columns) == 1:
		options.From = []config.Text{{Value: ".", At: options.At}}
	}
	return column.compileSelectors(options, in)
}

func (c *columnPlan) compileSelectors(options Column, in scope) error {
	from, implicit := options.From, len(options.From) == 0
	if implicit {
		from = []config.Text{{Value: c.name, At: options.At}}
	}
	for _, text := range from {
		selector, err := in.add(format.Selector{Text: text, Column: c.name, Optional: options.Optional, Implicit: implicit})
		if err != nil {
			return err
		}
		c.selectors = append(c.selectors, selector)
	}
	return nil
}

func (c *columnPlan) compileConstant(options Column) error {
	if len(options.From) > 0 {
		return options.At.Errorf("column %s has both from and value: for a default, write expr: \"value ?? 'default'\"", c.name)
	}
	c.constant = c.literal(options.Value)
	if c.nulls.has(c.constant.text) {
		c.constant = cell{}
	}
	if len(c.constant.text) == 0 || c.expr != nil || c.corrections != nil || c.cleaners != nil {
		return nil
	}
	if _, err := c.converter.Append(nil, c.constant.text, c.constant.kind); err != nil {
		return options.At.Errorf("the value of column %s, %q, %v", c.name, c.constant.text, err)
	}
	return nil
}

// literal reads a value written in the mapping: as YAML and ISO 8601 spell it if it can be, else as the source does.
func (c *columnPlan) literal(value config.Nullable) cell {
	if value.Null {
		return cell{}
	}
	written := cell{text: convert.Normalize([]byte(value.Text)), kind: format.String}
	fits := func(kind format.Kind) bool {
		_, err := c.converter.Append(nil, written.text, kind)
		return err == nil
	}
	switch {
	case c.converter.Type.IsNumber() && !slices.Contains(written.text, ','):
		written.kind = format.Number
	case c.converter.Type.IsTime() && !fits(format.Plain) && fits(format.Time):
		written.kind = format.Time
	}
	return written
}

func (c *columnPlan) compileLayouts(layouts []config.Text) error {
	for _, text := range layouts {
		if c.scratch {
			c.converter.Type.Kind = schema.Timestamp
		}
		if !c.converter.Type.IsTime() {
			return text.At.Errorf("format is for dates and times, and column %s is %s", c.name, c.converter.Type)
		}
		layout, err := convert.ParseLayout(text.Value)
		if err != nil {
			return text.At.Errorf("format %q of column %s: %v", text.Value, c.name, err)
		}
		c.converter.Layouts = append(c.converter.Layouts, layout)
	}
	return nil
}
