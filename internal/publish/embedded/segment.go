package embedded

import (
	"encoding/binary"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"

	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/schema"
)

const (
	// A segment numbers its documents in 16 bits, which keeps a query's scores in the processor's cache.
	segmentDocuments = 1 << 16
	segmentBytes     = 48 << 20
	// A posting numbers its field in 8 bits. Any further fields share the last number.
	maxSearchFields = 1 << 8
)

// segment is some documents, numbered in the order of their IDs, with their words and columns. It never changes.
// Its file is its arrays in the order of (*segment).arrays and the machine's byte order,
// each after its size in 8 bytes and padded to a multiple of 8.
type segment struct {
	ids, bodies lists[byte]
	// words is sorted, so the postings of all that share a prefix lie together.
	words    lists[byte]
	postings lists[posting]
	// lengths has, for each searched field, each document's number of words, and totalLengths their sum.
	lengths      lists[uint16]
	totalLengths []uint64
	stored       []*column

	// columns has a func() *column for each path, stored or not.
	columns sync.Map
	mapped  mmap.MMap
	users   atomic.Int32
}

// posting says how often a word is in one field of one document. A word's postings are ordered by document.
type posting struct {
	doc          uint16
	field, count uint8
}

// column is one field's values, both ways round.
type column struct {
	keys lists[byte]
	// holders has the documents that hold each key.
	holders lists[uint16]
	// held has each document's keys, by number and in order, with any repeats.
	held lists[uint32]

	// shared numbers the keys as the other segments do. Its dictionary guards it.
	shared []uint32
}

// tape writes arrays to out or, if that is nil, points them into in.
type tape struct {
	out io.Writer
	in  []byte
	err error
}

func moveArray[T any](t *tape, array *[]T) {
	const sizeBytes = 8
	switch {
	case t.err != nil:
	case t.out != nil:
		data := recast[byte](*array)
		for _, piece := range [][]byte{binary.NativeEndian.AppendUint64(nil, uint64(len(data))), data, make([]byte, -len(data)&7)} {
			if t.err == nil {
				_, t.err = t.out.Write(piece)
			}
		}
	case len(t.in) < sizeBytes || binary.NativeEndian.Uint64(t.in) > uint64(len(t.in)-sizeBytes)&^7:
		t.err = errDamaged
	default:
		size, rest := binary.NativeEndian.Uint64(t.in), t.in[sizeBytes:]
		*array, t.in = recast[T](rest[:size]), rest[(size+7)&^7:]
	}
}

func moveLists[T any](t *tape, l *lists[T]) {
	moveArray(t, &l.starts)
	moveArray(t, &l.items)
	if t.err == nil && (l.len() < 0 || int(l.starts[l.len()]) != len(l.items)) {
		t.err = errDamaged
	}
}

func (s *segment) arrays(t *tape) error {
	moveLists(t, &s.ids)
	moveLists(t, &s.bodies)
	moveLists(t, &s.words)
	moveLists(t, &s.postings)
	moveLists(t, &s.lengths)
	moveArray(t, &s.totalLengths)
	for _, c := range s.stored {
		moveLists(t, &c.keys)
		moveLists(t, &c.holders)
		moveLists(t, &c.held)
	}
	return t.err
}

// openSegment maps a file, until its last user releases it.
func openSegment(path string, layout target.Layout) (*segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return nil, errDamaged
	}
	s := &segment{}
	if s.mapped, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
		return nil, err
	}
	s.users.Store(1)
	for _, path := range storedColumns(layout) {
		c := &column{}
		s.stored = append(s.stored, c)
		s.columns.Store(path, func() *column { return c })
	}
	if err := s.arrays(&tape{in: s.mapped}); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func (s *segment) release() {
	if s.users.Add(-1) == 0 {
		_ = s.mapped.Unmap()
	}
}

func (s *segment) column(field target.Field) *column {
	get, ok := s.columns.Load(field.Path)
	if !ok {
		get, _ = s.columns.LoadOrStore(field.Path, sync.OnceValue(func() *column { return s.deriveColumn(field.Path, field.Type) }))
	}
	return get.(func() *column)()
}

func (s *segment) deriveColumn(path string, of schema.Type) *column {
	values, fields := newColumnBuilder(of), newPicker([]string{path})
	for doc := range s.bodies.len() {
		fields.pick(s.bodies.at(doc), func(_ int, text string, number bool) { values.add(doc, text, number) })
	}
	return values.finish(s.bodies.len())
}
