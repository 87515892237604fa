package container

import (
	"bufio"
	"context"
	"io"

	"github.com/klauspost/compress/zip"
)

// mostInOneMember is the share of a zip past which dividing it gains too little.
const mostInOneMember = 2.0 / 3

// Span is the members with an Index from From, and below To unless that is 0. The zero Span is all of them.
type Span struct{ From, To int }

func (s Span) has(index int) bool { return index >= s.From && !s.endsBefore(index) }

func (s Span) endsBefore(index int) bool { return s.To > 0 && index >= s.To }

// Divide cuts a zip's members into at most the given number of spans, of about equal size. Between them they hold
// every member once, whatever Walk finds inside. It returns nil for a document that is best read in one piece:
// any other kind, and a zip that is damaged, holds archives, or is mostly one file. Its error is local trouble.
func Divide(ctx context.Context, document io.Reader, options Options, most int) ([]Span, error) {
	w := &walker{ctx: ctx, options: options}
	source := &documentReader{walker: w, document: document}
	body := bufio.NewReader(&limitedReader{ctx: ctx, body: source, room: source.room})
	if head, _ := body.Peek(HeadSize); !isZip(head) { // The walker keeps the error.
		return nil, w.trouble()
	}
	stored, err := w.spool(body)
	if err != nil {
		return nil, w.trouble()
	}
	defer stored.release()
	archive, err := readDirectory(stored)
	if err != nil || isOfficeDocument(archive) {
		return nil, w.trouble()
	}
	return divideEntries(archive.File, options.Members, most), nil
}

func divideEntries(entries []*zip.File, pattern string, most int) []Span {
	var sizes []float64
	var total, largest float64
	for _, entry := range entries {
		switch name := entryName(entry); {
		case isClutter(name):
		case namedLikeContainer(unpackedName(name)):
			return nil // Each reader would have to unpack it, just to number the members after it.
		case matches(pattern, name):
			size := float64(entry.UncompressedSize64)
			sizes, total, largest = append(sizes, size), total+size, max(largest, size)
		}
	}
	if largest >= mostInOneMember*total {
		return nil
	}
	spans := []Span{{}}
	var before float64
	for index, size := range sizes {
		if n := len(spans); index > 0 && n < most && before+size/2 > total*float64(n)/float64(most) {
			spans[n-1].To = index
			spans = append(spans, Span{From: index})
		}
		before += size
	}
	return spans
}
