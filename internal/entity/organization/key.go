package organization

import (
	"slices"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/entity/match"
)

// maxWords is how many words are compared one by one. A longer name matches only its equals.
const maxWords = 16

// Key gives a name's standard words, followed by "|" and those of another name that it says it has.
func (Kind) Key(text string) string {
	name, alias := split(withoutAddress(tokens(text)))
	key, other := reduce(name), reduce(alias)
	if key == "" {
		return other
	}
	if other == "" && hasUmlaut(text) {
		name, _ = split(withoutAddress(tokens(writeUmlauts.Replace(text))))
		other = reduce(name)
	}
	if other != "" && other != key {
		return key + "|" + other
	}
	return key
}

// hasUmlaut first looks for the byte that they all begin with, which is many times quicker.
func hasUmlaut(text string) bool {
	return strings.IndexByte(text, "ä"[0]) >= 0 && strings.ContainsAny(text, "äöüÄÖÜ")
}

// writeUmlauts gives Köhn the other name Koehn. Kohn alone does not have it.
var writeUmlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "Ä", "Ae", "Ö", "Oe", "Ü", "Ue")

// company spells out Sté, which only its accent tells from Ste, a saint.
var company = strings.NewReplacer(" Sté ", " societe ", " STÉ ", " societe ", " sté ", " societe ")

// tokens cuts a name into lower-case words without accents, and the marks "(", ")", "," and "/".
func tokens(text string) []string {
	if strings.Contains(text, "té ") || strings.Contains(text, "TÉ ") {
		text = company.Replace(text)
	}
	text = strings.ReplaceAll(match.Fold(text), "&amp;", "&")
	out := make([]byte, 0, 128)
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			out = append(out, byte(r))
		case r == '\'' || r == '’' || r == '`':
			// French elision ends a word, and a possessive does not.
			if n := len(out); n > 0 && (out[n-1] == 'l' || out[n-1] == 'd') && (n == 1 || out[n-2] == ' ') {
				out = append(out[:n-1], "the "...)
			}
		case r == '(' || r == '[':
			out = append(out, " ( "...)
		case r == ')' || r == ']':
			out = append(out, " ) "...)
		case r == ',' || r == ';':
			out = append(out, " , "...)
		case r == '/' && (i < 2 || unicode.IsLetter(rune(text[i-2])) || text[i-1] == ' ' || text[i-1] == '.'), r == '|':
			out = append(out, " / "...)
		case (r == '-' || r == '–' || r == '—') && i > 0 && text[i-1] == ' ':
			out = append(out, " / "...)
		case r < 0x80:
			out = append(out, ' ')
		case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
			out = append(out, string(r)...)
		default:
			out = append(out, ' ')
		}
	}
	return joinInitials(strings.Fields(string(out)))
}

func isInitial(word string) bool { return len(word) == 1 && 'a' <= word[0] && word[0] <= 'z' }
func isMark(word string) bool    { return len(word) == 1 && word[0] < '0' }

// joinInitials makes one word of "l l c" and of "d b a".
func joinInitials(words []string) []string {
	joined, open := words[:0], false
	for _, word := range words {
		if last := len(joined) - 1; open && isInitial(word) {
			joined[last] += word
			open = markers[joined[last]] == nil || len(joined[last]) < 3
		} else {
			joined, open = append(joined, word), isInitial(word)
		}
	}
	return joined
}

// reduce gives the standard words of one name.
func reduce(words []string) string {
	words = uninvert(dropElisions(words))
	spellRegion(words)
	words = slices.DeleteFunc(words, isMark)
	if len(words) > 1 && words[0] == "the" {
		words = words[1:]
	}
	if len(words) == 0 {
		return ""
	}
	words = withoutForms(words)
	kept := make([]string, 0, maxWords)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if i+1 < len(words) {
			if compound, ok := compounds[[2]string{word, words[i+1]}]; ok {
				word = compound
				i++
			}
		}
		if word == "ste" && i > 0 {
			word = "saint"
		}
		// A short first word may be initials, as in "ON Semiconductor".
		if !connectives[word] && !innerForms[word] && (i > 0 || !openers[word]) || i == 0 && !opens(words) {
			kept = append(kept, standard(word))
		}
	}
	if len(kept) == 0 {
		kept = words
	}
	return shorten(strings.Join(kept, " "))
}

// shorten writes the long names of some sorts of body as one word.
func shorten(name string) string {
	name = strings.Replace(name, "political action committee", "pac", 1)
	return strings.Replace(name, "federal creditunion", "fcu", 1)
}

// dropElisions reads the L and D of a French name whose apostrophes were typed as spaces.
func dropElisions(words []string) []string {
	for i := 0; i+1 < len(words); i++ {
		if (words[i] == "l" || words[i] == "d") && strings.Contains("aeiouyh", words[i+1][:1]) &&
			slices.ContainsFunc(words, func(word string) bool { return frenchWords[word] }) {
			words[i] = "the"
		}
	}
	return words
}

var openers = set(`the les mr mrs ms dr cie compagnie ets etablissements`)

// opens tells whether the first word is only an article or a title. In "La Roche" it is more.
func opens(words []string) bool {
	article := words[0] == "le" || words[0] == "la"
	return openers[words[0]] || article && len(words) > 1 && classes[standard(words[1])] != proper
}

// spellRegion writes out a final postal code, where it cannot be a legal form or initials.
func spellRegion(words []string) {
	last := len(words) - 1
	if last < 1 || regions[words[last]] == "" {
		return
	}
	local := slices.ContainsFunc(words, func(word string) bool { return classes[word] == place })
	if local || words[last-1] == "of" || isMark(words[last-1]) && legalForms[words[last]] == nil {
		words[last] = regions[words[last]]
	}
}

// uninvert turns "Michigan, University of" round.
func uninvert(words []string) []string {
	for len(words) > 1 && (isMark(words[len(words)-1]) || words[len(words)-1] == "the") {
		words = words[:len(words)-1]
	}
	last := len(words) - 1
	if last < 2 || !prepositions[words[last]] || regions[words[last]] != "" && words[last-1] == "," {
		return words
	}
	cut := last - 1
	for i := last - 1; i > 0; i-- {
		if isMark(words[i]) {
			cut = i
			break
		}
	}
	return slices.Concat(words[cut:], words[:cut])
}

var prepositions = set(`of for de du des`)
