// Package organization reads and compares the names of companies, associations and public bodies.
package organization

import (
	"slices"
	"strings"
)

// Kind is the match.Kind of organisations.
type Kind struct{}

// Version changes with the rules.
func (Kind) Version() string { return "organization 3" }

// Words emits the words of the name itself.
func (Kind) Words(key string, emit func(string)) {
	name, _, _ := strings.Cut(key, "|")
	for word := range strings.SplitSeq(name, " ") {
		emit(word)
	}
}

// Blocks labels a key so that it meets those that differ in spacing, in order, in their ending or in one word.
func (Kind) Blocks(key string, emit func([]byte)) {
	label := make([]byte, 0, len(key))
	emitWords := func(words []string, skip int) {
		label = label[:0]
		for i, word := range words {
			if i != skip {
				if abridges(assoc, word) {
					word = assoc
				}
				label = append(label, word...)
			}
		}
		emit(label)
	}
	name, alias, _ := strings.Cut(key, "|")
	if alias != "" {
		emitWords(strings.Split(alias, " "), -1)
	}
	var buffer [maxWords]string
	words := appendWords(buffer[:0], name)
	emitWords(words, -1)
	if len(words) > maxWords {
		return
	}
	if len(words) <= 2 && len(label) >= 8 {
		// A slip in one half leaves the other.
		emit(label[:6])
		emit(label[len(label)-6:])
	}
	for n := 1; n < len(words) && n <= 3; n++ {
		emitWords(words[:n], -1)
	}
	words = slices.DeleteFunc(words, isGeneral)
	if len(words) == 0 {
		return
	}
	slices.Sort(words)
	emitWords(words, -1)
	for i := 0; len(words) > 2 && i < len(words); i++ {
		emitWords(words, i)
	}
}

func appendWords(words []string, name string) []string {
	for more := true; more; {
		var word string
		word, name, more = strings.Cut(name, " ")
		words = append(words, word)
	}
	return words
}
