// Package person reads and compares the names of people.
package person

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/mapping/clean"
)

// Kind is the match.Kind of people.
type Kind struct{}

// Version implements match.Kind.
func (Kind) Version() string { return "person 2" }

// name is a person's name in folded words. One that could not be read is all surname, and matches only itself.
type name struct {
	given                    []string
	surname, generation, sex string
}

var (
	generationSpellings = map[string]string{"JNR": "JR", "SNR": "SR", "2ND": "II", "3RD": "III", "4TH": "IV"}
	sexOfTitle          = map[string]string{"mr": "m", "sir": "m", "mrs": "f", "ms": "f", "miss": "f", "mme": "f", "mlle": "f"}
)

// Key implements match.Kind.
func (Kind) Key(text string) string {
	n := read(text)
	if n.surname == "" {
		return ""
	}
	return strings.Join([]string{strings.Join(n.given, " "), n.surname, n.generation, n.sex}, "|")
}

func decode(key string) (n name) {
	given, rest, _ := strings.Cut(key, "|")
	n.given = strings.Fields(given)
	n.surname, rest, _ = strings.Cut(rest, "|")
	n.generation, n.sex, _ = strings.Cut(rest, "|")
	return n
}

func read(text string) name {
	parts, ok := clean.ParsePersonName(text)
	if !ok || len(parts.Given) == 0 || namesSeveral(text) {
		return name{surname: letters(text)}
	}
	n := name{surname: letters(strings.Join(parts.Surname, "")), generation: parts.Generation}
	if usual, ok := generationSpellings[n.generation]; ok {
		n.generation = usual
	}
	for _, title := range parts.Titles {
		if sex, ok := sexOfTitle[letters(title)]; ok {
			n.sex = sex
		}
	}
	for _, word := range parts.Given {
		n.given = append(n.given, givenWords(word)...)
	}
	// Registers write SMITH JOHN A.
	if isInitial(n.surname) && len(n.given) == 2 && !isGivenName(n.given[0]) && !slices.ContainsFunc(n.given, isInitial) {
		n.surname, n.given = n.given[0], []string{n.given[1], n.surname}
	}
	return n
}

func namesSeveral(text string) bool {
	return strings.ContainsAny(text, "&;") || slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return strings.EqualFold(word, "and") || strings.EqualFold(word, "et")
	})
}

// givenWords parts initials (J.D., JD), and leaves Jean-Pierre whole, since he is not Jean.
func givenWords(word string) (words []string) {
	for part := range strings.SplitSeq(word, ".") {
		part = letters(part)
		if len(part) == 2 && !strings.ContainsAny(part, "aeiouy") && !isGivenName(part) {
			words = append(words, strings.Split(part, "")...)
		} else if part != "" {
			words = append(words, part)
		}
	}
	return words
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return r
		}
		return -1
	}, match.Fold(text))
}

// isInitial is false of a Chinese or Korean character, which is a whole name.
func isInitial(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	return size == len(word) && unicode.IsLower(r)
}

func start(word string, count int) string {
	for i := range word {
		if count--; count < 0 {
			return word[:i]
		}
	}
	return word
}

// Blocks implements match.Kind. An initial meets full names only under the label that all who fit it share,
// so where those are too many to compare, it joins none.
func (Kind) Blocks(key string, emit func(label []byte)) {
	n := decode(key)
	if len(n.given) == 0 {
		return
	}
	first := n.given[0]
	labels := []string{n.surname + " " + start(first, 1)}
	if !isInitial(first) {
		labels = append(labels, min(first, n.surname)+"+"+max(first, n.surname), first+"~"+start(n.surname, 2), n.unspaced())
		for _, full := range formal[first] {
			labels = append(labels, min(full, n.surname)+"+"+max(full, n.surname))
		}
	}
	if len(n.given) > 1 && !isInitial(first) {
		labels = append(labels, n.surname+" "+first+" "+start(n.given[1], 1))
	}
	slices.Sort(labels)
	for _, label := range slices.Compact(labels) {
		emit([]byte(label))
	}
}

func (n name) unspaced() string { return strings.Join(n.given, "") + n.surname }

// Words implements match.Kind. People are compared without counts.
func (Kind) Words(string, func(string)) {}

// Sketch implements match.Kind.
func (Kind) Sketch(string) match.Sketch { return match.Sketch{} }

// MayBeClose implements match.Kind. All people who share a label are compared.
func (Kind) MayBeClose(_, _ *match.Sketch) bool { return true }
