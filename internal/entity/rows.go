package entity

import (
	"math"
	"slices"

	"github.com/millrace/millrace/internal/record"
)

func (r *revision) isTouched(id int) bool { return r.touched[id] }

// rewrites tells whether a spelling's entity is touched.
func (r *revision) rewrites(number int) bool { return r.touched[r.Entities[number]] }

func (r *revision) rewritesDoubt(i int) bool {
	return r.rewrites(r.Doubts[i].A) || r.rewrites(r.Doubts[i].B)
}

func (r *revision) wasMerged(id int) bool {
	return r.Issued[id] && r.Entities[id] != id && r.rewrites(id)
}

func appendInts(to []byte, values ...int) []byte {
	for _, value := range values {
		to = record.AppendInt(to, int64(value))
	}
	return to
}

func (r *revision) nameRows() func([]byte, int) []byte {
	labels := labels(r.Rules)
	return func(to []byte, number int) []byte {
		if r.mentions[number] == 0 {
			return to
		}
		name, details := r.Keys.At(number).split()
		to = appendInts(record.AppendBytes(to, name), r.Entities[number])
		to = appendInts(record.AppendBytes(to, r.Reasons.At(number)), r.mentions[number], number)
		for _, label := range labels {
			if value, known := details[label]; known {
				to = record.AppendBytes(to, value)
			} else {
				to = record.AppendNull(to)
			}
		}
		return to
	}
}

// entityRows names each entity by its most used spelling, and of equals by the oldest.
func (r *revision) entityRows() func([]byte, int) []byte {
	uses := r.mentions
	if len(labels(r.Rules)) > 0 {
		uses = r.mentionsByText()
	}
	best := make([]int32, r.Keys.Len())
	for number, count := range uses {
		if id := r.Entities[number]; count > 0 && r.touched[id] && count > uses[best[id]] {
			best[id] = int32(number)
		}
	}
	return func(to []byte, id int) []byte {
		if best[id] == 0 {
			return to
		}
		return record.AppendBytes(appendInts(to, id), r.Keys.At(int(best[id])).text())
	}
}

// mentionsByText adds up the spellings of an entity that differ only in their details, under the oldest of them.
func (r *revision) mentionsByText() []int {
	type spelling struct {
		entity int
		text   string
	}
	sums, oldest := make([]int, len(r.mentions)), make(map[spelling]int, len(r.sightings))
	for number, count := range r.mentions {
		if count > 0 {
			s := spelling{r.Entities[number], r.Keys.At(number).text()}
			first, met := oldest[s]
			if !met {
				first, oldest[s] = number, number
			}
			sums[first] += count
		}
	}
	return sums
}

func (r *revision) mergedRow(to []byte, id int) []byte { return appendInts(to, id, r.Entities[id]) }

// doubtRows leaves out the doubts that an override has settled.
func (r *revision) doubtRows() func([]byte, int) []byte {
	settled := settledBy(slices.Concat(r.Rules.Merge, r.Rules.Split))
	return func(to []byte, i int) []byte {
		d := r.Doubts[i]
		if r.mentions[d.A] == 0 || r.mentions[d.B] == 0 {
			return to
		}
		a, b := r.Keys.At(d.A).text(), r.Keys.At(d.B).text()
		if settled(a, b) {
			return to
		}
		to = appendInts(record.AppendBytes(to, a), r.Entities[d.A])
		to = appendInts(record.AppendBytes(to, b), r.Entities[d.B])
		joined := []byte{0}
		if r.Entities[d.A] == r.Entities[d.B] {
			joined[0] = 1
		}
		to = record.AppendBytes(to, joined)
		return record.AppendBytes(record.AppendInt(to, int64(math.Float64bits(d.Score))), d.Reason)
	}
}
