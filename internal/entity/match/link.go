package match

import (
	"cmp"
	"iter"
	"slices"

	"github.com/agnivade/levenshtein"

	"github.com/millrace/millrace/internal/entity/parallel"
)

const (
	// maxWitnesses bounds how many nodes of a cluster are asked whether they object to a merge.
	maxWitnesses = 24
	// tie is the difference below which two scores are equally good.
	tie = 0.015
)

// An edge is the verdict on two nodes.
type edge struct {
	a, b int32
	Verdict
}

func bestFirst(e, f edge) int {
	return cmp.Or(cmp.Compare(f.Score, e.Score), cmp.Compare(e.a, f.a), cmp.Compare(e.b, f.b))
}

func (x *Index) compare(a, b string, count Frequency) Verdict {
	if a == b {
		return Verdict{Score: 1, Reason: sameKey}
	}
	return x.kind.Compare(a, b, count)
}

// edges appends the verdicts worth keeping on node n and those below a number.
func (f *finder) edges(edges []edge, n, below int32) []edge {
	count, d := f.frequency, f.detailsOf(n)
	for _, other := range f.near(f.keyOf(n), d, &f.sketches[n], below, MaxBlock) {
		if other == n {
			continue
		}
		v := f.compare(f.keyOf(other), f.keyOf(n), count)
		if v.Score < Threshold-Doubt {
			continue
		}
		if d.contradicts(f.detailsOf(other)) {
			// An identifier may have brought the missing value into either cluster.
			if f.nodes[n].Link == none && f.nodes[other].Link == none {
				continue
			}
			v.Score -= 2 * tie
		}
		if f.nodes[n].Pin != none || f.nodes[other].Pin != none {
			// Of two spellings that a person has split, others follow the one that they most resemble.
			v.Score += 1e-3 / float64(1+levenshtein.ComputeDistance(Plain(f.textOf(n)), Plain(f.textOf(other))))
		}
		edges = append(edges, edge{other, n, v})
	}
	return edges
}

// joinByName links the nodes from a number up, surest links first.
func (x *Index) joinByName(from int32) {
	edges := parallel.Chunks(from, x.nodeCount(), func(lo, hi int32) (edges []edge) {
		f := x.newFinder()
		for n := lo; n < hi; n++ {
			edges = f.edges(edges, n, n)
		}
		return edges
	})
	edges = parallel.Sort(edges, func(e *edge) uint16 { return uint16(1000 * max(0, 1-e.Score)) }, func(pile []edge) { slices.SortFunc(pile, bestFirst) })
	rivals := x.rivals(edges, from)
	for _, e := range edges {
		if x.root(e.a) == x.root(e.b) || x.splitByOverride(e.a, e.b) {
			continue
		}
		if facts := x.factsOf(x.root(e.a)); len(facts) > 0 && contradict(facts, x.factsOf(x.root(e.b))) {
			continue
		}
		switch {
		case e.Score < Threshold:
		case x.ambiguous(e.a, e, rivals[e.a]) || x.ambiguous(e.b, e, rivals[e.b]):
			e.Score, e.Reason = Threshold-tie, e.Reason+", but another name fits as well"
		case !e.Stated && x.wouldChain(e.a, e.b):
			e.Score, e.Reason = Threshold-tie, e.Reason+", but their other spellings disagree"
		default:
			x.join(e.a, e.b, e.Reason)
		}
		if e.Score < Threshold+Doubt {
			x.doubts = append(x.doubts, doubt{e.a, e.b, x.reasons.Number(e.Reason), float32(e.Score)})
		}
	}
}

// rivals lists the links open to each node, which for an earlier node include those to other earlier ones.
func (x *Index) rivals(edges []edge, from int32) [][]*edge {
	rivals := make([][]*edge, x.nodeCount())
	var earlier []int32
	for i := range edges {
		if e := &edges[i]; e.Score >= Threshold {
			if e.a < from && rivals[e.a] == nil {
				earlier = append(earlier, e.a)
			}
			rivals[e.a], rivals[e.b] = append(rivals[e.a], e), append(rivals[e.b], e)
		}
	}
	old := parallel.Chunks(0, int32(len(earlier)), func(lo, hi int32) (edges []edge) {
		f := x.newFinder()
		for _, n := range earlier[lo:hi] {
			edges = f.edges(edges, n, from)
		}
		return edges
	})
	for i := range old {
		if e := &old[i]; e.Score >= Threshold {
			rivals[e.b] = append(rivals[e.b], e)
		}
	}
	return rivals
}

func (e *edge) beyond(n int32) int32 { return e.a + e.b - n }

// ambiguous tells whether node n fits, as well as by e, something that cannot be the same thing.
func (x *Index) ambiguous(n int32, e edge, rivals []*edge) bool {
	one := e.beyond(n)
	for _, rival := range rivals {
		other := rival.beyond(n)
		if rival.Stated != e.Stated || rival.Score < e.Score-tie || x.root(other) == x.root(one) {
			continue
		}
		// What n has already joined is for wouldChain to judge.
		if x.root(other) == x.root(n) && !e.Stated {
			continue
		}
		if x.detailsOf(one).contradicts(x.detailsOf(other)) || x.conflict(one, other) {
			return true
		}
	}
	return false
}

func (x *Index) conflict(a, b int32) bool {
	return a != b && x.compare(x.keyOf(a), x.keyOf(b), x.frequency).Conflict
}

// wouldChain tells whether linking two nodes would bring conflicting names together.
func (x *Index) wouldChain(a, b int32) bool {
	theirs := x.witnesses(b)
	for _, m := range x.witnesses(a) {
		for _, n := range theirs {
			if (m != a || n != b) && x.conflict(m, n) {
				return true
			}
		}
	}
	return false
}

// witnesses lists the nodes in the cluster of n, but for those that conflict with n:
// they are there on other evidence, and say nothing of how it may be spelt.
func (x *Index) witnesses(n int32) (witnesses []int32) {
	asked := 0
	for m := range x.members(n) {
		if x.keyOf(m) != "" && !x.conflict(n, m) {
			witnesses = append(witnesses, m)
		}
		if asked++; asked == maxWitnesses {
			break
		}
	}
	return witnesses
}

func (x *Index) members(start int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for n := start; yield(n) && x.nodes[n].Next != start; n = x.nodes[n].Next {
			continue
		}
	}
}

// root does not shorten paths, so that readers need no lock. Joining by size keeps them short.
func (x *Index) root(n int32) int32 {
	for x.nodes[n].Parent != n {
		n = x.nodes[n].Parent
	}
	return n
}

func (x *Index) join(a, b int32, reason string) {
	large, small := x.root(a), x.root(b)
	if large == small {
		return
	}
	for _, ends := range [][2]int32{{a, b}, {b, a}} {
		if n := &x.nodes[ends[0]]; n.Link == none {
			n.Link, n.Reason = ends[1], x.reasons.Number(reason)
		}
	}
	if x.nodes[large].Size < x.nodes[small].Size {
		large, small = small, large
	}
	if facts, ok := x.facts[large]; ok {
		x.facts[large] = append(facts, x.factsOf(small)...)
	}
	delete(x.facts, small)
	if held := x.overrides.held; len(held[small]) > 0 {
		held[large] = append(held[large], held[small]...)
		delete(held, small)
	}
	l, s := &x.nodes[large], &x.nodes[small]
	s.Parent, l.Size, l.First = large, l.Size+s.Size, min(l.First, s.First)
	l.Next, s.Next = s.Next, l.Next
}
