package mapping

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

// identify sets the result's Key and Version from the root's cells.
func (m *Mapper) identify(t *tablePlan) *FieldError {
	const lengthSize = 4
	m.key = m.key[:0]
	for _, index := range t.key {
		value, failure := m.convert(t, index)
		if failure != nil {
			return failure
		}
		if value == nil {
			return t.failure(t.columns[index], nil, "is empty, and is part of the key: to leave such rows out, use `where`")
		}
		start := len(m.key) + lengthSize
		m.key = convert.AppendCanonical(binary.BigEndian.AppendUint32(m.key, 0), t.columns[index].converter.Type, value)
		binary.BigEndian.PutUint32(m.key[start-lengthSize:], uint32(len(m.key)-start))
	}
	if len(t.key) > 0 {
		m.result.Key = m.key
	}
	if t.version < 0 {
		return nil
	}
	value, failure := m.convert(t, t.version)
	if value == nil {
		return failure
	}
	version := record.Int(value)
	if len(value) > 8 && record.Int(value[8:]) != version>>63 {
		return t.failure(t.columns[t.version], m.rows[t.id].cells[t.version].text, "has more than the 18 digits that a `version` can have")
	}
	if t.columns[t.version].converter.Type.Kind == schema.Float && version < 0 {
		version ^= math.MaxInt64 // the bits of a negative float rise as it falls
	}
	m.result.Version = version
	return nil
}

// convert returns one converted value of the current row, or nil. It is valid until the next call.
func (m *Mapper) convert(t *tablePlan, index int) (value []byte, failure *FieldError) {
	if m.field, failure = t.appendField(m.field[:0], t.columns[index], &m.rows[t.id].cells[index]); failure != nil {
		return nil, failure
	}
	value, _ = record.Next(m.field)
	return value, nil
}

// contentOf gives the root row, and then the name, count and rows of each table below it that has any.
// So adding a child table changes only the records that have such children.
func (m *Mapper) contentOf(root *tablePlan) []byte {
	if len(root.family) == 0 && m.plan.volatile[root.index] == nil {
		return m.tables[root.index].Data
	}
	m.content = m.appendStable(m.content[:0], root.index)
	for _, table := range root.family {
		if count := m.tables[table].Count; count > 0 {
			m.content = record.AppendBytes(m.content, m.plan.dataset.Tables[table].Name)
			m.content = m.appendStable(binary.AppendUvarint(m.content, uint64(count)), table)
		}
	}
	return m.content
}

// appendStable appends a table's rows without their volatile fields.
func (m *Mapper) appendStable(to []byte, table int) []byte {
	data, volatile := m.tables[table].Data, m.plan.volatile[table]
	if volatile == nil {
		return append(to, data...)
	}
	for len(data) > 0 {
		for _, skipped := range volatile {
			_, rest := record.Next(data)
			if !skipped {
				to = append(to, data[:len(data)-len(rest)]...)
			}
			data = rest
		}
	}
	return to
}

func volatileFields(dataset schema.Dataset) [][]bool {
	fields := make([][]bool, len(dataset.Tables))
	for index, table := range dataset.Tables {
		if len(table.Volatile) == 0 {
			continue
		}
		fields[index] = make([]bool, len(table.Columns)+min(dataset.Depth(index), 2))
		for i, column := range table.Columns {
			fields[index][i] = slices.Contains(table.Volatile, column.Name)
		}
	}
	return fields
}
