package match

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/entity/parallel"
)

// An entry is the top of a label's hash above a node's number. A collision only costs a comparison.
type entry uint64

const nodeBits = 28

func newEntry(label uint64, n int32) entry { return entry(label>>nodeBits<<nodeBits | uint64(n)) }
func (e entry) node() int32                { return int32(e & (1<<nodeBits - 1)) }

// A blockTable finds the nodes that have a label. It is a sorted array, which loads far faster than a map.
type blockTable struct {
	entries []entry
	// starts tells where the entries with given top bits begin.
	starts []uint32
}

// shift leaves so many top bits that a few entries share them.
func (t *blockTable) shift() int { return 64 - bits.Len(uint(len(t.entries)/8)) }

func (t *blockTable) add(added []entry) {
	added = parallel.Sort(added, func(e *entry) uint16 { return uint16(*e >> 50) }, slices.Sort)
	if old := len(t.entries); old == 0 {
		t.entries = added
	} else {
		t.entries = append(t.entries, added...)
		for i, j := old-1, len(added)-1; j >= 0; j-- {
			for ; i >= 0 && t.entries[i] > added[j]; i-- {
				t.entries[i+j+1] = t.entries[i]
			}
			t.entries[i+j+1] = added[j]
		}
	}
	shift := t.shift()
	if size := 1<<(64-shift) + 1; size != len(t.starts) {
		t.starts, added = make([]uint32, size), t.entries
	}
	before := 0
	for i := range t.starts {
		for before < len(added) && int(added[before]>>shift) < i {
			before++
		}
		t.starts[i] += uint32(before)
	}
}

func (t *blockTable) find(label uint64) []entry {
	if len(t.entries) == 0 {
		return nil
	}
	return within(t.around(label), label)
}

// around returns the few entries among which a label's are.
func (t *blockTable) around(label uint64) []entry {
	top := label >> t.shift()
	return t.entries[t.starts[top]:t.starts[top+1]]
}

func within(near []entry, label uint64) []entry {
	lo, _ := slices.BinarySearch(near, newEntry(label, 0))
	hi, _ := slices.BinarySearch(near, newEntry(label, 1<<nodeBits-1))
	return near[lo:hi]
}

func salted(label uint64, salt string) uint64 {
	if salt == "" {
		return label
	}
	return xxh3.HashStringSeed(salt, label)
}

// A finder lists the nodes worth comparing with a name. Each goroutine has its own.
type finder struct {
	*Index
	labels []uint64
	found  []int32
	// touched sums what was read only to have it fetched from memory, so that the reads are not optimised away.
	touched uint64
	emit    func([]byte)
}

func (x *Index) newFinder() *finder {
	f := &finder{Index: x}
	f.emit = func(label []byte) { f.labels = append(f.labels, xxh3.HashSeed(label, 1)) }
	return f
}

// label lists a name's labels, its key's first. Each is repeated with the qualifiers,
// so that a name too common in the country can still be found within its state.
func (f *finder) label(key string, d details) []uint64 {
	if key == "" {
		return nil
	}
	f.labels = append(f.labels[:0], xxh3.HashString(key))
	f.kind.Blocks(key, f.emit)
	slices.Sort(f.labels[1:])
	f.labels = slices.Compact(f.labels)
	if _, qualifiers := d.split(); qualifiers != "" {
		for _, label := range f.labels {
			f.labels = append(f.labels, salted(label, qualifiers))
		}
	}
	return f.labels
}

// near lists the nodes below a number that share a label with a name, in blocks of at most limit.
// Given its sketch, it leaves out those that cannot be close.
func (f *finder) near(key string, d details, like *Sketch, below int32, limit int) []int32 {
	f.found = f.found[:0]
	labels := f.label(key, d)
	// Most of the time goes in waiting for memory. Reads in a plain loop wait together, and not one by one.
	for i := 0; i < len(labels) && len(f.blocks.entries) > 0; i++ {
		if near := f.blocks.around(labels[i]); len(near) > 0 {
			f.touched += uint64(near[0] + near[len(near)-1])
		}
	}
	for _, label := range labels {
		if block := f.blocks.find(label); len(block) <= limit {
			for _, e := range block {
				if e.node() < below {
					f.found = append(f.found, e.node())
				}
			}
		}
	}
	// And so do these.
	for _, n := range f.found {
		f.touched += f.sketches[n][0]
	}
	f.found = slices.DeleteFunc(f.found, func(n int32) bool { return like != nil && !f.kind.MayBeClose(like, &f.sketches[n]) })
	slices.Sort(f.found)
	f.found = slices.Compact(f.found)
	for _, n := range f.found {
		if key := f.keyOf(n); key != "" {
			f.touched += uint64(key[0])
		}
	}
	return f.found
}

func (x *Index) enterBlocks(from int32) {
	x.sketches = append(x.sketches, make([]Sketch, x.nodeCount()-from)...)
	x.blocks.add(parallel.Chunks(from, x.nodeCount(), func(lo, hi int32) (entries []entry) {
		f := x.newFinder()
		entries = make([]entry, 0, 8*(hi-lo))
		for n := lo; n < hi; n++ {
			x.sketches[n] = x.kind.Sketch(x.keyOf(n))
			d := x.detailsOf(n)
			labels := f.label(x.keyOf(n), d)
			for _, label := range labels {
				entries = append(entries, newEntry(label, n))
			}
			if d != "" && len(labels) > 0 {
				entries = append(entries, newEntry(salted(labels[0], string(d)), n))
			}
			for _, identifier := range d.identifiers() {
				entries = append(entries, newEntry(identifier.label(), n))
			}
		}
		return entries
	}))
}
