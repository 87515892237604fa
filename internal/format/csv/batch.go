package csv

import (
	"bytes"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
	"github.com/millrace/millrace/internal/format/table"
)

// byteOrderMark occurs inside a document that was made by joining files.
const byteOrderMark = "\uFEFF"

// buffer is a stretch of a document, and the records in it.
type buffer struct {
	text    []byte
	records []span
}

var buffers = sync.Pool{New: func() any { return &buffer{text: make([]byte, 0, format.BatchBytes)} }}

func newBuffer() *buffer {
	b, _ := buffers.Get().(*buffer)
	b.text, b.records = b.text[:0], b.records[:0]
	return b
}

func (b *buffer) release() {
	if cap(b.text) <= 2*format.BatchBytes {
		buffers.Put(b)
	}
}

// document is what a document's batches share.
type document struct {
	layout
	context uint64
	// filler marks the bytes that a row may start with before it shows whether it is a record.
	filler [256]bool
	// headerWords holds the first word of each header row.
	headerWords [][]byte
}

func newDocument(l layout) *document {
	d := &document{layout: l, context: l.binding.Context(fmt.Sprint(l.dialect))}
	for c := range d.filler {
		// Beyond ASCII there are spaces too, and the byte-order mark.
		d.filler[c] = c <= ' ' || c >= utf8.RuneSelf || byte(c) == l.quote || bytes.IndexByte(l.delimiter, byte(c)) >= 0
	}
	for _, row := range l.binding.Header {
		var text []byte
		for _, name := range row {
			text = append(append(text, name...), ' ')
		}
		word := d.skipFiller(text)
		for i, c := range word {
			if d.filler[c] {
				word = word[:i]
				break
			}
		}
		d.headerWords = append(d.headerWords, word)
	}
	return d
}

func (d *document) skipFiller(text []byte) []byte {
	for len(text) > 0 && d.filler[text[0]] {
		text = text[1:]
	}
	return text
}

// surelyRecord spares nearly every row the splitting that tells if it is empty or a header.
func (d *document) surelyRecord(raw []byte) bool {
	raw = d.skipFiller(raw)
	for _, word := range d.headerWords {
		if len(word) > 0 && len(raw) >= len(word) && bytes.EqualFold(raw[:len(word)], word) {
			return false
		}
	}
	return len(raw) > 0
}

type batch struct {
	document *document
	buffer   *buffer

	splitter splitter
	record   format.Record
	row      table.Row
	// open says that the record has no line end.
	open bool
	// refusal fails the whole document.
	refusal error
}

// Each implements format.Batch.
func (b *batch) Each(visit func(*format.Record)) error {
	defer b.buffer.release()
	b.splitter.dialect = b.document.dialect
	parse := b.parse
	for _, place := range b.buffer.records {
		raw := b.buffer.text[place.start:place.end:place.end]
		if !b.document.surelyRecord(raw) && !b.isRecord(raw) {
			continue
		}
		context := b.document.context
		if b.open = place.end == len(b.buffer.text); b.open {
			// A short row is judged differently when the document ends in it.
			context++
		}
		for shape := range b.document.binding.Shapes() {
			b.record = format.Record{Shape: shape, Position: place.line, Raw: raw, Context: context, Parse: parse}
			visit(&b.record)
		}
		if b.refusal != nil {
			break
		}
	}
	return b.refusal
}

// ListFields implements format.FieldLister.
func (b *batch) ListFields(thorough bool, visit func(name string, read bool)) bool {
	return b.document.binding.ListFields(thorough, visit)
}

// EndsOpen implements format.OpenEnder.
func (b *batch) EndsOpen() bool {
	records := b.buffer.records
	return len(records) > 0 && records[len(records)-1].end == len(b.buffer.text)
}

func (b *batch) isRecord(raw []byte) bool {
	cells, _ := b.splitter.split(bytes.Trim(raw, byteOrderMark+endOfFileMark))
	return b.document.binding.IsRecord(cells)
}

func (b *batch) parse() (format.Node, error) {
	cells, stray := b.splitter.split(b.record.Raw)
	b.row.Cells, b.refusal = cells, b.document.binding.CheckOrder(b.record.Position, cells)
	err := b.document.binding.Read(&b.row, b.record.Shape, b.open)
	if stray != none {
		b.row.Cells, err = cells[:min(stray, len(b.row.Cells))], b.strayError(stray)
	}
	if misfit := charset.Check(b.record.Raw); misfit != nil {
		err = misfit
		for i, cell := range cells {
			if !utf8.Valid(cell.Text) {
				cells[i].Text = nil
			}
		}
	}
	return &b.row, err
}

func (b *batch) strayError(cell int) error {
	cause := ", so the lines after it were read as rows of their own: check that they are"
	if b.open {
		cause = ", so the document may be cut short"
	} else if bytes.Count(b.record.Raw, []byte{b.document.quote})%2 == 0 {
		cause = ""
	}
	return fmt.Errorf("cell %d starts with a quote but does not end with one%s. If this file's quotes are plain text, set `quote: none`", cell+1, cause)
}

func texts(cells []format.Value) []string {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = string(cell.Text)
	}
	return row
}
