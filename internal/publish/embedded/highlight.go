package embedded

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/publish/target"
)

const (
	highlightsPerField = 3
	// A longer text is cut to this many words, of which wordsBefore lead up to the first match.
	highlightWords = 30
	wordsBefore    = 8
	ellipsis       = "…"
	// A long text is looked through in stretches of about stretchBytes, which end at breaks: no word or compound has one.
	stretchBytes = 1024
	breaks       = " \n,，。"
)

// Highlight is a value that has words of the query, or the stretch of a long one around the first.
type Highlight struct {
	Field string `json:"field"`
	// Fragments are plain text, to be shown one after another and escaped like any other.
	Fragments []Fragment `json:"fragments"`
}

// Fragment is a word that matches, or the text between those.
type Fragment struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

type highlighter struct {
	splitter
	paths  []string
	fields *picker
	rest   *target.RestFinder
	words  map[string]bool
	prefix string
}

func newHighlighter(p plan) *highlighter {
	h := &highlighter{paths: p.Layout.Search, rest: p.Layout.RestFinder(), words: map[string]bool{}}
	h.fields = newPicker(h.paths)
	for _, c := range p.clauses {
		h.words[c.compound] = true
		for _, h.prefix = range c.parts {
			h.words[h.prefix] = true
		}
		if !c.mayGoOn() {
			h.prefix = ""
		}
	}
	return h
}

// highlight goes through the searched fields, the most important first.
func (h *highlighter) highlight(document []byte) []Highlight {
	if len(h.words) == 0 {
		return nil
	}
	byField := make([][]Highlight, len(h.paths)+1)
	add := func(field int, path, text string) {
		if len(byField[field]) == highlightsPerField {
			return
		}
		if fragments := h.mark(text); fragments != nil {
			byField[field] = append(byField[field], Highlight{strings.Clone(path), fragments})
		}
	}
	h.fields.pick(document, func(field int, text string, _ bool) { add(field, h.paths[field], text) })
	h.rest.Each(document, func(path []byte, text gjson.Result) { add(len(h.paths), asString(path), text.Str) })
	return slices.Concat(byField...)
}

func (h *highlighter) matches(w word) bool {
	return h.words[string(w.text)] || h.prefix != "" && strings.HasPrefix(asString(w.text), h.prefix)
}

// find returns the words of a text. A compound stands in for its parts if it matches, unless only as the first does.
func (h *highlighter) find(text string) []word {
	all := h.split(text)
	words := all[:0]
	for _, w := range all {
		if w.parts == 0 {
			words = append(words, w)
		} else if first := len(words) - w.parts; h.words[string(w.text)] || h.matches(w) && !h.matches(words[first]) {
			words = append(words[:first], w)
		}
	}
	return words
}

// mayMatch spares most of a long text being split into words.
func (h *highlighter) mayMatch(text string) bool {
	h.folded = h.folded[:0]
	for at := 0; at < len(text); {
		if end := h.fold(text, at); end > at {
			at = end
		} else {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		}
	}
	for word := range h.words {
		if word != "" && strings.Contains(asString(h.folded), word) {
			return true
		}
	}
	return false
}

// breakFrom returns the first place from at on where a text can be cut.
func breakFrom(text string, at int) int {
	if next := strings.IndexAny(text[min(at, len(text)):], breaks); next >= 0 {
		return at + next
	}
	return len(text)
}

func (h *highlighter) mark(text string) []Fragment {
	for start, end := 0, 0; start < len(text); start = end {
		end = breakFrom(text, start+stretchBytes)
		if stretch := text[start:end]; h.mayMatch(stretch) && slices.ContainsFunc(h.find(stretch), h.matches) {
			return h.markAround(text, start, end)
		}
	}
	return nil
}

// markAround widens the stretch with the first match until it has more words on each side than are shown.
func (h *highlighter) markAround(text string, start, end int) []Fragment {
	for reach := stretchBytes; ; reach *= 4 {
		start, end = max(0, strings.LastIndexAny(text[:max(0, start-reach)], breaks)), breakFrom(text, end+reach)
		words := h.find(text[start:end])
		first := slices.IndexFunc(words, h.matches)
		if (start == 0 || first > highlightWords) && (end == len(text) || len(words)-first > highlightWords) {
			return h.excerpt(text[start:end], words)
		}
	}
}

func (h *highlighter) excerpt(text string, words []word) (fragments []Fragment) {
	first := slices.IndexFunc(words, h.matches)
	if first < 0 {
		return nil
	}
	from := max(0, min(first-wordsBefore, len(words)-highlightWords))
	to := min(len(words), from+highlightWords)
	at, end, before, after := 0, len(text), "", ""
	if from > 0 {
		at, before = words[from].start, ellipsis
	}
	if to < len(words) {
		end, after = words[to-1].end, ellipsis
	}
	add := func(piece string, match bool) {
		if piece != "" {
			fragments = append(fragments, Fragment{strings.Clone(piece), match})
		}
	}
	for _, w := range words[from:to] {
		if h.matches(w) {
			add(before+text[at:w.start], false)
			add(text[w.start:w.end], true)
			at, before = w.end, ""
		}
	}
	add(text[at:end]+after, false)
	return fragments
}
