package embedded

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/schema"
)

// Group is a field to total by.
type Group struct {
	Field string
	// ByYear takes only the year of a date or a time, or of text inside JSON. Other values stay as they are.
	ByYear bool
}

// Total is the documents that share a value of each group.
type Total struct {
	// Values has "" where the documents lack the field.
	Values []string `json:"values"`
	Count  int      `json:"count"`
	// Sum is exact, and "" if the documents have no number to add.
	Sum string `json:"sum,omitempty"`
}

// Totals counts the matches, and adds up the field sum unless that is "", for each combination of the
// groups' values and in their order. A document with several values counts once under each.
func (r *Reader) Totals(ctx context.Context, q Query, groups []Group, sum string) ([]Total, error) {
	s, err := r.acquire()
	if err != nil {
		return nil, err
	}
	defer s.release()
	p, err := s.plan(q)
	if err != nil {
		return nil, err
	}
	t, err := s.newTotaller(groups, sum)
	if err != nil {
		return nil, err
	}
	if err := p.eachMatch(func(m matches) error { return t.add(ctx, m) }); err != nil {
		return nil, err
	}
	return t.finish(), nil
}

type totaller struct {
	groups []grouping
	sum    target.Field
	cells  map[string]*cell
	// name and keys are the combination that place is building.
	name []byte
	keys [][]byte
	// amounts has the keys of that document's numbers.
	amounts [][]byte
}

type grouping struct {
	target.Field
	byYear bool
	values *column
}

type cell struct {
	keys  [][]byte
	count int
	// The sum is units, of the field's scale, plus rest.
	units  int64
	rest   decimal.Decimal
	summed bool
}

func (s *snapshot) newTotaller(groups []Group, sum string) (t *totaller, err error) {
	t = &totaller{cells: map[string]*cell{}, keys: make([][]byte, len(groups))}
	for _, group := range groups {
		field, err := s.field(group.Field)
		if err != nil {
			return nil, err
		}
		t.groups = append(t.groups, grouping{Field: field, byYear: group.ByYear && (field.Type.IsTime() || field.Type.Kind == schema.JSON)})
	}
	if sum == "" {
		return t, nil
	}
	if t.sum, err = s.field(sum); err == nil && !t.sum.Type.IsNumber() && t.sum.Type.Kind != schema.JSON {
		err = refuse("%s is %s, and cannot be added up", sum, t.sum.Type)
	}
	return t, err
}

func (t *totaller) add(ctx context.Context, m matches) error {
	for i, group := range t.groups {
		t.groups[i].values = m.column(group.Field)
	}
	var amounts *column
	if t.sum.Path != "" {
		amounts = m.column(t.sum)
	}
	for doc := range m.docs.all() {
		if t.amounts = t.amounts[:0]; amounts != nil {
			for _, number := range amounts.held.at(doc) {
				if key := amounts.keys.at(int(number)); key[0] != textKey {
					t.amounts = append(t.amounts, key)
				}
			}
		}
		if t.place(doc, 0); len(t.cells) > MaxGroups {
			return refuse("there are more than %d totals: group by fewer fields, or narrow the search", MaxGroups)
		}
	}
	return ctx.Err()
}

func (c *cell) add(amounts [][]byte, scale int) {
	c.count++
	for _, key := range amounts {
		c.summed = true
		if units, ok := unitsOf(key, scale); ok && units <= math.MaxInt64-c.units {
			c.units += units
		} else {
			c.rest = c.rest.Add(numberOf(key))
		}
	}
}

func (c *cell) sum(scale int) decimal.Decimal {
	sum := decimal.New(c.units, int32(-scale))
	if c.rest.IsZero() {
		return sum
	}
	return sum.Add(c.rest)
}

// place adds a document to the cell of each combination of its values, from one group on.
func (t *totaller) place(doc, level int) {
	if level == len(t.groups) {
		t.cell().add(t.amounts, t.sum.Type.Scale)
		return
	}
	group := &t.groups[level]
	held := group.values.held.at(doc)
	if t.keys[level] = nil; len(held) == 0 {
		t.place(doc, level+1)
	}
	for _, number := range held {
		key := group.values.keys.at(int(number))
		if group.byYear && key[0] == textKey {
			key = key[:min(len(key), 1+len("2006"))]
		}
		if !bytes.Equal(key, t.keys[level]) && len(t.cells) <= MaxGroups {
			t.keys[level] = key
			t.place(doc, level+1)
		}
	}
}

func (t *totaller) cell() *cell {
	t.name = t.name[:0]
	for _, key := range t.keys {
		t.name = append(binary.AppendUvarint(t.name, uint64(len(key))), key...)
	}
	c := t.cells[string(t.name)]
	if c == nil {
		c = &cell{keys: slices.Clone(t.keys)}
		t.cells[string(t.name)] = c
	}
	return c
}

func (t *totaller) finish() []Total {
	cells := make([]*cell, 0, len(t.cells))
	for _, c := range t.cells {
		cells = append(cells, c)
	}
	slices.SortFunc(cells, func(a, b *cell) int { return slices.CompareFunc(a.keys, b.keys, bytes.Compare) })
	totals := make([]Total, len(cells))
	for i, c := range cells {
		totals[i] = Total{Values: make([]string, len(c.keys)), Count: c.count}
		for level, key := range c.keys {
			if key != nil {
				totals[i].Values[level] = valueOf(key, t.groups[level].Type)
			}
		}
		if c.summed {
			totals[i].Sum = spellNumber(c.sum(t.sum.Type.Scale), t.sum.Type)
		}
	}
	return totals
}
