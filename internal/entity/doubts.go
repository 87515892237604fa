package entity

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// Doubt is a pair of spellings that were nearly joined, or only just.
type Doubt struct {
	Sides  [2]Side
	Joined bool
	Score  float64
	Reason string
}

// Side is one of a Doubt's spellings, with its entity and the number of rows that use it.
type Side struct {
	Name         string
	ID, Mentions int64
}

// Doubts returns some of the pairs to review, those that touch most rows first, and how many there are.
// It leaves out what an override has settled, even one that is not applied yet, and pairs spelled alike, which none can.
func (s *Store) Doubts(ctx context.Context, offset, limit int) (some []Doubt, total int, err error) {
	table := s.Entity.doubtsTable()
	stamps, err := stamp.All(ctx, s.Warehouse)
	if _, made := stamps[Table{Table: s.Entity.namesTable()}.Key()]; err != nil || !made {
		return nil, 0, err
	}
	rules := s.Entity.rules()
	settled := settledBy(slices.Concat(rules.Merge, rules.Split))
	err = warehouse.Each(ctx, s.Warehouse, func(values [][]byte) error {
		if a, b := string(values[0]), string(values[3]); settled(a, b) || match.Plain(a) == match.Plain(b) {
			return nil
		}
		if total++; total <= offset || len(some) == limit {
			return nil
		}
		// The warehouse spelled these numbers.
		number := func(i int) int64 { n, _ := strconv.ParseInt(string(values[i]), 10, 64); return n }
		score, _ := strconv.ParseFloat(string(values[7]), 64)
		some = append(some, Doubt{
			Sides:  [2]Side{{string(values[0]), number(1), number(2)}, {string(values[3]), number(4), number(5)}},
			Joined: string(values[6]) == "true", Score: score, Reason: string(values[8]),
		})
		return nil
	}, fmt.Sprintf(`with used as (select name, entity_id, cast(sum(mentions) as bigint) as mentions from %s group by 1, 2)
		select d.name, d.entity_id, a.mentions, d.other_name, d.other_entity_id, b.mentions, d.joined, d.score, d.reason from %s d
		join used a on a.name = d.name and a.entity_id = d.entity_id join used b on b.name = d.other_name and b.entity_id = d.other_entity_id
		order by a.mentions + b.mentions desc, d.entity_id, d.other_entity_id, d.name, d.other_name`, s.Entity.namesTable().SQL(), table.SQL()))
	return some, total, err
}

// settledBy returns a function that reports whether one override names both of two spellings.
func settledBy(overrides [][]string) func(a, b string) bool {
	naming := map[string][]int{}
	for i, override := range overrides {
		for _, spelling := range foldAll(override) {
			naming[spelling] = append(naming[spelling], i)
		}
	}
	return func(a, b string) bool {
		if len(naming) == 0 {
			return false
		}
		others := naming[match.Plain(b)]
		return slices.ContainsFunc(naming[match.Plain(a)], func(i int) bool { return slices.Contains(others, i) })
	}
}
