// Package clean holds the cleaners that a column's `clean` can name.
package clean

import (
	"strings"
	"unicode"
)

// Cleaner tidies a text that is trimmed and not empty. An empty result is NULL.
type Cleaner struct {
	Name  string
	Apply func(string) string
}

// All lists the cleaners that take no setting.
func All() []Cleaner {
	return []Cleaner{
		{"upper", strings.ToUpper},
		{"lower", strings.ToLower},
		{"title", title},
		{"squish", squish},
		{"digits", digits},
		{"no_spaces", func(text string) string { return strings.Join(strings.Fields(text), "") }},
		{"zip", zip},
		{"postal_code", postalCode},
		{"phone", numbering{}.phone},
		{"person_name", personName},
		{"first_name", firstName},
		{"last_name", lastName},
	}
}

func squish(text string) string {
	for i := range len(text) {
		// Most text is ASCII with single spaces already.
		if c := text[i]; c < ' ' || c > unicode.MaxASCII || c == ' ' && (i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			return strings.Join(strings.Fields(text), " ")
		}
	}
	return text
}

func digits(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// title starts each word with a capital. An apostrophe starts a word only after one letter, as in O'Brien.
func title(text string) string {
	runes := []rune(strings.ToLower(text))
	length := 0
	for i, r := range runes {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if length++; length == 1 {
				runes[i] = unicode.ToTitle(r)
			}
		case (r == '\'' || r == '’') && length > 0 && (length > 1 || !startsWord(runes[i+1:])):
			length++
		default:
			length = 0
		}
	}
	return string(runes)
}

func startsWord(runes []rune) bool {
	return len(runes) > 2 && unicode.IsLetter(runes[0]) && unicode.IsLetter(runes[1]) && unicode.IsLetter(runes[2])
}

// among makes a set of the words in a list.
func among(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
