package ledger

import (
	"cmp"
	"slices"
)

// settleKeyless decides a group of identical keyless records, of which the first `before` are live.
// They differ only in their occurrence numbers, so only the highest numbers come and go.
func (d *decider) settleKeyless(changes *TableChanges, before int) {
	id := d.group[0].ID
	if read := d.group[before:]; len(read) > 1 {
		slices.SortFunc(read, func(a, b Entry) int {
			return cmp.Or(d.compareLocations(&a, &b), bySighting(a, b))
		})
	}
	start := len(d.out)
	for i := range d.group {
		if e := &d.group[i]; d.doc(e).Current {
			d.out = append(d.out, *e)
		}
	}
	for i := 0; i < before && len(d.out)-start < before; i++ {
		e := &d.group[i]
		if !d.doc(e).Current && (d.placeDamaged(e) || d.inSnapshot(e) && d.outlivesAbsence(e) || d.sparse(e)) {
			d.out = append(d.out, *e)
		}
	}
	after := len(d.out) - start
	changes.Live += int64(before)
	for n := before; n < after; n++ {
		changes.Added++
		d.write(&d.out[start+n], uint32(n+1))
	}
	for n := after; n < before; n++ {
		changes.Removed = append(changes.Removed, id.Occurrence(uint32(n+1)))
	}
}
