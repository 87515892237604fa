package redact

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"

	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/scratch"
)

const (
	// lookAhead is how far after one record the next is looked for.
	lookAhead = 256 << 10
	// mostMisses in a row show that a file's bytes are not those that its records give.
	mostMisses = 64
)

// Thinning blanks most of a document's records in one pass, where Document searches for a few.
type Thinning struct {
	Style  Style
	Reader format.Reader
	// Name, Charset and TempDir are as in format.Input.
	Name, Charset, TempDir string
	Keep                   func(raw []byte) bool
	// Blanked counts the records that have gone.
	Blanked int
}

// Write unpacks a compressed file, and makes any container a zip of the same files.
func (t *Thinning) Write(ctx context.Context, to io.Writer, body io.Reader) error {
	var packed *zip.Writer
	var failed error
	err := container.Walk(ctx, body, container.Options{TempDir: t.TempDir}, func(member container.Member) {
		out, name := to, t.Name
		if member.Err != nil {
			failed = ErrDamagedMember
		}
		if failed == nil && member.Name != "" {
			if packed == nil {
				packed = zip.NewWriter(to)
			}
			name = member.Name
			out, failed = packed.Create(name)
		}
		if failed == nil {
			failed = t.file(out, member.Body, name)
		}
	})
	if err = errors.Join(err, failed); err == nil && packed != nil {
		return packed.Close()
	}
	return err
}

func (t *Thinning) file(to io.Writer, body io.Reader, name string) error {
	spool, err := scratch.Unnamed(t.TempDir)
	if err != nil {
		return err
	}
	defer spool.Close()
	size, err := io.Copy(spool, body)
	if err != nil {
		return err
	}
	c := &cursor{in: io.NewSectionReader(spool, 0, size), out: bufio.NewWriter(to)}
	input := format.Input{Body: io.NewSectionReader(spool, 0, size), Name: name, Charset: t.Charset, TempDir: t.TempDir}
	var last int64
	// What cannot be read, such as a README, is copied as it is.
	_ = t.Reader.Split(input, func(batch format.Batch) error {
		return batch.Each(func(record *format.Record) {
			if record.Position == last {
				return
			}
			last = record.Position
			raw := c.take(bytes.Trim(record.Raw, "\r\n"))
			if raw != nil && !IsPlaceholder(record.Raw) && len(bytes.TrimSpace(raw)) > 0 && !t.Keep(record.Raw) {
				raw = t.Style.vanish(raw)
				t.Blanked++
			}
			_, _ = c.out.Write(raw) // Flush reports a failure.
		})
	})
	_, err = io.Copy(c.out, io.MultiReader(&c.window, c.in))
	return errors.Join(c.err, err, c.out.Flush())
}

// vanish is blank without the padding, so that what is left is also quick to read.
func (s Style) vanish(raw []byte) []byte {
	blank := s.blank(raw)
	end := bytes.LastIndexAny(blank, "}>") + 1
	return append(blank[:end:end], bytes.ReplaceAll(blank[end:], []byte(" "), nil)...)
}

// cursor copies a file up to each record in turn.
type cursor struct {
	in     io.Reader
	out    *bufio.Writer
	window bytes.Buffer
	misses int
	err    error
}

// take returns the record as the file has it, or nil if it is not near.
func (c *cursor) take(raw []byte) []byte {
	if c.misses >= mostMisses || len(raw) == 0 {
		return nil
	}
	if want := len(raw) + lookAhead; c.window.Len() < want && c.err == nil {
		_, c.err = c.window.ReadFrom(io.LimitReader(c.in, int64(2*want)))
	}
	at := bytes.Index(c.window.Bytes(), raw)
	if at < 0 {
		raw, _ = charmap.Windows1252.NewEncoder().Bytes(raw)
		if at = bytes.Index(c.window.Bytes(), raw); at < 0 || len(raw) == 0 {
			c.misses++
			return nil
		}
	}
	c.misses = 0
	_, _ = c.out.Write(c.window.Next(at)) // Flush reports a failure.
	return c.window.Next(len(raw))
}
