// Package figure spells numbers for people, without losing a digit.
package figure

import (
	"regexp"
	"strings"
)

var decimal = regexp.MustCompile(`^(-?)(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// Number groups the thousands of a decimal. Other text is unchanged.
func Number(spelled string) string {
	parts := decimal.FindStringSubmatch(spelled)
	if parts == nil || len(parts[2]) <= 3 {
		return spelled
	}
	grouped := []byte(parts[1])
	for i, digit := range []byte(parts[2]) {
		if i > 0 && (len(parts[2])-i)%3 == 0 {
			grouped = append(grouped, ',')
		}
		grouped = append(grouped, digit)
	}
	return string(grouped) + parts[3]
}

// Money is a [Number] with two decimals, or none if it is whole. It has no symbol, as the currency is not known.
func Money(spelled string) string {
	if !decimal.MatchString(spelled) {
		return spelled
	}
	whole, fraction, _ := strings.Cut(Number(spelled), ".")
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		return whole
	}
	return whole + "." + fraction + strings.Repeat("0", max(0, 2-len(fraction)))
}

// Unit makes a plural noun that ends in s agree with a count.
func Unit(count int64, plural string) string {
	if count == 1 {
		return strings.TrimSuffix(plural, "s")
	}
	return plural
}
