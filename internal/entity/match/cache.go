package match

import (
	"bufio"
	"errors"
	"io"

	"github.com/millrace/millrace/internal/entity/flat"
)

// ErrStale is Load's answer to a cache that is damaged or was made under other rules or overrides.
var ErrStale = errors.New("the cache of matched names is out of date")

// heading begins a cache. Its number must rise when the arrays change.
func (x *Index) heading() string { return "match 3\n" + x.kind.Version() + "\n" + x.overrides.source }

// Save writes a cache for Load.
func (x *Index) Save(w io.Writer) error {
	out := bufio.NewWriter(w)
	flat.Write(out, []byte(x.heading()))
	x.texts.Write(out)
	x.details.Write(out)
	x.keys.Write(out)
	x.reasons.Write(out)
	flat.Write(out, x.nodeOf)
	flat.Write(out, x.nodes)
	flat.Write(out, x.sketches)
	flat.Write(out, x.blocks.entries)
	flat.Write(out, x.blocks.starts)
	flat.Write(out, x.doubts)
	flat.Write(out, x.counts.slots)
	flat.Write(out, []int{x.counts.used})
	return out.Flush()
}

// Load reads what Save wrote, and nothing beyond it.
func Load(r io.Reader, kind Kind, overrides Overrides) (*Index, error) {
	x, in := New(kind, overrides), &flat.Reader{From: r}
	if string(flat.Read[byte](in)) != x.heading() {
		return nil, ErrStale
	}
	x.texts, x.details, x.keys = flat.ReadTexts[string](in), flat.ReadTexts[details](in), flat.ReadTexts[string](in)
	x.reasons = flat.ReadPhrases(in)
	x.nodeOf, x.nodes, x.sketches = flat.Read[int32](in), flat.Read[node](in), flat.Read[Sketch](in)
	x.blocks.entries, x.blocks.starts = flat.Read[entry](in), flat.Read[uint32](in)
	x.doubts, x.counts.slots = flat.Read[doubt](in), flat.Read[wordCount](in)
	used := flat.Read[int](in)
	if in.Damaged {
		return nil, ErrStale
	}
	x.counts.used = used[0]
	x.notePins(0)
	return x, nil
}
