package mapping

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // a zone must mean the same on a host that has no zone files

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/schema"
)

// Plan is a source's compiled mapping. It is safe for concurrent use.
type Plan struct {
	// Reader yields the records that a Mapper takes.
	Reader format.Reader
	// Redact, if set, takes secrets out of failures, which may quote what an expression made from one.
	Redact func(string) string

	dataset schema.Dataset
	roots   []*tablePlan
	// volatile marks, for each of the dataset's tables that has any, the fields left out of a record's content.
	volatile     [][]bool
	tableCount   int
	rules        convert.Converter
	nulls        textSet
	asOf         *formula
	usesDocument bool
}

// tablePlan is one mapping of a table, under one mapping of its parent.
type tablePlan struct {
	// id numbers a Plan's tablePlans, for a Mapper's working memory.
	id     int
	index  int
	table  *schema.Table
	depth  int
	parent *tablePlan
	origin origin
	// columns are the declared ones, then the scratch values.
	columns []*columnPlan
	// selects means that some column reads the node.
	selects bool
	// computed are the columns that have an expr, each after those that it reads.
	computed          []int
	where, removeWhen *formula
	key               []int
	version           int
	children          []*tablePlan
	// family is, for a root, the tables below it that the source fills.
	family []int
}

// Table returns the index in the dataset of the table that a root shape fills.
func (p *Plan) Table(shape int) int { return p.roots[shape].index }

// UsesDocument reports whether rows depend on the Document as well as on the record.
func (p *Plan) UsesDocument() bool { return p.usesDocument }

// compiler holds what is needed only while a Plan is made.
type compiler struct {
	*Plan
	options    Options
	cutsBlocks bool
}

// Compile checks a source's mapping against its dataset and format. Mistakes are *config.Error.
func Compile(dataset schema.Dataset, options Options, f format.Format) (*Plan, error) {
	_, cutsBlocks := f.(format.BlockCutter)
	plan := &Plan{dataset: dataset, volatile: volatileFields(dataset), nulls: newTextSet(options.Nulls)}
	c := compiler{Plan: plan, options: options, cutsBlocks: cutsBlocks}
	if err := c.compileSettings(); err != nil {
		return nil, err
	}
	if err := c.checkTables(); err != nil {
		return nil, err
	}
	var shapes []*format.Shape
	for index, table := range dataset.Tables {
		if table.Parent != "" {
			continue
		}
		for _, mapping := range c.mappingsOf(table.Name) {
			if each := mapping.Each; each.From != "" || each.Split != "" || each.Every != 0 {
				return nil, each.At.Errorf("table %s has no parent, so its `each` cannot cut a parent's field", table.Name)
			}
			if mapping.lacksKey(&table) != options.Keyless(table) {
				return nil, mapping.At.Errorf("this mapping of %s has a key, and another has none: make them two sources", table.Name)
			}
			shape := &format.Shape{Each: mapping.Each}
			root := &tablePlan{index: index}
			if err := c.compileTable(root, mapping, scope{shape: shape}); err != nil {
				return nil, err
			}
			c.roots, shapes = append(c.roots, root), append(shapes, shape)
		}
	}
	var err error
	if c.Reader, err = f.Compile(shapes); err != nil {
		return nil, err
	}
	return c.Plan, nil
}

func (c *compiler) compileSettings() (err error) {
	switch c.options.Decimal {
	case "", ".":
	case ",":
		c.rules.DecimalComma = true
	default:
		return config.Errorf(`decimal is %q: write "." or ","`, c.options.Decimal)
	}
	if zone := c.options.Timezone; !zone.IsZero() {
		if c.rules.Zone, err = time.LoadLocation(zone.Value); err != nil || zone.Value == "Local" || zone.Value == "localtime" {
			return zone.At.Errorf("unknown timezone %q: write a name such as America/New_York or UTC", zone.Value)
		}
	}
	c.asOf, err = c.compileFormula("as_of", c.options.AsOf, nil, -1)
	return err
}

func (c *compiler) checkTables() error {
	if len(c.options.Tables) == 0 {
		return config.Errorf("the source fills no table: name one under `tables`")
	}
	for _, entry := range c.options.Tables {
		index := c.dataset.Index(entry.Key)
		if index < 0 {
			var known []string
			for _, table := range c.dataset.Tables {
				known = append(known, table.Name)
			}
			return entry.At.Errorf("dataset %s has no table %q: %s", c.dataset.Name, entry.Key, config.Hint(entry.Key, known))
		}
		if parent := c.dataset.Tables[index].Parent; parent != "" && c.mappingsOf(parent) == nil {
			return entry.At.Errorf("table %s is a child of %s, which this source must fill too", entry.Key, parent)
		}
	}
	return nil
}

// mappingsOf returns nil for a table that the source does not name. One named with nothing more has the default mapping.
func (c *compiler) mappingsOf(table string) []Table {
	for _, entry := range c.options.Tables {
		switch {
		case entry.Key != table:
		case len(entry.Value) == 0:
			return []Table{{At: entry.At}}
		default:
			return entry.Value
		}
	}
	return nil
}

func (c *compiler) compileTable(t *tablePlan, mapping Table, in scope) (err error) {
	t.id, t.table = c.tableCount, &c.dataset.Tables[t.index]
	c.tableCount++
	if err := c.compileColumns(t, mapping, in); err != nil {
		return err
	}
	if t.where, err = c.compileFormula("where", mapping.Where, t, -1); err != nil {
		return err
	}
	if t.removeWhen, err = c.compileFormula("remove_when", mapping.RemoveWhen, t, -1); err != nil {
		return err
	}
	if t.removeWhen != nil && mapping.lacksKey(t.table) {
		return mapping.RemoveWhen.At.Errorf("remove_when needs a table with a key, and %s has none", t.table.Name)
	}
	if err := t.findIdentity(mapping); err != nil {
		return err
	}
	return c.compileChildren(t, in)
}

func (t *tablePlan) findIdentity(mapping Table) error {
	at := mapping.At
	if t.version = -1; len(t.table.Key) > 0 && mapping.lacksKey(t.table) {
		return nil
	}
	for _, name := range t.table.Key {
		t.key = append(t.key, t.table.Index(name))
	}
	t.version = t.table.Index(t.table.Version)
	if slices.Contains(t.key, -1) || t.version < 0 && t.table.Version != "" {
		return at.Errorf("the key or version of table %s names a column that it lacks", t.table.Name)
	}
	if t.version >= 0 {
		if kind := t.table.Columns[t.version].Type; !kind.IsNumber() && !kind.IsTime() {
			return at.Errorf("version column %s of table %s is %s: declare it as a number, a date or a time", t.table.Version, t.table.Name, kind)
		}
	}
	return nil
}

func (c *compiler) compileChildren(parent *tablePlan, in scope) error {
	root := parent
	for root.parent != nil {
		root = root.parent
	}
	for index, table := range c.dataset.Tables {
		if table.Parent != parent.table.Name {
			continue
		}
		mappings := c.mappingsOf(table.Name)
		if mappings != nil && !slices.Contains(root.family, index) {
			root.family = append(root.family, index)
		}
		for i, mapping := range mappings {
			label := table.Name
			if len(mappings) > 1 {
				label = fmt.Sprintf("%s[%d]", table.Name, i+1)
			}
			child := &tablePlan{index: index, parent: parent, depth: parent.depth + 1}
			within, err := c.compileOrigin(&child.origin, mapping.Each, in, label)
			if err != nil {
				return err
			}
			if err := c.compileTable(child, mapping, within); err != nil {
				return err
			}
			parent.children = append(parent.children, child)
		}
	}
	return nil
}
