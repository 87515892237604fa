// Package holdings is the disposable ledger of what an index holds: each document's ID, the hash of its
// content and any reason for its rejection.
//
// A ledger is a folder. Its base file has the entries in the parts of package spool, and is never changed.
// Its head names the base and has the entries made since, and is replaced atomically.
package holdings

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/publish/spool"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/stamp"
)

// ErrDamaged means that the ledger must be started afresh.
var ErrDamaged = errors.New("the index's ledger is damaged")

// State is what the entries reflect.
type State struct {
	// Generation is the target's. It is empty in a new ledger.
	Generation string
	// Definition and Layout are digests of the index's options and of its fields.
	Definition, Layout string
	// Stamps and Runs are those of the tables, by stamp.Key. Only a dataset's table has a run.
	Stamps stamp.Stamps
	Runs   map[string]int64
	// Names has, for each table of names that links use, the entity of each.
	Names map[string][]int64
	// Sending holds from before changes are sent until the target has committed them.
	Sending bool
}

// Entry is one document. Without a Hash, it removes the ID's earlier entry.
type Entry struct {
	ID, Hash []byte
	// Reason and Raw are set for a rejection.
	Reason, Raw []byte
}

// Append encodes the entry as a spool would.
func (e Entry) Append(rows []byte) []byte {
	for _, field := range [...][]byte{e.ID, e.Hash, e.Reason, e.Raw} {
		rows = record.AppendBytes(rows, field)
	}
	return rows
}

// AddTo stores the entry in a spool.
func (e Entry) AddTo(s *spool.Spool) error { return s.Add(e.ID, e.Hash, e.Reason, e.Raw) }

// Entries iterates over encoded entries.
func Entries(rows []byte) func(yield func(Entry) bool) {
	return func(yield func(Entry) bool) {
		for rest := rows; len(rest) > 0; {
			var e Entry
			if rest = spool.Scan(rest, &e.ID, &e.Hash, &e.Reason, &e.Raw); !yield(e) {
				return
			}
		}
	}
}

// layout seeds the head's checksum, and must rise when the files change. A ledger of another layout then counts as lost.
const layout = 1

type head struct {
	State
	// Saves rises within a generation.
	Saves  int64
	Base   string
	Pieces [spool.Parts]piece
	// Recent entries override the base, and later ones the earlier.
	Recent [spool.Parts][]byte
}

type piece struct {
	Offset, Length int64
	Sum            uint64
}

// Ledger may be read by several goroutines, and is saved by one process at a time.
type Ledger struct {
	head
	dir  string
	base *os.File
	// shared is nil for a ledger that is only in dir, and revision is what it was last seen to hold.
	shared   *Shared
	revision string
}

// Open returns an empty ledger if dir has none that is whole.
func Open(dir string) (*Ledger, error) {
	l := &Ledger{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, "head"))
	if l.decode(data); l.Base != "" {
		l.base, err = os.Open(filepath.Join(dir, l.Base))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return &Ledger{dir: dir}, nil
	}
	return l, err
}

// decode leaves the ledger empty unless the head is whole.
func (l *Ledger) decode(data []byte) {
	if len(data) > 8 && binary.LittleEndian.Uint64(data) == xxh3.HashSeed(data[8:], layout) && gob.NewDecoder(bytes.NewReader(data[8:])).Decode(&l.head) != nil {
		l.Reset()
	}
}

// Dir is the ledger's folder.
func (l *Ledger) Dir() string { return l.dir }

// Reset forgets everything, and leaves the folder alone until Save.
func (l *Ledger) Reset() {
	l.Close()
	l.head, l.base = head{}, nil
}

// Close lets go of the base.
func (l *Ledger) Close() {
	if l.base != nil {
		_ = l.base.Close()
	}
}

// Each visits a part's entries, which lie in buffer until it is used again.
func (l *Ledger) Each(part int, buffer *[]byte, visit func(Entry) error) error {
	return l.each(part, l.Recent[part], buffer, visit)
}

func (l *Ledger) each(part int, recent []byte, buffer *[]byte, visit func(Entry) error) error {
	p := l.Pieces[part]
	*buffer = slices.Grow((*buffer)[:0], int(p.Length))[:p.Length]
	if p.Length > 0 {
		if _, err := l.base.ReadAt(*buffer, p.Offset); err != nil || xxh3.Hash(*buffer) != p.Sum {
			return ErrDamaged
		}
	}
	// latest counts down to each ID's last entry.
	latest := map[string]int{}
	for e := range Entries(recent) {
		latest[string(e.ID)]++
	}
	for e := range Entries(*buffer) {
		if latest[string(e.ID)] == 0 {
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	for e := range Entries(recent) {
		if left := latest[string(e.ID)]; left > 1 {
			latest[string(e.ID)] = left - 1
		} else if len(e.Hash) > 0 {
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// Save durably sets the state and adds each part's changes, which come to about size bytes.
// After an error the Ledger must not be used.
func (l *Ledger) Save(ctx context.Context, state State, size int64, changes func(part int) ([]byte, error)) error {
	if err := os.MkdirAll(l.dir, 0o777); err != nil {
		return err
	}
	var baseSize int64
	for part, recent := range l.Recent {
		size, baseSize = size+int64(len(recent)), baseSize+l.Pieces[part].Length
	}
	if size > max(leastRecent, baseSize/recentShare) {
		if err := l.compact(ctx, changes); err != nil {
			return err
		}
	} else {
		for part := range l.Recent {
			rows, err := changes(part)
			if err != nil {
				return err
			}
			l.Recent[part] = append(l.Recent[part], rows...)
		}
	}
	l.State = state
	l.Saves++
	return l.writeHead(ctx)
}
