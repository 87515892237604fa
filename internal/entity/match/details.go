package match

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"
)

// details is a name's identifiers and qualifiers as "id,id;qualifier", or empty.
type details string

func packDetails(name Name) details {
	identifiers, qualifiers := packValues(name.Identifiers, standardIdentifier), packValues(name.Qualifiers, standardValue)
	if identifiers == "" && qualifiers == "" {
		return ""
	}
	return details(identifiers + ";" + qualifiers)
}

// placeholders are what people type for a value that they lack. As identifiers they would join strangers.
var placeholders = strings.Fields(`NA NIL NONE NULL UNKNOWN MISSING PENDING TBD APPLIEDFOR EXEMPT FOREIGN
	NOTAPPLICABLE NOTAVAILABLE NOTPROVIDED NOTKNOWN`)

// cutShort matches an identifier that was masked, or that a spreadsheet rounded. Strangers share what is left of it.
var cutShort = regexp.MustCompile(`(?i)\*\*|^xx[x -]*x|^\d\.\d+e\+\d+$`)

func packValues(values []string, standard func(string) string) string {
	packed := make([]string, len(values))
	for i, value := range values {
		packed[i] = standard(value)
	}
	return strings.TrimRight(strings.Join(packed, ","), ",")
}

func standardValue(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, norm.NFKD.String(value))
}

// standardIdentifier is empty for one that identifies nobody.
func standardIdentifier(value string) string {
	if value = strings.TrimSpace(value); strings.ContainsAny(value, "*xX+") && cutShort.MatchString(value) {
		return ""
	}
	// A column of numbers may add a decimal place, and drops leading zeros.
	if whole, found := strings.CutSuffix(value, ".0"); found && strings.Trim(whole, "0123456789") == "" {
		value = whole
	}
	value = strings.TrimLeft(standardValue(value), "0")
	if slices.Contains(placeholders, value) || len(value) >= 8 && (strings.Trim(value, "9X") == "" || strings.Trim(value, value[:1]) == "") {
		return ""
	}
	return value
}

func (d details) split() (identifiers, qualifiers string) {
	identifiers, qualifiers, _ = strings.Cut(string(d), ";")
	return identifiers, qualifiers
}

// A fact is one detail: its column in the top byte, and a hash of its value.
type fact uint64

const firstQualifier = 128

func (f fact) column() uint8 { return uint8(f >> 56) }
func (f fact) label() uint64 { return bits.RotateLeft64(uint64(f), 8) }

func appendFacts(facts []fact, packed string, column uint64) []fact {
	for value := range strings.SplitSeq(packed, ",") {
		if value != "" {
			facts = append(facts, fact(column<<56|xxh3.HashStringSeed(value, column)>>8))
		}
		column++
	}
	return facts
}

func (d details) identifiers() []fact {
	if d == "" {
		return nil
	}
	identifiers, _ := d.split()
	return appendFacts(nil, identifiers, 0)
}

func (d details) appendTo(facts []fact) []fact {
	identifiers, qualifiers := d.split()
	return appendFacts(appendFacts(facts, identifiers, 0), qualifiers, firstQualifier)
}

func (d details) contradicts(other details) bool {
	if d == "" || other == "" || d == other {
		return false
	}
	var a, b [8]fact
	return contradict(d.appendTo(a[:0]), other.appendTo(b[:0]))
}

// contradict tells whether both sides have values in some column, and none in common.
func contradict(a, b []fact) bool {
	var met, agreed [4]uint64
	for _, f := range a {
		for _, g := range b {
			if c := f.column(); c == g.column() {
				met[c/64] |= 1 << (c % 64)
				if f == g {
					agreed[c/64] |= 1 << (c % 64)
				}
			}
		}
	}
	return met != agreed
}

// factsOf returns the details of a whole cluster.
func (x *Index) factsOf(root int32) []fact {
	facts, ok := x.facts[root]
	if !ok {
		for n := range x.members(root) {
			facts = x.detailsOf(n).appendTo(facts)
		}
		slices.Sort(facts)
		facts = slices.Compact(facts)
		if x.nodes[root].Size > maxWitnesses {
			x.facts[root] = facts
		}
	}
	return facts
}

// holder finds the first node below a number that has an identifier, or none.
func (x *Index) holder(identifier fact, below int32) int32 {
	for _, e := range x.blocks.find(identifier.label()) {
		if n := e.node(); n < below && slices.Contains(x.detailsOf(n).identifiers(), identifier) {
			return n
		}
	}
	return none
}

const sameIdentifier = "the same identifier"

func (x *Index) joinByIdentifier(from int32) {
	for n := from; n < x.nodeCount(); n++ {
		for _, identifier := range x.detailsOf(n).identifiers() {
			if other := x.holder(identifier, n); other != none && !x.splitByOverride(other, n) {
				x.join(other, n, sameIdentifier)
			}
		}
	}
}
