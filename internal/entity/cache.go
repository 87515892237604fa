package entity

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/export"
)

// The caches spare reading all decisions, and indexing all spellings. Each is believed only if the archive has the very
// decision that it ends with, and a failure to write one only costs the next run time.

func (s *Store) cachePath(kind string) string {
	return filepath.Join(s.CacheDir, s.Entity.Name+"."+kind)
}

// cacheLayout begins each cache, and must rise when the types in one change. One of another layout is made again.
const cacheLayout = 1

func (s *Store) readCache(kind string, read func(in *bufio.Reader) error) error {
	file, err := os.Open(s.cachePath(kind))
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(s2.NewReader(file))
	if layout, _ := in.ReadByte(); layout != cacheLayout {
		return match.ErrStale
	}
	return read(in)
}

// writeCache uses S2 for its checksums, since a damaged ledger would give wrong IDs.
func (s *Store) writeCache(kind string, write func(out io.Writer) error) {
	_ = os.MkdirAll(s.CacheDir, 0o755)
	_ = export.ToFile(s.cachePath(kind), func(file io.Writer) error {
		out := s2.NewWriter(file, s2.WriterUncompressed())
		_, err := out.Write([]byte{cacheLayout})
		return errors.Join(err, write(out), out.Close())
	})
}

// maxLag is how many decisions a cache may lack.
const maxLag = 8

// outgrows reports whether a cache should be written again. Catching up with a few names costs less than writing them all.
func (l *ledger) outgrows(saved mark) bool {
	return !slices.Contains(l.Recent, saved) || len(l.Keys)-saved.Keys > len(l.Keys)/40
}

func (s *Store) openLedger(ctx context.Context, trustCache bool) (*ledger, error) {
	l := &ledger{}
	if !trustCache || s.readCache("ledger", l.decode) != nil {
		l = newLedger()
	} else if id, err := s.Archive.DecisionID(ctx, s.Entity.Name, l.Number); err != nil || id != l.ID {
		l = newLedger()
	}
	l.saved = l.mark()
	return l, l.catchUp(ctx, s.Archive, s.Entity.Name)
}

func (s *Store) saveLedger(l *ledger) {
	if l.outgrows(l.saved) {
		s.writeCache("ledger", l.encode)
	}
}

func (l *ledger) encode(out io.Writer) error {
	rest, encoder := *l, gob.NewEncoder(out)
	rest.Keys, rest.Reasons = nil, nil
	return errors.Join(encoder.Encode(&rest), writeTexts(encoder, out, l.Keys), writeTexts(encoder, out, l.Reasons))
}

func (l *ledger) decode(in *bufio.Reader) (err error) {
	decoder := gob.NewDecoder(in)
	if err := decoder.Decode(l); err != nil {
		return err
	}
	if l.Keys, err = readTexts[key](decoder, in); err == nil {
		l.Reasons, err = readTexts[string](decoder, in)
	}
	return err
}

// writeTexts writes texts end to end, so that reading them takes one allocation.
func writeTexts[T ~string](encoder *gob.Encoder, to io.Writer, texts []T) error {
	lengths := make([]int32, len(texts))
	for i, text := range texts {
		lengths[i] = int32(len(text))
	}
	if err := encoder.Encode(lengths); err != nil {
		return err
	}
	out := bufio.NewWriter(to)
	for _, text := range texts {
		_, _ = out.WriteString(string(text)) // Flush reports it.
	}
	return out.Flush()
}

func readTexts[T ~string](decoder *gob.Decoder, in io.Reader) ([]T, error) {
	var lengths []int32
	if err := decoder.Decode(&lengths); err != nil {
		return nil, err
	}
	total := 0
	for _, length := range lengths {
		total += int(length)
	}
	var joined strings.Builder
	joined.Grow(total)
	if _, err := io.CopyN(&joined, in, int64(total)); err != nil {
		return nil, err
	}
	// The room to spare is for the names that are about to arrive.
	texts, rest := make([]T, len(lengths), len(lengths)+len(lengths)/16), joined.String()
	for i, length := range lengths {
		texts[i], rest = T(rest[:length]), rest[length:]
	}
	return texts, nil
}

// matcherHeader comes before the index in its cache.
type matcherHeader struct {
	Saved    mark
	Numbers  []int
	Restored int
}

func (s *Store) openMatcher(l *ledger) *matcher {
	var m *matcher
	err := s.readCache("index", func(in *bufio.Reader) (err error) {
		var header matcherHeader
		if gob.NewDecoder(in).Decode(&header) != nil || !slices.Contains(l.Recent, header.Saved) {
			return match.ErrStale
		}
		m = &matcher{numbers: header.Numbers, restored: header.Restored, saved: header.Saved}
		m.index, err = match.Load(in, kindOf(l.Rules.Kind), overridesOf(l.Rules))
		return err
	})
	if err != nil || !m.catchUp(l) {
		return l.restore(l.Rules, nil)
	}
	return m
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
			names, m.numbers = append(names, l.Keys[number].name(l.Rules)), append(m.numbers, number)
		}
		m.index.Add(names)
	}
	entities, _ := m.entities()
	return slices.Equal(entities, l.Entities)
}

func (s *Store) saveMatcher(m *matcher, l *ledger) {
	if l.outgrows(m.saved) {
		s.writeCache("index", func(out io.Writer) error {
			return errors.Join(gob.NewEncoder(out).Encode(matcherHeader{l.mark(), m.numbers, m.restored}), m.index.Save(out))
		})
	}
}
