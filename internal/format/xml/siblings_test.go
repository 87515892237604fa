package xml

import (
	"fmt"
	"strings"
	"testing"
)

func TestPositionsAndSiblings(t *testing.T) {
	const document = `<r><g><k>0</k><k h="A">1</k><k>2</k><x/><k>3</k><k h="B">4</k><k>5</k></g><g><k>6</k><k h="C">7</k></g></r>`
	for from, want := range map[string]string{
		"preceding-sibling::k[@h][1]/@h":                "[][][A][A][A][B][][]",
		"./following-sibling::*[@h != ']'][1]":          "[1][4][4][4][][][7][]",
		"preceding-sibling::k[2][1]":                    "[][][0][1][2][3][][]",
		"preceding-sibling::k[. > 0][1][@h]":            "[][][1][][][4][][]",
		"preceding-sibling::k[@h][1]/@h | @h":           "[][A][A][A][A+B][B][][C]",
		"following-sibling::k[last()]":                  "[5][5][5][5][5][][7][]",
		"preceding-sibling::k[last()]":                  "[][0][0][0][0][0][][6]",
		"self::k[. = 0]/../../g/k[last() - 1]":          "[4+6][][][][][][][]",
		"self::k[. = 0]/../..//k[position() = last()]":  "[5+7][][][][][][][]",
		"self::k[. = 0]/../../g[k[last()]/@h]/k[1]":     "[6][][][][][][][]",
		"self::k[. = 0]/../../descendant::k[last()]/@h": "[C][][][][][][][]",
	} {
		if got := read(t, document, with(each("r"), each("g/k", from))); got != want {
			t.Errorf("%s gives %s, want %s", from, got, want)
		}
	}
}

// In quadratic time this would take hours.
func TestManySiblings(t *testing.T) {
	const rows = 50_000
	document := `<r><name>N</name><k h="A"/>` + strings.Repeat("<k>v</k>", rows) + "<k>z</k></r>"
	shape := with(each("r", "k[last()]", "k[position() = last()]", "count(k[position() > 1])"),
		each("k[position() > 1 and position() < last()]", "../name", "preceding-sibling::k[@h][1]/@h", "following-sibling::k[. = 'z'][1]"))
	if got := read(t, document, shape); got != fmt.Sprint("z,z,", rows+1, strings.Repeat("[N,A,z]", rows)) {
		t.Errorf("got %.100s", got)
	}
}

func TestNumbersThatAFloatWouldChangeFailTheRecord(t *testing.T) {
	const document = "<all><r><n>700000000000000001</n></r><r><n>12345678901234.56</n></r><r><n>9007199254740991</n></r><r><n>1234567890123.45</n></r></all>"
	if got, want := read(t, document, each("r", "sum(n)")), "! ! 9007199254740991 1234567890123.45"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
