package match

import (
	"cmp"
	"math"
	"slices"
)

// lookupBlock is wider than MaxBlock, since one name is compared with the block and not every pair.
const lookupBlock = 20 * MaxBlock

// Candidates returns up to n clusters that a name may belong to, best first.
func (x *Index) Candidates(name Name, n int) []Candidate {
	key, d, pin := x.kind.Key(name.Text), packDetails(name), x.overrides.pin(name.Text)
	var found []edge
	for _, group := range x.overrides.merges[pin] {
		if other, ok := x.overrides.merged[group]; ok {
			found = append(found, edge{a: other, Verdict: Verdict{Score: 1, Reason: "merged by an override"}})
		}
	}
	for _, identifier := range d.identifiers() {
		if other := x.holder(identifier, x.nodeCount()); other != none {
			found = append(found, edge{a: other, Verdict: Verdict{Score: 1, Reason: sameIdentifier}})
		}
	}
	for _, other := range x.newFinder().near(key, d, nil, x.nodeCount(), lookupBlock) {
		v := x.compare(x.keyOf(other), key, x.frequency)
		if d.contradicts(x.detailsOf(other)) {
			v.Score, v.Reason = v.Score/2, v.Reason+", but an identifier or qualifier differs"
		}
		if v.Score > 0 {
			found = append(found, edge{a: other, Verdict: v})
		}
	}
	slices.SortStableFunc(found, func(e, f edge) int { return cmp.Compare(f.Score, e.Score) })
	var candidates []Candidate
	for _, e := range found {
		if len(candidates) >= n {
			break
		}
		position := int(x.nodes[e.a].Name)
		cluster := x.Cluster(position)
		if !x.overrides.split([]int32{pin}, x.overrides.held[x.root(e.a)]) &&
			!slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Cluster == cluster }) {
			candidates = append(candidates, Candidate{position, cluster, min(e.Score, 1), e.Reason})
		}
	}
	return candidates
}

// clusteredWith marks the nodes that share a cluster with a name from a position on.
func (x *Index) clusteredWith(from int) []bool {
	if from == 0 {
		return slices.Repeat([]bool{true}, len(x.nodes))
	}
	marked := make([]bool, len(x.nodes))
	for _, n := range x.nodeOf[from:] {
		if !marked[n] {
			for member := range x.members(n) {
				marked[member] = true
			}
		}
	}
	return marked
}

// Grown returns the positions of all names in the clusters that have one from a position on. Adding those changed no others.
func (x *Index) Grown(from int) []int {
	marked, positions := x.clusteredWith(from), make([]int, 0, x.Len()-from)
	for position, n := range x.nodeOf {
		if marked[n] {
			positions = append(positions, position)
		}
	}
	return positions
}

type doubt struct {
	A, B, Reason int32
	Score        float32
}

// Doubtful returns the pairs with a name from a position on whose score is within Doubt of Threshold: the links that
// made clusters, and one pair for any two clusters left apart. Restored names were not compared, and have none.
func (x *Index) Doubtful(from int) (pairs []Pair) {
	// Earlier doubts matter only where they are about the same clusters.
	concerned := x.clusteredWith(from)
	seen := map[[2]int32]bool{}
	for _, d := range x.doubts {
		if !concerned[d.A] && !concerned[d.B] {
			continue
		}
		a, b := x.root(d.A), x.root(d.B)
		score, clusters := math.Round(float64(d.Score)*1000)/1000, [2]int32{min(a, b), max(a, b)}
		if a == b && score < Threshold || a != b && seen[clusters] {
			continue
		}
		seen[clusters] = true
		if pair := (Pair{int(x.nodes[d.A].Name), int(x.nodes[d.B].Name), score, x.reasons.Text(d.Reason), a == b}); max(pair.A, pair.B) >= from {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}
