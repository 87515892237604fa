package holdings

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/publish/spool"
)

// The head is written at every change, so it is merged into a new base once it passes a share of the old one.
const (
	leastRecent = 64 << 10
	recentShare = 32
)

func (l *Ledger) compact(ctx context.Context, changes func(part int) ([]byte, error)) error {
	file, err := os.CreateTemp(l.dir, "base-")
	if err != nil {
		return err
	}
	next := head{Saves: l.Saves, Base: filepath.Base(file.Name())}
	var size atomic.Int64
	type buffers struct{ old, merged []byte }
	err = spool.EachPart(ctx, func(b *buffers, part int) error {
		rows, err := changes(part)
		if err != nil {
			return err
		}
		b.merged = b.merged[:0]
		err = l.each(part, slices.Concat(l.Recent[part], rows), &b.old, func(e Entry) error {
			b.merged = e.Append(b.merged)
			return nil
		})
		if err != nil {
			return err
		}
		length := int64(len(b.merged))
		next.Pieces[part] = piece{size.Add(length) - length, length, xxh3.Hash(b.merged)}
		_, err = file.WriteAt(b.merged, next.Pieces[part].Offset)
		return err
	})
	l.Close()
	l.head, l.base = next, file
	return cmp.Or(err, file.Sync())
}

// writeHead is the commit point. It then removes other bases, those of killed runs included.
func (l *Ledger) writeHead(ctx context.Context) error {
	encoded := bytes.NewBuffer(make([]byte, 8))
	if err := gob.NewEncoder(encoded).Encode(&l.head); err != nil {
		return err
	}
	data := encoded.Bytes()
	binary.LittleEndian.PutUint64(data, xxh3.HashSeed(data[8:], layout))
	if l.shared != nil {
		if err := l.shared.save(ctx, l, data); err != nil {
			return err
		}
	}
	draft, err := os.Create(filepath.Join(l.dir, "draft"))
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), filepath.Join(l.dir, "head")); err != nil {
		return err
	}
	folder, err := os.Open(l.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); err != nil {
		return err
	}
	l.removeOtherBases()
	return nil
}

// removeOtherBases reports no failure, since the next save tries again.
func (l *Ledger) removeOtherBases() {
	entries, _ := os.ReadDir(l.dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "base-") && name != l.Base {
			_ = os.Remove(filepath.Join(l.dir, name))
		}
	}
}
