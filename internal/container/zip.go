package container

import (
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"

	"github.com/millrace/millrace/internal/container/deflate64"
)

const (
	zipEncrypted  = 0x1
	zipHeaderSize = 30
	zipDeflate64  = 9
	zipBzip2      = 12
)

func (w *walker) openZip(f file) {
	stored, err := w.spool(f.body)
	f.release()
	if err != nil {
		w.reject(f.name, err)
		return
	}
	archive, err := readDirectory(stored)
	if err == nil && !w.options.Parts && isOfficeDocument(archive) {
		w.yield(file{name: f.name, body: io.NewSectionReader(stored, 0, stored.size), release: stored.release})
		return
	}
	defer stored.release()
	if err == nil {
		err = w.enterEntries(f, stored, archive.File)
	}
	if err != nil {
		w.reject(f.name, err)
	}
}

func readDirectory(stored *spool) (*zip.Reader, error) {
	archive, err := zip.NewReader(stored, stored.size)
	// Names never become paths on disk, so none is insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) || !listsFirstEntry(stored, archive) {
		return nil, errors.New("the zip is cut short or damaged: its list of files cannot be read")
	}
	archive.RegisterDecompressor(zipDeflate64, deflate64.NewReader)
	archive.RegisterDecompressor(zipBzip2, func(packed io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(packed)) })
	return archive, nil
}

// listsFirstEntry reports whether the directory is the file's own. In a cut
// zip, the one that is found may be that of another zip stored inside it.
func listsFirstEntry(stored *spool, archive *zip.Reader) bool {
	var header [zipHeaderSize]byte
	_, _ = stored.ReadAt(header[:], 0) // An empty zip is shorter than a header.
	if string(header[:4]) != "PK\x03\x04" {
		return true
	}
	nameSize, extraSize := binary.LittleEndian.Uint16(header[26:]), binary.LittleEndian.Uint16(header[28:])
	return slices.ContainsFunc(archive.File, func(entry *zip.File) bool {
		offset, err := entry.DataOffset()
		return err == nil && offset == zipHeaderSize+int64(nameSize)+int64(extraSize)
	})
}

// isOfficeDocument recognises workbooks and their kin, whose parts mean nothing alone.
func isOfficeDocument(archive *zip.Reader) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return slices.Contains(names, entryName(entry)) })
	}
	return has("[Content_Types].xml") && has("xl/workbook.xml", "xl/workbook.bin", "word/document.xml", "ppt/presentation.xml") ||
		has("mimetype") && has("META-INF/manifest.xml")
}

// enterEntries shares the archive's room among its files by their packed sizes, so that no
// file's limit depends on how far the others have been read. The reader enforces declared sizes.
func (w *walker) enterEntries(archive file, stored *spool, entries []*zip.File) error {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry *zip.File) bool {
		return isClutter(entryName(entry)) || entry.UncompressedSize64 == 0 && entry.Mode().IsDir()
	})
	if len(entries) == 0 {
		return errors.New("the zip holds no files")
	}
	var packed, unpacked float64
	for _, entry := range entries {
		packed += float64(entry.CompressedSize64) + 1
		unpacked += float64(entry.UncompressedSize64)
	}
	room := float64(archive.room())
	if unpacked > room {
		return errTooLarge
	}

	for _, entry := range entries {
		if w.trouble() != nil || w.options.Span.endsBefore(w.count) {
			break
		}
		name := archive.inside(entryName(entry))
		body, err := openEntry(entry)
		if err != nil {
			w.unopened(name, err)
			continue
		}
		share := int64(max(room*(float64(entry.CompressedSize64)+1)/packed, float64(entry.UncompressedSize64)))
		stored.retain()
		w.enter(file{name: name, body: checkedBody{"zip member", body}, depth: archive.depth, room: func() int64 { return share }, release: func() {
			_ = body.Close()
			stored.release()
		}})
	}
	return nil
}

func openEntry(entry *zip.File) (io.ReadCloser, error) {
	if entry.Flags&zipEncrypted != 0 {
		return nil, errors.New("the member is encrypted; unpack the zip with its password first")
	}
	body, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("the member is packed with zip method %d, which is not supported; unpack the zip first", entry.Method)
	}
	if err != nil {
		return nil, damaged("zip member", err)
	}
	return body, nil
}

// entryName reads a name that is not UTF-8 as code page 437, as the zip specification says.
func entryName(entry *zip.File) string {
	name := entry.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // Every byte has a character.
	}
	if name == "" {
		return "-" // An empty name means a document that is no archive.
	}
	return strings.ReplaceAll(name, `\`, "/")
}
