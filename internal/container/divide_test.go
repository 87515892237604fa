package container

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// zipPairs packs names and contents, given in turn.
func zipPairs(t *testing.T, pairs ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for pair := range slices.Chunk(pairs, 2) {
		member, err := w.Create(pair[0])
		if err == nil {
			_, err = io.WriteString(member, pair[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestDivide(t *testing.T) {
	even := zipPairs(t, "a.x", "11", "sub/", "", "b.x", "22", "c.y", "33", "d.x.gz", "44")
	for name, c := range map[string]struct{ document, members, want string }{
		"even":        {even, "", "[{0 2} {2 0}]"},
		"by size":     {zipPairs(t, "a", "111", "b", "2", "c", "3", "d", "4"), "", "[{0 1} {1 0}]"},
		"one picked":  {even, "*.y", "[]"},
		"none picked": {even, "*.z", "[]"},
		"cut":         {even[:len(even)-30], "", "[]"},
		"no zip":      {"a,b\n1,2\n", "", "[]"},
		"mostly one":  {zipPairs(t, "README", "1", "data", "22222"), "", "[]"},
		"nested":      {zipPairs(t, "a.zip", even, "b.tar.gz", even), "", "[]"},
		"workbook":    {zipPairs(t, "[Content_Types].xml", "1", "xl/workbook.xml", "2"), "", "[]"},
	} {
		spans, err := Divide(t.Context(), strings.NewReader(c.document), Options{Members: c.members}, 2)
		if got := fmt.Sprint(spans); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestSpansHoldEveryMemberOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Archives under plain names put the members' numbers out of step with the zip's list.
	contents := []string{"", "text", strings.Repeat("long", 50), zipPairs(t, "a.x", "1", "b.y", "2", "c.x", "3"), "PK\x03\x04 cut"}
	divided := 0
	for range 100 {
		var pairs []string
		for i := range 1 + random.IntN(12) {
			pairs = append(pairs, fmt.Sprint(i, []string{".x", ".y"}[random.IntN(2)]), contents[random.IntN(len(contents))])
		}
		document, members, most := zipPairs(t, pairs...), []string{"", "*.x"}[random.IntN(2)], 2+random.IntN(4)
		list := func(spans ...Span) (found []string) {
			for _, span := range spans {
				err := Walk(t.Context(), strings.NewReader(document), Options{Members: members, Span: span}, func(m Member) {
					found = append(found, fmt.Sprint(m.Index, m.Name, m.Err))
				})
				if err != nil {
					t.Fatal(err)
				}
			}
			return found
		}
		spans, err := Divide(t.Context(), strings.NewReader(document), Options{Members: members}, most)
		if err != nil || len(spans) > most {
			t.Fatalf("got %v, %v; want at most %d spans", spans, err, most)
		}
		if len(spans) == 0 {
			continue
		}
		divided++
		if got, want := list(spans...), list(Span{}); !slices.Equal(got, want) {
			t.Fatalf("%v gave %q, want %q", spans, got, want)
		}
	}
	if divided < 30 {
		t.Errorf("only %d zips were divided", divided)
	}
}
