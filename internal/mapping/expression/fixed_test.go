package expression

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/millrace/millrace/internal/format/convert"
)

// An exponent sends a number to big.Rat, so the same numbers take both ways.
func TestShortDecimalsAgreeWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func() string {
		return fmt.Sprintf("%019d", random.Int64())[19-random.IntN(1+random.IntN(20)):]
	}
	var machine Machine
	for _, mark := range []string{".", ","} {
		rules := &convert.Converter{DecimalComma: mark == ","}
		number := func() string { return "-"[:random.IntN(2)] + "0" + digits() + mark + digits() }
		for _, source := range []string{
			"a - -b", "a - b", "a * b", "a / b", "a % b", "a * b * a - b", "a / 8", "a * 1.25", "float(a) < float(b)",
			"round(a)", "round(a, 2)", "round(a, -1)", "round(a / b, 3)", "int(a)", "floor(a * 1)", "abs(a)",
		} {
			program, err := Compile(source, rules)
			if err != nil {
				t.Fatal(err)
			}
			run := func(a, b string) string {
				value, err := machine.Run(program, []any{a, b})
				return fmt.Sprintf("%T %s %v", value, text(value), err)
			}
			for range 1000 {
				a, b := number(), number()
				if got, want := run(a, b), run(a+"e0", b+"e0"); got != want {
					t.Fatalf("%s of %s and %s: got %s, want %s", source, a, b, got, want)
				}
			}
		}
	}
}
