// Package charset turns a document's bytes into UTF-8, for every text format.
//
// Bytes that do not fit the encoding come out as invalid UTF-8, never as
// replacement characters. So one Check finds them in any encoding, and a format
// can fail only the record that holds them.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Name is the `encoding` option: a WHATWG or IANA label. Empty means unset.
type Name string

// UnmarshalText accepts only labels that can be decoded.
func (n *Name) UnmarshalText(text []byte) error {
	if len(text) > 0 && lookup(string(text)) == nil {
		return fmt.Errorf("unknown encoding %q: use a name such as utf-8, windows-1252, utf-16le or shift_jis", text)
	}
	*n = Name(text)
	return nil
}

// MarshalText gives the label as it was written.
func (n Name) MarshalText() ([]byte, error) { return []byte(n), nil }

// lookup prefers WHATWG's meanings, as files labelled Latin-1 are Windows-1252 in practice.
// ASCII stays strict, or UTF-8 under that label would be garbled silently.
func lookup(label string) encoding.Encoding {
	if strings.EqualFold(label, "ascii") || strings.EqualFold(label, "us-ascii") {
		label = "csASCII"
	}
	if found, err := htmlindex.Get(label); err == nil && found != encoding.Replacement {
		return found
	}
	if found, err := ianaindex.IANA.Encoding(label); err == nil {
		return found
	}
	return nil
}

// marks lists UTF-32 first, since its little-endian mark starts with that of UTF-16.
var marks = []struct {
	mark     string
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xef\xbb\xbf", unicode.UTF8},
	{"\xff\xfe", utf16LE},
	{"\xfe\xff", utf16BE},
}

// NewReader returns body as UTF-8, without a byte-order mark. The mark decides the
// encoding, else the option, else what the document declared, else it is UTF-8,
// which passes through untouched. The caller must Check what it reads.
func NewReader(body io.Reader, option Name, declared string) (io.Reader, error) {
	head := make([]byte, 4)
	n, err := Fill(body, head)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	head = head[:n]
	for _, m := range marks {
		if rest, ok := bytes.CutPrefix(head, []byte(m.mark)); ok {
			return decode(prefixed(rest, body), m.encoding), nil
		}
	}
	chosen := unicode.UTF8
	if option != "" {
		declared = string(option)
	}
	if declared != "" {
		if chosen = lookup(declared); chosen == nil {
			return nil, fmt.Errorf("the document declares the unknown encoding %q: set `encoding`", declared)
		}
	}
	return decode(prefixed(head, body), chosen), nil
}

// prefixed hides MultiReader's WriteTo, which allocates 32 KB however little is left to copy.
func prefixed(head []byte, body io.Reader) io.Reader {
	return struct{ io.Reader }{io.MultiReader(bytes.NewReader(head), body)}
}

// Fill reads until buf is full, and returns io.EOF if the input ends first. Unlike
// with io.ReadFull, that differs from the io.ErrUnexpectedEOF of a cut download or zip.
func Fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var read int
		read, err = r.Read(buf[n:])
		n += read
	}
	return n, err
}

// ErrMisfit ends every error about bytes that do not fit the encoding.
var ErrMisfit = errors.New("set `encoding` to the file's own, such as windows-1252")

// Check fails if text from NewReader holds bytes that did not fit the encoding.
func Check(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	const shown = 20
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	place := "at the start"
	if at > 0 {
		place = fmt.Sprintf("after %q", bytes.ToValidUTF8(text[max(0, at-shown):at], nil))
	}
	return fmt.Errorf("the bytes %s do not fit the encoding: %w", place, ErrMisfit)
}
