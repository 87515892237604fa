package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
)

// ErrDropped is what reading a document gives once nothing of it is kept.
var ErrDropped = errors.New("it was superseded, and the source's `keep` has dropped it")

// Nothing stands for a document that has been dropped whole. It has the hash of no bytes, and is not stored.
var Nothing = Blob{SHA256: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}

// Retention says what still counts of a source's superseded documents. The latest replaces all others.
type Retention struct {
	// Through is the last manifest of the load that Run applied. Replay is exact from there on, and removes nothing before.
	Through int `json:"through"`
	Run     int `json:"run"`
	// Superseded counts the documents that were due.
	Superseded int `json:"superseded"`
	// Definition is the mapping that numbered the documents and positions. Under one that numbers otherwise, whatever bytes are left count.
	Definition string `json:"definition"`
	// Dropped documents give no records, and Thinned ones only those at some positions. Both go by the ledger's numbers.
	Dropped Numbers            `json:"dropped,omitempty"`
	Thinned map[uint32]Numbers `json:"thinned,omitempty"`
	// Exact has, by _rid, the manifest from which a record has all its sightings, so that its absence still counts.
	Exact map[string]int `json:"exact,omitempty"`
}

// Numbers rise. They are stored as differences, which compress well.
type Numbers []int64

// Has reports whether number is among them.
func (n Numbers) Has(number int64) bool {
	_, found := slices.BinarySearch(n, number)
	return found
}

// MarshalJSON gives the differences.
func (n Numbers) MarshalJSON() ([]byte, error) {
	gaps := append([]int64{}, n...)
	for i := 1; i < len(n); i++ {
		gaps[i] -= n[i-1]
	}
	return json.Marshal(gaps)
}

// UnmarshalJSON adds the differences up.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	err := json.Unmarshal(text, (*[]int64)(n))
	for i := 1; i < len(*n); i++ {
		(*n)[i] += (*n)[i-1]
	}
	return err
}

// Retention returns the latest among a source's manifests and the number of the one that has it, or nil and 0.
func (a *Archive) Retention(ctx context.Context, dataset, source string, outlines []*Outline) (*Retention, int, error) {
	for _, outline := range slices.Backward(outlines) {
		if outline.RetainsAfter > 0 {
			manifest, err := a.Manifest(ctx, dataset, source, outline.Number)
			return manifest.Retention, outline.Number, err
		}
	}
	return nil, 0, nil
}

// RetainsAfter is the run up to which a source's history may be gone from the archive, or 0.
func RetainsAfter(outlines []*Outline) (run int) {
	for _, outline := range outlines {
		run = max(run, outline.RetainsAfter)
	}
	return run
}

// EachLargeDocument visits those that any manifest names, other than one source's. Only they can be shared.
// seen has the last manifest that an earlier call visited, by source.
func (a *Archive) EachLargeDocument(ctx context.Context, except string, seen map[string]int, visit func(Blob)) error {
	datasets, err := a.store.List(ctx, "manifests")
	if err != nil {
		return err
	}
	for _, dataset := range datasets {
		sources, err := a.store.List(ctx, "manifests/"+dataset)
		if err != nil {
			return err
		}
		for _, source := range sources {
			name := dataset + "." + source
			if name == except {
				continue
			}
			last, err := a.count(ctx, manifests(dataset, source), seen[name])
			for ; err == nil && seen[name] < last; seen[name]++ {
				var manifest *Manifest
				manifest, err = a.Manifest(ctx, dataset, source, seen[name]+1)
				for _, fetched := range manifest.Feeds {
					for _, document := range fetched.Documents {
						if document.Pack == "" {
							visit(document.Blob)
						}
					}
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// HasReturned reports whether an erased document is there again, as a large one is once its bytes have been fetched anew.
func (a *Archive) HasReturned(ctx context.Context, original Blob) bool {
	if original.Pack != "" {
		return false
	}
	body, err := a.readStored(ctx, original)
	return err == nil && body.Close() == nil
}

// allBlank reports whether a pack has no document left.
func allBlank(pack []byte) bool {
	for len(pack) >= frameHeadBytes && bytes.HasPrefix(pack, binary.LittleEndian.AppendUint32(nil, skippableFrame)) {
		pack = pack[min(len(pack), frameHeadBytes+int(binary.LittleEndian.Uint32(pack[4:]))):]
	}
	return len(pack) == 0
}
