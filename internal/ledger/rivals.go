package ledger

import "slices"

// shownRivals is how many duplicates a Decision names.
const shownRivals = 3

// Rivals is a duplicate, and the sighting of its key that it lost to.
type Rivals struct{ Loser, Winner Entry }

func (d *decider) noteLoser(winner *Entry) {
	for i := range d.group {
		if e := &d.group[i]; e.Flags&(fresh|Failed) == fresh && bySighting(*e, *winner) != 0 {
			d.addRivals(Rivals{*e, *winner})
			return
		}
	}
}

// addRivals keeps the earliest losers, whatever the order in which they are decided.
func (d *Decision) addRivals(rivals Rivals) {
	at, _ := slices.BinarySearchFunc(d.Rivals, rivals.Loser, func(r Rivals, loser Entry) int { return bySighting(r.Loser, loser) })
	if at < shownRivals {
		d.Rivals = slices.Insert(d.Rivals[:min(len(d.Rivals), shownRivals-1)], at, rivals)
	}
}
