package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
)

// vocabulary knows a header's names, so as to tell another header further down from a record.
type vocabulary struct {
	// byField holds the loose names in order, and known those that are not empty.
	byField []string
	known   map[string]bool
	// openings spares nearly every cell the cost of making its loose name.
	openings [1 << 12]bool
	// enough is how many of the names a row must have: most, and two at least.
	enough int
}

func newVocabulary(header [][]string) *vocabulary {
	v := &vocabulary{known: map[string]bool{}}
	if len(header) > 0 {
		for _, text := range header[len(header)-1] {
			loose := LooseName(text)
			if v.byField = append(v.byField, loose); loose != "" {
				v.known[loose] = true
				v.openings[opening([]byte(text))], v.openings[opening([]byte(loose))] = true, true
			}
		}
	}
	v.enough = max(2, len(v.known)/2+1)
	return v
}

// opening hashes a cell's first two bytes, whatever their case. Where files were joined, a byte-order mark and a quote may come first.
func opening(text []byte) uint {
	if len(text) > 0 && (text[0] <= '"' || text[0] == "\uFEFF"[0]) {
		text = bytes.TrimLeft(text, " \t\"\uFEFF")
	}
	var hash uint
	if len(text) > 0 {
		hash = uint(text[0]|0x20) << 5
	}
	if len(text) > 1 {
		hash ^= uint(text[1] | 0x20)
	}
	return hash % (1 << 12)
}

// CheckOrder refuses a row that is a header with the names in other places, since every row below it would be misread.
func (b *Binding) CheckOrder(number int64, cells []format.Value) error {
	if !b.vocabulary.mayBeHeader(cells) || !b.vocabulary.isReordered(cells) || b.Omits(cells) {
		return nil
	}
	return fmt.Errorf("there is a second header at row %d, with the columns in another order, as when files are joined: fetch each part as a file of its own, or set `until` to stop there", number)
}

func (v *vocabulary) mayBeHeader(cells []format.Value) bool {
	spare := len(cells) - v.enough
	for i := 0; i < len(cells) && spare >= 0; i++ {
		if !v.openings[opening(cells[i].Text)] {
			spare--
		}
	}
	return spare >= 0
}

func (v *vocabulary) isReordered(cells []format.Value) bool {
	var names []string
	moved, spare := false, len(cells)-v.enough
	for field, cell := range cells {
		loose := LooseName(string(cell.Text))
		if v.known[loose] {
			names = append(names, loose)
			moved = moved || field >= len(v.byField) || v.byField[field] != loose
		} else if spare--; spare < 0 {
			return false
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	// Numbers and single letters are values too, so they count only beside a word, or if none of the names is missing.
	return moved && len(names) >= v.enough && slices.ContainsFunc(names, func(name string) bool {
		return strings.ContainsFunc(name, unicode.IsLetter) && (utf8.RuneCountInString(name) > 1 || len(names) == len(v.known))
	})
}
