package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/sheet/book"
)

const (
	namespaces    = "http://schemas.openxmlformats.org/"
	mainSpace     = namespaces + "spreadsheetml/2006/main"
	linkSpace     = namespaces + "officeDocument/2006/relationships"
	linksStart    = `<Relationships xmlns="` + namespaces + `package/2006/relationships">`
	contentPrefix = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

// unitEscapes matches what XML cannot hold, and the start of what would be read as an escape.
var unitEscapes = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x`)

// Writer makes a workbook that Open reads back with the same values and kinds. Close returns its first error.
type Writer struct {
	zip  *zip.Writer
	part io.Writer
	err  error

	count                int
	sheets, links, types strings.Builder
}

// NewWriter starts a workbook.
func NewWriter(to io.Writer) *Writer { return &Writer{zip: zip.NewWriter(to)} }

func (w *Writer) start(name string) {
	if w.err == nil {
		w.part, w.err = w.zip.Create(name)
	}
}

func (w *Writer) printf(layout string, args ...any) {
	if w.err == nil {
		_, w.err = fmt.Fprintf(w.part, layout, args...)
	}
}

// StartSheet is followed by the sheet's rows, in order, and by EndSheet.
func (w *Writer) StartSheet(name string, hidden bool) {
	w.count++
	part, state := fmt.Sprintf("worksheets/sheet%d.xml", w.count), "visible"
	if hidden {
		state = "hidden"
	}
	fmt.Fprintf(&w.sheets, `<sheet name="%s" sheetId="%d" state="%s" r:id="r%[2]d"/>`, escape([]byte(name)), w.count, state)
	fmt.Fprintf(&w.links, `<Relationship Id="r%d" Type="%s/worksheet" Target="%s"/>`, w.count, linkSpace, part)
	fmt.Fprintf(&w.types, `<Override PartName="/xl/%s" ContentType="%sworksheet+xml"/>`, part, contentPrefix)
	w.start("xl/" + part)
	w.printf(`<worksheet xmlns="%s"><sheetData>`, mainSpace)
}

// Row writes a row's cells.
func (w *Writer) Row(number int, cells []format.Value) {
	w.printf(`<row r="%d">`, number)
	for column, cell := range cells {
		if len(cell.Text) == 0 {
			continue
		}
		w.printf(`<c r="%s%d"`, ColumnLetters(column), number)
		switch cell.Kind {
		case format.Number:
			w.printf(`><v>%s</v></c>`, cell.Text)
		case format.Time:
			w.printf(` t="d"><v>%s</v></c>`, escape(cell.Text))
		case format.JSON:
			w.printf(` t="b"><v>%d</v></c>`, bytes.Count(cell.Text, []byte("true")))
		case book.Uncomputed:
			w.printf(`><f>%s</f></c>`, escape(cell.Text[1:]))
		default:
			w.printf(` t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, escape(unitEscapes.ReplaceAllFunc(cell.Text, escapeUnit)))
		}
	}
	w.printf(`</row>`)
}

// EndSheet writes the sheet's merged cells.
func (w *Writer) EndSheet(merges []book.Range) {
	w.printf(`</sheetData>`)
	if len(merges) > 0 {
		w.printf(`<mergeCells>`)
		for _, m := range merges {
			w.printf(`<mergeCell ref="%s%d:%s%d"/>`, ColumnLetters(m.Left), m.Top, ColumnLetters(m.Right), m.Bottom)
		}
		w.printf(`</mergeCells>`)
	}
	w.printf(`</worksheet>`)
}

// Close writes the parts that list the sheets.
func (w *Writer) Close() error {
	w.start("xl/workbook.xml")
	w.printf(`<workbook xmlns="%s" xmlns:r="%s"><sheets>%s</sheets></workbook>`, mainSpace, linkSpace, &w.sheets)
	w.start("xl/_rels/workbook.xml.rels")
	w.printf(`%s%s</Relationships>`, linksStart, &w.links)
	w.start("_rels/.rels")
	w.printf(`%s<Relationship Id="r1" Type="%s/officeDocument" Target="xl/workbook.xml"/></Relationships>`, linksStart, linkSpace)
	w.start("[Content_Types].xml")
	w.printf(`<Types xmlns="%spackage/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Override PartName="/xl/workbook.xml" ContentType="%ssheet.main+xml"/>%s</Types>`, namespaces, contentPrefix, &w.types)
	return cmp.Or(w.err, w.zip.Close())
}

// ColumnLetters names a column, counted from 0, as a cell's address does.
func ColumnLetters(column int) (letters string) {
	for ; column >= 0; column = column/26 - 1 {
		letters = string(rune('A'+column%26)) + letters
	}
	return letters
}

func escapeUnit(match []byte) []byte {
	runes := bytes.Runes(match)
	return fmt.Appendf(nil, "_x%04X_%s", runes[0], string(runes[1:]))
}

func escape(text []byte) []byte {
	var out bytes.Buffer
	_ = xml.EscapeText(&out, text) // A buffer takes all.
	return out.Bytes()
}
