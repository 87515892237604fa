package organization

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/entity/match"
)

func TestASketchNeverRulesOutAClosePair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	vocabulary := strings.Fields("wendle tile orrington moss ab j group holding us canada assoc association energy bank ohio pharmaceutical 2 éa")
	pick := func() string { return vocabulary[random.IntN(len(vocabulary))] }
	vary := func(words []string) []string {
		words = slices.Clone(words)
		i, j := random.IntN(len(words)), random.IntN(len(words))
		at := random.IntN(len(words[i]))
		switch word := words[i]; random.IntN(8) {
		case 0:
			return slices.Insert(words, i, pick())
		case 1:
			words[i] = pick()
		case 2:
			words[i], words[j] = words[j], word
		case 3:
			words[i] = word[:at] + "x" + word[at+random.IntN(2):]
		case 4:
			if at > 0 {
				words[i] = word[:at-1] + word[at:at+1] + word[at-1:at] + word[at+1:]
			}
		case 5:
			if at > 0 {
				return slices.Replace(words, i, i+1, word[:at], word[at:])
			}
		default:
			if i > 0 {
				return slices.Replace(words, i-1, i+1, words[i-1]+strings.Repeat("s", random.IntN(2))+word)
			}
		}
		return words
	}
	var kind Kind
	near, ruledOut := 0, 0
	for range 100_000 {
		var words []string
		for range 1 + random.IntN(6) {
			words = append(words, pick())
		}
		a, b := strings.Join(vary(words), " "), strings.Join(vary(vary(words)), " ")
		sketchA, sketchB := kind.Sketch(a), kind.Sketch(b)
		isClose, may := kind.Compare(a, b, func(string) int { return 1 }).Score >= match.Threshold-match.Doubt, kind.MayBeClose(&sketchA, &sketchB)
		switch {
		case isClose && !may:
			t.Fatalf("%q and %q are close, but their sketches deny it", a, b)
		case isClose:
			near++
		case !may:
			ruledOut++
		}
	}
	if near < 1000 || ruledOut < 1000 {
		t.Errorf("%d pairs were close, and %d ruled out", near, ruledOut)
	}
}
