package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"
)

var erasures = series{"erasures", ".json" + compressedSuffix}

// Erasure names the redacted documents that stand for some originals. It is stored before any of their bytes is removed.
type Erasure struct {
	Number    int           `json:"number"`
	Time      time.Time     `json:"time"`
	Documents []Replacement `json:"documents"`
}

// Replacement is one document's part in an Erasure.
type Replacement struct {
	// Original is as the manifests have it.
	Original Blob `json:"original"`
	Redacted Blob `json:"redacted"`
	// Earlier stood for the original until now.
	Earlier Blob `json:"earlier,omitzero"`
}

// standIns is the sum of the erasures read so far.
type standIns struct {
	mu   sync.Mutex
	last Erasure
	of   map[Blob]Blob
}

// withStandIns calls use with every erasure read.
func (a *Archive) withStandIns(ctx context.Context, use func(s *standIns)) error {
	s := &a.standIns
	s.mu.Lock()
	defer s.mu.Unlock()
	more, err := readSeries(ctx, a, erasures, nil, s.last.Number, func(number int) (*Erasure, error) {
		erasure := &Erasure{}
		return erasure, a.readJSON(ctx, erasures.name(number), erasure)
	})
	if err != nil {
		return err
	}
	if s.of == nil {
		s.of = map[Blob]Blob{}
	}
	for _, erasure := range more {
		for _, replaced := range erasure.Documents {
			s.of[replaced.Original] = replaced.Redacted
		}
		s.last = *erasure
	}
	use(s)
	return nil
}

// StandIn returns the redacted version of a document, or the zero Blob if it has none.
func (a *Archive) StandIn(ctx context.Context, original Blob) (redacted Blob, err error) {
	err = a.withStandIns(ctx, func(s *standIns) { redacted = s.of[original] })
	return redacted, err
}

// Read returns a document's bytes or, once they are erased, those of its redacted version. Damage is an error in place of io.EOF.
func (a *Archive) Read(ctx context.Context, blob Blob) (io.ReadCloser, error) {
	body, err := a.readStored(ctx, blob)
	if err == nil || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return body, err
	}
	redacted, lookupErr := a.StandIn(ctx, blob)
	if lookupErr != nil || redacted == (Blob{}) {
		return nil, errors.Join(err, lookupErr)
	}
	if redacted == Nothing {
		return nil, damaged(blob, ErrDropped)
	}
	return a.readStored(ctx, redacted)
}

// BeginErasure tidies up after one that was killed, and returns the Writer for the next one's documents.
// The caller keeps out other erasures.
func (a *Archive) BeginErasure(ctx context.Context) (*Writer, error) {
	var number, packs int
	if err := a.withStandIns(ctx, func(s *standIns) { number = s.last.Number + 1 }); err != nil {
		return nil, err
	}
	// Packs are named after their erasure, since one that no erasure named would hide its records from later ones.
	id := func(n int) string { return fmt.Sprintf("erasure%d-%d", number, n) }
	if err := a.removePacksFrom(ctx, id, 1); err != nil {
		return nil, err
	}
	return &Writer{archive: a, nextPack: func() string { packs++; return id(packs) }}, a.finishErasure(ctx)
}

// removePacksFrom removes the last first, so that a kill leaves no gap.
func (a *Archive) removePacksFrom(ctx context.Context, id func(n int) string, n int) error {
	body, err := a.store.Open(ctx, packName(id(n)), 0, -1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := errors.Join(body.Close(), a.removePacksFrom(ctx, id, n+1)); err != nil {
		return err
	}
	return writeError(a.store.Remove(ctx, []string{packName(id(n))}))
}

// Erase has documents that are already durable stand for originals, and removes those. It follows BeginErasure.
// An original that a kill leaves behind is still what Read gives, so that it is found again.
func (a *Archive) Erase(ctx context.Context, redacted map[Blob]Blob) error {
	erasure := &Erasure{Time: time.Now().UTC()}
	err := a.withStandIns(ctx, func(s *standIns) {
		erasure.Number = s.last.Number + 1
		for original, blob := range redacted {
			erasure.Documents = append(erasure.Documents, Replacement{original, blob, s.of[original]})
		}
	})
	if err == nil {
		err = a.writeJSON(ctx, erasures.name(erasure.Number), erasure)
	}
	if err == nil {
		err = a.discard(ctx, slices.Collect(maps.Keys(redacted)))
	}
	if err != nil {
		return err
	}
	return a.finishErasure(ctx)
}

// finishErasure ends the rewriting of packs, and removes the redacted versions that the last erasure superseded.
func (a *Archive) finishErasure(ctx context.Context) error {
	superseded := map[Blob]bool{}
	err := a.withStandIns(ctx, func(s *standIns) {
		for _, replaced := range s.last.Documents {
			superseded[replaced.Earlier] = true
		}
		delete(superseded, Blob{})
		delete(superseded, Nothing)
		for _, redacted := range s.of {
			delete(superseded, redacted)
		}
	})
	if err == nil {
		err = a.finishRewrites(ctx, packsFolder)
	}
	if err != nil {
		return err
	}
	return a.discard(ctx, slices.Collect(maps.Keys(superseded)))
}

func (a *Archive) discard(ctx context.Context, blobs []Blob) error {
	var large []string
	packed := map[string][]Blob{}
	for _, blob := range blobs {
		if blob.Pack == "" {
			large = append(large, documentName(blob.SHA256))
		} else {
			packed[blob.Pack] = append(packed[blob.Pack], blob)
		}
	}
	for pack, blobs := range packed {
		if err := a.blankInPack(ctx, packName(pack), blobs); err != nil {
			return err
		}
	}
	return writeError(a.store.Remove(ctx, large))
}
