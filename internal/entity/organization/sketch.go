package organization

import (
	"strings"

	"github.com/millrace/millrace/internal/entity/match"
)

// A sketch rests on two facts about Compare. A score near the threshold needs a counterpart for every word of one name,
// or for all but the general words of both. And a word shares its first or last two letters with its counterpart,
// unless it is run together with the word before it.
//
// Its first two parts have a bit for the head and for the tail of each word. The other two describe four words, and the longest.
const (
	heads, tails, described, lengths = 0, 1, 2, 3

	sketchedWords = 4
	// A word is described in 16 bits: the numbers of its head's and its tail's bits, and these.
	present, general = 1 << 12, 1 << 13
	// Of the lengths, each word has a byte for its own and that of the word before together. The longest word's comes last.
	longestShift, veryLong = 8 * sketchedWords, 255
)

// Sketch implements match.Kind. That of a key with another name or an initial rules nothing out.
func (Kind) Sketch(key string) (s match.Sketch) {
	if strings.Contains(key, "|") {
		return match.Sketch{}
	}
	bit := func(letters string) uint64 {
		return uint64((uint32(letters[0])<<8 | uint32(letters[1])) * 0x9e3779b1 >> 26)
	}
	var buffer [maxWords]string
	before, longest := veryLong, 0
	for i, word := range appendWords(buffer[:0], key) {
		if len(word) < 2 {
			return match.Sketch{}
		}
		head, tail := bit(word), bit(word[len(word)-2:])
		s[heads] |= 1 << head
		s[tails] |= 1 << tail
		if i < sketchedWords {
			description := head | tail<<6 | present
			if isGeneral(word) {
				description |= general
			}
			s[described] |= description << (16 * i)
			s[lengths] |= uint64(min(before+len(word), veryLong)) << (8 * i)
		}
		before, longest = len(word), max(longest, len(word))
	}
	s[lengths] |= uint64(min(longest, veryLong)) << longestShift
	return s
}

// MayBeClose implements match.Kind.
func (Kind) MayBeClose(a, b *match.Sketch) bool {
	if a[described] == 0 || b[described] == 0 {
		return true
	}
	anyA, tellingA := unmatched(a, b)
	anyB, tellingB := unmatched(b, a)
	return !anyA || !anyB || !tellingA && !tellingB
}

// unmatched tells whether a word of s surely has no counterpart in other, and whether such a word is more than general.
func unmatched(s, other *match.Sketch) (some, telling bool) {
	longest := other[lengths] >> longestShift
	for words, spans := s[described], s[lengths]; words != 0; words, spans = words>>16, spans>>8 {
		if (other[heads]>>(words&63)|other[tails]>>(words>>6&63))&1 == 0 && spans&0xff > longest {
			some, telling = true, telling || words&general == 0
		}
	}
	return some, telling
}
