package mapping

import (
	"slices"
	"strings"
)

// stringBlock is how many bytes of strings share an allocation.
const stringBlock = 4 << 10

// texts passes cells to cleaners and expressions, and back, without an allocation for each.
type texts struct {
	strings strings.Builder
	// bytes holds the texts that were made for the current record.
	bytes []byte
}

func (t *texts) asString(text []byte) string {
	if t.strings.Cap()-t.strings.Len() < len(text) {
		t.strings.Reset()
		t.strings.Grow(max(stringBlock, len(text)))
	}
	start := t.strings.Len()
	t.strings.Write(text)
	return t.strings.String()[start:]
}

func (t *texts) asBytes(text string) []byte {
	start := len(t.bytes)
	t.bytes = append(t.bytes, text...)
	return slices.Clip(t.bytes[start:])
}
