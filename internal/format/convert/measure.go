package convert

import (
	"bytes"

	"github.com/millrace/millrace/internal/format"
)

// Size is how many digits a number needs, and what its spelling holds that its value does not.
type Size struct {
	// Whole and Scale count the digits before and after the point, once any exponent is applied.
	Whole, Scale int
	// Significant counts the digits from the first that is not zero to the last.
	Significant int
	LeadingZero bool
}

// Measure reads text as a number, whatever the converter's type, and reports whether it is one.
func (c *Converter) Measure(text []byte, kind format.Kind) (Size, bool) {
	var scratch, joined [48]byte
	n, err := c.number(text, kind, scratch[:0])
	if err != nil {
		return Size{}, false
	}
	digits := bytes.TrimLeft(append(append(joined[:0], n.whole...), n.fraction...), "0")
	size := Size{
		Scale:       max(len(n.fraction)-n.exponent, 0),
		Significant: len(bytes.TrimRight(digits, "0")),
		LeadingZero: len(n.whole) > 1 && n.whole[0] == '0',
	}
	if len(digits) > 0 {
		size.Whole = max(len(digits)-len(n.fraction)+n.exponent, 0)
	}
	return size, true
}
