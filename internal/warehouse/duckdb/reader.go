package duckdb

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

// reader turns batches into data chunks for one thread. A chunk's long strings point into
// buffer, which is safe since an insert has copied a chunk before it asks for the next.
type reader struct {
	source       *source
	buffer, rest []byte
	pinner       runtime.Pinner
	vectors      []vectorWriter
	// longest is the longest row so far, for which DuckDB has been granted memory.
	longest int
}

// shape is how a value is laid out in a vector.
type shape uint8

const (
	asText shape = iota
	as8
	as16
	as32
	as64
	as128
	asUUID
)

type vectorWriter struct {
	vector         api.Vector
	shape          shape
	data, validity unsafe.Pointer
}

// fill leaves the chunk empty when there are no more batches.
func (r *reader) fill(chunk api.DataChunk) (err error) {
	defer func() {
		// A panic must not unwind through DuckDB.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a batch does not hold whole rows of the table's columns: %v", cause)
		}
	}()
	if err := r.advance(); err != nil {
		return err
	}
	for i, column := range r.source.columns {
		vector := api.DataChunkGetVector(chunk, api.IdxT(i))
		r.vectors[i] = vectorWriter{vector: vector, shape: shapeOf(column.Type), data: api.VectorGetData(vector)}
	}
	row, rest, longest := 0, r.rest, r.longest
	for ; row < chunkRows && len(rest) > 0; row++ {
		before := len(rest)
		for i := range r.vectors {
			var value []byte
			value, rest = record.Next(rest)
			r.vectors[i].set(row, value)
		}
		longest = max(longest, before-len(rest))
	}
	api.DataChunkSetSize(chunk, api.IdxT(row))
	if more := chunkMemory(longest) - chunkMemory(r.longest); more > 0 {
		r.source.memory.change(load{bytes: more}, 1)
	}
	r.rest, r.longest = rest, longest
	return r.source.memory.longest.raise(longest)
}

// advance reads batches until one has rows, or none is left.
func (r *reader) advance() error {
	for len(r.rest) == 0 {
		batch := int(r.source.next.Add(1)) - 1
		if batch >= r.source.batches.Count {
			return nil
		}
		r.pinner.Unpin()
		var err error
		if r.buffer, err = r.source.batches.Read(batch, r.buffer[:0]); err != nil {
			return err
		}
		if r.rest = r.buffer[:len(r.buffer):len(r.buffer)]; len(r.rest) > 0 {
			r.pinner.Pin(&r.rest[0])
		}
	}
	return nil
}

func shapeOf(t schema.Type) shape {
	switch t.Kind {
	case schema.Text, schema.JSON:
		return asText
	case schema.Boolean:
		return as8
	case schema.Date:
		return as32
	case schema.UUID:
		return asUUID
	case schema.Decimal:
		return [...]shape{2: as16, 4: as32, 8: as64, 16: as128}[decimalBytes(t.Precision)]
	default:
		return as64
	}
}

func (w *vectorWriter) set(row int, value []byte) {
	if value == nil {
		w.setNull(row)
		return
	}
	switch w.shape {
	case asText:
		slot[text](w.data, row).set(value)
	case as8:
		*slot[byte](w.data, row) = value[0]
	case as16:
		*slot[int16](w.data, row) = int16(record.Int(value))
	case as32:
		*slot[int32](w.data, row) = int32(record.Int(value))
	case as64:
		*slot[int64](w.data, row) = record.Int(value)
	case as128:
		*slot[hugeint](w.data, row) = hugeint{uint64(record.Int(value)), record.Int(value[8:])}
	case asUUID:
		*slot[hugeint](w.data, row) = hugeint{binary.BigEndian.Uint64(value[8:]), int64(binary.BigEndian.Uint64(value) ^ 1<<63)}
	}
}

func (w *vectorWriter) setNull(row int) {
	if w.validity == nil {
		api.VectorEnsureValidityWritable(w.vector)
		w.validity = api.VectorGetValidity(w.vector)
	}
	*slot[uint64](w.validity, row/64) &^= 1 << (row % 64)
	if w.shape == asText {
		*slot[text](w.data, row) = text{} // It may still point into an earlier batch.
	}
}
