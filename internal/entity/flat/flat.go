// Package flat writes arrays as they lie in memory, for caches that would cost more to decode than they save.
// Each array comes after its length and a checksum of that length, and before a checksum of its bytes.
package flat

import (
	"bufio"
	"encoding/binary"
	"io"
	"unsafe"

	"github.com/zeebo/xxh3"
)

func bytesOf[T any](array []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), len(array)*int(unsafe.Sizeof(element)))
}

// Write takes an array of a type without pointers. It leaves errors to the writer's Flush.
func Write[T any](w *bufio.Writer, array []T) {
	for _, part := range [][]byte{bytesOf([]int64{int64(len(array))}), bytesOf(array)} {
		_, _ = w.Write(part)
		_, _ = w.Write(binary.LittleEndian.AppendUint64(nil, xxh3.Hash(part)))
	}
}

// A Reader gives only empty arrays once it is Damaged.
type Reader struct {
	From    io.Reader
	Damaged bool
}

func (r *Reader) fill(part []byte) bool {
	var sum uint64
	if !r.Damaged {
		_, err := io.ReadFull(r.From, part)
		r.Damaged = err != nil || binary.Read(r.From, binary.LittleEndian, &sum) != nil || sum != xxh3.Hash(part)
	}
	return !r.Damaged
}

// WithRoom makes an array that a few more elements will not have to move.
func WithRoom[T any](length int) []T { return make([]T, length, length+length/16) }

// Read returns what Write was given.
func Read[T any](r *Reader) []T {
	length := []int64{0}
	if !r.fill(bytesOf(length)) {
		return nil
	}
	array := WithRoom[T](int(length[0]))
	if !r.fill(bytesOf(array)) {
		return nil
	}
	return array
}
