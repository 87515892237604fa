package match

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/entity/flat"
	"github.com/millrace/millrace/internal/entity/parallel"
)

// An Index holds names, numbered from 0 in the order given, and their clusters.
// Methods other than Add and Restore may be called at the same time.
type Index struct {
	kind      Kind
	overrides overrides

	// By name.
	texts   flat.Texts[string]
	details flat.Texts[details]
	nodeOf  []int32

	// By node: the names that nothing tells apart are compared once.
	keys     flat.Texts[string]
	nodes    []node
	sketches []Sketch

	blocks  blockTable
	counts  wordCounts
	doubts  []doubt
	reasons flat.Phrases
	// facts holds, by root, the details of clusters that have been asked for theirs.
	facts map[int32][]fact
}

type node struct {
	// Name stands for the node, and Other is another spelling in it, or none.
	Name, Other int32
	// Parent leads to the cluster's root, and Next round all of its nodes.
	Parent, Next int32
	// Size and First, the lowest position of a name, are the cluster's at a root.
	Size, First int32
	// Link is the node through which this one first joined, or none.
	Link, Reason int32
	// Pin is the override that names this spelling, or none.
	Pin int32
}

const none = -1

// New returns an empty index.
func New(kind Kind, overrides Overrides) *Index {
	return &Index{kind: kind, overrides: readOverrides(kind, overrides), counts: wordCounts{slots: make([]wordCount, 2)}, facts: map[int32][]fact{}}
}

// Add appends names and links them. Clusters grow and merge, and never split.
// The result depends neither on the order of the names nor on the number of cores.
func (x *Index) Add(names []Name) {
	from := x.insert(names, nil)
	x.joinByOverride(from)
	x.joinByIdentifier(from)
	x.joinByName(from)
}

// Restore appends names without comparing them. Those with equal numbers in clusters share a cluster.
func (x *Index) Restore(names []Name, clusters []int) {
	base := x.Len()
	from := x.insert(names, clusters)
	x.notePins(from)
	first := map[int]int32{}
	for n := from; n < x.nodeCount(); n++ {
		cluster := clusters[int(x.nodes[n].Name)-base]
		if other, ok := first[cluster]; ok {
			x.join(other, n, "matched earlier")
		} else {
			first[cluster] = n
		}
	}
}

// Len is the number of names.
func (x *Index) Len() int { return x.texts.Len() }

// Cluster returns the position of the first name in the cluster of name i.
func (x *Index) Cluster(i int) int { return int(x.nodes[x.root(x.nodeOf[i])].First) }

// Reason says why name i is in its cluster.
func (x *Index) Reason(i int) string {
	n := x.nodes[x.nodeOf[i]]
	reason, other := sameKey, n.Name
	switch {
	case x.texts.At(i) != x.texts.At(int(n.Name)):
	case n.Link != none:
		reason, other = x.reasons.Text(n.Reason), x.nodes[n.Link].Name
	case n.Other != none:
		other = n.Other
	default:
		return "the only spelling"
	}
	return "matches “" + x.texts.At(int(other)) + "”: " + reason
}

const sameKey = "the same name in standard form"

func (x *Index) nodeCount() int32 { return int32(len(x.nodes)) }

func (x *Index) detailsOf(n int32) details { return x.details.At(int(x.nodes[n].Name)) }

func (x *Index) keyOf(n int32) string { return x.keys.At(int(n)) }

func (x *Index) textOf(n int32) string { return x.texts.At(int(x.nodes[n].Name)) }

func (x *Index) frequency(word string) int { return x.counts.of(word) }

// An arrival is a name on its way to a node.
type arrival struct {
	hash      uint64
	key       string
	name, pin int32
	cluster   int
	// apart is the spelling, where an override splits others of its key and it must choose between them.
	apart string
}

// insert gives each name a node, and returns the first new one. Nodes are numbered by their
// content, so that every later tie is broken in the same way whatever the order of the names.
func (x *Index) insert(names []Name, clusters []int) int32 {
	base, from := x.Len(), x.nodeCount()
	texts, packed := x.texts.Extend(len(names)), x.details.Extend(len(names))
	x.nodeOf = append(x.nodeOf, make([]int32, len(names))...)
	arrivals := make([]arrival, len(names))
	parallel.Ranges(0, int32(len(names)), func(lo, hi int32) {
		for i := lo; i < hi; i++ {
			name, key := base+int(i), x.kind.Key(names[i].Text)
			texts[i], packed[i] = names[i].Text, packDetails(names[i])
			arrivals[i] = arrival{hash: xxh3.HashString(key), key: key, name: int32(name), pin: x.overrides.pin(names[i].Text)}
			if x.overrides.splitKeys[key] {
				arrivals[i].apart = Plain(names[i].Text)
			}
			if clusters != nil {
				arrivals[i].cluster = clusters[i]
			}
		}
	})
	order := func(a, b arrival) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Or(strings.Compare(a.key, b.key), cmp.Compare(x.details.At(int(a.name)), x.details.At(int(b.name))),
			cmp.Compare(a.pin, b.pin), cmp.Compare(a.cluster, b.cluster), strings.Compare(a.apart, b.apart))
	}
	arrivals = parallel.Sort(arrivals, func(a *arrival) uint16 { return uint16(a.hash >> 52) }, func(pile []arrival) {
		slices.SortFunc(pile, func(a, b arrival) int {
			if c := order(a, b); c != 0 {
				return c
			}
			return strings.Compare(x.texts.At(int(a.name)), x.texts.At(int(b.name)))
		})
	})

	x.nodes = slices.Grow(x.nodes, len(names))
	x.keys.Grow(len(names))
	var counting sync.WaitGroup
	counting.Go(func() { x.countWords(arrivals) })
	n := int32(none)
	for i, a := range arrivals {
		if i == 0 || a.key == "" || order(a, arrivals[i-1]) != 0 {
			if n = x.twin(a); n == none || clusters != nil {
				n = x.nodeCount()
				x.keys.Append(a.key)
				x.nodes = append(x.nodes, node{Name: a.name, Other: none, Parent: n, Next: n, Size: 1, First: a.name, Link: none, Pin: a.pin})
			}
		}
		x.nodeOf[a.name] = n
		if x.nodes[n].Other == none && x.texts.At(int(a.name)) != x.textOf(n) {
			x.nodes[n].Other = a.name
		}
		root := &x.nodes[x.root(n)]
		root.First = min(root.First, a.name)
	}
	keys := x.keys.Last(int(x.nodeCount() - from))
	parallel.Ranges(0, len(keys), func(lo, hi int) { flat.Pack(keys[lo:hi]) })
	counting.Wait()
	x.enterBlocks(from)
	return from
}

// countWords counts those of the keys that are new. The arrivals are sorted, and not yet in the blocks.
func (x *Index) countWords(arrivals []arrival) {
	count := x.counts.add
	for i, a := range arrivals {
		if (i == 0 || a.hash != arrivals[i-1].hash || a.key != arrivals[i-1].key) && len(x.blocks.find(a.hash)) == 0 && a.key != "" {
			count("")
			x.kind.Words(a.key, count)
		}
	}
}

// twin finds the earlier node that a name belongs in, or none.
func (x *Index) twin(a arrival) int32 {
	for _, entry := range x.blocks.find(salted(a.hash, string(x.details.At(int(a.name))))) {
		if n := entry.node(); x.keyOf(n) == a.key && x.detailsOf(n) == x.details.At(int(a.name)) && x.nodes[n].Pin == a.pin &&
			(a.apart == "" || a.apart == Plain(x.textOf(n))) {
			return n
		}
	}
	return none
}
