package duckdb

import "unsafe"

// chunkRows is the number of values that a vector has room for.
const chunkRows = 2048

// inlineBytes is the longest string that is held in its vector.
const inlineBytes = 12

// text is duckdb_string_t. A short string runs on from prefix over address, padded with zeros.
type text struct {
	length  uint32
	prefix  [4]byte
	address uintptr
}

// hugeint is duckdb_hugeint. A UUID is one with its top bit flipped.
type hugeint struct {
	low  uint64
	high int64
}

// span is duckdb_list_entry: a list's place in the child vector.
type span struct{ offset, length uint64 }

// slot is the place of a row in a vector's data.
func slot[T any](data unsafe.Pointer, row int) *T {
	var value T
	return (*T)(unsafe.Add(data, uintptr(row)*unsafe.Sizeof(value)))
}

// set refers to a long value rather than copying it, so the value must be pinned.
func (t *text) set(value []byte) {
	if len(value) > inlineBytes {
		t.length, t.prefix, t.address = uint32(len(value)), [4]byte(value), uintptr(unsafe.Pointer(&value[0]))
		return
	}
	*t = text{length: uint32(len(value))}
	copy(t.inline(), value)
}

func (t *text) bytes() []byte {
	if t.length > inlineBytes {
		return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.address)), t.length)
	}
	return t.inline()[:t.length:t.length]
}

func (t *text) inline() []byte { return (*[inlineBytes]byte)(unsafe.Pointer(&t.prefix))[:] }

// decimalBytes is the size of the integer that holds a decimal.
func decimalBytes(precision int) int {
	switch {
	case precision <= 4:
		return 2
	case precision <= 9:
		return 4
	case precision <= 18:
		return 8
	default:
		return 16
	}
}
