package entity

import (
	"crypto/rand"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/entity/parallel"
)

// matcher is an index of a ledger's spellings.
type matcher struct {
	index *match.Index
	// numbers gives the spelling at each of the index's positions.
	numbers []int
	// restored counts the first positions, which were not compared: the ledger has their reasons.
	restored int
	// saved is the last decision that the cache has.
	saved mark
}

func (k key) name(rules archive.Rules) match.Name {
	text, details := k.split()
	return Name{text, details}.under(rules)
}

// restore indexes the ledger's entities as they stand, but for those that are reopened.
func (l *ledger) restore(rules archive.Rules, reopened map[int]bool) *matcher {
	m := &matcher{index: match.New(kindOf(rules.Kind), overridesOf(rules))}
	var names []match.Name
	var clusters []int
	for number := 1; number < l.Keys.Len(); number++ {
		if !reopened[l.Entities[number]] {
			names, clusters = append(names, l.Keys.At(number).name(rules)), append(clusters, l.Entities[number])
			m.numbers = append(m.numbers, number)
		}
	}
	m.index.Restore(names, clusters)
	m.restored = len(names)
	return m
}

func sameColumns(a, b archive.Rules) bool {
	return slices.Equal(a.Identifiers, b.Identifiers) && slices.Equal(a.SeparateBy, b.SeparateBy)
}

// reopenedBy returns the entities whose spellings must be matched afresh under other rules. An override
// reopens only those that it names, so that it cannot disturb the rest.
func (l *ledger) reopenedBy(rules archive.Rules) map[int]bool {
	everything := rules.Kind != l.Rules.Kind || !sameColumns(rules, l.Rules)
	named := map[string]bool{}
	for _, spelling := range slices.Concat(unshared(rules.Merge, l.Rules.Merge), unshared(rules.Split, l.Rules.Split)) {
		named[spelling] = true
	}
	reopened := map[int]bool{}
	for number := 1; number < l.Keys.Len(); number++ {
		if everything || named[match.Plain(l.Keys.At(number).text())] {
			reopened[l.Entities[number]] = true
		}
	}
	return reopened
}

// unshared returns the folded spellings of the groups that only one side has.
func unshared(a, b [][]string) (spellings []string) {
	sides := map[string]int{}
	for side, groups := range [][][]string{a, b} {
		for _, group := range groups {
			sides[strings.Join(foldAll(group), "\n")] |= 1 << side
		}
	}
	for group, found := range sides {
		if found != 0b11 {
			spellings = append(spellings, strings.Split(group, "\n")...)
		}
	}
	return spellings
}

// decide matches the arrivals, which take the next numbers, and the reopened entities, which m must lack.
func (l *ledger) decide(m *matcher, rules archive.Rules, reopened map[int]bool, arrivals []key) *archive.Decision {
	decision := &archive.Decision{Number: l.Number + 1, ID: rand.Text(), Time: time.Now().UTC()}
	if !reflect.DeepEqual(rules, l.Rules) {
		decision.Rules = &rules
	}
	first, known := len(m.numbers), l.Keys.Len()
	var names []match.Name
	for number := 1; number < known && len(reopened) > 0; number++ {
		if reopened[l.Entities[number]] {
			names, m.numbers = append(names, l.Keys.At(number).name(rules)), append(m.numbers, number)
		}
	}
	names, m.numbers = slices.Grow(names, len(arrivals)), slices.Grow(m.numbers, len(arrivals))
	for i, k := range arrivals {
		names, m.numbers = append(names, k.name(rules)), append(m.numbers, known+i)
	}
	m.index.Add(names)

	var doubting sync.WaitGroup
	defer doubting.Wait()
	doubting.Go(func() { decision.Doubts = l.newDoubts(m, first, len(reopened) > 0) })
	positions, entities := m.entities(first)
	sizes := make([]int32, known)
	for i := 0; m.restored > 0 && i < known; i++ {
		sizes[l.Entities[i]]++
	}
	decision.Spellings = parallel.Chunks(0, len(entities), func(lo, hi int) (spellings []archive.Spelling) {
		for i := lo; i < hi; i++ {
			position, number := positions[i], m.numbers[positions[i]]
			s := archive.Spelling{Number: number, Entity: entities[i]}
			if position < m.restored && sizes[l.Entities[number]] > 1 {
				s.Reason = l.Reasons.At(number)
			} else {
				s.Reason = m.index.Reason(position)
			}
			if number >= known {
				s.Text, s.Details = arrivals[number-known].split()
				spellings = slices.Grow(spellings, hi-i)
			} else if s.Entity == l.Entities[number] && s.Reason == l.Reasons.At(number) {
				continue
			}
			spellings = append(spellings, s)
		}
		return spellings
	})
	return decision
}

// entities returns the positions in the clusters that have one from first on, in the order of their numbers,
// and for each the lowest number in its cluster.
func (m *matcher) entities(first int) (positions, entities []int) {
	positions = m.index.Grown(first)
	slices.SortFunc(positions, func(a, b int) int { return m.numbers[a] - m.numbers[b] })
	entities = make([]int, len(positions))
	parallel.Ranges(0, len(positions), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			entities[i] = m.index.Cluster(positions[i])
		}
	})
	oldest := make([]int32, len(m.numbers))
	for i, cluster := range entities {
		if oldest[cluster] == 0 {
			oldest[cluster] = int32(m.numbers[positions[i]])
		}
		entities[i] = int(oldest[cluster])
	}
	return positions, entities
}

// newDoubts returns those about the positions from first on. If some were matched before, the ledger may have them already.
func (l *ledger) newDoubts(m *matcher, first int, again bool) (doubts []archive.Doubt) {
	had := map[[2]int]bool{}
	for i := 0; again && i < len(l.Doubts); i++ {
		had[[2]int{l.Doubts[i].A, l.Doubts[i].B}] = true
	}
	for _, pair := range m.index.Doubtful(first) {
		a, b := m.numbers[pair.A], m.numbers[pair.B]
		if a, b = min(a, b), max(a, b); !had[[2]int{a, b}] {
			doubts = append(doubts, archive.Doubt{A: a, B: b, Score: rounded(pair.Score), Reason: pair.Reason})
		}
	}
	return doubts
}

func rounded(score float64) float64 { return math.Round(1000*score) / 1000 }
