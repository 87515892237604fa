package flat

import (
	"bufio"
	"slices"
	"unsafe"
)

// Texts is a list of strings. Those that were read from a cache lie end to end, where the garbage collector has no work.
type Texts[S ~string] struct {
	joined string
	// bounds has where each of those starts, and then where the last one ends.
	bounds []int
	// replaced has those of them that were set since, and later the ones that follow them.
	replaced map[int]S
	later    []S
}

func (t *Texts[S]) cached() int { return max(0, len(t.bounds)-1) }

// Len is the number of texts.
func (t *Texts[S]) Len() int { return t.cached() + len(t.later) }

// At returns a text.
func (t *Texts[S]) At(i int) S {
	if cached := t.cached(); i >= cached {
		return t.later[i-cached]
	}
	if text, ok := t.replaced[i]; ok {
		return text
	}
	return S(t.joined[t.bounds[i]:t.bounds[i+1]])
}

// Set replaces a text.
func (t *Texts[S]) Set(i int, text S) {
	if cached := t.cached(); i >= cached {
		t.later[i-cached] = text
	} else {
		t.replaced[i] = text
	}
}

// Grow makes room for more texts.
func (t *Texts[S]) Grow(count int) { t.later = slices.Grow(t.later, count) }

// Last returns texts that were just added. They may be changed there until the list grows again.
func (t *Texts[S]) Last(count int) []S { return t.later[len(t.later)-count:] }

// Extend adds empty texts, and returns them as Last does.
func (t *Texts[S]) Extend(count int) []S {
	t.later = append(t.later, make([]S, count)...)
	return t.Last(count)
}

// Append adds texts.
func (t *Texts[S]) Append(texts ...S) { t.later = append(t.later, texts...) }

// Write writes the texts for ReadTexts.
func (t *Texts[S]) Write(w *bufio.Writer) {
	joined, bounds := join(t.Len(), t.At)
	Write(w, bounds)
	Write(w, joined)
}

// ReadTexts returns what Texts.Write wrote.
func ReadTexts[S ~string](r *Reader) Texts[S] {
	bounds, joined := Read[int](r), Read[byte](r)
	if r.Damaged {
		return Texts[S]{}
	}
	return Texts[S]{joined: asString(joined), bounds: bounds, replaced: map[int]S{}}
}

// Pack moves texts next to each other in memory, where they are quicker to read in order, and to collect.
func Pack[S ~string](texts []S) {
	joined, bounds := join(len(texts), func(i int) S { return texts[i] })
	for i := range texts {
		texts[i] = S(asString(joined)[bounds[i]:bounds[i+1]])
	}
}

func join[S ~string](count int, at func(i int) S) (joined []byte, bounds []int) {
	bounds = make([]int, count+1)
	for i := range count {
		bounds[i+1] = bounds[i] + len(at(i))
	}
	joined = make([]byte, 0, bounds[count])
	for i := range count {
		joined = append(joined, at(i)...)
	}
	return joined, bounds
}

func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
