package entity

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/entity/flat"
	"github.com/millrace/millrace/internal/entity/parallel"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/warehouse"
)

// sighting is a spelling that the inputs mention more or less often than the table of names says.
type sighting struct {
	key      key
	mentions int
	// number is 0 until it is known. listed means that the table has the spelling.
	number int
	listed bool
}

// presentInputs leaves out those whose tables have not been made yet, and tells whether the entity's own tables exist.
func (s *Store) presentInputs(ctx context.Context) (present []Input, made bool, err error) {
	schemas := []string{schema.Literal(Schema)}
	for _, in := range s.Entity.Names {
		schemaName, _, _ := in.Place()
		schemas = append(schemas, schema.Literal(schema.Identifier(schemaName)))
	}
	rows, err := warehouse.Strings(ctx, s.Warehouse, `select lower(table_schema || '.' || table_name), column_name from information_schema.columns
		where table_catalog = current_database() and lower(table_schema) in (`+strings.Join(schemas, ", ")+") order by ordinal_position")
	if err != nil {
		return nil, false, err
	}
	columns := map[string][]string{}
	for _, row := range rows {
		columns[row[0]] = append(columns[row[0]], row[1])
	}
	for _, in := range s.Entity.Names {
		if known := columns[in.Table()]; known != nil {
			if err := in.CheckColumns(known); err != nil {
				return nil, false, err
			}
			present = append(present, in)
		}
	}
	return present, !slices.ContainsFunc(s.Entity.Tables(), func(t Table) bool { return columns[t.Key()] == nil }), nil
}

// surveySQL compares the inputs with the table of names in one pass, so that only the differences leave the warehouse.
// If there are queries for the changed names, it compares only those.
func (e *Entity) surveySQL(inputs []Input, afresh bool, changed []string) string {
	columns := append([]string{"name"}, e.Details()...)
	var parts []string
	for _, in := range inputs {
		schemaName, table, name := in.Place()
		from := map[string]string{"name": schema.Quote(name)}
		for _, detail := range in.details() {
			from[detail.label()] = schema.Quote(detail.Column)
		}
		values := ""
		for i, column := range columns {
			values += fmt.Sprintf("nullif(cast(%s as text), '') as c%d, ", cmp.Or(from[column], "null"), i)
		}
		parts = append(parts, "select "+values+"1 as found, 0 as listed, 0 as number from "+warehouse.Table{Schema: schemaName, Name: table}.SQL())
	}
	var quoted, groups []string
	for i, column := range columns {
		quoted, groups = append(quoted, schema.Quote(column)+" as c"+strconv.Itoa(i)), append(groups, "c"+strconv.Itoa(i))
	}
	if !afresh {
		parts = append(parts, "select "+strings.Join(quoted, ", ")+", 0 as found, mentions as listed, _number as number from "+e.namesTable().SQL())
	}
	wanted := "c0 is not null"
	if len(changed) > 0 {
		wanted = "c0 in (" + strings.Join(changed, " union all ") + ")"
	}
	return fmt.Sprintf(`select cast(sum(found) as bigint), max(number), %[1]s from (%[2]s) mentioned
		where %[3]s group by %[1]s having sum(found) <> sum(listed)`, strings.Join(groups, ", "), strings.Join(parts, " union all "), wanted)
}

func (s *Store) survey(ctx context.Context, inputs []Input, afresh bool, changed []string) (sightings []sighting, err error) {
	if len(inputs) == 0 && afresh {
		return nil, nil
	}
	labels, details := s.Entity.Details(), map[string]string{}
	err = warehouse.Each(ctx, s.Warehouse, func(values [][]byte) error {
		clear(details)
		for i, label := range labels {
			if value := values[3+i]; value != nil {
				details[label] = string(value)
			}
		}
		mentions, mentionsErr := strconv.Atoi(string(values[0]))
		number, numberErr := strconv.Atoi(string(values[1]))
		if len(bytes.TrimSpace(values[2])) > 0 {
			if len(sightings) == cap(sightings) {
				sightings = slices.Grow(sightings, 3*len(sightings)) // By itself append would copy millions five times over.
			}
			sightings = append(sightings, sighting{newKey(values[2], details), mentions, number, number > 0})
		}
		return cmp.Or(mentionsErr, numberErr)
	}, s.Entity.surveySQL(inputs, afresh, changed))
	return sightings, err
}

// number gives every sighting its spelling's number, and returns the keys that take new ones, in order.
// The best spellings come first, so that it is they that keep an ID through a split.
// Their sightings are moved to the end, in the same order, so that all later steps read memory in sequence.
func (l *ledger) number(sightings []sighting) (arrivals []key) {
	unlisted := map[key]*sighting{}
	for i := 0; i < len(sightings) && l.Keys.Len() > 1; i++ {
		if !sightings[i].listed {
			unlisted[sightings[i].key] = &sightings[i]
		}
	}
	parallel.Ranges(0, l.Keys.Len(), func(lo, hi int) {
		for number := lo; number < hi; number++ {
			if returned := unlisted[l.Keys.At(number)]; returned != nil {
				returned.number = number
			}
		}
	})
	known := 0
	for i, s := range sightings {
		if s.number > 0 {
			sightings[known], sightings[i] = s, sightings[known]
			known++
		}
	}
	sightings = sightings[known:]
	fresh := make([]ranked, len(sightings))
	parallel.Ranges(0, len(fresh), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			fresh[i] = rank(&sightings[i])
		}
	})
	fresh = parallel.Sort(fresh, (*ranked).pile, func(pile []ranked) { slices.SortFunc(pile, bestFirst) })
	arrivals = make([]key, len(fresh))
	parallel.Ranges(0, len(fresh), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			arrivals[i] = fresh[i].key
		}
		flat.Pack(arrivals[lo:hi])
		for i := lo; i < hi; i++ {
			sightings[i] = sighting{key: arrivals[i], mentions: fresh[i].mentions, number: l.Keys.Len() + i}
		}
	})
	return arrivals
}

// ranked is a sighting with what it is sorted by.
type ranked struct {
	key               key
	mentions, oneCase int
	// start is the key's first bytes, which settle most comparisons.
	start uint64
}

func rank(s *sighting) ranked {
	var start [8]byte
	copy(start[:], s.key)
	r := ranked{key: s.key, mentions: s.mentions, start: binary.BigEndian.Uint64(start[:])}
	if text := s.key.text(); !strings.ContainsFunc(text, unicode.IsLower) || !strings.ContainsFunc(text, unicode.IsUpper) {
		r.oneCase = 1
	}
	return r
}

func bestFirst(a, b ranked) int {
	if order := cmp.Or(b.mentions-a.mentions, a.oneCase-b.oneCase, len(b.key)-len(a.key), cmp.Compare(a.start, b.start)); order != 0 {
		return order
	}
	return strings.Compare(string(a.key), string(b.key))
}

// pile is a coarse form of bestFirst's order.
func (r *ranked) pile() uint16 {
	const most = 127
	if r.mentions >= most {
		return 0
	}
	return uint16((most-r.mentions)<<9 | r.oneCase<<8 | max(0, 255-len(r.key)))
}
