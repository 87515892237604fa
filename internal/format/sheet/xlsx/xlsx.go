// Package xlsx reads Office Open XML workbooks as a stream.
package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/millrace/millrace/internal/format/charset"
	"github.com/millrace/millrace/internal/format/sheet/book"
)

const (
	// A workbook may unpack to freeBytes, and beyond that to maxExpansion times its size.
	freeBytes, maxExpansion = 64 << 20, 300
	maxStringBytes          = 1 << 30
	maxEntries              = 1 << 20
	maxCells                = 300_000_000
)

// workbook is what the sheets of one file share.
type workbook struct {
	parts map[string]*zip.File
	// room is how many more bytes may be unpacked.
	room   uint64
	styles book.Styles
	// zeroIsUncomputed marks a writer that calculates nothing, and saves 0 as each formula's result.
	zeroIsUncomputed bool
	// strings holds the shared strings end to end, and string i is strings[bounds[i]:bounds[i+1]].
	strings []byte
	bounds  []uint32
	// cells counts those read, gaps included, since a gap costs time but no bytes.
	cells atomic.Int64
}

// Open lists the sheets of a zip file, which must stay readable while they are cut into chunks.
func Open(file io.ReaderAt, size int64) ([]book.Sheet, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, book.Damaged(err)
	}
	w := &workbook{parts: map[string]*zip.File{}, room: freeBytes + maxExpansion*uint64(size), bounds: []uint32{0}}
	for _, part := range archive.File {
		w.parts[partName(part.Name)] = part
	}
	main, err := w.findMain()
	if err != nil {
		return nil, err
	}
	links, err := w.links(main)
	if err != nil {
		return nil, err
	}
	sheets, err := w.readSheets(main, links)
	if err != nil {
		return nil, err
	}
	if err := w.readLinked(links, "styles", w.readStyles); err != nil {
		return nil, err
	}
	return sheets, w.readLinked(links, "sharedStrings", w.readStrings)
}

func partName(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

func (w *workbook) findMain() (string, error) {
	switch {
	case w.parts["/xl/workbook.xml"] != nil:
		return "/xl/workbook.xml", nil
	case w.parts["/xl/workbook.bin"] != nil:
		return "", book.Unsupported("a binary workbook (xlsb)")
	case w.parts["/content.xml"] != nil:
		return "", book.Unsupported("an OpenDocument file (ods)")
	}
	return "", errors.New("the document is a zip file with no workbook in it, such as a Word document: check `fetch` and `members`")
}

// claim finds a part, and refuses it by its declared size, which the zip reader enforces.
func (w *workbook) claim(name string) (*zip.File, error) {
	part := w.parts[name]
	if part == nil {
		return nil, book.Damaged(fmt.Errorf("it lacks its part %q", name))
	}
	if part.UncompressedSize64 > w.room {
		return nil, fmt.Errorf("the workbook unpacks to more than the limit of %d times its size", maxExpansion)
	}
	w.room -= part.UncompressedSize64
	return part, nil
}

// read passes a part's text to use, and calls any error damage.
func read(part *zip.File, use func(io.Reader) error) error {
	body, err := part.Open()
	if err == nil {
		defer body.Close()
		var text io.Reader
		if text, err = charset.NewReader(body, "", ""); err == nil {
			err = use(text)
		}
	}
	if err != nil {
		return book.Damaged(fmt.Errorf("in %s, %w", part.Name, err))
	}
	return nil
}

// walk calls visit at each tag of a part.
func (w *workbook) walk(name string, visit func(*tokens)) error {
	part, err := w.claim(name)
	if err != nil {
		return err
	}
	return read(part, func(text io.Reader) error {
		t := newTokens(text)
		for t.next() {
			if t.opens() || t.closes() {
				visit(t)
			}
		}
		return t.err
	})
}

func limitEntries(t *tokens, count int) {
	if count > maxEntries {
		t.fail(fmt.Errorf("a list is longer than the limit of %d", maxEntries))
	}
}

// link is a relationship to another part.
type link struct{ id, kind, target string }

func (w *workbook) links(from string) (links []link, err error) {
	folder, file := path.Split(from)
	err = w.walk(folder+"_rels/"+file+".rels", func(t *tokens) {
		if !t.opens() || string(t.name) != "Relationship" {
			return
		}
		target := t.attribute("Target")
		if !strings.HasPrefix(target, "/") {
			target = folder + target
		}
		links = append(links, link{t.attribute("Id"), path.Base(t.attribute("Type")), partName(target)})
		limitEntries(t, len(links))
	})
	return links, err
}

// readLinked passes over a missing part, since writers link to shared strings that they do not need.
func (w *workbook) readLinked(links []link, kind string, read func(name string) error) error {
	for _, l := range links {
		if l.kind == kind && w.parts[l.target] != nil {
			return read(l.target)
		}
	}
	return nil
}

func (w *workbook) readSheets(main string, links []link) ([]book.Sheet, error) {
	byID := map[string]link{}
	for _, l := range links {
		byID[l.id] = l
	}
	var sheets []book.Sheet
	var targets []string
	err := w.walk(main, func(t *tokens) {
		switch {
		case !t.opens():
		case string(t.name) == "workbookPr":
			if value := t.attribute("date1904"); value == "1" || value == "true" {
				w.styles.From1904 = true
			}
		case string(t.name) == "calcPr":
			// XlsxWriter and its ports write these, which a spreadsheet program replaces when it saves.
			w.zeroIsUncomputed = t.attribute("calcId") == "124519" && t.attribute("fullCalcOnLoad") == "1"
		case string(t.name) == "sheet":
			// A link that is missing leaves a target that claim reports.
			if l := byID[t.attribute("id")]; l.kind == "worksheet" || l.kind == "" {
				state := t.attribute("state")
				sheets = append(sheets, book.Sheet{Name: t.attribute("name"), Hidden: state == "hidden" || state == "veryHidden"})
				targets = append(targets, l.target)
				limitEntries(t, len(sheets))
			}
		}
	})
	for i := 0; i < len(sheets) && err == nil; i++ {
		g := &grid{workbook: w}
		g.part, err = w.claim(targets[i])
		sheets[i].Grid = g
	}
	return sheets, err
}

func (w *workbook) readStyles(name string) error {
	// Conditional formats and named styles have the same elements, in other lists.
	list := ""
	return w.walk(name, func(t *tokens) {
		switch element := string(t.name); {
		case element == "numFmts" || element == "cellXfs":
			if list = ""; t.opens() && !t.isEmpty() {
				list = element
			}
		case !t.opens():
		case element == "numFmt" && list == "numFmts":
			if id, ok := index(findAttribute(t.attributes, "numFmtId")); ok {
				w.styles.Define(id, t.attribute("formatCode"))
			}
		case element == "xf" && list == "cellXfs":
			id, _ := index(findAttribute(t.attributes, "numFmtId"))
			w.styles.Add(id)
		}
		limitEntries(t, w.styles.Len())
	})
}

func (w *workbook) readStrings(name string) error {
	if w.parts[name].UncompressedSize64 > maxStringBytes {
		return fmt.Errorf("the workbook's shared strings are larger than the limit of %d MiB: ask for the data as CSV", maxStringBytes>>20)
	}
	return w.walk(name, func(t *tokens) {
		if !t.opens() || string(t.name) != "si" {
			return
		}
		start := len(w.strings)
		w.strings = t.richText(w.strings, "si")
		if w.bounds = append(w.bounds, uint32(len(w.strings))); !utf8.Valid(w.strings[start:]) {
			t.fail(errEncoding)
		}
	})
}

func (w *workbook) sharedString(number []byte) ([]byte, error) {
	i, ok := index(bytes.TrimSpace(number))
	if !ok || i+1 >= len(w.bounds) {
		return nil, fmt.Errorf("a cell refers to the shared string %.20q, which is missing", number)
	}
	return w.strings[w.bounds[i]:w.bounds[i+1]:w.bounds[i+1]], nil
}
