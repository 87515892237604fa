package infer

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

const (
	// spareDigits is the room that a decimal has for larger values than those seen.
	spareDigits   = 3
	integerDigits = 18
	floatDigits   = 17
	centDigits    = 2
)

var (
	// codeName is for columns whose next file may bring the leading zero that this one lacks.
	codeName  = regexp.MustCompile(`(^|_)(zip|zip[459]|zip_?code|post(al)?_?code|plz|(tele)?phone|fax|ssn|ein|fips)(_(number|no|num|code))?$`)
	moneyName = regexp.MustCompile(`(^|_)(amount|amt|price|cost|fee|total|salary|balance|revenue|payment|paid)s?(_|$)`)
	// notAmountName is for a number that only has to do with money, such as payment_no.
	notAmountName = regexp.MustCompile(`_(id|no|num|number|code|type|count|year)$`)
)

// conventions are what the whole document, or a person, says about a column.
type conventions struct {
	calendars *calendars
	dates     string
	mark      string
	markKnown bool
	key       bool
	xml       bool
}

func (c *Column) choose(rules conventions) {
	seen := &c.seen
	c.Join = c.Join || seen.several
	switch {
	case c.Join, seen.values == 0:
	case rules.key && len(seen.placeholders) > 0:
		// As NULL, it would fail its record.
	case seen.nested == seen.values && !rules.key:
		c.Type.Kind = schema.JSON
	case seen.booleans.all() && seen.norway < seen.values:
		c.Type.Kind = schema.Boolean
	case c.chooseDate(rules):
	case seen.point.all() || seen.comma.all():
		c.chooseNumber(rules)
	default:
		c.explainNearMiss()
	}
	if c.Type.Kind != schema.Text && len(seen.placeholders) > 0 {
		c.Nulls = seen.placeholders
		c.Remark = strings.TrimSuffix(QuoteAll(c.Nulls)+" is read as empty; "+c.Remark, "; ")
	}
}

// Placeholders lists the values seen that often mean empty, whether or not they are read so.
func (c *Column) Placeholders() []string { return c.seen.placeholders }

// Empty reports whether the field had no value but placeholders.
func (c *Column) Empty() bool { return c.seen.values == 0 }

func (c *Column) chooseNumber(rules conventions) {
	n, other := &c.seen.point, &c.seen.comma
	if rules.mark == "," {
		n, other = other, n
	}
	money := n.currency != 0 || moneyName.MatchString(c.Name) && !notAmountName.MatchString(c.Name)
	switch {
	case !n.all():
		c.Remark = fmt.Sprintf("%q has another decimal separator than the file's other numbers", n.misfit.text)
	case n.code.text != "":
		c.Remark = fmt.Sprintf("%q is written as a code, not a quantity", n.code.text)
	case other.all() && c.seen.separated.text != "" && !rules.markKnown:
		c.Remark = fmt.Sprintf(`nothing shows whether %q has decimals or thousands: declare it a number, with decimal: "." or "," in the source`,
			c.seen.separated.text)
	case n.currency == mixedCurrencies:
		c.Remark = "it has several currency signs, which a number would lose"
	case n.scale == 0 && n.currency == 0 && n.written > 0 && codeName.MatchString(c.Name):
		c.Remark = "its name is that of a code, which may start with a zero"
	case n.phones == n.fits && !money:
		c.Remark = fmt.Sprintf("every value is shaped like a phone number, as %q is", c.seen.first.text)
	case rules.key && (n.scale > 0 || n.exponent):
		c.Remark = "as numbers, keys such as 1.1 and 1.10 would be one"
	default:
		c.sizeNumber(n, money)
	}
}

func (c *Column) sizeNumber(n *numbers, money bool) {
	c.whole, c.scale = n.whole, n.scale
	scale := n.scale
	if n.currency != 0 || money && scale > 0 {
		scale = max(scale, centDigits)
	}
	switch {
	case scale == 0 && n.whole <= integerDigits:
		if c.Type.Kind = schema.Integer; money {
			c.Remark = fmt.Sprintf("every amount is whole: if later files may have cents, declare it decimal(%d,%d) in dataset.yaml",
				precisionFor(n.whole+centDigits), centDigits)
		}
	case n.whole+scale <= schema.MaxPrecision:
		c.Type = schema.Type{Kind: schema.Decimal, Precision: precisionFor(n.whole + scale), Scale: scale}
	case n.exponent && n.significant <= floatDigits && max(n.whole, n.scale) <= 308:
		c.Type.Kind = schema.Float
	default:
		c.Remark = fmt.Sprintf("its numbers need more than the %d digits that a decimal holds", schema.MaxPrecision)
	}
}

func precisionFor(digits int) int {
	if digits+spareDigits <= record.NarrowDecimal {
		return record.NarrowDecimal
	}
	return schema.MaxPrecision
}

// explainNearMiss names the value that keeps a column from a type that most of its values fit.
func (c *Column) explainNearMiss() {
	best, what := &c.seen.booleans, "true or false"
	consider := func(t *trial, name string) {
		if t.fits > best.fits {
			best, what = t, name
		}
	}
	consider(&c.seen.point.trial, "a number")
	consider(&c.seen.comma.trial, "a number")
	for i := range compactYearFirst {
		consider(&c.seen.dates[i].trial, "a date like the others")
	}
	if 2*best.fits > c.seen.values && best.misfits > 0 {
		c.Remark = fmt.Sprintf("%q is not %s", best.misfit.text, what)
	}
}

// Adopt gives the column a type that was declared already, and reports whether every value fits it.
func (c *Column) Adopt(declared schema.Type) bool {
	exact := c.Type.Kind == schema.Integer || c.Type.Kind == schema.Decimal
	switch {
	case declared.Kind == schema.Text:
		c.Formats, c.Nulls, c.Remark = nil, nil, ""
	case c.Empty():
		c.Nulls = c.seen.placeholders
	case declared.Kind == schema.Integer && exact && c.scale == 0 && c.whole <= integerDigits:
	case declared.Kind == schema.Decimal && exact && c.scale <= declared.Scale && c.whole <= declared.Precision-declared.Scale:
	case declared.Kind == schema.Float && c.Type.IsNumber():
	case declared.Kind == schema.Timestamp && c.Type.Kind == schema.Date:
	case declared.Kind != c.Type.Kind, exact:
		return false
	}
	if c.Type.Kind == schema.Integer && declared.Kind != schema.Integer {
		c.Remark = ""
	}
	c.Type = declared
	return true
}
