// Package scratch holds a run's intermediate bytes outside memory.
package scratch

import (
	"fmt"
	"os"
	"sync"
)

// inMemory is how much a File holds before it touches the disk, so that small runs never do.
const inMemory = 8 << 20

// Piece is where some appended bytes lie.
type Piece struct {
	Offset, Length int64
}

// File is an append-only temporary file. It is safe for concurrent use, and it has no name, so a kill leaves nothing behind.
type File struct {
	dir string

	mu   sync.Mutex
	head []byte
	disk *os.File
	size int64
}

// New returns an empty File that spills into dir.
func New(dir string) *File { return &File{dir: dir} }

// Append stores a copy of data.
func (f *File) Append(data []byte) (Piece, error) {
	f.mu.Lock()
	piece := Piece{f.size, int64(len(data))}
	if f.disk == nil && f.size+piece.Length <= inMemory {
		f.head = append(f.head, data...)
		f.size += piece.Length
		f.mu.Unlock()
		return piece, nil
	}
	err := f.openDisk()
	if err == nil {
		f.size += piece.Length
	}
	f.mu.Unlock()
	if err == nil {
		_, err = f.disk.WriteAt(data, piece.Offset)
	}
	if err != nil {
		return Piece{}, fmt.Errorf("write scratch data: %w", err)
	}
	return piece, nil
}

func (f *File) openDisk() error {
	if f.disk != nil {
		return nil
	}
	file, err := os.CreateTemp(f.dir, "scratch-")
	if err != nil {
		return err
	}
	f.disk = file
	return os.Remove(file.Name())
}

// Read fills to, which is as long as piece.
func (f *File) Read(piece Piece, to []byte) error {
	f.mu.Lock()
	head, disk := f.head, f.disk
	f.mu.Unlock()
	if piece.Offset+piece.Length <= int64(len(head)) {
		copy(to, head[piece.Offset:])
		return nil
	}
	if _, err := disk.ReadAt(to, piece.Offset); err != nil {
		return fmt.Errorf("read scratch data: %w", err)
	}
	return nil
}

// Close frees the space in the background, since the system takes a while to drop a large file.
func (f *File) Close() {
	f.head = nil
	if f.disk != nil {
		go f.disk.Close()
	}
}
