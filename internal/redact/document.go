package redact

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"

	"github.com/millrace/millrace/internal/container"
)

// ErrDamagedMember means that a container cannot be written again without losing what could not be read.
var ErrDamagedMember = errors.New("one of the files in it cannot be read, so it cannot be packed again")

// Document writes body with each of its files edited. A container of any kind becomes
// a zip of the same files in the same order. A compressed file becomes a gzip, and one that was cut short is so again.
// plain means that the document is no container, whatever it looks like.
func Document(ctx context.Context, to io.Writer, body io.Reader, plain bool, tempDir string, edit Editor) error {
	in := bufio.NewReader(body)
	head, err := in.Peek(16)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	w := &rewriter{to: to, head: bytes.Clone(head), edit: edit}
	var failed error
	err = container.Walk(ctx, in, container.Options{Plain: plain, TempDir: tempDir}, func(member container.Member) {
		if failed == nil {
			failed = w.add(member)
		}
	})
	switch {
	case err != nil:
		return err
	case failed == nil && w.zip != nil:
		return w.zip.Close()
	}
	return failed
}

type rewriter struct {
	to   io.Writer
	head []byte
	edit Editor
	zip  *zip.Writer
}

func (w *rewriter) add(member container.Member) error {
	if member.Err != nil {
		return ErrDamagedMember
	}
	if member.Name == "" {
		return w.addOnly(member.Body)
	}
	if w.zip == nil {
		w.zip = zip.NewWriter(w.to)
	}
	entry, err := w.zip.Create(member.Name)
	if err != nil {
		return err
	}
	cut, err := w.edit(entry, member.Body)
	if cut != nil {
		return ErrDamagedMember
	}
	return err
}

// addOnly writes a document that is one file.
func (w *rewriter) addOnly(body io.Reader) error {
	head := make([]byte, len(w.head))
	n, _ := io.ReadFull(body, head) // A decompressor gives its error again.
	body = io.MultiReader(bytes.NewReader(head[:n]), body)
	if bytes.Equal(head[:n], w.head) {
		cut, err := w.edit(w.to, body)
		return errors.Join(cut, err)
	}
	packed := gzip.NewWriter(w.to)
	cut, err := w.edit(packed, body)
	if cut != nil {
		return errors.Join(err, packed.Flush())
	}
	return errors.Join(err, packed.Close())
}
