// Package parallel spreads work on a slice over every core.
package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Chunks runs work over a range, and returns the results in order.
func Chunks[T any, N int | int32](from, to N, work func(lo, hi N) []T) []T {
	const size = 512
	results := make([][]T, (to-from+size-1)/size)
	each(len(results), func(i int) { results[i] = work(from+N(i)*size, min(from+N(i+1)*size, to)) })
	return slices.Concat(results...)
}

// Ranges runs work over a range.
func Ranges[N int | int32](from, to N, work func(lo, hi N)) {
	Chunks(from, to, func(lo, hi N) []struct{} {
		work(lo, hi)
		return nil
	})
}

func each(count int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < count; i = int(next.Add(1) - 1) {
				work(i)
			}
		})
	}
	workers.Wait()
}

// Sort deals items into piles by rank, has sort order each pile, and returns the piles end to end.
// Ranks count from 0, and must agree with sort's order. It is quickest when many of them are evenly used.
func Sort[T any](items []T, rank func(*T) uint16, sort func(pile []T)) []T {
	const ranks = 1 << 16
	if len(items) < ranks {
		sort(items)
		return items
	}
	starts := make([]int, ranks+1)
	for i := range items {
		starts[int(rank(&items[i]))+1]++
	}
	for r := range ranks {
		starts[r+1] += starts[r]
	}
	sorted, next := make([]T, len(items)), slices.Clone(starts)
	for i := range items {
		r := rank(&items[i])
		sorted[next[r]] = items[i]
		next[r]++
	}
	each(ranks, func(r int) { sort(sorted[starts[r]:starts[r+1]]) })
	return sorted
}
