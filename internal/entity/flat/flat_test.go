package flat

import (
	"bufio"
	"bytes"
	"slices"
	"testing"
)

func TestTextsOutlastBeingCachedTwice(t *testing.T) {
	var texts Texts[string]
	var want []string
	for _, more := range [][]string{nil, {"a", "", "éb"}, {"c", ""}} {
		texts.Append(more...)
		if want = append(want, more...); len(want) > 0 {
			want[0], want[len(want)-2] = want[0]+"!", "set"
			texts.Set(0, want[0])
			texts.Set(len(want)-2, "set")
		}
		var cache bytes.Buffer
		out := bufio.NewWriter(&cache)
		texts.Write(out)
		if err := out.Flush(); err != nil {
			t.Fatal(err)
		}
		texts = ReadTexts[string](&Reader{From: &cache})
		var got []string
		for i := range texts.Len() {
			got = append(got, texts.At(i))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
