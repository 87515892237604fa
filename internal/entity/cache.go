package entity

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/entity/flat"
	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/export"
)

// The caches spare reading all decisions, and indexing all spellings. Each is believed only if the archive has the very
// decision that it ends with, and a failure to write one only costs the next run time.

func (s *Store) cachePath(kind string) string {
	return filepath.Join(s.CacheDir, s.Entity.Name+"."+kind)
}

// cacheLayout begins each cache, and must rise when the types in one change. One of another layout is made again.
const cacheLayout = 3

// readCache decodes a cache's header, and has read take the arrays after it.
func (s *Store) readCache(kind string, header any, read func(in *flat.Reader)) (ok bool) {
	file, err := os.Open(s.cachePath(kind))
	if err != nil {
		return false
	}
	defer file.Close()
	in := &flat.Reader{From: file}
	if !slices.Equal(flat.Read[int](in), []int{cacheLayout}) || gob.NewDecoder(bytes.NewReader(flat.Read[byte](in))).Decode(header) != nil {
		return false
	}
	read(in)
	return !in.Damaged
}

func (s *Store) writeCache(kind string, header any, write func(out *bufio.Writer) error) {
	_ = os.MkdirAll(s.CacheDir, 0o755)
	_ = export.ToFile(s.cachePath(kind), func(file io.Writer) error {
		var encoded bytes.Buffer
		err, out := gob.NewEncoder(&encoded).Encode(header), bufio.NewWriter(file)
		flat.Write(out, []int{cacheLayout})
		flat.Write(out, encoded.Bytes())
		return errors.Join(err, write(out), out.Flush())
	})
}

// maxLag is how many decisions a cache may lack.
const maxLag = 8

// outgrows reports whether a cache should be written again. Catching up with a few names costs less than writing them all.
func (l *ledger) outgrows(saved mark) bool {
	return !slices.Contains(l.Recent, saved) || l.Keys.Len()-saved.Keys > l.Keys.Len()/40
}

func (s *Store) openLedger(ctx context.Context, trustCache bool) (*ledger, error) {
	l := &ledger{}
	if !trustCache || !s.readCache("ledger", &l.head, l.readArrays) {
		l = newLedger()
	} else if id, err := s.Archive.DecisionID(ctx, s.Entity.Name, l.Number); err != nil || id != l.ID {
		l = newLedger()
	}
	l.saved = l.mark()
	return l, l.catchUp(ctx, s.Archive, s.Entity.Name)
}

func (s *Store) saveLedger(l *ledger) {
	if l.outgrows(l.saved) {
		s.writeCache("ledger", l.head, l.writeArrays)
	}
}

type cachedDoubt struct {
	A, B, Reason int32
	Score        float64
}

func (l *ledger) writeArrays(out *bufio.Writer) error {
	var reasons flat.Phrases
	doubts := make([]cachedDoubt, len(l.Doubts))
	for i, d := range l.Doubts {
		doubts[i] = cachedDoubt{int32(d.A), int32(d.B), reasons.Number(d.Reason), d.Score}
	}
	l.Keys.Write(out)
	l.Reasons.Write(out)
	flat.Write(out, l.Entities)
	flat.Write(out, l.Issued)
	reasons.Write(out)
	flat.Write(out, doubts)
	return nil
}

func (l *ledger) readArrays(in *flat.Reader) {
	l.Keys, l.Reasons = flat.ReadTexts[key](in), flat.ReadTexts[string](in)
	l.Entities, l.Issued = flat.Read[int](in), flat.Read[bool](in)
	reasons, doubts := flat.ReadPhrases(in), flat.Read[cachedDoubt](in)
	l.Doubts = flat.WithRoom[archive.Doubt](len(doubts))
	for i, d := range doubts {
		l.Doubts[i] = archive.Doubt{A: int(d.A), B: int(d.B), Score: d.Score, Reason: reasons.Text(d.Reason)}
	}
}

// matcherHeader comes before the index in its cache.
type matcherHeader struct {
	Saved    mark
	Restored int
}

// readMatcher returns nil unless the cache has a matcher with the kind and overrides of these rules.
func (s *Store) readMatcher(rules archive.Rules) *matcher {
	var header matcherHeader
	m := &matcher{}
	if !s.readCache("index", &header, func(in *flat.Reader) {
		m.numbers = flat.Read[int](in)
		m.index, _ = match.Load(in.From, kindOf(rules.Kind), overridesOf(rules))
	}) || m.index == nil {
		return nil
	}
	m.saved, m.restored = header.Saved, header.Restored
	return m
}

// matcherFrom brings what readMatcher gave up to the ledger or, if it cannot, indexes the ledger afresh.
func (l *ledger) matcherFrom(cached *matcher) *matcher {
	if cached == nil || !slices.Contains(l.Recent, cached.saved) || !cached.catchUp(l) {
		return l.restore(l.Rules, nil)
	}
	return cached
}

// catchUp matches again the names that came after the cache, and reports whether that gives the ledger's entities.
func (m *matcher) catchUp(l *ledger) bool {
	later := l.Recent[slices.Index(l.Recent, m.saved)+1:]
	if len(later) == 0 {
		return true
	}
	for _, decision := range later {
		var names []match.Name
		for number := len(m.numbers) + 1; number < decision.Keys; number++ {
			names, m.numbers = append(names, l.Keys.At(number).name(l.Rules)), append(m.numbers, number)
		}
		m.index.Add(names)
	}
	_, entities := m.entities(0)
	return slices.Equal(entities, l.Entities[1:])
}

func (s *Store) saveMatcher(m *matcher, l *ledger) {
	if l.outgrows(m.saved) {
		s.writeCache("index", matcherHeader{l.mark(), m.restored}, func(out *bufio.Writer) error {
			flat.Write(out, m.numbers)
			return m.index.Save(out)
		})
	}
}
