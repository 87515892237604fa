package embedded

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func marker(query string) *highlighter {
	return newHighlighter(plan{snapshot: &snapshot{}, clauses: must(parseText(query))})
}

func TestALongTextIsHighlightedAsIfSplitWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	common := []string{"plain", " ", " ", ", ", "é", "。", "語", ".", "\n", "one", "il", strings.Repeat("-", 300)}
	rare := []string{" O'Neil ", " SOCIÉTÉ", "東", " oneil,"}
	for range 200 {
		var text strings.Builder
		for range random.IntN(1500) {
			from := common
			if random.IntN(400) == 0 {
				from = rare
			}
			text.WriteString(from[random.IntN(len(from))])
		}
		h := marker([]string{"oneil", "o'neil", "soci", "東"}[random.IntN(4)])
		expect(t, fmt.Sprint(h.mark(text.String())), fmt.Sprint(h.excerpt(text.String(), h.find(text.String()))))
	}
}
