package listing

import (
	"bufio"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/archive"
)

// Journal lists the keys that an unfinished fetch found unchanged. No manifest has them, and
// without it a killed re-crawl would start over. Losing it costs only time, so it reports no failure.
type Journal struct {
	path string
	// The file is follows, began, and then a hash of each key.
	follows, began int64
}

// OpenJournal marks as resumed what a recent fetch confirmed after the same whole manifest,
// unless another machine has checked the source since.
func OpenJournal(path string, manifests []*archive.Outline, checked time.Time, documents *Documents) *Journal {
	j := &Journal{path: path, began: time.Now().Unix()}
	for _, manifest := range slices.Backward(manifests) {
		if !manifest.Partial {
			j.follows = manifest.Time.UnixMicro()
			break
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return j
	}
	defer file.Close()
	in := bufio.NewReader(file)
	var head [2]int64
	if binary.Read(in, binary.BigEndian, &head) != nil || head[0] != j.follows || head[1] < checked.Unix() || time.Since(time.Unix(head[1], 0)) >= resumeWithin {
		j.Remove()
		return j
	}
	for key := make([]byte, 16); ; {
		if _, err := io.ReadFull(in, key); err != nil {
			return j
		}
		documents.markResumed(xxh3.Uint128{Hi: binary.BigEndian.Uint64(key), Lo: binary.BigEndian.Uint64(key[8:])})
	}
}

// Add takes keys' hashes. It may be called on nil.
func (j *Journal) Add(keys []xxh3.Uint128) {
	if j == nil || len(keys) == 0 {
		return
	}
	_ = os.MkdirAll(filepath.Dir(j.path), 0o755)
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		_ = binary.Write(file, binary.BigEndian, [2]int64{j.follows, j.began})
	}
	_ = binary.Write(file, binary.BigEndian, keys)
}

// Remove may be called on nil.
func (j *Journal) Remove() {
	if j != nil {
		_ = os.Remove(j.path)
	}
}
