package match

import "github.com/zeebo/xxh3"

// wordCounts is a hash table in one array, so that a cache need not build it again.
type wordCounts struct {
	// slots has a power of two, of which at most half are used.
	slots []wordCount
	used  int
}

type wordCount struct {
	Hash  uint64
	Count int
}

// slot finds a word's place, or the free one that it would take.
func (t *wordCounts) slot(hash uint64) *wordCount {
	for i := hash; ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; slot.Count == 0 || slot.Hash == hash {
			return slot
		}
	}
}

func (t *wordCounts) of(word string) int { return t.slot(xxh3.HashString(word)).Count }

func (t *wordCounts) add(word string) {
	hash := xxh3.HashString(word)
	slot := t.slot(hash)
	if slot.Count++; slot.Count > 1 {
		return
	}
	slot.Hash = hash
	if t.used++; 2*t.used > len(t.slots) {
		old := t.slots
		t.slots = make([]wordCount, 2*len(old))
		for _, word := range old {
			if word.Count > 0 {
				*t.slot(word.Hash) = word
			}
		}
	}
}
