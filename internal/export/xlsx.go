package export

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/millrace/millrace/internal/format/sheet/xlsx"
	"github.com/millrace/millrace/internal/schema"
)

// Excel's limits.
const (
	sheetRows      = 1 << 20
	sheetColumns   = 1 << 14
	cellCharacters = 32767
	numberDigits   = 15
	numberPlaces   = 30
)

const (
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	openXML        = "http://schemas.openxmlformats.org/"
	sheetNamespace = openXML + "spreadsheetml/2006/main"
	relationships  = openXML + "officeDocument/2006/relationships"
)

// XLSX writes a workbook in which no cell is a formula. Rows that one sheet cannot hold continue on the next.
func XLSX(out *bufio.Writer, result Result) error { return writeXLSX(out, result, sheetRows) }

type workbook struct {
	archive *zip.Writer
	columns []schema.Column
	letters []string
	sheet   io.Writer
	// row is the number of the present sheet's last row.
	sheets, row int
	line        []byte
}

func writeXLSX(out io.Writer, result Result, rowsPerSheet int) error {
	if len(result.Columns) > sheetColumns {
		return fmt.Errorf("%d columns are more than Excel's %d: select fewer, or export in another format", len(result.Columns), sheetColumns)
	}
	book := &workbook{archive: zip.NewWriter(out), columns: result.Columns}
	for i := range result.Columns {
		book.letters = append(book.letters, xlsx.ColumnLetters(i))
	}
	if err := book.startSheet(); err != nil {
		return err
	}
	number := 0
	err := result.Each(func(values [][]byte) error {
		if book.row == rowsPerSheet {
			if err := book.startSheet(); err != nil {
				return err
			}
		}
		number++
		if err := book.writeRow(values); err != nil {
			return fmt.Errorf("row %d, %w", number, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return book.finish()
}

func (b *workbook) startSheet() (err error) {
	if err := b.endSheet(); err != nil {
		return err
	}
	b.sheets, b.row = b.sheets+1, 0
	if b.sheet, err = b.archive.Create(fmt.Sprintf("xl/worksheets/sheet%d.xml", b.sheets)); err != nil {
		return err
	}
	start := []byte(xmlDeclaration + `<worksheet xmlns="` + sheetNamespace + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	header := make([][]byte, len(b.columns))
	for i, column := range b.columns {
		header[i] = []byte(column.Name)
		// A number or a date that is wider than its column shows as ####.
		width := 20
		if column.Type.Kind == schema.Timestamp || column.Type.Kind == schema.TimestampTZ {
			width = 24
		}
		start = fmt.Appendf(start, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width+max(0, column.Type.Scale-4))
	}
	if _, err := b.sheet.Write(append(start, "</cols><sheetData>"...)); err != nil {
		return err
	}
	return b.writeRow(header)
}

func (b *workbook) endSheet() error {
	if b.sheet == nil {
		return nil
	}
	_, err := io.WriteString(b.sheet, "</sheetData></worksheet>")
	return err
}

func (b *workbook) writeRow(values [][]byte) error {
	b.row++
	row := fmt.Sprint(b.row)
	b.line = append(b.line[:0], `<row r="`+row+`">`...)
	for i, value := range values {
		if value == nil {
			continue
		}
		if len(value) > cellCharacters && excelLength(value) > cellCharacters {
			return fmt.Errorf("column %s: %d characters are more than the %d that an Excel cell holds: shorten it in the query, or export in another format",
				b.columns[i].Name, excelLength(value), cellCharacters)
		}
		b.line = append(b.line, `<c r="`+b.letters[i]+row+`"`...)
		if b.row == 1 {
			b.line = appendText(b.line, value, headerStyle)
		} else {
			b.line = appendCell(b.line, value, b.columns[i].Type)
		}
	}
	b.line = append(b.line, "</row>"...)
	_, err := b.sheet.Write(b.line)
	return err
}

// finish writes the parts that list the sheets.
func (b *workbook) finish() error {
	if err := b.endSheet(); err != nil {
		return err
	}
	eachSheet := func(layout string) string {
		var list strings.Builder
		for n := range b.sheets {
			fmt.Fprintf(&list, layout, n+1)
		}
		return list.String()
	}
	const contentType = ` ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
	const links = `<Relationships xmlns="` + openXML + `package/2006/relationships">`
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + openXML + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml"` + contentType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml"` + contentType + `styles+xml"/>` +
			eachSheet(`<Override PartName="/xl/worksheets/sheet%d.xml"`+contentType+`worksheet+xml"/>`) + `</Types>`},
		{"_rels/.rels", links + `<Relationship Id="book" Type="` + relationships + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook xmlns="` + sheetNamespace + `" xmlns:r="` + relationships + `"><bookViews><workbookView/></bookViews><sheets>` +
			eachSheet(`<sheet name="Sheet%d" sheetId="%[1]d" r:id="rId%[1]d"/>`) + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", links + `<Relationship Id="styles" Type="` + relationships + `/styles" Target="styles.xml"/>` +
			eachSheet(`<Relationship Id="rId%d" Type="`+relationships+`/worksheet" Target="worksheets/sheet%[1]d.xml"/>`) + `</Relationships>`},
		{"xl/styles.xml", styleSheet()},
	} {
		file, err := b.archive.Create(part[0])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, xmlDeclaration+part[1]); err != nil {
			return err
		}
	}
	return b.archive.Close()
}
