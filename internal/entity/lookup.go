package entity

import (
	"context"
	"fmt"
	"strconv"

	"github.com/millrace/millrace/internal/warehouse"
)

// Candidate is an entity that an outside name may belong to.
type Candidate struct {
	ID   int
	Name string
	// Spelling is the entity's closest. Score runs from 0 to 1.
	Spelling string
	Score    float64
	Reason   string
}

// Lookup returns up to limit candidates for each name, best first. It stores nothing.
func (s *Store) Lookup(ctx context.Context, names []Name, limit int) ([][]Candidate, error) {
	l, err := s.openLedger(ctx, true)
	if err != nil {
		return nil, err
	}
	if l.Number == 0 {
		return nil, fmt.Errorf("%s.%s has not been made yet: use millrace run", Schema, s.Entity.Name)
	}
	best := map[int]string{}
	err = warehouse.Each(ctx, s.Warehouse, func(values [][]byte) error {
		id, err := strconv.Atoi(string(values[0]))
		best[id] = string(values[1])
		return err
	}, "select id, name from "+s.Entity.entitiesTable().SQL())
	if err != nil {
		return nil, err
	}
	// The index also has the entities that have vanished.
	const spare = 10
	m, candidates := l.matcherFrom(s.readMatcher(l.Rules)), make([][]Candidate, len(names))
	for i, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, found := range m.index.Candidates(name.under(l.Rules), min(limit, l.Keys.Len())+spare) {
			number := m.numbers[found.Name]
			if id := l.Entities[number]; best[id] != "" && len(candidates[i]) < limit {
				candidates[i] = append(candidates[i], Candidate{id, best[id], l.Keys.At(number).text(), rounded(found.Score), found.Reason})
			}
		}
	}
	return candidates, nil
}
