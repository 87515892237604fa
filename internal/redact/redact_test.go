package redact

import (
	"bytes"
	"strings"
	"testing"
)

func redacted(t *testing.T, text string, style Style, record string) string {
	t.Helper()
	var out bytes.Buffer
	if err := Document(t.Context(), &out, strings.NewReader(text), false, t.TempDir(), style.Blanking([][]byte{[]byte(record)})); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEachStyleKeepsWhatPlacesTheOthers(t *testing.T) {
	for _, c := range []struct {
		style              Style
		text, record, want string
	}{
		{Lines, "1,a\r\n11,a\r\n1,ab\r\n1,a", "1,a", "   \r\n11,a\r\n1,ab\r\n   "},
		{Lines, "\ufeff1,\"a\nb\"\n2,c\n", "1,\"a\nb\"", "\ufeff    \n  \n2,c\n"},
		{Lines, "aaabbbccc", "bbb", "aaa   ccc"},
		{JSON, `[{"a":1},{"a":2}]`, `{"a":1}`, `[{"_forgotten":1},{"a":2}]`},
		{XML, `<l><x:r id="1">one, two, three</x:r></l>`, `<x:r id="1">one, two, three</x:r>`, `<l><x:r _forgotten=""/>             </l>`},
	} {
		if got := redacted(t, c.text, c.style, c.record); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestARecordIsFoundAcrossChunks(t *testing.T) {
	for size := chunkBytes - 40; size < chunkBytes+4; size++ {
		before := "head\n" + strings.Repeat("x", size-5) + "secret\n"
		got := redacted(t, before+"secret\nsecrets\n", Lines, "secret")
		if got != before+"      \nsecrets\n" {
			t.Fatalf("after %d bytes it ends with %q", size, got[len(got)-30:])
		}
	}
}
