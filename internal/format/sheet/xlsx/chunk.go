package xlsx

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/sheet/book"
)

// chunk is the XML of some whole rows.
type chunk struct {
	*grid
	xml []byte
	// above is the number of the row before them.
	above int
}

// Rows implements book.Chunk.
func (c *chunk) Rows(visit func(int, []format.Value) error) error {
	p := rowParser{workbook: c.workbook, tokens: newTokens(bytes.NewReader(c.xml)), number: c.above}
	if !utf8.Valid(c.xml) {
		p.fail(errEncoding)
	}
	for p.next() {
		if !p.opens() || string(p.name) != "row" {
			continue
		}
		if p.readRow(); p.err != nil || len(p.row) == 0 {
			continue
		}
		if c.cells.Add(int64(len(p.row))) > maxCells {
			return fmt.Errorf("the workbook has more cells than the limit of %d, counting the gaps in its rows", maxCells)
		}
		if err := visit(p.number, p.row); err != nil {
			return err
		}
	}
	if p.err != nil {
		return book.Damaged(fmt.Errorf("near row %d, %w", p.number, p.err))
	}
	return nil
}

type rowParser struct {
	*workbook
	*tokens
	number int
	row    []format.Value
	// texts holds the row's values, and written and formula the present cell's elements.
	texts, written, formula []byte
}

func (p *rowParser) readRow() {
	previous := p.number
	p.number, p.row, p.texts = rowNumber(p.tokens, previous), p.row[:0], p.texts[:0]
	if p.number <= previous || p.number > book.MaxRows {
		p.fail(fmt.Errorf("row numbers must rise, up to the limit of %d", book.MaxRows))
	}
	if p.isEmpty() {
		return
	}
	for column := 0; p.within("row"); {
		switch {
		case !p.opens():
		case string(p.name) == "c":
			column = p.readCell(column) + 1
		case string(p.name) == "row":
			p.fail(errUnclosed)
		}
	}
}

// cellType is a cell's t attribute.
type cellType uint8

const (
	numberCell cellType = iota
	sharedCell
	booleanCell
	dateCell
	textCell
)

func parseCellType(text []byte) cellType {
	switch string(text) {
	case "n", "":
		return numberCell
	case "s":
		return sharedCell
	case "b":
		return booleanCell
	case "d":
		return dateCell
	}
	return textCell
}

// readCell returns the cell's column, which is the one given unless the cell has an address.
func (p *rowParser) readCell(column int) int {
	kind, style, placed := numberCell, 0, true
	for key, value, rest := nextAttribute(p.attributes); len(key) > 0; key, value, rest = nextAttribute(rest) {
		switch string(key) {
		case "r":
			column, _, placed = reference(value)
		case "s":
			style, _ = index(value)
		case "t":
			kind = parseCellType(value)
		}
	}
	if !placed || column >= book.MaxColumns {
		p.fail(fmt.Errorf("a cell has no address within the limit of %d columns", book.MaxColumns))
	}
	if p.isEmpty() {
		return column
	}
	if value := p.readContent(kind, style); p.err == nil {
		p.row = book.Put(p.row, column, value)
	}
	return column
}

func (p *rowParser) readContent(kind cellType, style int) format.Value {
	p.written, p.formula = p.written[:0], p.formula[:0]
	saved := false
	for p.within("c") {
		if !p.opens() {
			continue
		}
		switch string(p.name) {
		case "v":
			p.written, saved = unescapeUnits(p.text(p.written[:0], "v"), 0), true
		case "is":
			p.written, saved, kind = p.richText(p.written[:0], "is"), true, textCell
		case "f":
			p.formula = p.text(append(p.formula[:0], '='), "f")
		case "c", "row":
			p.fail(errUnclosed)
		}
	}
	if kind != textCell {
		p.written = bytes.TrimSpace(p.written)
		saved = len(p.written) > 0
	}
	if !saved || len(p.formula) > 0 && p.zeroIsUncomputed && string(p.written) == "0" {
		return p.keep(p.formula, book.Uncomputed)
	}
	return p.value(kind, style)
}

func (p *rowParser) value(kind cellType, style int) (value format.Value) {
	switch kind {
	case sharedCell:
		text, err := p.sharedString(p.written)
		p.fail(err)
		return format.Value{Text: text}
	case numberCell:
		start := len(p.texts)
		p.texts, value.Kind = p.styles.Text(p.texts, p.written, style)
		value.Text = p.texts[start:len(p.texts):len(p.texts)]
		return value
	case booleanCell:
		return book.Boolean(string(p.written) == "1" || bytes.EqualFold(p.written, []byte("true")))
	case dateCell:
		return p.keep(p.written, format.Time)
	}
	return p.keep(p.written, format.Plain)
}

func (p *rowParser) keep(text []byte, kind format.Kind) format.Value {
	start := len(p.texts)
	p.texts = append(p.texts, text...)
	return format.Value{Text: p.texts[start:len(p.texts):len(p.texts)], Kind: kind}
}
