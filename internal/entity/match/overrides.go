package match

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// overrides gives each spelling that a person has ruled on a number, its pin, and nodes of its own.
type overrides struct {
	// source identifies the rulings in a cache.
	source string
	pins   map[string]int32
	// merges and splits list, by pin, the groups that it is in.
	merges, splits map[int32][]int32
	splitKeys      map[string]bool
	// merged holds a node of each merge group, and held the pins with splits in each cluster, by root.
	merged map[int32]int32
	held   map[int32][]int32
}

func readOverrides(kind Kind, given Overrides) overrides {
	o := overrides{
		source: fmt.Sprintf("%q %q", given.Merge, given.Split), pins: map[string]int32{},
		merged: map[int32]int32{}, held: map[int32][]int32{},
	}
	read := func(groups [][]string) map[int32][]int32 {
		byPin := map[int32][]int32{}
		for group, spellings := range groups {
			for _, spelling := range spellings {
				if o.pin(spelling) == none {
					o.pins[Plain(spelling)] = int32(len(o.pins))
				}
				byPin[o.pin(spelling)] = append(byPin[o.pin(spelling)], int32(group))
			}
		}
		return byPin
	}
	o.merges, o.splits = read(given.Merge), read(given.Split)
	o.splitKeys = map[string]bool{}
	for _, spelling := range slices.Concat(given.Split...) {
		o.splitKeys[kind.Key(spelling)] = true
	}
	return o
}

// Plain gives equal results for the spellings that an override takes for one.
func Plain(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(text))), " ")
}

func (o *overrides) pin(text string) int32 {
	if len(o.pins) > 0 {
		if pin, ok := o.pins[Plain(text)]; ok {
			return pin
		}
	}
	return none
}

// notePins records the rulings on the nodes from a number up, and returns the pairs to be merged.
func (x *Index) notePins(from int32) (merges [][2]int32) {
	o := &x.overrides
	if len(o.pins) == 0 {
		return nil
	}
	for n := from; n < x.nodeCount(); n++ {
		if pin := x.nodes[n].Pin; pin != none {
			if root := x.root(n); len(o.splits[pin]) > 0 {
				o.held[root] = append(o.held[root], pin)
			}
			for _, group := range o.merges[pin] {
				if other, ok := o.merged[group]; ok {
					merges = append(merges, [2]int32{other, n})
				} else {
					o.merged[group] = n
				}
			}
		}
	}
	return merges
}

func (x *Index) joinByOverride(from int32) {
	for _, pair := range x.notePins(from) {
		if !x.splitByOverride(pair[0], pair[1]) {
			x.join(pair[0], pair[1], "merged by an override")
		}
	}
}

// splitByOverride tells whether a person has ruled that the clusters of two nodes stay apart.
func (x *Index) splitByOverride(a, b int32) bool {
	return x.overrides.split(x.overrides.held[x.root(a)], x.overrides.held[x.root(b)])
}

func (o *overrides) split(pins, others []int32) bool {
	for _, p := range pins {
		for _, q := range others {
			if p != q && slices.ContainsFunc(o.splits[p], func(group int32) bool { return slices.Contains(o.splits[q], group) }) {
				return true
			}
		}
	}
	return false
}
