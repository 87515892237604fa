package load

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/warehouse"
)

// insertBytes is about how much staged data goes to the warehouse at a time.
const insertBytes = 512 << 10

// A staged record is its ID, position, number in its batch, row count, length and document, and then its rows in one table.
const stagedHeader = 16 + 8 + 4 + 4 + 4 + 4

func appendStaged(to []byte, number int, entry *ledger.Entry, rows mapping.Rows) []byte {
	to = append(to, entry.ID[:]...)
	to = binary.LittleEndian.AppendUint64(to, uint64(entry.Position))
	to = binary.LittleEndian.AppendUint32(to, uint32(number))
	to = binary.LittleEndian.AppendUint32(to, uint32(rows.Count))
	to = binary.LittleEndian.AppendUint32(to, uint32(len(rows.Data)))
	to = binary.LittleEndian.AppendUint32(to, entry.Doc)
	return append(to, rows.Data...)
}

func cutStaged(staged []byte) (header, rows, rest []byte) {
	end := stagedHeader + int(binary.LittleEndian.Uint32(staged[32:]))
	return staged[:stagedHeader], staged[stagedHeader:end], staged[end:]
}

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// batchesOf serves one segment of each staged batch, several small ones at a time, through finish.
func (st *stage) batchesOf(batches []*stagedBatch, pick func(*stagedBatch) segment, finish func(to, staged []byte, batch *stagedBatch) []byte) warehouse.Batches {
	var groups [][]*stagedBatch
	var rows int64
	size := int64(insertBytes)
	for _, batch := range batches {
		segment := pick(batch)
		if segment.rows == 0 {
			continue
		}
		if size >= insertBytes {
			groups, size = append(groups, nil), 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], batch)
		size += segment.Length
		rows += segment.rows
	}
	return warehouse.Batches{Count: len(groups), Rows: rows, Read: func(group int, to []byte) ([]byte, error) {
		buffer := readBuffers.Get().(*[]byte)
		defer readBuffers.Put(buffer)
		for _, batch := range groups[group] {
			piece := pick(batch).Piece
			*buffer = slices.Grow((*buffer)[:0], int(piece.Length))[:piece.Length]
			if err := st.file.Read(piece, *buffer); err != nil {
				return nil, err
			}
			to = finish(slices.Grow(to, len(*buffer)), *buffer, batch)
		}
		return to, nil
	}}
}

func (st *stage) winningBatches() []*stagedBatch {
	return slices.DeleteFunc(slices.Clone(st.batches), func(batch *stagedBatch) bool {
		return !slices.ContainsFunc(batch.write, func(occurrence uint32) bool { return occurrence != 0 })
	})
}

// winners serves a table's rows of the records that are to be written.
func (st *stage) winners(table, run int, task progress.Task) warehouse.Batches {
	return st.rowsOf(st.winningBatches(), table, run, task, func(batch *stagedBatch, _ ledger.ID, number uint32) uint32 { return batch.write[number] })
}

// rowsOf serves a table's rows with the columns that Millrace adds, leaving out the records whose occurrence is 0.
func (st *stage) rowsOf(batches []*stagedBatch, table, run int, task progress.Task, occurrenceOf func(batch *stagedBatch, id ledger.ID, number uint32) uint32) warehouse.Batches {
	dataset := st.source.Dataset
	depth := dataset.Depth(table)
	fields := len(dataset.Tables[table].Columns) + depth
	var failed atomic.Pointer[error]
	served := st.batchesOf(batches, func(b *stagedBatch) segment { return b.tables[table] }, func(to, staged []byte, batch *stagedBatch) []byte {
		var origin []byte
		var originOf uint32
		written := int64(0)
		for len(staged) > 0 {
			var header, rows []byte
			header, rows, staged = cutStaged(staged)
			occurrence := occurrenceOf(batch, ledger.ID(header), binary.LittleEndian.Uint32(header[24:]))
			if occurrence == 0 {
				continue
			}
			id := ledger.ID(header).Occurrence(occurrence)
			if depth == 0 {
				if doc := binary.LittleEndian.Uint32(header[36:]); origin == nil || doc != originOf {
					document, err := st.descriptions.Of(st.step.Doc(doc))
					if err != nil {
						failed.Store(&err)
					}
					origin, originOf = record.AppendBytes(record.AppendBytes(origin[:0], st.source.Name), document.SHA256), doc
				}
				to = append(record.AppendBytes(append(to, rows...), id[:]), origin...)
				to = record.AppendInt(record.AppendInt(to, record.Int(header[16:])), int64(run))
				written++
				continue
			}
			for range binary.LittleEndian.Uint32(header[28:]) {
				var row []byte
				row, rows = cutRow(rows, fields)
				to = record.AppendBytes(append(to, row...), id[:])
			}
		}
		task.Add(written)
		return to
	})
	read := served.Read
	served.Read = func(group int, to []byte) ([]byte, error) {
		to, err := read(group, to)
		if cause := failed.Load(); cause != nil {
			return nil, *cause
		}
		return to, err
	}
	return served
}

func cutRow(rows []byte, fields int) (row, rest []byte) {
	rest = rows
	for range fields {
		_, rest = record.Next(rest)
	}
	return rows[:len(rows)-len(rest)], rest
}
