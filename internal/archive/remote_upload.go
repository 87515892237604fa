package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/millrace/millrace/internal/scratch"
)

const (
	// spillBytes is the size from which an upload waits in a file.
	spillBytes = 4 << 20
	// mostInOneRequest is below S3's limit of 5 GiB. Nothing larger is named by a number, so no two writers of one name differ.
	mostInOneRequest = 4 << 30
)

// remoteUpload keeps an object until its name is known.
type remoteUpload struct {
	ctx    context.Context
	remote *remote
	head   []byte
	file   *os.File
	size   int64
}

func (u *remoteUpload) Write(data []byte) (_ int, err error) {
	if u.size += int64(len(data)); u.size < spillBytes {
		u.head = append(u.head, data...)
		return len(data), nil
	}
	if u.file == nil {
		if u.file, err = scratch.Unnamed(""); err != nil {
			return 0, err
		}
		if _, err := u.file.Write(u.head); err != nil {
			return 0, err
		}
		u.head = nil
	}
	return u.file.Write(data)
}

func (u *remoteUpload) content() *io.SectionReader {
	if u.file == nil {
		return section(u.head)
	}
	return io.NewSectionReader(u.file, 0, u.size)
}

func (u *remoteUpload) Commit(name string) error {
	defer u.Discard()
	ctx, r := u.ctx, u.remote
	defer r.windows.drop(name)
	if u.file != nil {
		// Asking first saves sending a large document that the archive has.
		if _, err := r.bucket.Stat(ctx, name); err == nil {
			return fs.ErrExist
		}
	}
	err := r.retry(ctx, name, func() error {
		if u.size > mostInOneRequest {
			return r.bucket.Put(ctx, name, u.content())
		}
		return r.bucket.PutIfAbsent(ctx, name, u.content())
	})
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// A request whose answer was lost is sent again, and meets its own object.
	stored, err := r.download(ctx, name, 0, -1)
	if err != nil {
		return err
	}
	defer stored.Close()
	theirs, ours := sha256.New(), sha256.New()
	_, theirErr := io.Copy(theirs, stored)
	_, ourErr := io.Copy(ours, u.content())
	if err := errors.Join(theirErr, ourErr); err != nil || bytes.Equal(theirs.Sum(nil), ours.Sum(nil)) {
		return err
	}
	return fs.ErrExist
}

func (u *remoteUpload) Discard() {
	if u.head = nil; u.file != nil {
		_ = u.file.Close()
	}
}
