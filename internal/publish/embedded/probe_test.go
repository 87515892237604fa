package embedded

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shopspring/decimal"
)

func TestScalingKeepsEveryNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := fmt.Sprintf("%de%d", random.Int64()>>random.IntN(64)*int64(1-2*random.IntN(2)), random.IntN(20)-12)
		key, _ := appendNumberKey(nil, text)
		// So many overflow the units.
		const times = 100
		total, scale := &cell{}, random.IntN(6)
		total.add(slices.Repeat([][]byte{key}, times), scale)
		if got := total.sum(scale); !got.Equal(decimal.RequireFromString(text).Mul(decimal.NewFromInt(times))) {
			t.Fatalf("%s became %s", text, got)
		}
	}
}

func TestMatchesFollowsSearch(t *testing.T) {
	names := []string{"O'Neil Société", "AT&T Inc"}
	for text, want := range map[string]bool{
		"oneil inc": true, "societe ne": true, "at&t": true, "": true, "soc neil": false, "inc other": false, "at&i": false,
	} {
		if got := Matches(text, names); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
