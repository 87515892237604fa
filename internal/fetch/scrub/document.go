package scrub

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/fetch"
)

// Bytes is Document for what is in memory.
func (s *Set) Bytes(ctx context.Context, content []byte) ([]byte, error) {
	if len(s.current()) == 0 {
		return content, nil
	}
	var clean bytes.Buffer
	err := s.Document(ctx, bytes.NewReader(content), func(body io.Reader) error {
		_, err := clean.ReadFrom(body)
		return err
	})
	return clean.Bytes(), err
}

// Document hands save the body without the secrets. A container that holds none stays as it is, and
// one that does is packed anew. What is wrong with the body is a *fetch.BodyError, here as from a Session.
func (s *Set) Document(ctx context.Context, body io.Reader, save func(io.Reader) error) error {
	all := s.current()
	if len(all) == 0 {
		return save(body)
	}
	body, head := peek(body)
	if !container.Recognise(head) {
		return save(all.apply(body, isBinary(head), new(bool)))
	}
	return s.withTemp(func(original *os.File) error {
		var found bool
		// Names and comments lie outside the members.
		if _, err := io.Copy(io.Discard, all.apply(io.TeeReader(blamed{body}, original), true, &found)); err != nil {
			return err
		}
		options := container.Options{TempDir: s.tempDir, Parts: true}
		if err := container.Walk(ctx, rewound(original), options, func(member container.Member) {
			if member.Err == nil && !found {
				_, _ = io.Copy(io.Discard, all.apply(member.Body, true, &found)) // Damage is for the run's reader to report.
			}
		}); err != nil {
			return err
		}
		if !found {
			return save(rewound(original))
		}
		return s.withTemp(func(clean *os.File) error {
			if err := s.repack(ctx, clean, rewound(original), false); err != nil {
				return &fetch.BodyError{Err: fmt.Errorf("the file repeats a secret, and cannot be archived without it: %w", err)}
			}
			return save(rewound(clean))
		})
	})
}

// repack writes a compressed file's content, or a zip of an archive's members under the names by which they are read.
func (s *Set) repack(ctx context.Context, to io.Writer, document io.Reader, parts bool) error {
	var archive *zip.Writer
	var failure error
	write := func(member container.Member) (err error) {
		if member.Err != nil {
			return member.Err
		}
		into := to
		if member.Name != "" {
			if archive == nil {
				archive = zip.NewWriter(to)
			}
			if into, err = archive.Create(s.Text(member.Name)); err != nil {
				return err
			}
		}
		body, head := peek(member.Body)
		// Only a workbook, or one of its kin, is still packed.
		if container.Recognise(head) {
			return s.repack(ctx, into, body, true)
		}
		_, err = io.Copy(into, s.current().apply(body, isBinary(head), new(bool)))
		return err
	}
	err := container.Walk(ctx, document, container.Options{TempDir: s.tempDir, Parts: parts}, func(member container.Member) {
		if failure == nil {
			failure = write(member)
		}
	})
	if err = cmp.Or(err, failure); err != nil || archive == nil {
		return err
	}
	return archive.Close()
}

// peek returns the start of a body, and the whole body again.
func peek(body io.Reader) (io.Reader, []byte) {
	// With nothing to replace, it only keeps an error that Peek would swallow.
	buffered := bufio.NewReader(&replacer{source: body})
	head, _ := buffered.Peek(container.HeadSize)
	return buffered, head
}

func isBinary(head []byte) bool { return !strings.HasPrefix(http.DetectContentType(head), "text/") }

func (s *Set) withTemp(use func(*os.File) error) error {
	file, err := os.CreateTemp(s.tempDir, "scrub-*")
	if err != nil {
		return err
	}
	// Where an open file can be unlinked, even a killed run leaves no secret behind.
	if os.Remove(file.Name()) != nil {
		defer os.Remove(file.Name())
	}
	defer file.Close()
	return use(file)
}

func rewound(file *os.File) io.Reader { return io.NewSectionReader(file, 0, 1<<62) }

// blamed tells the body's errors from those of the file that it is copied to.
type blamed struct{ io.Reader }

func (b blamed) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &fetch.BodyError{Err: err}
	}
	return n, err
}
